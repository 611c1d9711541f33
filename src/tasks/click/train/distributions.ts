import { seededRandom } from "../../../base/random.ts";
import type { Run } from "../../../base/run.ts";
import { RESERVED } from "../../../features/operators/categories.ts";
import { hasVocabulary } from "../../../features/outputs.ts";
import { type Distributions, describeFeatures } from "../../shared/distributions.ts";
import type { PreparedExamples } from "./fit.ts";

/** Of the plan's numbers and indices, as the plan gives them. */
export async function clickDistributions(
  { plan, featureColumns, training, fetchOwners }: PreparedExamples,
  run: Run,
): Promise<Distributions> {
  const features = featureColumns.flatMap(({ name, type, offset, standing }, place) => {
    const { values } = training.columns[place];
    if (standing || (type !== "number" && type !== "category")) return [];
    if (type === "number") return { name, valueAt: (row: number) => values[row] };
    const reserved = hasVocabulary(plan.exprs[name]) ? [RESERVED.rare, RESERVED.null] : [RESERVED.null];
    return { name, valueAt: (row: number) => values[row] + offset, reserved: reserved.map((index) => index + offset) };
  });
  const owners = await fetchOwners();
  // A row with no owner is its own.
  const ownerOf = (row: number) => (owners && owners[row] >= 0 ? owners[row] : -1 - row);
  return describeFeatures(features, training.length, ownerOf, seededRandom(run.seed));
}
