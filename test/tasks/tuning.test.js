import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { simulateShop, train } from "../../src/index.ts";
import { useFolder } from "../support/harness.js";

const { fresh } = useFolder();
const events = [...simulateShop({ users: 200, items: 100, sessions: 1000 }).events];
const knn = { model: "item-knn", trials: 8, threads: 1 };

test("tuning serves the metric that is named, and leaves the given options alone", async () => {
  const { report } = await train(events, { ...knn, metric: "novelty", options: { similarity: "cosine" } });
  const [{ trials, score }] = report.validation;
  expect(trials).toHaveLength(9);
  expect(score).toBeGreaterThan(Math.max(trials[0].score, 2));
  expect(report.options).toMatchObject({
    similarity: "cosine",
    ...trials.find((trial) => trial.score === score).settings,
  });
  expect(trials.some(({ settings }) => "similarity" in settings)).toBe(false);
  await expect(train(events, { metric: "rmse" })).rejects.toThrow(/no metric "rmse".*ndcg/);
});

test("an interrupted training resumes to the same model, but not on other data", async () => {
  const out = fresh("model");
  async function interrupt() {
    const controller = new AbortController();
    const onProgress = ({ stage, done }) => stage.startsWith("Tuning, best so far") && done === 5 && controller.abort();
    await expect(train(events, { ...knn, out, signal: controller.signal, onProgress })).rejects.toMatchObject({
      name: "AbortError",
    });
  }
  await interrupt();
  expect(existsSync(out)).toBe(false);
  const { notes, ...resumed } = (await train(events, { ...knn, out })).report;
  expect(notes.join()).toMatch(/Resuming/);
  expect((await train(events, knn)).report).toMatchObject(resumed);
  expect(existsSync(`${out}.tuning.jsonl`)).toBe(false);
  await interrupt();
  expect((await train(events.slice(1), { ...knn, out })).report.notes.join()).not.toMatch(/Resuming/);
});

test("rankers are tuned when asked", async () => {
  const { report } = await train(events, {
    funnel: ["cart", "purchase"],
    model: "gbdt",
    trials: 4,
    metric: "auc",
    threads: 1,
  });
  const [{ trials, options, score }] = report.tuning;
  expect([trials.length, score]).toEqual([5, Math.max(...trials.map((trial) => trial.score))]);
  expect(report.members[0].options).toEqual({ ...options, iterations: expect.any(Number) });
});
