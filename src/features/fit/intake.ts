// A plan's training table: the files' rows without deleted users, and with what a store adds.

import { UsageError } from "../../base/errors.ts";
import { mapValues } from "../../base/grouping.ts";
import { quiet, type Run } from "../../base/run.ts";
import type { Changes } from "../../dataset/intake/changes.ts";
import { type ExportIndex, eventIdIn } from "../../dataset/intake/exported.ts";
import { type Intake, takeIn } from "../../dataset/intake/intake.ts";
import { type FoundRoles, findRoles, type Role } from "../../dataset/roles.ts";
import type { Engine } from "../../engine/engine.ts";
import { type Exprs, nodesOf } from "../../expr/rewrite.ts";
import { findColumn, hasPlainColumn } from "../../io/input-files.ts";
import type { Source } from "../../io/source.ts";
import type { Store } from "../../store/store.ts";
import { columnsIn, type Input, inputOf, keyColumns, openInput, type WantedInputs } from "../inputs.ts";
import { isHistory } from "../nodes.ts";
import { inputsByRole } from "../roles.ts";

/** A plan may be fitted on more rows than fit in memory, so its folder has an index of only so many of the latest. */
const MOST_INDEXED = 1_000_000;

export interface TakenTable {
  readonly input: Input;
  /** The files' own rows, if `input` has fewer or more. */
  readonly given?: Input;
  readonly intake: Intake;
  readonly exported?: ExportIndex;
}

/** `schema` has the inputs that the `outputs` read. */
export async function takeTable(
  engine: Engine,
  source: Source,
  wanted: WantedInputs & { readonly outputs: Exprs; readonly changes: Changes; readonly store?: Store },
  run: Run,
): Promise<TakenTable> {
  const { schema, outputs, changes, store } = wanted;
  const givenFiles = await openInput(engine, source, wanted, run);
  const given = await inputOf(engine, givenFiles, { ...wanted, keys: keyColumns(schema, outputs) }, run);
  const hasHistories = nodesOf(outputs).some(isHistory);
  if (!hasHistories && !store && changes.deleted.length === 0) return { input: given, intake: { deleted: [] } };

  const columnOf = (input: string) => givenFiles[0].names[findColumn(givenFiles[0], given.places[input] ?? input)];
  const read = mapValues(inputsByRole({ inputs: schema, columns: given.places }, outputs), columnOf) as FoundRoles;
  if (store && !read.time)
    throw new UsageError(
      "Only times can tell which of the store's events the table has already, and the plan reads none.",
    );
  // Deleted users' rows go, and events are told apart, whether or not the plan reads those columns.
  const optional: Role[] = ["user", "item", "event", ...(changes.deleted.length > 0 ? ["session" as const] : [])];
  const named = await findRoles(engine, givenFiles, {}, { needed: [], optional, isLog: false }, () => {});
  const unread = optional.filter(
    (role) => !read[role] && named[role] && givenFiles.every((file) => hasPlainColumn(file, `${named[role]}`)),
  );
  const roles: FoundRoles = { ...Object.fromEntries(unread.map((role) => [role, named[role]])), ...read };
  const ids = Object.keys(columnsIn(schema, nodesOf(outputs).filter(isHistory))).filter(
    (input) => schema[input] === "id",
  );
  const others =
    read.user && read.item ? [] : ids.filter((input) => ![read.user, read.item, read.event].includes(columnOf(input)));
  const id = eventIdIn(givenFiles, { ...roles, ...("id" in schema && { id: columnOf("id") }) });
  const { files, intake, exported } = await takeIn(
    engine,
    givenFiles,
    {
      identity: {
        roles: { ...roles, ...(id && { id }) },
        others: others.map((input) => [columnOf(input), input]),
        unread,
        arePurchases: false,
      },
      changes,
      store,
      mostIndexed: hasHistories ? Math.min(MOST_INDEXED, engine.fetchLimit / 5) : undefined,
      columns: Object.fromEntries(
        Object.entries(schema).map(([name, kind]) => [
          columnOf(name),
          { kind, name, columnFormat: given.columnFormats[name] },
        ]),
      ),
    },
    run,
  );
  if (files === givenFiles) return { input: given, intake, exported };
  return {
    input: { ...(await inputOf(engine, files, wanted, quiet(run))), columnFormats: given.columnFormats },
    given,
    intake,
    exported,
  };
}
