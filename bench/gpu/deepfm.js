// One epoch of DeepFM on simulated categories, at a size for which "auto" takes a GPU. Each side ends by scoring its
// training rows, as recsmith does to check that it has converged.

import { normal, seededRandom } from "../../dist/base/random.js";
import { logLoss, sigmoid } from "../../dist/metrics/classification.js";
import { deepfm } from "../../dist/models/ranking/network/rankers.js";
import { compare } from "./compare.js";

const FIELDS = 20;
const VALUES = 1000;
const ROWS = 400_000;
const JUDGED_ROWS = 5000;

function simulate(length, effects, random) {
  const cells = new Float32Array(FIELDS * length).map(() => Math.floor(random() ** 4 * VALUES));
  const columns = Array.from({ length: FIELDS }, (_, field) => ({
    values: cells.subarray(field * length, (field + 1) * length),
  }));
  const marginOf = (row) => columns.reduce((sum, { values }, field) => sum + effects[field * VALUES + values[row]], 0);
  const labels = new Float32Array(length).map((_, row) => Number(random() < sigmoid(marginOf(row))));
  return { length, cells, columns, labels };
}

export async function run(options) {
  const random = seededRandom(0);
  const effects = new Float32Array(FIELDS * VALUES).map(() => 0.4 * normal(random));
  const training = simulate(Math.ceil(ROWS * options.scale), effects, random);
  const judged = simulate(JUDGED_ROWS, effects, random);
  const fields = Array.from({ length: FIELDS }, () => ({ type: "category", size: VALUES }));
  const settings = deepfm.options.parse({ units: 256, iterations: 1, dropout: 0, penalty: 0, factorPenalty: 0 });
  await compare(`DeepFM, ${training.length} rows, ${settings.units} units`, options, {
    ours: (run) => deepfm.fit({ fields, training }, settings, run),
    arraysOf: (fitted) => ({ margins: deepfm.load(fitted, settings).score(judged) }),
    peer: {
      script: "deepfm.py",
      settings: { ...settings, fields: FIELDS, values: VALUES },
      arrays: { cells: training.cells, labels: training.labels, judged: judged.cells },
    },
    metric: "log loss",
    measure: ({ margins }) => logLoss(margins, judged.labels),
    tolerance: 0.03,
  });
}
