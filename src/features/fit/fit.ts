import type { Snapshot } from "../../aggregates/state.ts";
import { RecsmithError, UsageError } from "../../base/errors.ts";
import { groupBy, range } from "../../base/grouping.ts";
import { option } from "../../base/option-names.ts";
import type { Run } from "../../base/run.ts";
import { counted, quoted } from "../../base/words.ts";
import type { Engine } from "../../engine/engine.ts";
import { fetchBatch } from "../../engine/query.ts";
import { takeRows } from "../../expr/columns/chunk.ts";
import { isNull, not } from "../../expr/conditions.ts";
import { type Exprs, nodesOf, rewrite, tainted } from "../../expr/rewrite.ts";
import { simplify } from "../../expr/simplify.ts";
import type { Batch } from "../../expr/tree.ts";
import { type Condition, column, type Expr, type LookupTable, literal, type Schema, valueAt } from "../../expr/tree.ts";
import type { Outputs } from "../execute/relation.ts";
import { counts } from "../execute/relation.ts";
import { resolve } from "../execute/resolve.ts";
import { ownFeatures } from "../execute/transform.ts";
import { columnsIn, type Input, neededColumns } from "../inputs.ts";
import { type Join, type JoinedTables, noteMisses } from "../joins.ts";
import { describeTraining } from "../leakage/recognition.ts";
import { idOf, isFitted, isHistory, isTrainingRow, type LearnedSpec } from "../nodes.ts";
import type { Key } from "../operators/keys.ts";
import { type Layout, layOut } from "../outputs.ts";
import { type PlanState, runnable, TRAINED, visible } from "../state.ts";
import { readyToFit } from "./ready.ts";

/** A plan, as plain data. */
export interface Definition {
  readonly inputs: Schema;
  readonly id?: string;
  readonly joins: readonly Join[];
  readonly outputs: Exprs;
  readonly indicators: readonly string[];
}

export interface TrainingRows extends Input {
  /** True for the rows that get features, and that nothing is learnt from. */
  readonly outliers?: Condition;
  /** The table that the user will know as the training table, if that is another. */
  readonly asGiven?: Input;
}

export interface Fitting {
  /** Gives the training table, with these of the plan's inputs. Statistics leave out its given rows. */
  read(schema: Schema): Promise<TrainingRows>;
  readonly tables: JoinedTables;
  /** Set if the plan will never be asked about a table, and so need not know its training table again. */
  readonly isForNewRows?: boolean;
  /** Gets the training table's own features. Without it, they are not worked out. */
  deliver?(features: Outputs, layout: readonly Layout[]): Promise<void>;
}

export const usesFolds = (outputs: Exprs): boolean => nodesOf(outputs).includes(isTrainingRow);

export async function fitPlan(
  engine: Engine,
  plan: Definition,
  { read, tables, deliver, isForNewRows }: Fitting,
  run: Run,
): Promise<PlanState> {
  const { joins, indicators } = plan;
  const id = usesFolds(plan.outputs) && plan.id !== undefined ? column(plan.id, plan.inputs[plan.id]) : undefined;
  const { exprs, stateSpecs } = readyToFit(
    id ? { ...plan.outputs, [TRAINED]: isTrainingRow } : plan.outputs,
    id as Key | undefined,
    run.seed,
  );

  const schema = columnsIn(plan.inputs, exprs);
  const input = await read(schema);
  await noteMisses(input.relation, exprs, tables, run);
  if (id) await checkIds(input, id);

  // What new rows need is kept. What only the training table needs is worked out when that table is transformed.
  const forNewRows = simplify(
    rewrite(exprs, ({ op }) => (op === "isTrainingTable" ? literal(false, "boolean") : undefined)),
  );
  const kept = new Set(nodesOf(forNewRows).filter(isFitted).map(idOf));
  const lasting = nodesOf(exprs).filter((expr) => isHistory(expr) || (isFitted(expr) && kept.has(idOf(expr))));
  const onTraining = (trees: Exprs) => runnable(trees, joins, tables, "training");
  const context = { run, specs: stateSpecs };
  const { outliers, asGiven = input } = input;
  const resolved = await resolve(
    { ...context, needsStates: true },
    outliers ? input.relation.where(not(outliers)) : input.relation,
    deliver && !outliers ? onTraining(exprs) : {},
    Object.values(onTraining(Object.fromEntries(lasting.entries()))),
  );
  const fitted = rewrite(exprs, (expr) =>
    isFitted(expr) && kept.has(idOf(expr)) ? resolved.fitted.get(idOf(expr))?.(expr.args) : undefined,
  );
  const saved = await savedLookups(engine, simplify(fitted));
  const layout = layOut(visible(saved), indicators);

  const feeding = columnsIn(schema, foldsAndHistories(plan.outputs));
  const inputs = { ...columnsIn(schema, saved), ...feeding };
  const needed = neededColumns(inputs, runnable(saved, joins, tables, "new"));
  const names = Object.keys(feeding);
  const training =
    names.length > 0 && !isForNewRows ? await describeTraining(asGiven, names, Object.keys(needed)) : undefined;
  await deliver?.(
    ownFeatures(outliers ? await resolve(context, input.relation, onTraining(saved)) : resolved, layout),
    layout,
  );
  const snapshots: Snapshot[] = [];
  for (const [slot, snapshot] of resolved.snapshots) snapshots[slot] = await snapshot();
  const settings = {
    inputs,
    columns: input.places,
    columnFormats: input.columnFormats,
    joins,
    stateSpecs,
    indicators,
    id: id && plan.id,
    training,
  };
  return { settings, exprs: saved, tables, snapshots };
}

async function checkIds(input: Input, id: Expr): Promise<void> {
  const { unnamed } = await counts(input.relation, { unnamed: isNull(id) });
  if (unnamed === 0) return;
  throw new RecsmithError(
    `${input.label} has ${counted(unnamed, "row")} with no ${quoted(`${id.param}`)}, and every training row needs its id.`,
  );
}

/** The operators that learn in this process from all the rows, by what they learn. */
const LEARNERS = {
  terms: "bagOfWords, termFrequency, idf, tfIdf or bm25",
  words: "word2vec",
  items: "item2vec",
  factors: "idEmbeddings",
  pageRank: "pageRank",
};

/** Refuses, by name, an output that a cluster cannot fit. */
export function checkRunsOnCluster({ outputs }: Definition): void {
  for (const [name, output] of Object.entries(outputs)) {
    const learner = (nodesOf([output]).find(({ op }) => op === "learned")?.param as LearnedSpec | undefined)?.learner;
    if (learner)
      throw new UsageError(
        `${quoted(name)} uses ${LEARNERS[learner.of]}, which learns in memory and so cannot be fitted on Spark. Leave it out, or fit without ${option("engine")}: that plan then applies on Spark.`,
      );
  }
}

/** The nodes that give the training table other values than they would give new rows. */
function foldsAndHistories(outputs: Exprs): Expr[] {
  const folded = tainted(outputs, ({ op }) => op === "draw");
  return nodesOf(outputs).filter((expr) => isHistory(expr) || (isFitted(expr) && folded.has(expr)));
}

/** The statistics' tables as they are saved: in memory, with only the columns that are read and the rows that say something. */
async function savedLookups(engine: Engine, exprs: Exprs): Promise<Exprs> {
  // A curve is read as of a value, and a joined table is not a lookup yet.
  const lookups = nodesOf(exprs).filter(({ table, args }) => table && args.length === 1);
  const saved = new Map<LookupTable | undefined, LookupTable>();
  for (const [table, readers] of groupBy(lookups, (expr) => expr.table as LookupTable)) {
    const names = [...new Set(readers.map(({ param }) => param as string))];
    const schema = Object.fromEntries(["key", ...names].map((name) => [name, table.schema[name]]));
    const query = `SELECT key, ${names} FROM ${table.rows} WHERE ${names.map((name) => `${name} IS NOT NULL`).join(" OR ")} ORDER BY key NULLS LAST`;
    saved.set(table, {
      schema,
      rows: typeof table.rows === "string" ? await fetchBatch(engine, query, schema) : tellingRows(table.rows, names),
    });
  }
  return rewrite(exprs, (expr) => (saved.has(expr.table) ? { ...expr, table: saved.get(expr.table) } : undefined));
}

function tellingRows({ length, columns }: Batch, names: readonly string[]): Batch {
  const read = names.map((name) => columns[name]);
  const rows = range(length).filter((row) => read.some((values) => valueAt(values, row) !== null));
  const taken = (name: string) => [name, rows.length === length ? columns[name] : takeRows(columns[name], rows)];
  return { length: rows.length, columns: Object.fromEntries(["key", ...names].map(taken)) };
}
