// The served features against training's, over all of a server's workers.

import type { Served } from "../../online/served.ts";
import { addedUp, type FeatureCounts } from "../../online/served-features.ts";
import type { Figures } from "../worker.ts";
import type { Status } from "./schema.ts";

const NAME = "served_features";

type SharedCounts = Figures[number] & { readonly model: string; readonly counts?: FeatureCounts };

/** The counts travel between workers as one more metric. They would be a thousand series, so Prometheus does not get them. */
export function asMetric({ id, features }: Served): Figures[number] {
  const metric = { name: NAME, help: "", type: "gauge", aggregator: "omit", values: [] };
  return { ...metric, model: id, counts: features?.counts } as unknown as SharedCounts;
}

/** Workers take a new model one by one, so some may still count for another. */
export function featuresOf({ id, features }: Served, metrics: Figures): Status["features"] {
  if (!features) return undefined;
  const own = (metrics as SharedCounts[]).flatMap(({ name, model, counts }) =>
    name === NAME && model === id && counts ? counts : [],
  );
  const counts = own.length > 0 ? addedUp(own) : features.counts;
  return { requests: counts.requests, drift: features.drift(counts).map((one) => ({ ...one, bins: [...one.bins] })) };
}
