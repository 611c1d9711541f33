// Loading a model and recommending. Nothing here loads DuckDB.

export { RecsmithError, UsageError } from "./base/errors.ts";
export type { Id } from "./base/ids.ts";
export type { RankingMetrics } from "./metrics/ranking.ts";
export type { Evaluation, TrainingReport } from "./recommender/contents.ts";
export type { Recommendation } from "./recommender/lists.ts";
export type { Recommender, RecommendRequest, SimilarRequest } from "./recommender/recommender.ts";
export { load } from "./recommender/recommender.ts";
