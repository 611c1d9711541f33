export { rollback } from "./artifact/rollback.ts";
export type { Duration } from "./base/durations.ts";
export type { Progress, RunOptions } from "./base/run.ts";
export type { Dimension, Space } from "./base/space.ts";
export type { Roles } from "./dataset/roles.ts";
export { type ShopEvent, type ShopItem, type ShopSize, type SimulatedShop, simulateShop } from "./dataset/simulate.ts";
export type { Split } from "./dataset/splits.ts";
export type { Condition, Expr, Kind, Numeric, Schema, Textual } from "./expr/tree.ts";
export type { Past, Windowed } from "./features/operators/history.ts";
export * from "./features/operators/index.ts";
export type { Grouped, Key, Keys } from "./features/operators/keys.ts";
export { type FitOptions, features, type Plan, type RankerConfig } from "./features/plan.ts";
export type { DriftOptions } from "./inspect/against.ts";
export { type InspectOptions, inspect } from "./inspect/inspect.ts";
export type { ColumnDrift, Inspection, TableDrift } from "./inspect/report.ts";
export type { Source } from "./io/source.ts";
export * as metrics from "./metrics/functions.ts";
export { listStats, type Stats, type StatsOptions } from "./online/lists/stats.ts";
export { type ParityOptions, type ParityReport, parity } from "./online/parity/parity.ts";
export type { Shelf } from "./pipeline/shelves.ts";
export * from "./runtime.ts";
export type { Prepared, PrepareOptions } from "./tasks/click/prepare.ts";
export { type Config, defineConfig } from "./tasks/config.ts";
export { loadConfig } from "./tasks/config-file.ts";
export { type EvaluateOptions, evaluate } from "./tasks/evaluate.ts";
export { type ImportOptions, importModel } from "./tasks/import.ts";
export { type Importance, type ImportanceOptions, importance } from "./tasks/importance.ts";
export { type Predictions, type PredictOptions, predict } from "./tasks/predict.ts";
export { prepare } from "./tasks/prepare.ts";
export { type BatchOptions, recommendAll, writeLists } from "./tasks/recommend/batch/batch.ts";
export {
  type CandidateOptions,
  type ExportedCandidates,
  exportCandidates,
} from "./tasks/recommend/candidates/export.ts";
export { type EvaluateListsOptions, evaluateLists } from "./tasks/recommend/compare/compare.ts";
export type { PreparedLists, PrepareListsOptions } from "./tasks/recommend/prepare.ts";
export type { GivenListsEvaluation } from "./tasks/recommend/report.ts";
export { exportVectors, type VectorOptions, type VectorRow, type Vectors } from "./tasks/recommend/vectors.ts";
export { type EmbedOptions, embed } from "./tasks/shared/embed.ts";
export { train, trainFolder } from "./tasks/train.ts";
export type { TrainOptions } from "./tasks/train-options.ts";
export type { Objective, Trial } from "./tune/search.ts";
export { type TuneOptions, tune } from "./tune/tune.ts";
