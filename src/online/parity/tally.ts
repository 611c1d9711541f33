import type { Value } from "../../expr/tree.ts";
import type { LoggedFeatures, LoggedRequest } from "../logged-request.ts";

export interface Recomputed {
  readonly sample: LoggedRequest;
  /** From the events up to the sample's position, and from those and all that came later about an earlier time. */
  readonly offline: LoggedFeatures;
  readonly complete: LoggedFeatures;
}

export interface FeatureParity {
  readonly feature: string;
  /** How many values were compared. */
  readonly values: number;
  /** Those that were served otherwise than the offline path gives them. Each is a fault. */
  readonly differences: number;
  /** Those that events which arrived later would have changed. */
  readonly late: number;
  /** The first difference. */
  readonly example?: { readonly position: number; readonly served: unknown; readonly offline: unknown };
}

/** Sums taken in another order differ in their last digits. */
const TOLERANCE = 1e-9;

function isSame(a: Value | undefined, b: Value | undefined): boolean {
  if (Array.isArray(a) && Array.isArray(b))
    return a.length === b.length && a.every((one, place) => isSame(one, b[place]));
  if (typeof a !== "number" || typeof b !== "number" || (Number.isSafeInteger(a) && Number.isSafeInteger(b)))
    return a === b;
  return Math.abs(a - b) <= TOLERANCE * Math.max(1, Math.abs(a));
}

export function tally(found: Map<string, FeatureParity>, { sample, offline, complete }: Recomputed): void {
  for (const [feature, values] of Object.entries(offline)) {
    const sofar = found.get(feature) ?? { feature, values: 0, differences: 0, late: 0 };
    const served = sample.features[feature] ?? [];
    const differing = [...values.keys()].filter((row) => !isSame(served[row], values[row]));
    const [first] = differing.map((row) => ({ position: sample.position, served: served[row], offline: values[row] }));
    found.set(feature, {
      feature,
      values: sofar.values + values.length,
      differences: sofar.differences + differing.length,
      late: sofar.late + values.filter((value, row) => !isSame(value, complete[feature][row])).length,
      example: sofar.example ?? first,
    });
  }
}
