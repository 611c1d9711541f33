// The format that each column is read with in each file: the one that it shows or, where that leaves it open, the usual one.

import type { Run } from "../../base/run.ts";
import type { Engine } from "../../engine/engine.ts";
import { type Field, Findings, isWritten, placeIn } from "../fields.ts";
import type { InputFile } from "../input-files.ts";
import type { Stack } from "../stack.ts";
import { formatNamed, settledBy } from "./all.ts";
import { findFormats, type Shown } from "./find.ts";
import type { ColumnFormat } from "./format.ts";

/** `earlier` has the names of the formats in a table read before. */
export async function settleFormats(
  engine: Engine,
  stacks: readonly Stack[],
  fields: readonly Field[],
  earlier: Readonly<Record<string, string>>,
  run: Run,
): Promise<Findings<Shown>> {
  const shown = await shownFormats(engine, stacks, fields, run);
  const questions = fields.map((field) => {
    const usual = usualFormat(shown.of(field), earlier[field.name]);
    return { field, usual, run: settledBy(usual, run) };
  });
  const isOpen = (file: InputFile, { field, run: own }: (typeof questions)[number]) =>
    own !== run && !shown.get(file, field)?.columnFormat.rewrite;

  const settled = new Findings<Shown>();
  for (const stack of stacks) {
    const reopened = questions.filter((question) => stack.files.some((file) => isOpen(file, question)));
    const again = await findFormats(engine, stack, reopened);
    for (const question of questions) {
      const { field, usual } = question;
      const binding = usual?.isBinding && isWritten(stack, field) ? { columnFormat: usual } : undefined;
      for (const file of stack.files) {
        const own = binding ?? (isOpen(file, question) ? again : shown).get(file, field);
        if (own) settled.set(file, field, own);
      }
    }
  }
  return settled;
}

function usualFormat(shown: readonly Shown[], earlier: string | undefined): ColumnFormat | undefined {
  const own = new Set(shown.map(({ columnFormat }) => columnFormat).filter(({ settled }) => settled?.as));
  if (own.size > 1) return undefined;
  return [...own][0] ?? formatNamed(earlier);
}

/** By file, and then by a column's place and kind. A training reads some columns more than once. */
const inferredFormats = new WeakMap<InputFile, Map<string, Shown | undefined>>();

function inferredIn(file: InputFile): Map<string, Shown | undefined> {
  const inferred = inferredFormats.get(file) ?? new Map<string, Shown | undefined>();
  inferredFormats.set(file, inferred);
  return inferred;
}

const keyOf = (file: InputFile, field: Field): string => `${placeIn(file, field)} ${field.kind}`;

async function shownFormats(
  engine: Engine,
  stacks: readonly Stack[],
  fields: readonly Field[],
  run: Run,
): Promise<Findings<Shown>> {
  const isFresh = (file: InputFile, field: Field) => !inferredIn(file).has(keyOf(file, field));
  const shown = new Findings<Shown>();
  for (const stack of stacks) {
    const fresh = fields.filter((field) => stack.files.some((file) => isFresh(file, field)));
    const found = await findFormats(
      engine,
      stack,
      fresh.map((field) => ({ field, run })),
    );
    for (const file of stack.files) {
      for (const field of fields) {
        if (isFresh(file, field)) inferredIn(file).set(keyOf(file, field), found.get(file, field));
        const own = inferredIn(file).get(keyOf(file, field));
        if (own) shown.set(file, field, own);
      }
    }
  }
  return shown;
}
