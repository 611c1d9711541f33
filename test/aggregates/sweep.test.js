import fc from "fast-check";
import { expect, test } from "vitest";
import { emptyState } from "../../src/aggregates/state.ts";
import { sweep as sweeper } from "../../src/aggregates/sweep.ts";
import { fetchRows } from "../../src/engine/query.ts";
import { features } from "../../src/index.ts";
import { checkProperty, useEngine } from "../support/harness.js";
import { DAY, expectClose, HOUR, histories, inputs, START, tables } from "../support/operators.js";

const { engine, tableOf } = await useEngine();

test("the sweep equals DuckDB's window frames", () =>
  checkProperty(10, tables(START, 100), async (all) => {
    const rows = all
      .filter(({ user, time }) => user !== null && time !== null)
      .map((row) => ({ ...row, item: row.item || null }));
    const back = {
      ever: ["UNBOUNDED", 1],
      day: [DAY, 1],
      before: [DAY + 12 * HOUR, 12 * HOUR + 1],
      stepped: [`${30 * HOUR} + time % ${6 * HOUR}`, 1],
      earlier: ["UNBOUNDED", DAY + 1],
    };
    const list = Object.entries(back).flatMap(([span, [from, to]]) => {
      const frame = (partition) =>
        `OVER (${partition} ORDER BY time RANGE BETWEEN ${from} PRECEDING AND ${to} PRECEDING)`;
      const own = frame("PARTITION BY t.user");
      const newest = (column) =>
        `list(${column} ORDER BY time DESC, _ordinal DESC) FILTER (${column} IS NOT NULL) ${own}`;
      const sql = {
        count: `count(*) ${own}`,
        sum: `coalesce(sum(price) ${own}, 0)`,
        mean: `avg(price) ${own}`,
        min: `min(price) ${own}`,
        max: `max(price) ${own}`,
        deviation: `stddev_samp(price) ${own}`,
        distinct: `count(DISTINCT item) ${own}`,
        lastItem: `(${newest("item")})[1]`,
        lastSizes: `coalesce(list_reverse((${newest("size")})[:3]), [])`,
        difference: `price - (${newest("price")})[1]`,
        rate: `(coalesce(sum(sale::INT) ${own}, 0) + 20 * avg(sale::INT) ${frame("")}) / (count(sale) ${own} + 20)`,
        sinceFirst: `(time - min(time) ${own}) / 1000`,
        sinceLast: `(time - max(time) ${own}) / ${HOUR}`,
      };
      return Object.entries(sql).map(([name, expression]) => `${expression} AS ${name}_${span}`);
    });
    const expected = await fetchRows(
      engine,
      `SELECT ${list} FROM ${(await tableOf(inputs, rows)).sql} AS t ORDER BY _ordinal`,
    );
    const swept = await (await features(inputs).derive(histories).fit(rows)).transform(rows).toRows();
    expectClose(
      swept.map((row) => Object.fromEntries(Object.keys(expected[0]).map((name) => [name, row[name]]))),
      expected,
    );
  }));

/** Rows of [key, time, value] in time order, through one aggregation in stretches of about the given size. */
function sweep(rows, aggregation, field, stretchRows) {
  const spec = { coded: [false], aggregations: [{ ...aggregation, column: 0 }] };
  const results = new Float64Array(rows.length);
  let state = emptyState(spec);
  for (let from = 0; from < rows.length; from += stretchRows) {
    const some = rows.slice(from, from + stretchRows);
    state = sweeper.work({
      spec,
      state,
      keyCount: 4,
      rows: Float64Array.from(some.flat()),
      layout: { stride: 3, known: 1, values: [2] },
      outputs: [{ aggregation: 0, field }],
      results: results.subarray(from),
      horizon: some.at(-1)[1],
    });
  }
  return [...results];
}

const events = fc
  .array(fc.tuple(fc.nat(3), fc.nat(60), fc.option(fc.nat(5), { nil: Number.NaN })), {
    minLength: 1,
    maxLength: 80,
    size: "max",
  })
  .map((rows) => rows.map(([key, step, value]) => [key, (step - 20) * 4 * HOUR, value]).sort((a, b) => a[1] - b[1]));
const hours = (most) => fc.integer({ min: 1, max: most }).map((count) => count * HOUR);

test("every window equals a filter over all events, wherever the stretches end", () => {
  const windows = fc.record({
    length: fc.option(hours(90), { nil: undefined }),
    offset: fc.oneof(fc.constant(0), hours(40)),
    step: fc.option(hours(20), { nil: undefined }),
  });
  const naive = [
    [{ name: "count" }, 0, (values) => values.length],
    [{ name: "summary" }, 4, (values) => (values.length > 0 ? Math.max(...values) : Number.NaN)],
    [{ name: "distinct" }, 0, (values) => new Set(values).size],
    [{ name: "recent", k: 3 }, 1, (values) => values.at(-2) ?? Number.NaN],
  ];
  return fc.assert(
    fc.asyncProperty(
      events,
      windows,
      fc.constantFrom(...naive),
      fc.integer({ min: 1, max: 30 }),
      async (rows, window, [aggregate, field, answer], stretchRows) => {
        const { length = Number.POSITIVE_INFINITY, offset, step = 1 } = window;
        const expected = rows.map(([key, at]) => {
          const start = Math.floor((at - offset - length) / step) * step;
          return answer(
            rows
              .filter(
                ([other, time, value]) => other === key && time >= start && time < at - offset && !Number.isNaN(value),
              )
              .map((row) => row[2]),
          );
        });
        expect(await sweep(rows, { aggregate, window }, field, stretchRows)).toEqual(expected);
      },
    ),
    { numRuns: 600 },
  );
});

test("a capped counter equals its recurrence, run day by day", () =>
  fc.assert(
    fc.asyncProperty(events, fc.integer({ min: 1, max: 30 }), async (rows, stretchRows) => {
      const expected = rows.map(([key, at]) => {
        let counter = 0;
        for (let day = -4; day <= Math.floor(at / DAY); day++) {
          const today = rows.filter(([other, time]) => other === key && time < at && Math.floor(time / DAY) === day);
          counter =
            counter * 0.5 ** (1 / 3) +
            Math.min(
              6,
              today.reduce((sum, row) => sum + (row[2] || 0), 0),
            );
        }
        return counter;
      });
      expectClose(
        await sweep(
          rows,
          { aggregate: { name: "decay", halfLife: 3 * DAY, dailyCap: 6 }, window: { offset: 0 } },
          0,
          stretchRows,
        ),
        expected,
      );
    }),
  ));

test("a huge value leaves no trace once it is out of the window", async () => {
  const rows = [1e15, 0.1, 0.1, 0.1, 0.1].map((value, time) => [0, time, value]);
  const last = async (field) =>
    (await sweep(rows, { aggregate: { name: "summary" }, window: { length: 3, offset: 0 } }, field, 100)).at(-1);
  expect([await last(1), await last(5)]).toEqual([expect.closeTo(0.3, 12), 0]);
});
