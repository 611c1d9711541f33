// Options by task and model. A mistake that compiles makes its directive an error.
import {
  defineRanker,
  evaluate,
  load,
  predict,
  type Recommender,
  recommendAll,
  type TaskName,
  type TrainOptions,
  train,
  trainFolder,
} from "recsmith";
import config, { nearby, rbp } from "../../examples/plugins/recsmith.config.js";

const log = "events.csv";

// @ts-expect-error: a misspelt option of training
await train(log, { factorz: 3 });
// @ts-expect-error: a misspelt option of a model
await train(log, { model: "als", options: { factorz: 3 } });
// @ts-expect-error: beside one that is right
await train(log, { model: "ease", options: { shrinkage: 1, factorz: 3 } });
// @ts-expect-error: factors are a number
await train(log, { model: "als", options: { factors: "many" } });
// @ts-expect-error: an option of another model
await train(log, { model: "logistic", options: { factors: 8 } });
// @ts-expect-error: an option of that model in another task
await train(log, { task: "rating", model: "als", options: { confidence: 3 } });
// @ts-expect-error: a click model for lists
await train(log, { task: "recommend", model: "gbdt" });
// @ts-expect-error: among others
await trainFolder(log, { task: "recommend", model: ["ease", "gbdt"], out: "model" });
// @ts-expect-error: an option of lists for clicks
await train(log, { model: "gbdt", k: 5 });
// @ts-expect-error: a metric of another task
await train(log, { task: "click", metric: "rmse" });
// @ts-expect-error: no such model
await train(log, { model: "alz" });
// @ts-expect-error: a misspelt option in a space
await train(log, { model: "als", space: { factorz: { low: 1, high: 9 } } });
// @ts-expect-error: a misspelt option of one in a list
await train(log, { model: ["als", "ease"], options: { als: { factorz: 3 } } });
// @ts-expect-error: options of a model that is not in the list
await train(log, { model: ["als", "ease"], options: { bpr: { factors: 3 } } });
// @ts-expect-error: a misspelt option of a source
await train(log, { sources: ["als"], space: { als: { factorz: { low: 1, high: 9 } } } });
// @ts-expect-error: a model with no options
await train(log, { model: "popular", options: { factors: 3 } });
// @ts-expect-error: a ranker is no source
await train(log, { sources: ["ease", "gbdt"] });

const lists = await train(log, { model: "als", options: { factors: 8, halfLife: "30d" }, k: [10, 20], folds: 3 });
export const ndcg: number | undefined = lists.report.test.metrics?.ndcg;
await lists.recommend({ user: "u1" });
// @ts-expect-error: a list model does not predict
await lists.predict({});
// @ts-expect-error: nor for a table
predict(lists, log);
// @ts-expect-error: nor one that was loaded as such
await (await load<"recommend">("model")).predict([{}]);

const clicks = await train(log, { task: "click", funnel: ["cart", "purchase"], model: ["gbdt", "fm"] });
export const chances: [number, number[]] = [await clicks.predict({}), await clicks.predict([{}])];
// @ts-expect-error: a click model makes no lists
await clicks.recommend();
// @ts-expect-error: nor a batch of them
recommendAll(clicks);
await (await train(log, { task: "rating", model: "svd", options: { factors: 4 } })).predict({});
await train(log, { sources: ["ease", "als"], space: { als: { factors: { low: 8, high: 64 } } } });

// Where the task is not known, all compiles, and a run checks it.
for (const unknown of [await load("model"), await train(log), await train(log, { out: "model" })]) {
  await unknown.recommend();
  await predict(unknown, log).toRows();
  await evaluate(unknown, log);
}
export const any: Recommender[] = [lists, clicks];
export const kept = async (options: TrainOptions) => (await train(log, options)).predict({});
export const chosen = async (task: TaskName) => (await train(log, { task })).predict({});
export const spread = (options: TrainOptions) => trainFolder(log, { ...options, out: "model" });
export const explicit = (options: TrainOptions<"click">) => train<"click">(log, options);
await train<"click">(log, { model: "gbdt", options: { leaves: 8 } });
for (const model of ["als", "ease", "two-stage"] as const) await train(log, { model, trials: 0 });

const constant = defineRanker({
  defaults: { isHigh: true },
  fit: ({ training }) => ({ rows: Int32Array.of(training.length) }),
  load: ({ rows }, { isHigh }) => ({ score: ({ length }) => new Float32Array(length).fill(isHigh ? rows[0] : 0) }),
});
const plugins = { retrievers: { nearby }, rankers: { constant }, metrics: { rbp } };
const own = await train(log, { plugins, model: "nearby", options: { window: 5 }, metric: "rbp" });
export const figures: (number | undefined)[] = [own.report.test.metrics?.rbp, own.report.test.metrics?.ndcg];
await train(log, { plugins, model: "constant", options: { isHigh: false } });
await train(log, { ...config, sources: ["nearby", "ease"] });
await load("model", { plugins });
// @ts-expect-error: a plugin's options are typed too
await train(log, { plugins, model: "nearby", options: { window: "wide" } });
// @ts-expect-error: a plugin that was not handed in
await train(log, { model: "nearby" });
