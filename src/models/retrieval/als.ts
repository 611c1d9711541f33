import { z } from "zod";
import { Matrix } from "../../compute/matrix.ts";
import { rowsIn } from "../../compute/sparse.ts";
import { Workspace } from "../../compute/workspace.ts";
import type { CatalogueScorer, Retriever } from "../model.ts";
import { eigenbasis } from "./eigenbasis.ts";
import { factorize } from "./factorize.ts";
import { cosineFinder } from "./factors/cosines.ts";
import { factorBytes, ItemFactors, indexed, type StoredFactors } from "./factors/factors.ts";
import { noiseLevel, unitScale, weighInteractions, weightingFields, weightingSpace } from "./weighting.ts";

const options = z.strictObject({
  factors: z.int().min(1).max(1024).default(128),
  /** The regularization, as a share of what it would take to erase every factor that chance alone could produce. */
  shrinkage: z.number().min(1e-4).max(100).default(0.4),
  /** How much more a positive of average weight counts than an item that the user never touched. */
  confidence: z.number().min(0).max(1e4).default(10),
  iterations: z.int().min(1).max(10_000).default(6),
  ...weightingFields(1),
});
export type AlsOptions = z.output<typeof options>;

type Fitted = StoredFactors & {
  diagonal: Float32Array;
  boostPerWeight: Float32Array;
  penaltyPerInteraction?: Float32Array;
};

/** Enough for a user's vector to converge from zero. Most stop much sooner. */
const FOLD_IN_STEPS = 50;

/** λ erases factors whose singular value is under about λ / (1 + confidence). */
const penaltyOf = ({ shrinkage, confidence }: AlsOptions, noise: number): number =>
  shrinkage * (1 + confidence) * noise;

/** MLlib multiplies its penalty by each row's number of positives. This one comes to λ at the geometric mean of the usual user's and item's. */
export function penaltyPerInteraction(
  settings: AlsOptions,
  { users, items, interactions }: Readonly<Record<"users" | "items" | "interactions", number>>,
): number {
  const ofUser = interactions / users;
  const ofItem = interactions / items;
  return penaltyOf(settings, Math.sqrt(ofUser) + Math.sqrt(ofItem)) / Math.sqrt(ofUser * ofItem);
}

/** Item factors that were fitted with such a penalty, as this model keeps its own. A history is then folded in under it too. */
export async function importFactors(
  factors: Float32Array,
  fitted: Readonly<Record<"factors" | "penaltyPerInteraction" | "boostPerWeight", number>>,
): Promise<Fitted> {
  const workspace = new Workspace();
  const items = Matrix.from(workspace, factors, fitted.factors);
  const diagonal = Float32Array.from(await eigenbasis(workspace, fitted.factors)(items));
  return {
    factors: items.toArray(),
    diagonal,
    boostPerWeight: Float32Array.of(fitted.boostPerWeight),
    penaltyPerInteraction: Float32Array.of(fitted.penaltyPerInteraction),
  };
}

/** Alternating least squares for implicit feedback. Only item factors are kept: a user's are solved from their history. */
export const als: Retriever<AlsOptions, Fitted> = {
  options,
  space: (interactions) => ({
    factors: { low: 32, high: 256, log: true, integer: true },
    shrinkage: { low: 0.05, high: 1, log: true },
    confidence: { low: 1, high: 100, log: true },
    ...weightingSpace(interactions),
  }),
  cost: (interactions, { factors, iterations }) => ({
    bytes: factorBytes(rowsIn(interactions), interactions.itemCount, interactions.items.length, factors),
    option: "factors",
    work:
      iterations *
      factors *
      (30 * interactions.items.length +
        3 * factors * (rowsIn(interactions) + interactions.itemCount) +
        400 * factors ** 2),
  }),
  async fit(interactions, settings, run) {
    const boosts = weighInteractions(interactions, settings);
    // Dividing by the mean lets one confidence suit clicks, quantities and play counts alike.
    const boostPerWeight = Float32Array.of(settings.confidence * unitScale(boosts.values, 1));
    boosts.values.set(boosts.values.map((weight) => weight * boostPerWeight[0]));
    const regularization = penaltyOf(settings, noiseLevel(interactions));
    // No matrix has a higher rank than it has rows or columns.
    const factors = Math.min(settings.factors, rowsIn(interactions), interactions.itemCount);
    const solved = await factorize(boosts, interactions.itemCount, { ...settings, factors, regularization }, run);
    return { factors: solved.items, diagonal: solved.diagonal, boostPerWeight };
  },
  index: (fitted, _, run) => indexed(fitted, fitted.diagonal.length, run),
  load,
};

function load(fitted: Fitted, settings: AlsOptions): CatalogueScorer {
  const factors = new ItemFactors(fitted, fitted.diagonal.length);
  const { workspace, vector, items } = factors;
  const diagonal = workspace.allocate(Float32Array, items.width).fill(1);
  diagonal.set(fitted.diagonal);
  const scratch = workspace.allocate(Float32Array, 4 * items.width);
  return {
    ...factors.scorer((history) => {
      const interactions = factors.start(history, settings, fitted.boostPerWeight[0]);
      const penalty = (fitted.penaltyPerInteraction?.[0] ?? 0) * interactions[0][1];
      if (penalty > 0) diagonal.set(fitted.diagonal.map((value) => value + penalty));
      workspace.run(
        "solveRows",
        1,
        1,
        ...interactions,
        0,
        items.data,
        diagonal,
        vector,
        items.width,
        FOLD_IN_STEPS,
        1,
        scratch,
      );
    }),
    similarTo: cosineFinder(fitted.factors, fitted.diagonal.length),
  };
}
