// The drift of each column from one table to another.

import { RecsmithError } from "../base/errors.ts";
import { checkpoint, quiet, type Run } from "../base/run.ts";
import { listed, quoted } from "../base/words.ts";
import { type FoundRoles, ROLE_KINDS, ROLES } from "../dataset/roles.ts";
import type { Engine, Table } from "../engine/engine.ts";
import { fetchRows, fetchSample, select } from "../engine/query.ts";
import { lengthOf } from "../expr/lists.ts";
import { type Column, column, type Expr, isList, isTextual, type Kind } from "../expr/tree.ts";
import { withoutMarks } from "../io/cells.ts";
import { readColumns } from "../io/columns.ts";
import { hasColumn, type InputFile, labelOf, rowCount } from "../io/input-files.ts";
import { type Guess, guessKinds } from "../io/kinds.ts";
import {
  type Bins,
  binLabels,
  type Category,
  commonValues,
  distributionOf,
  numberBins,
} from "../metrics/distribution.ts";
import { byDrift, driftOf } from "../metrics/drift.ts";
import type { ColumnDrift, TableDrift } from "./report.ts";

type Files = readonly InputFile[];
type Wanted = Pick<Guess, "name" | "from" | "kind">;

/** The columns are c0, c1, … in both tables. */
interface Pair {
  readonly columns: readonly Wanted[];
  readonly reference: Table;
  readonly current: Table;
}

/** Of each table. Sampling error in the index is then about 0.0002. */
const SAMPLE_ROWS = 100_000;
const COLUMNS_AT_ONCE = 50;
/** Besides the reference's commonest values, any with this share of the other table gets a bin, so that a new one is named. */
const NEWCOMER_SHARE = 0.05;

/** `roles` are the reference's. */
export async function compareTables(
  engine: Engine,
  current: Files,
  reference: Files,
  roles: FoundRoles,
  run: Run,
): Promise<Omit<TableDrift, "notes">> {
  const isIn = (files: Files, { from }: Wanted) => files.every((file) => hasColumn(file, from));
  const guesses = (await guessKinds(engine, reference)).filter((one) => isIn(reference, one));
  const shared = guesses
    .filter((one) => isIn(current, one))
    .map((guess): Wanted => {
      const role = ROLES.find((one) => roles[one] === guess.from);
      return role && isTextual(ROLE_KINDS[role]) ? { ...guess, kind: ROLE_KINDS[role] } : guess;
    });
  if (shared.length === 0)
    throw new RecsmithError(
      `${labelOf(current)} has none of the columns of ${labelOf(reference)}, which are ${listed(guesses.map(({ name }) => quoted(name)))}. Give both the same names.`,
    );
  const added = (await guessKinds(engine, current)).filter((one) => !isIn(reference, one));
  const lost = guesses.filter((one) => !isIn(current, one));

  const warnings: string[] = [];
  const columns: ColumnDrift[] = [];
  for (let done = 0; done < shared.length; done += COLUMNS_AT_ONCE) {
    await checkpoint(run, { stage: "Comparing", done, total: shared.length });
    const wanted = shared.slice(done, done + COLUMNS_AT_ONCE);
    for (const pair of await readPairs(engine, { current, reference }, wanted, warnings, run))
      columns.push(...(await measured(engine, pair)));
  }
  const described = (files: Files) => ({ label: labelOf(files), rows: rowCount(files) });
  return {
    current: described(current),
    reference: described(reference),
    columns: columns.sort(byDrift),
    added: added.map(({ name }) => name),
    lost: lost.map(({ name }) => name),
    warnings,
  };
}

/** A column that cannot be read as its kind in both tables is found by halving, and read as text. */
async function readPairs(
  engine: Engine,
  files: Readonly<Record<"current" | "reference", Files>>,
  columns: readonly Wanted[],
  warnings: string[],
  run: Run,
): Promise<Pair[]> {
  const named = <Value>(of: (one: Wanted) => Value) =>
    Object.fromEntries(columns.map((one, place) => [`c${place}`, of(one)]));
  const schema = named(({ kind }) => kind);
  const from = named((one) => one.from);
  const cells = Object.fromEntries(Object.entries(schema).map(([name, kind]) => [name, compared(column(name, kind))]));
  try {
    const reference = await readColumns(engine, files.reference, schema, from, quiet(run));
    const current = await readColumns(engine, files.current, schema, from, quiet(run), reference);
    return [{ columns, reference: select(engine, reference, cells), current: select(engine, current, cells) }];
  } catch (error) {
    if (!(error instanceof RecsmithError)) throw error;
    const again = (some: readonly Wanted[]) => readPairs(engine, files, some, warnings, run);
    const half = columns.length >> 1;
    if (half > 0) return [...(await again(columns.slice(0, half))), ...(await again(columns.slice(half)))];
    const [{ name, kind }] = columns;
    warnings.push(`${error.message} So ${quoted(name)} is ${kind === "text" ? "left out" : "compared as text"}.`);
    return kind === "text" ? [] : again([{ ...columns[0], kind: "text" }]);
  }
}

/** A list is compared by its length. */
const compared = (cell: Expr): Expr => (isList(cell.kind) ? lengthOf(cell as Expr<"id[]">) : withoutMarks(cell));

async function measured(engine: Engine, pair: Pair): Promise<ColumnDrift[]> {
  const reference = await fetchSample(engine, pair.reference, SAMPLE_ROWS);
  const current = await fetchSample(engine, pair.current, SAMPLE_ROWS);
  const found: ColumnDrift[] = [];
  for (const [place, { name, kind }] of pair.columns.entries()) {
    const [before, after] = [reference, current].map(({ columns }) => categories(columns[`c${place}`]));
    const bins = binsFor(kind, before, after);
    const [expected, actual] = [before, after].map((values) => distributionOf(bins, values).counts);
    found.push({
      ...driftOf(name, binLabels(bins), expected, actual),
      kind,
      ...(isTextual(kind) && { unseen: await unseenShare(engine, pair, `c${place}`) }),
    });
  }
  return found;
}

type Values = Float64Array | readonly (Category | null)[];

const categories = (cells: Column): Values =>
  cells instanceof Float64Array ? cells : cells.map((cell) => (cell === null ? null : `${cell}`));

function binsFor(kind: Kind, reference: Values, current: Values): Bins {
  // A later table has later times, which says nothing. Only how many are missing is compared.
  if (kind === "time") return { edges: [] };
  if (reference instanceof Float64Array) return numberBins(reference);
  return { values: [...new Set([...commonValues(reference), ...commonValues<Category>(current, NEWCOMER_SHARE)])] };
}

/** Over all the rows: against a sample, most of a large catalogue would seem new. */
async function unseenShare(engine: Engine, { reference, current }: Pair, name: string): Promise<number> {
  const [{ share }] = await fetchRows<{ share: number }>(
    engine,
    `SELECT avg(CASE WHEN l.${name} IS NOT NULL AND r.known IS NULL THEN 1 ELSE 0 END) AS share
      FROM ${current.sql} AS l LEFT JOIN (SELECT DISTINCT ${name} AS known FROM ${reference.sql}) AS r ON l.${name} = r.known`,
  );
  return share;
}
