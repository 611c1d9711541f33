// The types of training's options, by task and model. Each model's come from the model itself.

import type { z } from "zod";
import type { Dimension } from "../base/space.ts";
import type { clickMetrics } from "../metrics/classification.ts";
import type { ListMetricName } from "../metrics/lists.ts";
import type { RatingMetrics } from "../metrics/ratings.ts";
import type { Plugins } from "../models/plugins/plugins.ts";
import type { BuiltInModels } from "../models/registry.ts";
import type { TWO_STAGE } from "../pipeline/model.ts";
import type { ListRules } from "../pipeline/rules/rules.ts";
import type { CommonOptions } from "./shared/options.ts";
import type { TaskName } from "./table.ts";

export type NoPlugins = Record<never, never>;

/** An empty object would take any property, and so would an index signature, even for the other members of a union. */
type NoOptions = { readonly none?: never };
type Closed<Options> = string extends keyof Options ? NoOptions : Options;

/** By a model's name, all its options. */
type BuiltIn<Kind extends keyof BuiltInModels, Models = BuiltInModels[Kind]> = {
  [Name in keyof Models]: Models[Name] extends { readonly options: z.ZodType<infer Options> } ? Closed<Options> : never;
};
type PluginsOf<Own, Kind extends keyof Plugins> = Kind extends keyof Own ? NonNullable<Own[Kind]> : NoPlugins;
/** A default of `true` is inferred as that one value. */
type Widened<Options> = { [Name in keyof Options]: Options[Name] extends boolean ? boolean : Options[Name] };
type Given<Models> = {
  [Name in keyof Models]: "defaults" extends keyof Models[Name]
    ? Closed<Widened<NonNullable<Models[Name]["defaults"]>>>
    : NoOptions;
};

interface ModelsByTask<Own> {
  readonly recommend: BuiltIn<"retrievers"> & Given<PluginsOf<Own, "retrievers">>;
  readonly click: BuiltIn<"rankers"> & Given<PluginsOf<Own, "rankers">>;
  readonly rating: BuiltIn<"raters">;
}

/** `Name` is `never` where a call names no task. */
type OrAny<Name extends TaskName> = [Name] extends [never] ? TaskName : Name;

type NamesFor<Name extends TaskName, Own> = { [Task in TaskName]: keyof ModelsByTask<Own>[Task] }[Name];

/** What a task takes as its `model`. */
export type ModelFor<Name extends TaskName, Own> =
  | NamesFor<OrAny<Name>, Own>
  | readonly NamesFor<OrAny<Name>, Own>[]
  | ("recommend" extends OrAny<Name> ? typeof TWO_STAGE : never);

/** The values that a model's `options` and its `space` take. */
interface Forms<Options> {
  readonly options: Readonly<Partial<Options>>;
  readonly space: { readonly [Name in keyof Options]?: Dimension };
}

/** One model's are given as they are, and those of a list, or of sources, by model. */
type FormOf<Form extends keyof Forms<object>, Models, Model> = Models extends unknown
  ? Model extends keyof Models
    ? Forms<Models[Model]>[Form]
    : Model extends readonly (infer Listed)[]
      ? { readonly [Name in keyof Models & Listed]?: Forms<Models[Name]>[Form] }
      : Model extends typeof TWO_STAGE
        ? { readonly [Name in keyof Models]?: Forms<Models[Name]>[Form] }
        : never
  : never;

interface MetricsByTask<Own> {
  readonly recommend: ListMetricName | keyof PluginsOf<Own, "metrics">;
  readonly click: keyof typeof clickMetrics;
  readonly rating: keyof RatingMetrics;
}

interface OwnOptions {
  readonly recommend:
    | "effort"
    | "repeats"
    | "seen"
    | "k"
    | "sample"
    | "vectors"
    | "ranker"
    | "shelves"
    | "features"
    | keyof ListRules;
  readonly click: "funnel" | "negatives" | "features";
  readonly rating: never;
}

/** For any of the `Tasks`. */
type OptionsFor<Tasks extends TaskName, Model, Own> = Omit<
  CommonOptions,
  Exclude<OwnOptions[TaskName], OwnOptions[Tasks]>
> & {
  /** The retrievers of a two-stage model, in place of the automatic ones. */
  readonly sources?: "recommend" extends Tasks ? readonly NamesFor<"recommend", Own>[] : undefined;
  /** The model's options, or each model's under its name. Tuning leaves them alone. */
  readonly options?: FormOf<"options", ModelsByTask<Own>[Tasks], Model>;
  /** In the same way, what tuning varies, in place of the model's own search space. */
  readonly space?: FormOf<"space", ModelsByTask<Own>[Tasks], Model>;
  /** What to choose and tune by. Default "ndcg", "logLoss" or "rmse". */
  readonly metric?: MetricsByTask<Own>[Tasks];
};

export type TrainOptions<
  Name extends TaskName = TaskName,
  Own extends Plugins = NoPlugins,
  Model = ModelFor<Name, Own>,
> = {
  /** By default "click" if there is a label column or another option calls for it, and otherwise "recommend". */
  readonly task?: Name;
  /** One model, or several to choose from. By default, whichever does best on validation data. */
  readonly model?: Model;
  /** Retrievers, rankers, metrics and stores of your own. */
  readonly plugins?: Own;
} & NoInfer<OptionsFor<TaskFor<Name, Model, Own>, Model, Own>>;

type FirstTaskOf<Model, Own> = Model extends readonly (infer Name)[]
  ? FirstTaskOf<Name, Own>
  : Model extends typeof TWO_STAGE | keyof ModelsByTask<Own>["recommend"]
    ? "recommend"
    : Model extends keyof ModelsByTask<Own>["click"]
      ? "click"
      : Model extends keyof ModelsByTask<Own>["rating"]
        ? "rating"
        : TaskName;

/** The task that is named, or else the first that has the model. */
export type TaskFor<Name extends TaskName, Model, Own> = [Name] extends [never] ? FirstTaskOf<Model, Own> : Name;

/** What the plugins' metrics add to a report. */
export type WithMetrics<Own> = "metrics" extends keyof Own
  ? { readonly report: { readonly test: { readonly metrics: Record<keyof PluginsOf<Own, "metrics">, number> | null } } }
  : unknown;
