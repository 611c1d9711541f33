import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { RecsmithError, tune } from "../../src/index.ts";
import { NO_JOURNAL } from "../../src/tune/journal.ts";
import { rankModels } from "../../src/tune/leaderboard.ts";
import { makeRun, useFolder } from "../support/harness.js";

const { file, fresh } = useFolder();
const space = {
  rate: { low: 1e-4, high: 1, log: true },
  depth: { low: 1, high: 9, integer: true },
  kind: { choices: ["a", "b", "c"] },
};
const bowl = ({ rate, depth, kind }) => -((Math.log10(rate) + 1) ** 2) - ((depth - 3) / 3) ** 2 - Number(kind !== "c");

describe.each(["tpe", "random", "grid"])("%s", (search) => {
  test("stays in the space, repeats nothing, and gives its best trial, the same for a seed", async () => {
    const { best, trials } = await tune(space, bowl, { search });
    const points = trials.map(({ settings }) => settings);
    expect(
      points.every(
        ({ rate, depth, kind }) =>
          rate >= 1e-4 && rate <= 1 && [1, 2, 3, 4, 5, 6, 7, 8, 9].includes(depth) && "abc".includes(kind),
      ),
    ).toBe(true);
    expect(new Set(points.map((point) => JSON.stringify(point))).size).toBe(search === "grid" ? 27 : 30);
    expect(best.score).toBe(Math.max(...points.map(bowl)));
    expect((await tune(space, (point) => -bowl(point), { search, minimize: true })).best.settings).toEqual(
      best.settings,
    );
  });

  test("ends when a small space has been tried", async () => {
    const { trials } = await tune(
      { n: { low: 1, high: 3, integer: true, log: true }, on: { choices: [true, false] } },
      ({ n }) => n,
      { search },
    );
    expect(trials).toHaveLength(6);
  });
});

test("over 20 seeds, TPE beats random search at 30 trials", async () => {
  const bestOf = async (search, seed) => (await tune(space, bowl, { search, seed })).best.score;
  let wins = 0;
  for (let seed = 0; seed < 20; seed++) wins += (await bestOf("tpe", seed)) > (await bestOf("random", seed));
  expect(wins).toBeGreaterThanOrEqual(15);
});

test("hopeless trials are cut short, and never win", async () => {
  let finished = 0;
  async function* inTwoSteps(point) {
    yield bowl(point) + 100;
    finished++;
    yield bowl(point);
  }
  const { best, trials } = await tune(space, inTwoSteps, { search: "random" });
  expect(trials.filter(({ pruned }) => !pruned)).toHaveLength(finished);
  expect(finished).toBeLessThan(22);
  expect(best).toEqual((await tune(space, bowl, { search: "random" })).best);
});

test("a trial that fails or gives no number is passed over, but a fault in the objective is not", async () => {
  const picky = (point) => {
    if (point.kind === "a") throw new RecsmithError("Too large.");
    return point.kind === "b" ? [Number.NaN, null][point.depth % 2] : bowl(point);
  };
  expect((await tune(space, picky)).best.settings.kind).toBe("c");
  await expect(tune({ kind: { choices: ["a"] } }, picky)).rejects.toThrow("Too large.");
  await expect(tune(space, () => null.score)).rejects.toThrow(TypeError);
  await expect(tune({ x: { low: 0, high: 1, log: true } }, bowl)).rejects.toThrow(/Wrong space/);
});

test("an interrupted search resumes, past a torn line, to the same result, and shows the best so far", async () => {
  const journal = fresh("trials.jsonl");
  const controller = new AbortController();
  const steps = [];
  let calls = 0;
  const counting = (point) => {
    if (++calls === 12) controller.abort();
    return bowl(point);
  };
  await expect(tune(space, counting, { journal, signal: controller.signal })).rejects.toMatchObject({
    name: "AbortError",
  });
  appendFileSync(journal, '\n{"key":"cut sh');
  const resumed = await tune(space, counting, { journal, onProgress: ({ step }) => steps.push(step) });
  expect([calls, existsSync(journal)]).toEqual([30, false]);
  expect(resumed).toEqual(await tune(space, bowl));
  expect(steps.at(-1)).toMatch(/best so far -?\d/);
});

test("a file that is no journal is left alone", async () => {
  const journal = file("notes.txt", "mine");
  await expect(tune(space, bowl, { journal })).rejects.toThrow(/not a journal/);
  expect(readFileSync(journal, "utf8")).toBe("mine");
});

describe("a contest", () => {
  const contender = (model, score, work = 1) => ({
    model,
    options: { x: 0, fixed: true },
    space: { x: { low: 0, high: 1 }, y: { low: 0, high: 1 } },
    work: () => work,
    async *estimate(options) {
      if (!score) throw new RecsmithError("It would not fit.");
      yield score(options);
    },
  });
  const hold = (contenders, trials, run = makeRun()) =>
    rankModels(contenders, { trials, search: "tpe", metric: "m", minimize: false, journal: NO_JOURNAL }, run);

  test("tunes only the leaders, the best the most, and skips a model that cannot be fitted", async () => {
    const run = makeRun();
    const field = [
      contender("flat", () => 3),
      contender("huge"),
      contender("rising", ({ x }) => 2 + 5 * x),
      contender("third", () => 1),
      contender("last", () => 0),
    ];
    const standings = await hold(field, 12, run);
    expect(standings.map(({ model, trials }) => [model, trials.length - 1])).toEqual([
      ["rising", 8],
      ["flat", 2],
      ["third", 2],
      ["last", 0],
    ]);
    expect(standings[0]).toMatchObject({ score: 2 + 5 * standings[0].options.x, options: { fixed: true } });
    expect(run.notes).toEqual(["Left out huge. It would not fit."]);
    await expect(hold([contender("huge")])).rejects.toThrow("It would not fit.");
  });

  test("by default spends a fixed amount of work, and otherwise the trials that are asked for", async () => {
    const trialsOf = async (trials) => (await hold([contender("slow", () => 1, 3e11)], trials))[0].trials.length - 1;
    expect([await trialsOf(undefined), await trialsOf(15), await trialsOf(0)]).toEqual([3, 15, 0]);
  });
});
