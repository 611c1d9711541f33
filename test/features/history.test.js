import { describe, expect, test } from "vitest";
import { seededRandom } from "../../src/base/random.ts";
import { withEngine } from "../../src/engine/open.ts";
import * as r from "../../src/index.ts";
import { makeRun, useFolder } from "../support/harness.js";
import { expectClose } from "../support/operators.js";
import { columnsOf, listening, outputs, table } from "../support/plans.js";

const { fresh } = useFolder();
const DAY = 86_400;
const timed = { key: "id", t: "time" };
const counting = r.features(timed).derive((c) => ({ n: r.count({ by: c.key, at: c.t }) }));

test("a window ends before the row and starts at its length", async () => {
  const derive = (c) => ({ n: r.count({ by: c.key, at: c.t, last: "7d" }) });
  expect(await outputs(timed, derive, { key: "aaaa", t: [1 * DAY, 30 * DAY, 37 * DAY, 37 * DAY + 1] })).toEqual({
    n: [0, 0, 1, 1],
  });
});

test("the second click counts the first, offline and online", async () => {
  const clicks = table({ key: "aa", t: [100, 200] });
  expect(await columnsOf((await counting.fit(clicks)).transform(clicks))).toEqual({ n: [0, 1] });
  const fitted = await counting.fit(table({ key: "z", t: [1] }));
  fitted.observe(clicks[0]);
  expect([fitted.transformRow(clicks[1]), fitted.transformRow(clicks[1])]).toEqual([{ n: 1 }, { n: 1 }]);
});

test("rows at one time both come out, and neither counts for the other", async () => {
  const derive = (c) => ({ label: c.label, n: r.count({ by: c.key, at: c.t }) });
  expect(await outputs({ ...timed, label: "integer" }, derive, { key: "aa", t: [5, 5], label: [0, 1] })).toEqual({
    label: [0, 1],
    n: [0, 0],
  });
});

test("later rows change no earlier row's features, even in the last bit", async () => {
  const random = seededRandom(1);
  const rows = Array.from({ length: 900 }, (_, row) => ({
    key: "abc"[row % 3],
    t: row * 3600,
    x: Math.round(10_000 * random()) / 100,
  }));
  const plan = r.features({ ...timed, x: "number" }).derive((c) => {
    const week = { by: c.key, at: c.t, last: "7d" };
    return { sum: r.sum(c.x, week), deviation: r.deviation(c.x, week), stepped: r.mean(c.x, { ...week, step: "1d" }) };
  });
  const featuresOf = async (some) => columnsOf((await plan.fit(some)).transform(some));
  const all = await featuresOf(rows);
  for (const length of [200, 400, 700])
    for (const [name, values] of Object.entries(await featuresOf(rows.slice(0, length))))
      expect(values).toEqual(all[name].slice(0, length));
});

test("each column has each window", async () => {
  const derive = (c) =>
    Object.fromEntries(
      [..."xy"].flatMap((name) =>
        [6, 12].map((length) => [name + length, r.sum(c[name], { at: c.t, last: `${length}s` })]),
      ),
    );
  expect(
    await outputs({ t: "time", x: "number", y: "number" }, derive, { t: [1, 8], x: [2, 5], y: [30, 70] }, { t: [10] }),
  ).toEqual({ x6: [5], x12: [7], y6: [70], y12: [100] });
});

test.each(["cab", "abc", "bca"])("written in the order %s, the latest is c", async (order) => {
  const fitted = await r
    .features({ t: "time", x: "text" })
    .derive((c) => ({ x: r.lag(c.x, { at: c.t }) }))
    .fit([{ t: 0, x: "z" }]);
  for (const x of order) fitted.observe({ t: { a: 10, b: 20, c: 30 }[x], x });
  expect(fitted.transformRow({ t: 40 })).toEqual({ x: "c" });
});

test("a key that is partly null has no history, offline or online", async () => {
  const rows = table({ key: "aaaa", other: [null, null, "b", "b"], t: [1, 2, 3, 4] });
  const fitted = await r
    .features({ ...timed, other: "id" })
    .derive((c) => ({ n: r.count({ by: [c.key, c.other], at: c.t }) }))
    .fit(rows);
  expect(await columnsOf(fitted.transform(rows))).toEqual({ n: [null, null, 0, 1] });
  expect(fitted.transformRow({ key: "a", t: 9 })).toEqual({ n: null });
});

test("with a half-life of 60 days, a day's factor is 0.988514; actions have weights, and a day a cap", async () => {
  const derive = (c) => {
    const counter = { at: c.t, halfLife: "60d", weight: r.mapping(c.key, { v: 1, p: 5 }) };
    return { smooth: r.decayedCount(counter), capped: r.decayedCount({ ...counter, dailyCap: 4 }) };
  };
  expect(await outputs(timed, derive, { key: "vp", t: [0, 0] }, { t: [DAY] })).toEqual({
    smooth: [expect.closeTo(6 * 0.988514, 5)],
    capped: [expect.closeTo(4 * 0.988514, 5)],
  });
});

test("a price drop shows as a negative change", async () => {
  const derive = (c) => ({ change: r.percentChange(c.price, { by: c.key, at: c.t }) });
  expect(
    await outputs({ ...timed, price: "number" }, derive, { key: "abaa", t: [1, 2, 4, 3], price: [10, 0, 8, null] }),
  ).toEqual({ change: [null, null, -0.2, null] });
});

test("ids keep every digit, and a number that has lost some is refused", async () => {
  const key = ["16777216", "16777217", "9007199254740992", "9007199254740993"];
  const fitted = await counting.fit(table({ key, t: [1, 1, 1, 1] }));
  expect(
    [16777216, 16777217, 9007199254740992n, key[3]].map((one) => fitted.transformRow({ key: one, t: 2 }).n),
  ).toEqual([1, 1, 1, 1]);
  expect(() => fitted.transformRow({ key: 2 ** 53, t: 2 })).toThrow(/keep its digits/);
});

describe("a plan fitted on times 10, 20 and 30", async () => {
  const at = (...t) => table({ key: t.map(() => "a"), t });
  const fitted = await counting.fit(at(10, 20, 30));
  const counts = async (rows, options) => (await columnsOf(fitted.transform(rows, options))).n;

  test("carries its history on, and is not changed by a transform", async () => {
    expect([await counts(at(40, 30)), await counts(at(40, 30))]).toEqual([
      [4, 2],
      [4, 2],
    ]);
  });

  test("refuses earlier rows, unless their history is given", async () => {
    await expect(counts(at(25))).rejects.toThrow(/would see the future.*`history`/);
    await expect(counts(at(25), { history: at(40) })).rejects.toThrow(/would see the future/);
    expect(() => fitted.transformRow(at(25)[0])).toThrow(/would see the future/);
    expect(() => fitted.observe(at(25)[0])).toThrow(/Fit again/);
    expect(await counts(at(25), { history: at(10, 20, 30) })).toEqual([2]);
  });

  test("counts nothing twice when the given history is the whole log", async () => {
    expect(await counts(at(50, 60, 60), { history: at(10, 20, 30, 40, 50, 60, 60, 70) })).toEqual([4, 5, 5]);
    expect(await counts(at(10, 20, 30), { history: at(10, 20, 30) })).toEqual([0, 1, 2]);
    expect(await counts(at(20), { history: at(10, 20, 30) })).toEqual([1]);
    expect(await counts(at(40, 50), { history: at(35, 40) })).toEqual([4, 6]);
  });

  test("loses no row of a period that starts within its last timestamp", async () => {
    expect(await counts(at(50), { history: at(30, 40) })).toEqual([5]);
    await expect(counts(at(50), { history: at(10, 20, 30, 30, 40) })).rejects.toThrow(/cannot be told apart/);
  });

  test("takes no row or event whose time is misnamed", () => {
    expect(() => fitted.observe({ key: "a", when: 40 })).toThrow(/no "t". It has "key", "when"/);
  });

  test("counts nothing twice when the given history repeats the training table", async () => {
    const { options, heard } = listening();
    expect(await counts(at(50), { ...options, history: at(20, 30, 40) })).toEqual([4]);
    expect(heard()).toMatch(/Skipped 2 rows of the given history/);
  });
});

test("features stay with their rows across large files, sorted or not", async () => {
  const files = [fresh("a.parquet"), fresh("b.parquet")];
  await withEngine(makeRun(), async (engine) => {
    for (const [place, range] of ["0, 250000", "250000, 300000"].entries()) {
      const sql = `(SELECT i AS _ordinal, 'k' || i % 5000 AS key, 1e3 * (i + 1) AS t FROM range(${range}) AS r(i))`;
      await engine.write({ sql, schema: { key: "id", t: "time" } }, files[place], "parquet");
    }
  });
  const fitted = await counting.derive((c) => ({ t: c.t })).fit(files);
  for (const [source, shift] of [
    [files, 0],
    [files.toReversed(), 250_000],
  ]) {
    const { n, t } = await columnsOf(fitted.transform(source));
    expect(
      t.findIndex(
        (time, row) =>
          time !== (((row + shift) % 300_000) + 1) * 1000 || n[row] !== Math.floor((time / 1000 - 1) / 5000),
      ),
    ).toBe(-1);
  }
});

test("a day starts at the first moment that has its date there, even where midnight is skipped or comes twice", async () => {
  const changes = {
    "America/Sao_Paulo": ["2017-10-15", "2018-02-18"],
    "America/Havana": ["2023-03-12", "2023-11-05"],
    "Europe/Berlin": ["2024-03-31", "2024-10-27"],
    UTC: ["1999-12-31"],
  };
  for (const [zone, days] of Object.entries(changes)) {
    const dateOf = new Intl.DateTimeFormat("en-CA", { timeZone: zone }).format;
    const halfHours = days.flatMap((day) =>
      Array.from({ length: 144 }, (_, step) => Date.parse(day) + (step - 48) * 1_800_000),
    );
    function naive(time) {
      let start = time;
      while (dateOf(start - 1_800_000) === dateOf(time)) start -= 1_800_000;
      return start;
    }
    const derive = (c) => ({ start: r.asNumber(r.startOfDay(c.t, { zone })) });
    const found = await outputs(timed, derive, {
      key: halfHours.map(() => "a"),
      t: halfHours.map((time) => new Date(time)),
    });
    expect(found).toEqual({ start: halfHours.map(naive) });
  }
});

test("the previous two whole days leave out today", async () => {
  const derive = (c) => ({ n: r.count({ by: c.key, at: r.startOfDay(c.t), last: "2d" }) });
  const t = [1.1, 1.9, 2.5, 3.2, 3.8, 4.1].map((days) => days * DAY);
  expect(await outputs(timed, derive, { key: "aaaaaa", t })).toEqual({ n: [0, 0, 2, 3, 3, 3] });
});

test("sessions end after a gap, and `once` counts each item of a session once", async () => {
  function derive(c) {
    const past = { by: c.key, at: c.t };
    const session = r.sessionNumber({ ...past, gap: "1m" });
    return {
      session,
      items: r.count({ ...past, once: c.item }),
      visits: r.count({ ...past, once: [c.item, session] }),
    };
  }
  const rows = { key: "aaaaaa", item: "xxyxxz", t: [10, 10, 70, 131, 140, 300] };
  expect(await outputs({ ...timed, item: "id" }, derive, rows)).toEqual({
    session: [1, 1, 1, 2, 2, 3],
    items: [0, 0, 1, 2, 2, 2],
    visits: [0, 0, 1, 2, 3, 3],
  });
});

test("by a list, an event counts for each element and a row gets the mean over its own", async () => {
  const derive = (c) => ({ spent: r.sum(c.x, { by: c.tags, at: c.t }) });
  const rows = { tags: [["a", "b"], ["a"], ["a", "b"], []], x: [4, 2, 1, 1], t: [1, 2, 3, 4] };
  expect(await outputs({ tags: "id[]", x: "number", t: "time" }, derive, rows)).toEqual({ spent: [0, 4, 5, null] });
});

test("a count that fades until the last event stands still through a pause", async () => {
  const derive = (c) => ({ n: r.decayedCount({ by: c.key, at: c.t, halfLife: "1d", untilLastEvent: true }) });
  const { n } = await outputs(timed, derive, { key: "abaa", t: [DAY, 2 * DAY, 500 * DAY, 500 * DAY] });
  expect(n).toEqual([0, 0, expect.closeTo(0.5, 12), expect.closeTo(0.5, 12)]);
});

test("a history that is read at another time than the row's takes the whole log as given history", async () => {
  const plan = r.features(timed).derive((c) => ({
    faded: r.decayedCount({ by: c.key, at: c.t, halfLife: "1d", untilLastEvent: true }),
    days: r.count({ by: c.key, at: r.startOfDay(c.t), last: "2d" }),
  }));
  const all = table({ key: "aaaaaaa", t: [1.1, 1.5, 2.2, 2.4, 2.9, 3.5, 4.5].map((days) => days * DAY) });
  const fitted = await plan.fit(all.slice(0, 4));
  const whole = await (await plan.fit(all)).transform(all).toRows();
  expectClose(await fitted.transform(all.slice(5), { history: all }).toRows(), whole.slice(5));
  expectClose(await fitted.transform(all.slice(4)).toRows(), whole.slice(4));
});

test("two days before the start of a day are 48 hours, also when the clocks change", async () => {
  const t = Array.from({ length: 24 * 7 }, (_, hour) => new Date(Date.UTC(2025, 9, 23, hour)));
  const derive = (c) => ({ n: r.count({ at: r.startOfDay(c.t, { zone: "Europe/London" }), last: "2d" }) });
  const { n } = await outputs({ t: "time" }, derive, { t });
  expect(new Set(n.slice(72))).toEqual(new Set([48]));
});

test("`once` counts the first event that meets `where`", async () => {
  const derive = (c) => ({ buyers: r.count({ at: c.t, where: r.equal(c.x, 1), once: c.key }) });
  expect(await outputs({ ...timed, x: "number" }, derive, { key: "aaab", x: [0, 1, 1, 0], t: [1, 2, 3, 4] })).toEqual({
    buyers: [0, 0, 1, 1],
  });
});
