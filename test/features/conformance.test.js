import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { features, loadFeatures } from "../../src/index.ts";
import { checkProperty, useFolder } from "../support/harness.js";
import {
  DAY,
  encodings,
  everything,
  expectClose,
  histories,
  inputs,
  START,
  tables,
  unusedOperators,
} from "../support/operators.js";

const { fresh } = useFolder();
const NEXT = START + 5 * DAY;
const byTime = (rows) => rows.toSorted((a, b) => a.time - b.time);

/** Each row's features, and then the row as an event. */
const rowByRow = (fitted, rows) =>
  rows.map((row) => {
    const result = fitted.transformRow(row);
    fitted.observe(row);
    return result;
  });

test("the suite uses every operator", () => {
  expect([...unusedOperators]).toEqual([]);
});

test("on new rows the table equals row by row, and saving and loading change nothing", () =>
  checkProperty(2, tables(START), tables(NEXT, 150), async (training, later) => {
    const out = fresh("plan");
    const fitted = await everything.fit(training, { out });
    const loaded = await loadFeatures(out);
    const rows = byTime(later);
    const table = await fitted.transform(rows).toRows();
    expect(
      table.flatMap(Object.values).filter((value) => typeof value === "number" && !Number.isFinite(value)),
    ).toEqual([]);
    expect(await loaded.transform(rows).toRows()).toEqual(table);
    const single = rowByRow(fitted, rows);
    expectClose(single, table);
    expect(rowByRow(loaded, rows)).toEqual(single);
  }));

test("the training table's features are the same from fit, from a loaded plan, and on any number of threads", () =>
  checkProperty(1, tables(START, 150), async (training) => {
    const out = fresh("plan");
    const transformed = fresh("train.jsonl");
    const again = fresh("again.jsonl");
    await everything.fit(training, { out, transformed, threads: 1 });
    await (await loadFeatures(out)).transform(training, { threads: 3 }).toFile(again);
    expect(readFileSync(again, "utf8")).toEqual(readFileSync(transformed, "utf8"));
  }));

const overTime = features(inputs)
  .derive(histories)
  .derive((c) => {
    const { targetByTime, targetWhenKnown } = encodings(c);
    return { targetByTime, targetWhenKnown };
  });
const own = async (plan, rows) => (await plan.fit(rows)).transform(rows).toRows();

/** Fitted on a time before all the cases, so that each of them takes only a transform. */
const earlier = fresh("plan");
await overTime.fit(fc.sample(tables(START - 7 * DAY), 1)[0], { out: earlier });

test("no event at or after a row's time changes its history features", () =>
  checkProperty(10, tables(START), tables(START + 2 * DAY), async (rows, more) => {
    const fitted = await loadFeatures(earlier);
    const isEarly = (_, place) => place < rows.length && rows[place].time <= START + 2 * DAY;
    const early = async (given) => (await fitted.transform(given).toRows()).filter(isEarly);
    expectClose(await early([...rows, ...more]), await early(rows));
  }));

test("history carried on from the fitted table, or given with --history, is that of one long table", () =>
  checkProperty(5, tables(START), tables(NEXT), tables(NEXT + 5 * DAY), async (training, validation, held) => {
    const whole = (await own(overTime, [...training, ...validation, ...held])).slice(training.length);
    const fitted = await overTime.fit(training);
    expectClose(await fitted.transform(validation).toRows(), whole.slice(0, validation.length));
    expectClose(await fitted.transform(held, { history: validation }).toRows(), whole.slice(validation.length));
  }));

test("a row's own label never changes its encoding", () =>
  checkProperty(8, tables(START), fc.nat(29), async (rows, place) => {
    const plan = features(inputs).derive(encodings);
    const flipped = rows.with(place, { ...rows[place], label: 1e6 + 0.1 });
    expect((await own(plan, flipped))[place]).toEqual((await own(plan, rows))[place]);
  }));

test("events in any arrival order give one state", () =>
  checkProperty(10, tables(NEXT), tables(NEXT + 3 * DAY, 10), async (events, probes) => {
    // Of events at one time, the later to arrive is the later, so times are made to differ.
    const apart = events.map((event, place) => ({
      ...event,
      time: event.time && event.time + place,
      settled: event.settled && event.settled + place,
    }));
    const shuffled = await loadFeatures(earlier);
    const sorted = await loadFeatures(earlier);
    rowByRow(shuffled, apart);
    for (const event of byTime(apart)) sorted.observe(event);
    const answers = (fitted) => probes.map((probe) => fitted.transformRow(probe));
    expectClose(answers(shuffled), answers(sorted));

    const folders = [fresh("shuffled"), fresh("sorted")];
    await Promise.all([shuffled.save(folders[0]), sorted.save(folders[1])]);
    for (const folder of folders) expectClose(answers(await loadFeatures(folder)), answers(sorted));
  }));
