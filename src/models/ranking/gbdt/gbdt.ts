import { z } from "zod";
import { RecsmithError } from "../../../base/errors.ts";
import { seededRandom } from "../../../base/random.ts";
import type { Run } from "../../../base/run.ts";
import { roundUp } from "../../../compute/matrix.ts";
import { Workspace } from "../../../compute/workspace.ts";
import { checkConverged, runEpochs } from "../../epochs.ts";
import type { Ranker } from "../../model.ts";
import type { RankerData } from "../examples.ts";
import { BinnedRows } from "./binned.ts";
import { chooseFeatures, LIST_FEATURES } from "./features.ts";
import { loadForest } from "./forest.ts";
import { treeGrower } from "./grow.ts";
import { objectives } from "./objectives.ts";
import { type Forest, packTrees, type Tree } from "./trees.ts";

const share = z.number().positive().max(1);
const options = z.strictObject({
  objective: z.enum(["logistic", "squared", "lambdarank"]).default("logistic"),
  iterations: z.int().min(1).max(100_000).default(1000),
  learningRate: z.number().positive().default(0.05),
  leaves: z.int().min(2).max(4096).default(31),
  leafRows: z.int().min(1).default(20),
  /** λ in a leaf's value, −G / (H + λ). */
  penalty: z.number().min(0).default(20),
  rowShare: share.default(0.8),
  columnShare: share.default(0.5),
  bins: z.int().min(2).max(255).default(255),
});
type Options = z.output<typeof options>;

/** A histogram's cell counts its rows in 26 bits. */
const MOST_ROWS = 2 ** 26 - 1;
/** Training stops after this much learning rate has been spent without a gain. */
const PATIENCE = 2;

/** Gradient-boosted trees on histograms (Friedman, 2001; Ke and others, 2017). */
export const gbdt: Ranker<Options, Forest> = {
  family: "trees",
  options,
  space: () => ({
    leaves: { low: 4, high: 255, log: true, integer: true },
    leafRows: { low: 5, high: 200, log: true, integer: true },
    penalty: { low: 0.3, high: 300, log: true },
    rowShare: { low: 0.5, high: 1 },
    columnShare: { low: 0.2, high: 1 },
  }),
  cost({ fields, training, validation }, { leaves, iterations, columnShare }) {
    const features = fields.reduce(
      (sum, { type, size }) => sum + (type === "vector" ? size : type === "list" ? LIST_FEATURES : 1),
      0,
    );
    const rows = training.length + (validation?.length ?? 0);
    const binned = rows * ((2 + columnShare) * features + 32);
    const histograms = leaves * features * 4096;
    const work = 30 * iterations * features * (rows + 256 * leaves);
    return { bytes: binned + histograms, option: histograms > binned ? "leaves" : undefined, work };
  },
  fit,
  load: loadForest,
  givesLogOdds: ({ objective }) => objective === "logistic",
};

function fit({ fields, training, validation }: RankerData, settings: Options, run: Run) {
  if (training.length > MOST_ROWS) throw new RecsmithError("gbdt takes at most 67 million rows. Train on a sample.");
  return Workspace.with(run.threads, async (workspace) => {
    const features = chooseFeatures(fields, training, settings.bins);
    const binned = new BinnedRows(workspace, fields, features, training.length + (validation?.length ?? 0));
    binned.fill(0, training, 0, training.length);
    if (validation) binned.fill(training.length, validation, 0, validation.length);

    const objective = objectives[settings.objective];
    const start = Float32Array.of(training.starts ? 0 : objective.start(training));
    const scores = workspace.allocate(Float32Array, binned.height).fill(start[0]);
    scores.set(training.starts ?? []);
    scores.set(validation?.starts ?? [], training.length);
    const constantLoss = objective.loss(scores, training);
    const gradients = workspace.allocate(Float32Array, 2 * roundUp(training.length, 4));
    const updateGradients = objective.gradients(workspace, training, scores, gradients);
    const grow = treeGrower(workspace, binned, { trainingRows: training.length, gradients, scores }, settings);

    const random = seededRandom(run.seed);
    const trees: Tree[] = [];
    const addTree = () => {
      updateGradients();
      trees.push(grow(random));
    };
    const stopping = validation && {
      loss: () => objective.loss(scores.subarray(training.length), validation),
      patience: Math.max(10, PATIENCE / settings.learningRate),
    };
    const kept = await runEpochs(settings.iterations, run, addTree, stopping);
    checkConverged(objective.loss(scores, training), constantLoss);
    return { fields, features, start, ...packTrees(trees.slice(0, kept)), iterations: Int32Array.of(kept) };
  });
}
