// What the tasks share of a model whose trees another library trained.

import { RecsmithError } from "../../base/errors.ts";
import { counted, listed, quoted } from "../../base/words.ts";
import type { ForeignModel } from "../../models/ranking/gbdt/import/model.ts";
import type { Summary } from "../../report/summary.ts";
import { featureImportance } from "./sections.ts";

export interface Imported {
  readonly library: ForeignModel["library"];
  readonly objective: string;
  readonly trees: number;
  readonly features: number;
}

export const describeImport = ({ library, objective, trees, features }: ForeignModel): Imported => ({
  library,
  objective,
  trees: trees.length,
  features: features.length,
});

/** For each of the model's features, its place among the `columns`. `owner` is what has those, as a message names it. */
export function placeFeatures({ features }: ForeignModel, columns: readonly string[], owner: string): number[] {
  // LightGBM writes a space as an underscore.
  const written = columns.map((name) => name.replaceAll(" ", "_"));
  const places = features.map(({ name }) => (columns.includes(name) ? columns.indexOf(name) : written.indexOf(name)));
  const lacked = features.filter((_, feature) => places[feature] < 0).map(({ name }) => quoted(name));
  if (lacked.length === 0) return places;
  throw new RecsmithError(
    `The model reads ${listed(lacked)}, which ${owner} does not give. Train it on a DataFrame with only these columns, under their own names: ${listed(columns.map(quoted))}.`,
  );
}

/** Nothing that training would have said. Its evaluation stays only if one was `measured` later. */
export function asImported(
  { title, sizes, evaluation }: Summary,
  { library, objective, trees, features }: Imported,
  { importances, notes }: { importances?: Parameters<typeof featureImportance>[0]; notes: readonly string[] },
  measured: boolean,
): Summary {
  return {
    title,
    model: `${library} model`,
    trainedOn: `data given to ${library}`,
    sizes,
    verdict: {
      tone: "unsure",
      headline: "This model was imported, and has not been measured here",
      detail: `${library} trained its ${counted(trees, "tree")} on ${counted(features, "feature")}, with the objective ${objective}. To measure it, run recsmith evaluate on later rows.`,
    },
    evaluation: measured ? evaluation : [],
    training: [
      { title: "The model", figures: [featureImportance(importances)] },
      {
        title: "What was assumed",
        figures: [{ rows: notes.map((note) => ({ note })), chart: { type: "list" }, isDetail: true }],
      },
    ],
  };
}
