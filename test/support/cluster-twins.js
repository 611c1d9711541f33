// A first stage as a cluster fits it, beside the same as this process fits it.

import { expect } from "vitest";
import { unnest } from "../../src/base/arrays.ts";
import { mapValues } from "../../src/base/grouping.ts";
import { inMemory } from "../../src/dataset/held-histories.ts";
import { simulateShop } from "../../src/index.ts";
import { BUILT_IN } from "../../src/models/registry.ts";
import { openPipeline } from "../../src/pipeline/pipeline.ts";
import { inputsOf } from "../../src/pipeline/rank/features.ts";
import { requestBuilder } from "../../src/pipeline/request.ts";
import { sourceAt } from "../../src/pipeline/retrieve/fitted.ts";
import { userContextOf } from "../../src/pipeline/user.ts";
import { fitFirstStage, prepare } from "../../src/tasks/recommend/train/fit.ts";
import { EVERYONE } from "../../src/tasks/recommend/train/sample.ts";
import { eventsOf, makeRun } from "./harness.js";

/** With refunds, rejections, guests who sign in or never do, and tied times. */
export const AWKWARD_LOG = [...simulateShop({ users: 60, items: 40, sessions: 400 }).events].map((event, row) => ({
  ...event,
  event_type: row % 9 === 0 ? "refund" : row % 23 === 0 ? "dislike" : event.event_type,
  user_id: row % 31 === 0 || /[05]$/.test(event.session_id) ? "" : event.user_id,
  event_time: event.event_time - (event.event_time % 60_000),
}));

const source = (model, options) => ({ name: model, model, options: BUILT_IN.retrievers[model].options.parse(options) });
const DESIGN = {
  ...source("transitions", { halfLife: "20d", reach: 3, neighbours: 8 }),
  ranking: {
    others: [source("trending", { halfLife: "9d", emphasis: 0.5 })],
    depth: 10,
    model: "gbdt",
    options: {},
    halfLives: [1e7, 1e8, 1e9, 1e10],
  },
};

const A_FEW = ({ sql, schema }) => ({ schema, sql: `(SELECT * FROM ${sql} AS events WHERE events.user LIKE '%7')` });

/** With `usesCluster`, about a tenth of the users come into memory. */
export async function firstStageOn(engine, log, usesCluster) {
  const run = makeRun();
  const { table, roles, rules } = await eventsOf(engine, log, {}, run);
  const context = {
    engine,
    registry: BUILT_IN,
    settings: { roles, rules, repeats: false, follows: true },
    attributeTables: {},
    sample: usesCluster ? A_FEW : EVERYONE,
    usesCluster,
  };
  const prepared = await prepare(context, table, run);
  const contents = await fitFirstStage(context, prepared, DESIGN, run);
  const { span: _, ...everyone } = { ...contents.histories, ...(await prepared.cluster?.histories(run)) };
  return { contents, everyone };
}

const plainly = (arrays) => mapValues(arrays, (array) => Array.from(array));
const roughly = (arrays) =>
  mapValues(arrays, (array) => Array.from(array, (value) => value && expect.closeTo(value, 3)));

/** Of every item, by feature. */
function featuresOf(contents, user) {
  const { context, dataset, reranker } = openPipeline(contents, BUILT_IN);
  const request = requestBuilder(context, {})(userContextOf(dataset, { user }));
  const items = [...dataset.itemIndex.values()];
  const { rankerFeatures, candidates } = reranker;
  const { columns } = inputsOf(rankerFeatures.of(request, candidates.gather(request).retrieved, items), items.length);
  return Object.fromEntries(rankerFeatures.ids.map((id, field) => [id, columns[field].values]));
}

export function expectSameStage(there, here) {
  expect(inMemory(there.everyone)).toEqual(here.contents.histories);
  const { users } = there.contents.histories;
  expect(users.length).toBeLessThan(there.everyone.users.length / 5);
  for (const arraysOf of [
    ({ retriever }) => retriever,
    ({ fallback }) => fallback,
    ({ ranker }) => unnest(ranker, sourceAt(0)),
    (contents) => featuresOf(contents, users[0]),
  ])
    expect(plainly(arraysOf(there.contents))).toEqual(roughly(arraysOf(here.contents)));
}
