import { rowsByCode } from "../../../../base/grouping.ts";
import { seededRandom } from "../../../../base/random.ts";
import type { Run } from "../../../../base/run.ts";
import { type Distributions, describeFeatures } from "../../../shared/distributions.ts";
import type { RankingExamples } from "./examples.ts";

/**
 * A server draws one of each request's candidates, and so does this. It draws among the negatives, since the examples
 * keep every positive and only a sample of the rest.
 */
export function rankerDistributions(parts: readonly RankingExamples[], run: Run): Distributions {
  const random = seededRandom(run.seed);
  const drawn = parts.flatMap(({ examples: { groups, labels, users, columns } }) =>
    rowsByCode(groups).flatMap((rows, request) => {
      const negatives = rows.filter((row) => labels[row] === 0);
      const row = negatives[Math.floor(random() * negatives.length)];
      return negatives.length > 0 ? { columns, row, user: users[request] } : [];
    }),
  );
  const features = parts[0].ids.map((name, field) => ({
    name,
    valueAt: (place: number) => drawn[place].columns[field].values[drawn[place].row],
  }));
  return describeFeatures(features, drawn.length, (place) => drawn[place].user, random);
}
