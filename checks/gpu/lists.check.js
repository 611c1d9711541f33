import { beforeAll, describe, expect, onTestFinished, test, vi } from "vitest";
import { seededRandom } from "../../src/base/random.ts";
import { onDevice } from "../../src/compute/device.ts";
import { findAdapter, GpuError } from "../../src/compute/gpu/adapter.ts";
import { Matrix } from "../../src/compute/matrix.ts";
import { yieldFromGpu } from "../../src/compute/stream.ts";
import { recommendAll, simulateShop, train } from "../../src/index.ts";
import { Shortlister } from "../../src/models/retrieval/factors/shortlists.ts";
import { makeRun } from "../../test/support/harness.js";
import { kilobytes } from "./support.js";

test("a shortlist is just the searched items that reach its bar, and seldom many more than were asked for", () =>
  onDevice(makeRun({ device: "gpu", gpuMemory: kilobytes(256) }), async (gpu) => {
    const random = seededRandom(1);
    // Whole numbers make every product exact.
    const draw = () => Math.floor(200 * random()) - 100;
    const items = new Matrix(gpu.host, 3001, 5).fill(draw);
    const searched = Int32Array.from(Array(items.rows).keys()).filter((item) => item % 7 > 0);
    const shortlister = new Shortlister(gpu, items, searched, 12, 2);
    const vectors = [Float32Array.from({ length: 5 }, draw), Float32Array.from({ length: 5 }, draw)];
    const scoreOf = (vector, item) => items.row(item).reduce((sum, value, at) => sum + value * vector[at], 0);
    const seekers = vectors.map((vector) => ({
      vector,
      unwanted: [...searched].sort((a, b) => scoreOf(vector, b) - scoreOf(vector, a)).slice(1, 400),
    }));
    const nobody = { vector: new Float32Array(5), unwanted: [] };
    const [skipped, blank, ...found] = await shortlister.search([undefined, nobody, ...seekers], makeRun().signal);
    expect([skipped, blank]).toEqual([undefined, { items: [], bar: 0 }]);
    for (const [row, { items: listed, bar }] of found.entries()) {
      const { vector, unwanted } = seekers[row];
      const expected = searched.filter((item) => scoreOf(vector, item) >= bar);
      expect(Int32Array.from(listed).sort()).toEqual(expected);
      expect(expected.length - unwanted.length).toBeGreaterThanOrEqual(12);
      expect(expected.length - unwanted.length).toBeLessThan(18);
    }
  }));

test("under auto, what a GPU yielded before it failed is kept, and the rest is left to the caller", async () => {
  const adapter = await findAdapter();
  const { isSoftware } = adapter;
  onTestFinished(() => Object.assign(adapter, { isSoftware }));
  adapter.isSoftware = false;
  async function* failing() {
    yield* [1, 2];
    throw new GpuError("The GPU was lost.");
  }
  const run = makeRun({ device: "auto" });
  expect(await gathered(yieldFromGpu(run, failing))).toEqual([1, 2]);
  expect(run.notes[1]).toMatch(/was lost.* on the CPU instead/);
});

async function gathered(made) {
  const all = [];
  for await (const one of made) all.push(one);
  return all;
}

const listsOf = (recommender, options) => gathered(recommendAll(recommender, { threads: 1, ...options }));

// Many of its items have no events, and stand for their lookalikes.
const { events, catalogue: items } = simulateShop({ users: 90, items: 701, sessions: 900 });
const trained = (model) =>
  train([...events], { items, model, options: { factors: 10 }, trials: 0, threads: 1, force: true });

describe("lists", () => {
  let recommender;
  beforeAll(async () => {
    recommender = await trained("als");
  });
  const some = (every) => recommender.items.filter((_, place) => place % every === 0);

  test.each([
    ["tiles of users", () => ({ gpuMemory: kilobytes(256) })],
    ["denied items", () => ({ deny: some(2), n: 30 })],
    ["fewer items than places", () => ({ allow: some(100) })],
    ["no items", () => ({ allow: [] })],
    ["caps, pins and diversity", () => ({ atMost: { category: 1 }, pin: some(400), diversity: 0.3, n: 5 })],
    ["strangers", () => ({ for: ["nobody", ...recommender.users.slice(0, 4)].map((user) => ({ user })) })],
    ["exclusions", () => ({ exclude: some(2).map((item) => ({ user: recommender.users[1], item })) })],
  ])("are the CPU's with %s", async (_, optionsOf) => {
    const onNote = vi.fn();
    const lists = await listsOf(recommender, { ...optionsOf(), device: "gpu", onNote });
    expect(onNote).toHaveBeenCalledWith(expect.stringContaining("Heavy work runs on"));
    expect(lists).toEqual(await listsOf(recommender, { ...optionsOf(), device: "cpu" }));
  });

  test.each(["svd", "bpr"])("are the CPU's for %s", async (model) => {
    const other = await trained(model);
    expect(await listsOf(other, { device: "gpu" })).toEqual(await listsOf(other, { device: "cpu" }));
  });

  test("are the CPU's over several rounds, on two threads", async () => {
    const strangers = Array.from({ length: 20_000 }, (_, place) => `stranger${place}`);
    // A known user now and then, so that both threads meet some.
    const users = strangers.map((id, place) => ({ user: recommender.users[place / 230] ?? id }));
    const options = { for: users, allow: some(20), n: 2, threads: 2 };
    expect(await listsOf(recommender, { ...options, device: "gpu" })).toEqual(
      await listsOf(recommender, { ...options, device: "cpu" }),
    );
  });

  test("come from the shortlists", async () => {
    const search = vi.spyOn(Shortlister.prototype, "search");
    onTestFinished(() => search.mockRestore());
    search.mockImplementation(async (seekers) => seekers.map(() => ({ items: [...Array(99).keys()], bar: 0 })));
    expect(await listsOf(recommender, { device: "gpu" })).not.toEqual(await listsOf(recommender, { device: "cpu" }));
  });

  test("that need every score are made on the CPU, with a note", async () => {
    const onNote = vi.fn();
    const lists = await listsOf(recommender, { novelty: 0.5, device: "gpu", onNote });
    expect(onNote.mock.calls).toEqual([[expect.stringContaining("made on the CPU")]]);
    expect(lists).toEqual(await listsOf(recommender, { novelty: 0.5, device: "cpu" }));
  });

  test("fail with too little memory", async () => {
    await expect(listsOf(recommender, { device: "gpu", gpuMemory: kilobytes(16) })).rejects.toThrow(
      /too little memory/,
    );
  });

  test.each(["leaves off", "cancels"])("give the GPU back when the caller %s", async (how) => {
    const adapter = await findAdapter();
    const open = vi.spyOn(adapter, "open");
    onTestFinished(() => open.mockRestore());
    const controller = new AbortController();
    const lists = recommendAll(recommender, { device: "gpu", gpuMemory: kilobytes(256), signal: controller.signal });
    await lists.next();
    if (how === "cancels") controller.abort();
    else await lists.return();
    expect((await (await open.mock.results[0].value).lost).reason).toBe("destroyed");
    if (how === "cancels") await expect(gathered(lists)).rejects.toThrow(/aborted/);
  });
});
