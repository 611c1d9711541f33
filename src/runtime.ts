// Loading a model or a fitted plan, and using it a row at a time. Nothing here loads DuckDB until it is given a table.

export { RecsmithError, UsageError } from "./base/errors.ts";
export type { Id } from "./base/ids.ts";
export type { FittedPlan, InputRow, OutputBatch, OutputRow, Transformed, TransformOptions } from "./features/fitted.ts";
export { loadFeatures } from "./features/fitted.ts";
export type { OutputColumn, VocabularyEntry } from "./features/outputs.ts";
export type { ListMetrics } from "./metrics/lists.ts";
export type { MetricPlugin, UserList } from "./models/plugins/metric.ts";
export type { Plugins } from "./models/plugins/plugins.ts";
export { defineRanker, type RankerPlugin } from "./models/plugins/ranker.ts";
export {
  defineRetriever,
  type ItemScorer,
  type Positives,
  type RetrieverPlugin,
  type TrainingPositives,
} from "./models/plugins/retriever.ts";
export type { Examples, Field, Inputs, RankerData } from "./models/ranking/examples.ts";
export type { RankRequest, RecommendRequest, SimilarRequest } from "./pipeline/options.ts";
export type { Recommendation } from "./pipeline/pipeline.ts";
export type { ListRules, Where } from "./pipeline/rules/rules.ts";
export { type Filing, filingsOf, type Logged, loggedOf } from "./store/entries.ts";
export type { KeyValues } from "./store/key-values.ts";
export type { StoreOpener } from "./store/open.ts";
export { RECORDS, type Store, StoreDown } from "./store/store.ts";
export type { Contributions } from "./tasks/predictor.ts";
export type { Recommender } from "./tasks/recommender.ts";
export { load } from "./tasks/recommender.ts";
export type {
  Evaluation,
  TaskName,
  TrainingReport,
} from "./tasks/table.ts";
