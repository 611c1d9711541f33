// Loading a model or a fitted plan, and using it a row at a time. Nothing here loads DuckDB until it is given a table.

export { RecsmithError, UsageError } from "./base/errors.ts";
export type { Id } from "./base/ids.ts";
export type { FittedPlan, InputRow, OutputBatch, OutputRow, Transformed, TransformOptions } from "./features/fitted.ts";
export { loadFeatures } from "./features/fitted.ts";
export type { OutputColumn, VocabularyEntry } from "./features/outputs.ts";
export type { ListMetrics } from "./metrics/lists.ts";
export type { RankRequest, RecommendRequest, SimilarRequest } from "./pipeline/options.ts";
export type { Recommendation } from "./pipeline/pipeline.ts";
export type { ListRules, Where } from "./pipeline/rules/rules.ts";
export type { Contributions } from "./tasks/predictor.ts";
export type { Recommender } from "./tasks/recommender.ts";
export { load } from "./tasks/recommender.ts";
export type {
  Evaluation,
  TaskName,
  TrainingReport,
} from "./tasks/table.ts";
