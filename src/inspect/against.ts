// `inspect` with a table to compare with.

import { dirname } from "node:path";
import { z } from "zod";
import { Draft } from "../base/atomic.ts";
import { parseOptions } from "../base/options.ts";
import { checkpoint, noting, type RunOptions, runFields } from "../base/run.ts";
import { type ReadOptions, readFields } from "../dataset/events.ts";
import { findRoles, openWithRoles, ROLES } from "../dataset/roles.ts";
import { withEngine } from "../engine/open.ts";
import { describeReading } from "../io/input-files.ts";
import { queried, sqlField } from "../io/queries.ts";
import { Queried, type Source, type Sql } from "../io/source.ts";
import { displayed } from "../report/display.ts";
import { compareTables } from "./drift.ts";
import { driftPage } from "./drift-page.ts";
import type { TableDrift } from "./report.ts";

export interface DriftOptions extends Pick<ReadOptions, "columns" | "header" | "sql">, Omit<RunOptions, "seed"> {
  /** The reference table, such as the one that a model was trained on. */
  readonly against: Source;
  /** As `sql`, for the reference. */
  readonly againstSql?: Sql;
  /** Also writes the drift as a page, to this .html file. */
  readonly out?: string;
}

const driftOptions = z.strictObject({
  ...runFields,
  columns: readFields.columns,
  header: readFields.header,
  sql: sqlField,
  against: z.custom<Source>(),
  againstSql: sqlField,
  // No table has this ending, so the page cannot replace an input.
  out: z
    .string()
    .regex(/\.html?$/i, "expected a name that ends in .html")
    .optional(),
});

export async function inspectAgainst(source: Source, given: DriftOptions): Promise<TableDrift> {
  const options = parseOptions(driftOptions, given, "options for comparing tables");
  const run = noting(options);
  const drift = await withEngine(run, async (engine) => {
    await checkpoint(run, { stage: "Reading" });
    const current = await openWithRoles(engine, queried(source, options), options, run);
    const against = new Queried(options.against, "againstSql", options.againstSql);
    const reference = await openWithRoles(engine, against, options, run);
    for (const files of [current, reference]) run.onNote(describeReading(files));
    // Roles only say which numbers are ids, so a doubt about one is no matter.
    const sought = { needed: [], optional: ROLES, isLog: !options.columns?.label };
    const roles = await findRoles(engine, reference, options.columns ?? {}, sought, () => {});
    return { ...(await compareTables(engine, current, reference, roles, run)), notes: run.notes };
  });
  const { out } = options;
  if (out !== undefined) {
    const { htmlPage } = await import("../report/page.ts");
    await Draft.with(async (draft) => {
      await draft.makeFolder(dirname(out));
      await draft.write(out, htmlPage(driftPage(drift)));
    }, run.signal);
  }
  return displayed(drift, () => driftPage(drift));
}
