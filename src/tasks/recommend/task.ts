// The top-N task. Training and evaluation are imported at need, so that a program that only recommends starts sooner.

import { z } from "zod";
import { keysOf } from "../../base/grouping.ts";
import { option } from "../../base/option-names.ts";
import { runFields } from "../../base/run.ts";
import { listed } from "../../base/words.ts";
import { EventSchema } from "../../dataset/event-schema.ts";
import { readFields } from "../../dataset/events.ts";
import { frozenBecause } from "../../features/frozen.ts";
import { configOf } from "../../pipeline/config.ts";
import { TWO_STAGE } from "../../pipeline/model.ts";
import { openPipeline, type Pipeline } from "../../pipeline/pipeline.ts";
import { frozenFeatures, rankerPlanOf } from "../../pipeline/rank/plan.ts";
import { ruleFields } from "../../pipeline/rules/rules.ts";
import { cutOffField, givenOptions, notOnSpark } from "../shared/options.ts";
import type { Task } from "../task.ts";
import { maskLists } from "./mask.ts";
import type { RecommendContents } from "./report.ts";
import { listSummary } from "./summary.ts";
import { CLUSTER_RETRIEVERS, isFittedOnCluster } from "./train/cluster/names.ts";

export const recommend: Task<RecommendContents, { pipeline: Pipeline }> = {
  models: ({ retrievers }) => ({ [TWO_STAGE]: { options: z.strictObject({}) }, ...retrievers }),
  takesEffort: true,
  ownOptions: (options) => [
    ...(options.split?.by === "items" ? [option("split", { by: "items" })] : []),
    ...givenOptions(options, ["repeats", "seen", "k", "sample", "vectors", "ranker", "shelves", ...keysOf(ruleFields)]),
  ],
  checkOptions({ engine, features, isTwoStage, named }, reused) {
    if (engine === undefined) return;
    if (features)
      throw notOnSpark(`A list model with ${option("features")}`, `For clicks, add ${option("task", "click")}.`);
    const alone = reused && !reused.settings.ranking ? [reused.settings] : isTwoStage ? [] : named;
    const wanted = alone.find(({ model }) => !isFittedOnCluster(model))?.model;
    if (wanted)
      throw notOnSpark(`The model "${wanted}"`, `The models there are ${listed([TWO_STAGE, ...CLUSTER_RETRIEVERS])}.`);
  },

  read: async (...given) => (await import("./read.ts")).readEventLog(...given),
  train: async (...given) => (await import("./train/train.ts")).trainLists(...given),
  needs: ({ settings: { model, ranking } }) => ({
    retrievers: [model, ...(ranking?.others ?? []).map((source) => source.model)],
    rankers: ranking && [ranking.model],
  }),
  load: (contents, registry, edits) => ({ pipeline: openPipeline(contents, registry, edits) }),
  evaluate: async (engine, { pipeline }, ...given) =>
    (await import("./evaluate.ts")).evaluateListModel(engine, pipeline, ...given),
  summary: listSummary,
  upgrade: async (contents, registry) =>
    contents.ranker?.counters ? (await import("./upgrade.ts")).withRankerPlan(contents, registry) : contents,

  heldOut: async (engine, { pipeline }, ...given) =>
    (await import("./candidates/held-out.ts")).heldOutCandidates(engine, pipeline, ...given),
  laterOptions: z.strictObject({ ...readFields, ...runFields, k: cutOffField, replay: z.boolean().optional() }),
  events({ pipeline }) {
    const { settings, ranker } = pipeline.contents;
    const plan = configOf(pipeline.context)?.state;
    const own = ranker && rankerPlanOf(pipeline.context);
    const frozen = own ? frozenFeatures(own).map((id) => own.labels[id]) : [];
    return {
      eventSchema: new EventSchema(settings.roles, plan?.settings, ["event"]),
      required: ["item"],
      types: Object.keys(settings.rules.events ?? {}),
      plan,
      frozen: [
        pipeline.context.live.isEmpty
          ? "What the retrievers know of items, and the popular or trending list for strangers, stay as trained."
          : "What the retrievers know of items stays as trained, but for trending, transitions and together.",
        ...frozenBecause("they are worked out over all users", frozen),
      ],
    };
  },
  mask: maskLists,
};
