import { mkdirSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { retrying } from "../../src/base/retry.ts";
import { buildGraph, openGraph } from "../../src/models/retrieval/factors/graph.ts";
import { makeRun, useFolder } from "../support/harness.js";
import { copyShop, open } from "../support/serving.js";

const { fresh } = useFolder();

function stopClock() {
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => vi.useRealTimers());
  return (milliseconds) => vi.setSystemTime(Date.now() + milliseconds);
}

test("a failed load is a warning, is tried again after longer and longer pauses, and is kept once it works", async () => {
  const pass = stopClock();
  const warn = vi.spyOn(process, "emitWarning").mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  let tries = 0;
  const load = retrying("No model.", async () => (++tries < 3 ? Promise.reject(new Error("offline")) : tries));
  const outcomes = [];
  for (const pause of [0, 999, 1, 1999, 1, 1e9]) {
    pass(pause);
    outcomes.push(await load().catch(() => -tries));
  }
  expect(outcomes).toEqual([-1, -1, -2, -2, 3, 3]);
  expect(warn.mock.calls.map(([message]) => message)).toEqual([
    "No model. It is tried again after 1 s. offline",
    "No model. It is tried again after 2 s. offline",
  ]);
});

test("an index that had no temporary folder is in the server's log, and loads once there is one", async () => {
  const server = await open(copyShop(fresh("model")));
  const stored = await buildGraph({ data: Float32Array.of(1, 0, 0, 1), width: 2 }, Int32Array.of(0, 1), makeRun());
  const nearest = openGraph(stored, 2, 2).nearest.bind(undefined, Float32Array.of(0, 1), 1);
  const pass = stopClock();
  const temporary = fresh("tmp");
  vi.stubEnv("TMPDIR", temporary);
  onTestFinished(() => vi.unstubAllEnvs());
  expect([nearest(), nearest()]).toEqual([[], []]);
  expect(server.lines.filter(({ level }) => level === "error")).toEqual([
    { level: "error", message: expect.stringMatching(/index of items did not load.*ENOENT/) },
  ]);
  mkdirSync(temporary);
  pass(1000);
  expect(nearest()).toEqual([1]);
});
