// What a check of a role has to go by.

import { mapValues } from "../../base/grouping.ts";
import type { Engine } from "../../engine/engine.ts";
import { fetchRows, select } from "../../engine/query.ts";
import { isNull, not, or } from "../../expr/conditions.ts";
import { columnsOf, literal } from "../../expr/tree.ts";
import { MISSING, withoutMarks } from "../../io/cells.ts";
import { type InputFile, plainName } from "../../io/input-files.ts";
import { stackedTexts } from "../../io/stack.ts";
import type { FoundRoles, Role } from "../roles.ts";

/** With fewer rows, any column may look like anything by chance. */
export const TELLING_ROWS = 30;

export interface Checking {
  readonly engine: Engine;
  /** The longest, and a sample of its rows as text, by column. */
  readonly file: InputFile;
  readonly sample: ReadonlyMap<string, readonly (string | null)[]>;
  readonly files: readonly InputFile[];
  readonly roles: FoundRoles;
  /** The columns that every file has, and that have no role. */
  readonly unused: readonly string[];
}

/** Another column for a role, or none, and why. With `isOpen`, the data does not settle it, and the user is asked. */
export type Finding =
  { readonly column: string | null; readonly reason: string; readonly isOpen?: boolean } | undefined;

export function cellsOf(sample: Checking["sample"], name: string | undefined): readonly (string | null)[] {
  if (name === undefined) return [];
  const own = sample.has(name) ? name : [...sample.keys()].find((one) => plainName(one) === plainName(name));
  return (own === undefined ? [] : (sample.get(own) ?? [])).map((cell) =>
    cell === null || MISSING.test(cell) ? null : cell,
  );
}

/** How many rows of all the files have every one of these columns, and how many different combinations they have. */
export async function variety(
  { engine, files }: Checking,
  ...names: string[]
): Promise<{ rows: number; distinct: number }> {
  const texts = await stackedTexts(engine, files, names);
  const cells = mapValues(columnsOf(texts.schema), withoutMarks);
  const whole = select(engine, texts, cells, not(or(literal(false, "boolean"), ...Object.values(cells).map(isNull))));
  const groups = `SELECT count(*) AS n FROM ${whole.sql} GROUP BY ${Object.keys(cells)}`;
  const [{ rows, count }] = await fetchRows<Record<string, number | null>>(
    engine,
    `SELECT ${engine.dialect.exactSum("n")} AS rows, count(*) AS count FROM (${groups})`,
  );
  return { rows: rows ?? 0, distinct: count ?? 0 };
}

/** Of the sample's rows that share an owner with an earlier one, how many there are, and how many have another value than it. */
function changesWithin(
  { sample }: Checking,
  owner: string | undefined,
  name: string,
): { pairs: number; changes: number } {
  const owners = cellsOf(sample, owner);
  const cells = cellsOf(sample, name);
  const firsts = new Map<string, string>();
  const counts = { pairs: 0, changes: 0 };
  for (const [row, cell] of cells.entries()) {
    const own = owners[row] ?? null;
    if (own === null || cell === null) continue;
    if (!firsts.has(own)) firsts.set(own, cell);
    else [counts.pairs, counts.changes] = [counts.pairs + 1, counts.changes + Number(firsts.get(own) !== cell)];
  }
  return counts;
}

/** Whether the column says something of the user or the item, and not of the event. */
export function isAttribute(checking: Checking, name: string, ...owners: Role[]): boolean {
  return owners.some((role) => {
    const { pairs, changes } = changesWithin(checking, checking.roles[role], name);
    return pairs >= 10 && changes === 0;
  });
}
