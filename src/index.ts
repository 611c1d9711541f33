export type { Progress, RunOptions } from "./base/run.ts";
export type { Source } from "./data/read/source.ts";
export type { Roles } from "./data/roles.ts";
export { type ShopEvent, type ShopItem, type ShopSize, type SimulatedShop, simulateShop } from "./data/simulate.ts";
export type { Split } from "./data/splits.ts";
export { recommendAll, writeLists } from "./recommender/batch.ts";
export * from "./runtime.ts";
export { type EvaluateOptions, evaluate } from "./train/evaluate.ts";
export { type TrainOptions, train } from "./train/train.ts";
