// A first look at a file. Whatever would stop a training is a warning here, so that the rest can still be seen.

import { z } from "zod";
import { RecsmithError, UsageError } from "../base/errors.ts";
import { mapValues } from "../base/grouping.ts";
import { columnOption, option } from "../base/option-names.ts";
import { parseOptions } from "../base/options.ts";
import { checkpoint, noting, quiet, type Run, type RunOptions, runFields } from "../base/run.ts";
import { counted, listed, quoted } from "../base/words.ts";
import { findTimeOutliers, withWholeOrders } from "../dataset/cleaning.ts";
import { type ReadOptions, readFields, standsIn, withStandIns } from "../dataset/events.ts";
import { isGraded } from "../dataset/examples/grades.ts";
import { inferLabelRules } from "../dataset/labels.ts";
import { checkRoles } from "../dataset/role-checks/check.ts";
import { type FoundRoles, findRoles, openWithRoles, ROLE_KINDS, ROLES, type Role } from "../dataset/roles.ts";
import { countUsers, describeBots, describeUnique, isEachOwnUser } from "../dataset/user-checks.ts";
import type { Engine, Table } from "../engine/engine.ts";
import { withEngine } from "../engine/open.ts";
import { fetchRows, filter, select } from "../engine/query.ts";
import { asNumber, isNull, not } from "../expr/conditions.ts";
import { column, columnsOf, type Numeric } from "../expr/tree.ts";
import { withoutMarks } from "../io/cells.ts";
import { readColumns } from "../io/columns.ts";
import { describeReading, type InputFile, plainName, rowCount } from "../io/input-files.ts";
import { queried } from "../io/queries.ts";
import type { Source } from "../io/source.ts";
import { withOneSpelling } from "../io/spellings.ts";
import { displayed } from "../report/display.ts";
import { type DriftOptions, inspectAgainst } from "./against.ts";
import { choicesOf } from "./choices.ts";
import { profileColumns, ratesBy } from "./columns.ts";
import { feesIn } from "./fees.ts";
import { activityOf, funnelOf, matrixOf } from "./log.ts";
import { nextCommand } from "./next.ts";
import { inspectionPage } from "./page.ts";
import type { ColumnProfile, Inspection, TableDrift } from "./report.ts";

export interface InspectOptions extends ReadOptions, Omit<RunOptions, "seed"> {
  /** The columns to give the label's rate by. A list among them is a cross. Default: a few with few values. */
  readonly by?: readonly (string | readonly string[])[];
}

const inspectOptions = z.strictObject({
  ...readFields,
  ...runFields,
  by: z.array(z.union([z.string(), z.array(z.string()).min(1)])).optional(),
});

const FEW_VALUES = 12;
const USUAL_RATES = 4;

/** Describes a table or, with `against`, the drift of its columns from another's. */
export function inspect(source: Source, options: DriftOptions): Promise<TableDrift>;
export function inspect(source: Source, options?: InspectOptions): Promise<Inspection>;
export function inspect(source: Source, options: InspectOptions | DriftOptions): Promise<Inspection | TableDrift>;
export async function inspect(
  source: Source,
  options: InspectOptions & Partial<DriftOptions> = {},
): Promise<Inspection | TableDrift> {
  if (options?.against !== undefined) return inspectAgainst(source, options as DriftOptions);
  const needy = (["againstSql", "out"] as const).find((name) => options?.[name] !== undefined);
  if (needy) throw new UsageError(`${option(needy)} is for drift. Give the reference table with ${option("against")}.`);
  const inspection = await describeTable(source, options);
  return displayed(inspection, () => inspectionPage(inspection));
}

async function describeTable(source: Source, given: InspectOptions): Promise<Inspection> {
  const options = parseOptions(inspectOptions, given, "options");
  const run = noting(options);
  const warnings: string[] = [];
  async function tried<Result>(work: () => Promise<Result>): Promise<Result | undefined> {
    return work().catch((error) => {
      if (!(error instanceof RecsmithError) || error instanceof UsageError) throw error;
      warnings.push(error.message);
      return undefined;
    });
  }

  return withEngine(run, async (engine) => {
    await checkpoint(run, { stage: "Reading" });
    const givenFiles = await openWithRoles(engine, queried(source, options), options, run);
    run.onNote(describeReading(givenFiles));
    const declared = options.columns ?? {};
    const sought = { needed: [], optional: ROLES, isLog: !options.columns?.label };
    const named = await findRoles(engine, givenFiles, declared, sought, (doubt) => warnings.push(doubt));
    const onDoubt = (doubt: string) => named.label || warnings.push(doubt);
    const reasons: Record<string, string> = {};
    const onReason = (role: Role, reason: string) => Object.assign(reasons, { [role]: reason });
    const corrections =
      named.user &&
      named.item &&
      (await tried(() => checkRoles(engine, givenFiles, named, { given: declared, sought, onDoubt, onReason }, run)));
    const roles = await findRoles(engine, givenFiles, { ...declared, ...corrections }, sought, () => {});
    const files = await withWholeOrders(engine, givenFiles, roles, run);
    const readable: Role[] = [];
    for (const role of ROLES.filter((one) => one in roles))
      if (await tried(() => readRoles(engine, files, roles, [role], run))) readable.push(role);
    const table = await readRoles(engine, files, roles, readable, run);
    const outliers = readable.includes("time")
      ? await findTimeOutliers(engine, table, column("time", "time"), `${roles.time}`, quiet(run))
      : undefined;
    if (outliers?.doubt) warnings.push(`${outliers.doubt}.`);
    if (outliers?.count)
      warnings.push(`Training sets aside ${counted(outliers.count, "row")} with a time in the future, or of zero.`);
    await checkpoint(run, { stage: "Counting" });
    const { columns, texts } = await profileColumns(engine, files, roles, table, run);

    const isLog = "user" in table.schema && "item" in table.schema;
    const log = isLog ? (await withStandIns(engine, table, standsIn(roles), run)).table : undefined;
    const userCounts = log && (await countUsers(engine, log));
    const hasOwnIds = userCounts !== undefined && isEachOwnUser(userCounts);
    if (hasOwnIds && !roles.label)
      warnings.push(`${describeUnique(userCounts, `${roles.user}`)}, unless this is a table of items or users.`);
    if (userCounts?.bots.length) warnings.push(`Lists leave out what looks like a bot: ${describeBots(userCounts)}.`);
    for (const { name, role, missing } of columns)
      if (missing > 0 && !(role === "user" && standsIn(roles)) && ["user", "item", "time"].includes(`${role}`))
        warnings.push(`Column ${quoted(name)} is missing in ${counted(missing, "row")}.`);
    const typed = log && "event" in log.schema ? filter(engine, log, not(isNull(column("event", "text")))) : undefined;
    const rules = typed && (await tried(() => inferLabelRules(engine, typed, options, run)));

    const found = {
      rows: rowCount(files),
      columns,
      roles,
      choices: choicesOf(files, roles, declared, reasons),
      fees: isLog && !roles.label ? await feesIn(engine, files, `${roles.item}`, Object.values(roles)) : [],
      ...(log && !hasOwnIds && (await matrixOf(engine, log))),
      activity: "time" in table.schema ? await activityOf(engine, table) : undefined,
      funnel:
        typed && Object.keys(rules?.events ?? {}).length > 0 ? await funnelOf(engine, typed, rules ?? {}) : undefined,
      label: await labelOf(engine, table, { columns, texts, roles }, options.by),
    };
    return { ...found, warnings, notes: run.notes, next: nextCommand(source, given, found) };
  });
}

async function readRoles(
  engine: Engine,
  files: readonly InputFile[],
  roles: FoundRoles,
  wanted: readonly Role[],
  run: Run,
): Promise<Table> {
  const graded = wanted.includes("label") && (await isGraded(engine, files, `${roles.label}`));
  const read = await readColumns(
    engine,
    files,
    Object.fromEntries(wanted.map((role) => [role, graded && role === "label" ? "number" : ROLE_KINDS[role]])),
    roles,
    run,
  );
  const table: Table = select(engine, read, mapValues(columnsOf(read.schema), withoutMarks));
  return wanted.includes("event") ? withOneSpelling(engine, table, "event", [], run) : table;
}

async function labelOf(
  engine: Engine,
  table: Table,
  { columns, texts, roles }: { columns: readonly ColumnProfile[]; texts: Table; roles: FoundRoles },
  asked: InspectOptions["by"],
): Promise<Inspection["label"]> {
  const role = (["label", "rating"] as const).find((one) => one in table.schema);
  if (!role && asked)
    throw new UsageError(
      `${option("by")} gives a label's rate, and no label or rating column was found. Name it with ${columnOption("label")}.`,
    );
  if (!role) return undefined;
  const outcomes = select(engine, table, { outcome: asNumber(column(role, table.schema[role]) as Numeric) });
  const [{ rate }] = await fetchRows<{ rate: number | null }>(
    engine,
    `SELECT avg(outcome) AS rate FROM ${outcomes.sql}`,
  );
  function placeOf(wanted: string): number {
    const place = [(name: string) => name === wanted, (name: string) => plainName(name) === plainName(wanted)]
      .map((test) => columns.findIndex(({ name }) => test(name)))
      .find((one) => one >= 0);
    if (place !== undefined) return place;
    throw new UsageError(
      `${option("by")} names ${quoted(wanted)}, and the columns are ${listed(columns.map(({ name }) => quoted(name)))}.`,
    );
  }
  const usual = columns
    .filter((one) => one.role !== role && one.distinct > 1 && one.distinct <= FEW_VALUES)
    .slice(0, USUAL_RATES);
  const rates = [];
  for (const names of asked ?? usual.map(({ name }) => name)) {
    const places = [...new Set([names].flat().map(placeOf))];
    rates.push({ by: places.map((place) => columns[place].name), ...(await ratesBy(engine, texts, outcomes, places)) });
  }
  return rate === null ? undefined : { column: `${roles[role]}`, rate, rates };
}
