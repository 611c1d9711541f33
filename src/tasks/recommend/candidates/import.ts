// Another library's trees as the second stage.

import { nest } from "../../../base/arrays.ts";
import { RecsmithError } from "../../../base/errors.ts";
import type { NotingRun } from "../../../base/run.ts";
import { quoted } from "../../../base/words.ts";
import type { Field } from "../../../models/ranking/examples.ts";
import { toForest } from "../../../models/ranking/gbdt/import/convert.ts";
import type { ForeignModel } from "../../../models/ranking/gbdt/import/model.ts";
import type { Registry } from "../../../models/registry.ts";
import type { Ranking } from "../../../pipeline/model.ts";
import { openPipeline } from "../../../pipeline/pipeline.ts";
import { describeImport, placeFeatures } from "../../shared/imported.ts";
import type { ListEvaluation, ListReport, RecommendContents } from "../report.ts";
import { featureNames } from "./columns.ts";
import { rerankerOf } from "./examples.ts";

const UNMEASURED: Omit<ListEvaluation, "k"> = {
  task: "recommend",
  users: 0,
  coldUsers: 0,
  metrics: null,
  baseline: null,
  intervals: null,
  gain: null,
  byActivity: [],
};

/** The base's sources and features, with the model in place of its blend and its ranker. */
export function importRanker(
  model: ForeignModel,
  { folder, contents: base }: { readonly folder: string; readonly contents: RecommendContents },
  registry: Registry,
  run: NotingRun,
): RecommendContents {
  const { ids } = rerankerOf(openPipeline(base, registry)).rankerFeatures;
  const places = placeFeatures(model, featureNames(ids), `the ranker in ${folder}`);
  const coded = model.features.find(({ levels }) => levels);
  if (coded)
    throw new RecsmithError(
      `The model takes ${quoted(coded.name)} as a pandas category, and a ranker's features are numbers. Train on the column as it was exported.`,
    );
  const fields = ids.map((): Field => ({ type: "number", size: 1 }));
  const earlier = base.settings.ranking as Ranking;
  // These are what a later training that reuses this model grows its own trees with.
  const options = earlier.model === "gbdt" ? earlier.options : registry.rankers.gbdt.options.parse({});
  const kept = Object.entries(base.ranker ?? {}).filter(([name]) => !name.startsWith("scorer."));
  const contents: RecommendContents = {
    ...base,
    settings: { ...base.settings, ranking: { ...earlier, model: "gbdt", options } },
    ranker: {
      ...Object.fromEntries(kept),
      blend: new Float64Array(ids.length + 1),
      ...nest({ scorer: toForest(model, fields, places) }),
    },
  };
  const { recalls: _recalls, showcase: _showcase, ...report } = base.report as ListReport;
  return {
    ...contents,
    report: {
      ...report,
      imported: describeImport(model),
      options: {},
      validation: [],
      test: { ...UNMEASURED, k: report.test.k },
      importances: openPipeline(contents, registry).reranker?.importances,
      notes: run.notes,
    },
  };
}
