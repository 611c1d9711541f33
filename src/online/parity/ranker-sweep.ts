// The ranker's plan on a table. A server folds each user's events for each request, and keeps running totals for the rest.
// Here both kinds of history go through the sweep, which shares neither with it.

import { mapValues } from "../../base/grouping.ts";
import type { Run } from "../../base/run.ts";
import { quiet } from "../../base/run.ts";
import type { Engine } from "../../engine/engine.ts";
import { batchOf, rowsOf } from "../../engine/query.ts";
import type { Chunk } from "../../expr/columns/chunk.ts";
import { toBatch } from "../../expr/columns/chunk.ts";
import type { Exprs } from "../../expr/rewrite.ts";
import { nodesOf, rewrite } from "../../expr/rewrite.ts";
import type { Expr, Row, Schema, Value } from "../../expr/tree.ts";
import { column } from "../../expr/tree.ts";
import { relationOfBatch } from "../../features/execute/executors.ts";
import { isRepeated, REPEATED } from "../../features/execute/given-history.ts";
import { fetchAll, kindsOf } from "../../features/execute/relation.ts";
import type { RequestChunks } from "../../features/execute/request/fold.ts";
import { withoutFolds } from "../../features/execute/request/folds.ts";
import { resolve } from "../../features/execute/resolve.ts";
import { readyToFit } from "../../features/fit/ready.ts";
import { isHistory } from "../../features/nodes.ts";
import type { PlanState } from "../../features/state.ts";
import { treesOf } from "../../pipeline/rank/plan.ts";
import { sweepRows } from "./sweep.ts";

/** One request, as rows of the plan's inputs. */
export interface RequestRows {
  readonly events: readonly Row[];
  readonly rows: readonly Row[];
}

export function requestRows({ shared, rows, events }: RequestChunks, inputs: Schema): RequestRows {
  const [own] = rowsOf(toBatch({ ...shared, columns: { item: [null], ...shared.columns } }, inputs));
  const withShared = (chunk: Chunk, names: readonly string[]) =>
    rowsOf(toBatch({ ...chunk, columns: { ...chunk.columns, user: new Array(chunk.length).fill(null) } }, inputs)).map(
      (row) => ({
        ...row,
        ...Object.fromEntries(names.map((name) => [name, row[name] ?? own[name] ?? null])),
      }),
    );
  return { events: withShared(events, ["user"]), rows: withShared(rows, Object.keys(inputs)) };
}

/** The histories that are not by user. */
export const storedHistories = (trees: Exprs): Expr[] =>
  nodesOf(trees, (expr) => (isHistory(expr) ? [] : expr.args)).filter(isHistory);

const ASKER = "_0asker";

/** For each request, each output's values. `events` are the log's, for the histories that are not by user. */
export async function sweepRequests(
  engine: Engine,
  state: PlanState,
  events: readonly Row[],
  requests: readonly RequestRows[],
  run: Run,
): Promise<Record<string, Value[]>[]> {
  const trees = treesOf(state);
  const stored = storedHistories(trees);
  const named: Exprs = Object.fromEntries(stored.map((expr, place) => [`_${place}stored`, expr]));
  const asking = requests.flatMap(({ rows }) => rows);
  const found = stored.length > 0 ? await sweepRows(engine, state, named, events, asking, run) : [];

  const rest = rewrite(trees, (_, original) =>
    stored.includes(original) ? column(`_${stored.indexOf(original)}stored`, original.kind) : undefined,
  );
  const { exprs, stateSpecs } = readyToFit(withoutFolds(rest, column(ASKER, "integer")), undefined, 0);
  const schema: Schema = { ...state.settings.inputs, ...kindsOf(named), [ASKER]: "integer", [REPEATED]: "boolean" };
  let done = 0;
  const all = requests.flatMap((request, asker) => [
    ...request.events.map((event) => ({ ...event, [ASKER]: asker, [REPEATED]: false })),
    ...request.rows.map((row) => ({ ...row, ...found[done++], [ASKER]: asker, [REPEATED]: true })),
  ]);
  const single = { ...quiet(run), threads: 1 };
  const { relation, outputs } = await resolve(
    { run: single, specs: stateSpecs },
    relationOfBatch(engine, batchOf(all, schema), schema, single),
    exprs,
  );
  const results = rowsOf(await fetchAll(relation.where(isRepeated), outputs));
  return requests.map(({ rows }) => {
    const own = results.splice(0, rows.length);
    return mapValues(trees, (_, id) => own.map((row) => (row[id] === null ? null : Number(row[id]))));
  });
}
