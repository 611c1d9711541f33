// Loading a model or a fitted plan, and using it a row at a time. Nothing here loads DuckDB until it is given a table.

export { RecsmithError, UsageError } from "./base/errors.ts";
export type { Id } from "./base/ids.ts";
export type { FittedPlan, InputRow, OutputBatch, OutputRow, Transformed, TransformOptions } from "./features/fitted.ts";
export { loadFeatures } from "./features/fitted.ts";
export type { OutputColumn, VocabularyEntry } from "./features/outputs.ts";
export type { Contributions } from "./recommender/click/predictor.ts";
export type { Recommendation } from "./recommender/lists/lists.ts";
export type { ListMetrics } from "./recommender/lists/metrics.ts";
export type { RankRequest, RecommendRequest, SimilarRequest } from "./recommender/lists/request.ts";
export type { ListRules, Where } from "./recommender/lists/rules/rules.ts";
export type {
  Evaluation,
  Recommender,
  TaskName,
  TrainingReport,
} from "./recommender/recommender.ts";
export { load } from "./recommender/recommender.ts";
