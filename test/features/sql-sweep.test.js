// The SQL that a cluster runs for histories, here on DuckDB, against the sweep that streams. checks/spark has it on Spark.

import { expect, test } from "vitest";
import { rowsOf } from "../../src/engine/query.ts";
import { fetchAll } from "../../src/features/execute/relation.ts";
import { transformSource } from "../../src/features/execute/transform.ts";
import { fitPlan } from "../../src/features/fit/fit.ts";
import { FittedPlan } from "../../src/features/fitted.ts";
import { readInput } from "../../src/features/inputs.ts";
import { definition } from "../../src/features/plan.ts";
import { layoutOf } from "../../src/features/state.ts";
import { count, decayedCount, deviation, distinctCount, features, lag } from "../../src/index.ts";
import { checkProperty, makeRun, useEngine } from "../support/harness.js";
import { DAY, expectClose, inputs, START, tables } from "../support/operators.js";

const { engine: streaming } = await useEngine();
const inSql = { ...streaming, scanner: undefined };
const run = makeRun();

const plan = features(inputs).derive((c) => {
  const past = { by: c.user, at: c.time };
  const windows = [{ offset: "3h" }, { last: "1d" }, { last: "10h", step: "9h", offset: "1h", knownAt: c.settled }];
  return {
    ...Object.fromEntries(
      windows.flatMap((window, place) => [
        [`count${place}`, count({ ...past, ...window })],
        [`spread${place}`, deviation(c.time, { ...past, ...window })],
        [`distinct${place}`, distinctCount(c.item, { ...past, ...window })],
        [`second${place}`, lag(c.item, { ...past, ...window, steps: 2 })],
      ]),
    ),
    // Thousands of half-lives pass, which no one power of 2 could span.
    brief: decayedCount({ ...past, halfLife: "25s", weight: 1e135 }),
    capped: decayedCount({ ...past, halfLife: "1d", dailyCap: 2, weight: c.size, offset: "4h" }),
  };
})[definition];

const fetched = async ({ relation, exprs }) => rowsOf(await fetchAll(relation, exprs));

async function fit(engine, rows) {
  let own;
  const read = (schema) => readInput(engine, rows, { schema, needed: schema }, run);
  const deliver = async (table) => {
    own = await fetched(table);
  };
  return { state: await fitPlan(engine, plan, { tables: {}, read, deliver }, run), own };
}

const apply = async (engine, state, rows) =>
  fetched(await transformSource(engine, state, layoutOf(state), rows, {}, run));

test("windows in SQL give the sweep's features and state, and either carries on from the other's", () =>
  checkProperty(6, tables(START), tables(START + 5 * DAY), async (training, later) => {
    const swept = await fit(streaming, training);
    const queried = await fit(inSql, training);
    expectClose(queried.own, swept.own);
    const expected = await apply(streaming, swept.state, later);
    expect(expected.some(({ second2, brief }) => second2 !== null || brief > 0)).toBe(true);
    expectClose(await apply(inSql, swept.state, later), expected);
    const probes = (state) => later.map((row) => new FittedPlan(state).transformRow(row));
    expectClose(probes(queried.state), probes(swept.state));
  }));
