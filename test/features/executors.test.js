// The executor on columns against the one in SQL, which runs here on DuckDB. checks/spark has it on Spark.

import { describe, expect, onTestFinished, test } from "vitest";
import { Blocks, SpillFile } from "../../src/engine/blocks.ts";
import { rowsOf } from "../../src/engine/query.ts";
import { relationOf } from "../../src/features/execute/executors.ts";
import { fetchAll } from "../../src/features/execute/relation.ts";
import { transformSource } from "../../src/features/execute/transform.ts";
import { fitPlan } from "../../src/features/fit/fit.ts";
import { FittedPlan } from "../../src/features/fitted.ts";
import { readInput } from "../../src/features/inputs.ts";
import { definition } from "../../src/features/plan.ts";
import { layoutOf } from "../../src/features/state.ts";
import * as r from "../../src/index.ts";
import { checkProperty, DEPTH, makeRun, useEngine, useFolder } from "../support/harness.js";
import { DAY, inSql as everyOperator, expectClose, inputs, START, tables } from "../support/operators.js";

const { engine: onColumns } = await useEngine();
const inSql = { ...onColumns, scanner: undefined };
const run = makeRun();
const { fresh } = useFolder();

const plan = r.features(inputs).derive((c) => {
  const past = { by: c.user, at: c.time };
  const windows = [{ offset: "3h" }, { last: "1d" }, { last: "10h", step: "9h", offset: "1h", knownAt: c.settled }];
  return {
    ...Object.fromEntries(
      windows.flatMap((window, place) => [
        [`count${place}`, r.count({ ...past, ...window })],
        [`spread${place}`, r.deviation(c.time, { ...past, ...window })],
        [`distinct${place}`, r.distinctCount(c.item, { ...past, ...window })],
        [`second${place}`, r.lag(c.item, { ...past, ...window, steps: 2 })],
      ]),
    ),
    // Thousands of half-lives pass, which no one power of 2 could span.
    brief: r.decayedCount({ ...past, halfLife: "25s", weight: 1e135 }),
    capped: r.decayedCount({ ...past, halfLife: "1d", dailyCap: 2, weight: c.size, offset: "4h" }),
  };
})[definition];

const fetched = async ({ relation, exprs }) => rowsOf(await fetchAll(relation, exprs));

async function fit(engine, rows, defined = plan) {
  let own;
  const read = (schema) => readInput(engine, rows, { schema, needed: schema }, run);
  const deliver = async (table) => {
    own = await fetched(table);
  };
  return { state: await fitPlan(engine, defined, { tables: {}, read, deliver }, run), own };
}

const apply = async (engine, state, rows) =>
  fetched(await transformSource(engine, state, layoutOf(state), rows, {}, run));

test("windows in SQL give the sweep's features and state, and either carries on from the other's", () =>
  checkProperty(6, tables(START), tables(START + 5 * DAY), async (training, later) => {
    const swept = await fit(onColumns, training);
    const queried = await fit(inSql, training);
    expectClose(queried.own, swept.own);
    const expected = await apply(onColumns, swept.state, later);
    expect(expected.some(({ second2, brief }) => second2 !== null || brief > 0)).toBe(true);
    expectClose(await apply(inSql, swept.state, later), expected);
    const probes = (state) => later.map((row) => new FittedPlan(state).transformRow(row));
    expectClose(probes(queried.state), probes(swept.state));
  }));

test("every operator gives the same in both, and so does the fingerprint", () =>
  checkProperty(1, tables(START), async (training) => {
    const [own, queried] = [
      await fit(onColumns, training, everyOperator[definition]),
      await fit(inSql, training, everyOperator[definition]),
    ];
    expectClose(own.own, queried.own);
    expect(own.state.settings.training).toEqual(queried.state.settings.training);
  }));

describe("a table of many chunks and partitions", () => {
  const rows = 280_000 * DEPTH;
  const schema = { user: "id", item: "id", note: "text", price: "number", time: "time" };
  const large = r.features(schema).derive((c) => ({
    index: r.categorify(c.user),
    target: r.targetEncode([c.user, c.item], c.price),
    rank: r.gaussRank(c.price, { by: c.item }),
    bucket: r.hashed(r.cross(c.note, c.item), 1000),
    spent: r.sum(c.price, { by: c.user, at: c.time, last: "1d" }),
    crowd: r.count({ at: c.time, last: "1h", knownAt: r.startOfDay(c.time) }),
  }))[definition];

  async function columnsFrom(engine, time, threads) {
    const sql = `(SELECT i AS _ordinal, 'user ' || hash(i) % 9000 AS user, nullif(hash(i, 1) % 7, 0)::VARCHAR AS item, 'note ' || i AS note,
      nullif(hash(i, 2) % 5000, 1) / 100 - 5 AS price, (${START} + ${time} * 1000)::DOUBLE AS time FROM range(${rows}) AS t(i))`;
    const table = { sql, schema, ordered: true };
    const own = { ...run, threads };
    const read = async () => ({ ...table, rows, absent: [], relation: relationOf(engine, table, own) });
    let found;
    const deliver = async ({ relation, exprs }) => {
      found = await fetchAll(relation, exprs);
    };
    await fitPlan(engine, large, { tables: {}, read, deliver }, own);
    return found.columns;
  }

  test.each([
    ["in order of time", "i // 3"],
    ["shuffled", "hash(i, 3) % 400000"],
  ])("%s gives what SQL does, and the same on other threads and from a file", async (_, time) => {
    const file = new SpillFile(fresh("spill"));
    onTestFinished(() => file.close());
    const spilling = { ...onColumns, scanner: { ...onColumns.scanner, blocks: () => new Blocks(file, 1e6) } };
    const [own, spilled, expected] = [
      await columnsFrom(onColumns, time, 1),
      await columnsFrom(spilling, time, 3),
      await columnsFrom(inSql, time, 1),
    ];
    for (const [name, values] of Object.entries(expected)) {
      const isOff = (value, row) => !(Object.is(value, own[name][row]) || Math.abs(value - own[name][row]) < 1e-9);
      expect([name, own[name].length, values.findIndex(isOff)]).toEqual([name, rows, -1]);
      expect(spilled[name].findIndex((value, row) => !Object.is(value, own[name][row]))).toBe(-1);
    }
  });
});
