// One column primitive on one device. The first call is not timed, since it compiles the code and opens the device.

import { createHash } from "node:crypto";
import { gpuPrimitives } from "../../dist/compute/columns/gpu-primitives.js";
import { cpuPrimitives } from "../../dist/compute/columns/primitives.js";
import { SharedGpu } from "../../dist/compute/columns/shared-gpu.js";
import { input, readArray, run, timed } from "../side.js";

const { keyCount } = input;
const keys = readArray(Int32Array, input.keys);
const labels = readArray(Float64Array, input.labels);
const prices = readArray(Float64Array, input.prices);
const shared = new SharedGpu();
const device = input.device === "gpu" ? gpuPrimitives(shared, { ...run, onNote() {} }) : cpuPrimitives;

/** Each makes fresh arrays, and gives the work on them and the way to read its results. */
const PRIMITIVES = {
  "count by key"() {
    const counts = new Float64Array(keyCount);
    return { work: () => device.countByKey(keys, counts), results: () => [counts] };
  },
  "sum by key"() {
    const cells = new Float64Array(3 * keyCount);
    const every = (place) => cells.filter((_, at) => at % 3 === place);
    return { work: () => device.sumByKey(keys, labels, cells), results: () => [every(0), every(1)] };
  },
  sort() {
    const values = prices.slice();
    const order = Int32Array.from(values.keys());
    return { work: () => device.sort(values, order), results: () => [values, order] };
  },
  "sort segments"() {
    const values = prices.slice();
    const starts = new Float64Array(keyCount + 1);
    for (const key of keys) starts[key + 1]++;
    for (let key = 0; key < keyCount; key++) starts[key + 1] += starts[key];
    return { work: () => device.sortSegments(values, starts), results: () => [values] };
  },
};

await PRIMITIVES[input.primitive]().work();
const { work, results } = PRIMITIVES[input.primitive]();
await timed(work, () => ({
  digest: results()
    .reduce((hash, array) => hash.update(array), createHash("sha256"))
    .digest("hex"),
}));
await shared.close();
