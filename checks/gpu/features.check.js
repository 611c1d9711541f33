import { existsSync, readFileSync } from "node:fs";
import { afterEach, beforeEach, describe, expect, test, vi } from "vitest";
import { seededRandom } from "../../src/base/random.ts";
import { gpuPrimitives } from "../../src/compute/columns/gpu-primitives.ts";
import { cpuPrimitives } from "../../src/compute/columns/primitives.ts";
import { SharedGpu } from "../../src/compute/columns/shared-gpu.ts";
import { findAdapter } from "../../src/compute/gpu/adapter.ts";
import { Gpu } from "../../src/compute/gpu/gpu.ts";
import { withEngine } from "../../src/engine/open.ts";
import { batchOf } from "../../src/engine/query.ts";
import { column } from "../../src/expr/tree.ts";
import { batchesOf } from "../../src/features/execute/columns/batches.ts";
import { relationOf } from "../../src/features/execute/executors.ts";
import * as r from "../../src/index.ts";
import { built, cli, csv, makeRun, useFolder } from "../../test/support/harness.js";
import { kilobytes } from "./support.js";

const { fresh, file } = useFolder();
const adapter = await findAdapter();
const { runShader } = Gpu.prototype;
const { open } = adapter;
let shaders;
let opening;
beforeEach(() => {
  shaders = vi.spyOn(Gpu.prototype, "runShader");
  opening = vi.spyOn(adapter, "open");
});
afterEach(() => vi.restoreAllMocks());

/** The rows of each call of a shader. */
const callsOf = (name) => shaders.mock.calls.filter(([own]) => own === name).map(([, rows]) => rows);
/** Runs of 398 rows for a sort, and 1,024 rows and 682 keys at a time for a sum. */
const TILED = { gpuMemory: kilobytes(64) };
const MEMORIES = [
  ["whole", {}],
  ["in tiles", TILED],
];

async function withPrimitives(options, work) {
  const shared = new SharedGpu();
  try {
    return await work(gpuPrimitives(shared, makeRun({ device: "gpu", ...options })));
  } finally {
    await shared.close();
  }
}

/** Bit for bit, and quick for long arrays. */
function expectSame(actual, expected, label) {
  expect(actual.length, label).toBe(expected.length);
  expect(
    expected.findIndex((value, at) => !Object.is(value, actual[at])),
    label,
  ).toBe(-1);
}

const random = seededRandom(1);
const below = (limit) => Math.floor(random() * limit);
const oneOf = (...values) => values[below(values.length)];
const SIZES = [0, 1, 2, 257, 4097];

const KEYS = {
  spread: () => below(1500),
  "one hot key": () => (random() < 0.9 ? 1499 : below(1500)),
  "keys that share a slot": () => 512 * below(3),
};

const VALUES = {
  "both signs": () => (random() - 0.5) * 10 ** (below(40) - 20),
  negative: () => -1 - random(),
  ties: () => below(5) - 2,
  "only the low word differs": () => 1 + below(2 ** 20) * Number.EPSILON,
  extremes: () => oneOf(0, 1, -1) * oneOf(Number.MIN_VALUE, Number.MAX_VALUE, Number.POSITIVE_INFINITY, 1) || 0,
  "in order": (_, row) => row >> 2,
};

describe.each(MEMORIES)("primitives, %s", (_, options) => {
  test("counts and sums by key are the CPU's, and those of big integers", () =>
    withPrimitives(options, async (gpu) => {
      for (const [name, key] of Object.entries(KEYS))
        for (const length of SIZES) {
          const keys = Int32Array.from({ length }, key);
          const values = Float64Array.from(keys, () => oneOf(Number.NaN, -0, 1, -1, 2 ** 31 - 1, -(2 ** 31), 2 ** 30));
          const sums = new Array(1500).fill(0n);
          for (const [row, own] of keys.entries()) sums[own] += BigInt(values[row] || 0);
          const [ours, theirs] = [gpu, cpuPrimitives].map(() => [
            new Float64Array(1500).fill(7),
            new Float64Array(4500),
          ]);
          await Promise.all([gpu.countByKey(keys, ours[0]), gpu.sumByKey(keys, values, ours[1])]);
          await Promise.all([
            cpuPrimitives.countByKey(keys, theirs[0]),
            cpuPrimitives.sumByKey(keys, values, theirs[1]),
          ]);
          for (const place of [0, 1]) expectSame(ours[place], theirs[place], `${name}, ${length}`);
          expect(sums.findIndex((sum, own) => sum !== BigInt(ours[1][3 * own + 1]))).toBe(-1);
        }
      expect(Math.max(...callsOf("totalByKey"))).toBe(options === TILED ? 1024 : 4097);
    }));

  test("a sort is stable, and the CPU's", () =>
    withPrimitives(options, async (gpu) => {
      for (const [name, value] of Object.entries(VALUES))
        for (const length of options === TILED ? [399, 1200] : SIZES) {
          const given = Float64Array.from({ length }, value);
          const expected = [...given.keys()].sort((a, b) => given[a] - given[b] || 0).map((row) => 3 * row);
          for (const device of [gpu, cpuPrimitives]) {
            const values = given.slice();
            const order = Int32Array.from(given.keys(), (row) => 3 * row);
            await device.sort(values, order);
            expectSame(order, expected, `${name}, ${length}`);
            expectSame(values, given.toSorted(), `${name}, ${length}`);
          }
        }
      expect(Math.max(...callsOf("moveByDigit"))).toBe(options === TILED ? 398 : 4097);
    }));

  test("segments are sorted apart, and empty ones do no harm", () =>
    withPrimitives(options, async (gpu) => {
      for (const starts of [[0], [0, 0], [0, 900], [0, 0, 1, 1, 1000, 1003, 1003]]) {
        const ours = Float64Array.from({ length: starts.at(-1) }, VALUES["both signs"]);
        const theirs = ours.slice();
        await gpu.sortSegments(ours, Float64Array.from(starts));
        await cpuPrimitives.sortSegments(theirs, Float64Array.from(starts));
        expectSame(ours, theirs);
      }
    }));

  test("rows go by key, time and place, with −0 as 0 and without those that have no time", () =>
    withPrimitives(options, async (gpu) => {
      for (const key of Object.values(KEYS)) {
        const keys = Int32Array.from({ length: 1111 }, key);
        const times = Float64Array.from(keys, () => oneOf(Number.NaN, 0, -0, -5, 1.7e12 + below(9)));
        const timed = [...keys.keys()].filter((row) => !Number.isNaN(times[row]));
        timed.sort((a, b) => keys[a] - keys[b] || times[a] - times[b]);
        expectSame(await gpu.orderByKeyAndTime(keys, times), timed);
      }
    }));
});

test("a sort may have more blocks than a scan has lanes", () =>
  withPrimitives({}, async (gpu) => {
    const values = Float64Array.from({ length: 66 * 4096 + 5 }, () => 256 + below(256));
    const expected = values.toSorted();
    await gpu.sortSegments(values, Float64Array.of(0, values.length));
    expectSame(values, expected);
  }));

test("integers past 32 bits are summed exactly too", () =>
  withPrimitives({}, async (gpu) => {
    const cells = new Float64Array(6);
    await gpu.sumByKey(Int32Array.of(1, 0, 1), Float64Array.of(2 ** 31, 4, 2 ** 40), cells);
    expect([...cells]).toEqual([1, 4, 0, 2, 2 ** 40 + 2 ** 31, 0]);
  }));

test("batches keep every row of their slices, in order", async () => {
  const entries = ["a", "b"];
  const slice = (...codes) => {
    const key = { codes: Int32Array.from(codes), entries };
    return { length: codes.length, columns: { key, text: key, number: Float64Array.from(codes) } };
  };
  const seen = [];
  for await (const [{ columns }] of batchesOf([[slice(0, 1), slice(1)], [], [slice(1)], [slice(0)]], ["key"], 9))
    seen.push([columns.key.codes, columns.text, columns.number].map((values) => values.join("")));
  expect(seen).toEqual([
    ["011", "abb", "011"],
    ["10", "ba", "10"],
  ]);
});

const schema = { time: "time", known: "time", user: "id", item: "id", tags: "id[]", price: "number", label: "integer" };
const HOUR = 3_600_000;
const orNull = (value) => (random() < 0.1 ? null : value);

function events(length, firstHour = 0) {
  return Array.from({ length }, () => {
    const time = Date.UTC(2025, 0, 1) + (firstHour + below(200)) * HOUR;
    return {
      time: orNull(time),
      known: orNull(time + below(20) * HOUR),
      user: orNull(`u${below(300)}`),
      item: orNull(random() < 0.7 ? "hot" : `i${below(40)}`),
      tags: orNull(Array.from({ length: below(3) }, () => `t${below(9)}`)),
      price: orNull(oneOf(0, -0, below(5), (random() - 0.3) * 100)),
      label: orNull(below(2)),
    };
  });
}

/** Each family of operators, with the shaders that it must reach. */
const OPERATORS = {
  categorify: [(c) => ({ user: r.categorify(c.user), tags: r.categorify(c.tags) }), "totalByKey", "moveByDigit"],
  countEncode: [(c) => ({ item: r.countEncode(c.item), pair: r.countEncode([c.user, c.item]) }), "totalByKey"],
  targetEncode: [
    (c) => ({ label: r.targetEncode(c.user, c.label), price: r.targetEncode(c.item, c.price) }),
    "totalByKey",
  ],
  gaussRank: [(c) => ({ rank: r.gaussRank(c.price) }), "moveByDigit", "gatherWords"],
  quantileBins: [(c) => ({ bin: r.quantileBins(c.price, 7, { by: c.item }) }), "moveByDigit", "gatherWords"],
  windows: [
    (c) => ({
      count: r.count({ by: c.user, at: c.time, last: "1d" }),
      mean: r.mean(c.price, { by: c.item, at: c.time, last: "2d" }),
      lag: r.lag(c.user, { by: c.item, at: c.time }),
      rate: r.rate(c.label, { by: c.tags, at: c.time, knownAt: c.known }),
    }),
    "moveByDigit",
    "gatherWords",
  ],
};

function planOf(...names) {
  const outputs = (c) => names.flatMap((name) => Object.entries(OPERATORS[name][0](c)).map((own) => [name, ...own]));
  return r
    .features(schema)
    .derive((c) => Object.fromEntries(outputs(c).map(([family, name, expr]) => [`${family}_${name}`, expr])));
}

const everything = planOf(...Object.keys(OPERATORS));

/** The bytes of the training rows' features, and the features of later rows. */
async function results(plan, rows, later, options) {
  const transformed = fresh("features.parquet");
  const fitted = await plan.fit(rows, { ...options, threads: 1, transformed });
  return {
    training: readFileSync(transformed, "base64"),
    later: await fitted.transform(later, { ...options, threads: 1 }).toRows(),
  };
}

describe("operators", () => {
  const later = events(130, 300);

  test.each(Object.keys(OPERATORS))("%s gives the CPU's results, from the GPU's", async (name) => {
    const rows = events(4500);
    const expected = await results(planOf(name), rows, later, { device: "cpu" });
    expect(opening).not.toHaveBeenCalled();
    expect(await results(planOf(name), rows, later, { device: "gpu" })).toEqual(expected);
    const [, ...needed] = OPERATORS[name];
    for (const shader of needed) expect(callsOf(shader), shader).not.toEqual([]);

    shaders.mockImplementation(function (shader, ...rest) {
      if (shader !== needed[0]) runShader.call(this, shader, ...rest);
    });
    expect(await results(planOf(name), rows, later, { device: "gpu" }).catch(String)).not.toEqual(expected);
  });

  test.each([
    ["one row", events(1), {}],
    [
      "only nulls, which leave no rows to sort",
      events(3).map(({ time }) => ({ ...Object.fromEntries(Object.keys(schema).map((name) => [name, null])), time })),
      {},
    ],
    ["data that needs tiles", events(1500), TILED],
  ])("all agree on %s", async (_, rows, options) => {
    const expected = await results(everything, rows, later, { device: "cpu" });
    expect(await results(everything, rows, later, { device: "gpu", ...options })).toEqual(expected);
  });

  test("a window's order reaches other threads", async () => {
    const rows = 400_001;
    const lines = Array.from({ length: rows }, (_, row) => `${1_700_000_000 + row},${below(200)}\n`);
    const log = file("log.csv", `time,user\n${lines.join("")}`);
    const plan = r
      .features({ time: "time", user: "id" })
      .derive((c) => ({ count: r.count({ by: c.user, at: c.time, last: "1h" }) }));
    const written = [];
    for (const device of ["cpu", "gpu"]) {
      const transformed = fresh("features.parquet");
      await plan.fit(log, { device, threads: 2, transformed });
      written.push(readFileSync(transformed));
    }
    expect(written[1].equals(written[0])).toBe(true);
    expect(callsOf("fillSequence").reduce((sum, own) => sum + own)).toBe(rows);
  });
});

describe("the device", () => {
  const rows = events(300);

  test("is opened for the first work, once for an engine, and closed with it", async () => {
    const run = makeRun({ device: "gpu" });
    await withEngine(run, async (engine) => {
      const count = async (given) => {
        const table = await engine.load(schema, [batchOf(given, schema)]);
        return relationOf(engine, table, run).aggregate(
          { n: ["count", column("label", "integer")] },
          column("user", "id"),
        );
      };
      expect((await count([])).length).toBe(0);
      expect(opening).not.toHaveBeenCalled();
      await count(rows);
      await count(rows);
    });
    expect(opening).toHaveBeenCalledOnce();
    expect(run.notes).toEqual([expect.stringContaining(adapter.name)]);
    expect((await (await opening.mock.results[0].value).lost).reason).toBe("destroyed");
  });

  test("is left alone by auto, even if it is a real one, and by single rows", async () => {
    vi.spyOn(adapter, "isSoftware", "get").mockReturnValue(false);
    const fitted = await everything.fit(rows, { device: "gpu" });
    opening.mockClear();
    fitted.transformRow(events(1, 300)[0]);
    await everything.fit(rows);
    expect(opening).not.toHaveBeenCalled();
  });

  async function expectFailure(plan, options, error) {
    const paths = { out: fresh("plan"), transformed: fresh("features.parquet") };
    await expect(plan.fit(rows, { device: "gpu", ...paths, ...options })).rejects.toThrow(error);
    expect(Object.values(paths).filter(existsSync)).toEqual([]);
  }

  test.each(["countEncode", "windows"])("that is lost fails %s clearly, and nothing is written", async (name) => {
    opening.mockImplementation(async () => {
      const device = await open();
      shaders.mockImplementationOnce(() => device.destroy());
      return device;
    });
    await expectFailure(planOf(name), {}, /The GPU was lost.*"cpu"/);
  });

  test("that has too little memory says so", () =>
    expectFailure(planOf("gaussRank"), { gpuMemory: 1e-5 }, /too little memory.*"cpu"/));

  test("stops at the next tile when the run is cancelled", async () => {
    const controller = new AbortController();
    shaders.mockImplementationOnce(() => controller.abort(new Error("Enough.")));
    await expectFailure(planOf("gaussRank"), { gpuMemory: kilobytes(32), signal: controller.signal }, "Enough.");
    expect(callsOf("fillSequence")).toHaveLength(1);
  });

  test("is chosen by flags of features fit and features apply", () => {
    const config = file(
      "config.mjs",
      `import * as r from ${JSON.stringify(built("index.js"))};
       const plan = r.features({ time: "time", user: "id" });
       export default { features: plan.derive((c) => ({ n: r.count({ by: c.user, at: c.time }) })) };`,
    );
    const log = file("log.csv", csv([3, 1, 2].map((day) => ({ time: `2025-01-0${day}`, user: "ann" }))));
    const [plan, out] = [fresh("plan"), fresh("out.csv")];
    for (const command of [
      ["fit", log, "--config", config, "--out", plan],
      ["apply", plan, log, "--out", out],
    ]) {
      const { status, stderr } = cli("features", ...command, "--device", "gpu", "--gpu-memory", "0.001");
      expect({ status, stderr }).toEqual({ status: 0, stderr: expect.stringContaining(adapter.name) });
    }
    expect(readFileSync(out, "utf8")).toBe("n\n2\n0\n1\n");
  });
});
