// A trained model of any task, as the library's users hold it.

import { z } from "zod";
import { RecsmithError, UsageError } from "../base/errors.ts";
import { type Id, idField } from "../base/ids.ts";
import { lazy } from "../base/lazy.ts";
import { option } from "../base/option-names.ts";
import { parseOptions } from "../base/options.ts";
import { runFields } from "../base/run.ts";
import { type Changes, editsOf, hiddenUsers, NO_CHANGES, readFolderChanges } from "../dataset/intake/changes.ts";
import { type PluginOptions, pluginsField, registryWith } from "../models/plugins/plugins.ts";
import type { Registry } from "../models/registry.ts";
import type { ListSettings } from "../pipeline/model.ts";
import {
  type RankRequest,
  type RecommendRequest,
  rankRequest,
  recommendRequest,
  type SimilarRequest,
  similarRequest,
} from "../pipeline/options.ts";
import type { Pipeline, Recommendation } from "../pipeline/pipeline.ts";
import { assembleRequest } from "../pipeline/request.ts";
import { displayed } from "../report/display.ts";
import { masked, readContents, writeContents } from "./contents.ts";
import type { Contributions } from "./predictor.ts";
import { summaryOf, TASK_NAMES, TASKS, type TaskName, type TrainingReport, taskOf } from "./table.ts";
import type { Contents, LoadedModel, Task } from "./task.ts";

interface Internals {
  readonly task: Task;
  readonly registry: Registry;
  readonly stored: Contents;
  readonly changes: Changes;
  /** Without the users whom the changes delete or hide. */
  readonly contents: Contents;
  /** With its items as the changes leave them, too. */
  readonly model: LoadedModel;
}

function open(stored: Contents, registry: Registry, changes: Changes): Internals {
  const task = taskOf(stored);
  const contents = masked(stored, changes.deleted, hiddenUsers(changes));
  return { task, registry, stored, changes, contents, model: task.load(contents, registry, editsOf(changes, "item")) };
}

const noted = { onNote: runFields.onNote };
const REQUESTS = {
  recommend: recommendRequest.extend(noted),
  similar: similarRequest.extend(noted),
  rank: rankRequest.extend(noted),
};

const withUser = (list: Recommendation[], { user }: { user?: string }): Recommendation[] =>
  user === undefined ? list : list.map((entry) => ({ user, ...entry }));

const internals = Symbol("internals");

export function internalsOf(recommender: Recommender): Internals {
  if (!(recommender instanceof Recommender)) throw new UsageError("Expected a recommender, from train or load.");
  return recommender[internals];
}

export const PREDICTING_TASKS = TASK_NAMES.filter((name) => TASKS[name].predict);

/** `tasks` are those whose models can. */
export function cannot({ task }: Contents, wanted: string, tasks: readonly TaskName[]): never {
  const remedies = tasks.map((name) => option("task", name)).join(" or ");
  throw new RecsmithError(
    `This model was trained for the task "${task}", and cannot ${wanted}. Train one with ${remedies}.`,
  );
}

export function pipelineOf(recommender: Recommender, wanted = "recommend items"): Pipeline {
  const { model, stored } = internalsOf(recommender);
  return model.pipeline ?? cannot(stored, wanted, ["recommend"]);
}

/** A model that may be of one of the `Tasks`. One whose task is not known compiles, and is checked when it runs. */
export type Able<Name extends TaskName, Tasks extends TaskName> = Recommender<Name> &
  ([Name & Tasks] extends [never] ? `needs a model of the task ${Tasks}` : unknown);

/** A trained model, of any task. Get one from `train` or `load`. */
export class Recommender<Name extends TaskName = TaskName> {
  readonly report: TrainingReport<Name>;
  [internals]: Internals;
  readonly #users = lazy(() => [...pipelineOf(this).dataset.userIndex.keys()]);

  constructor(contents: Contents, registry: Registry, changes: Changes = NO_CHANGES) {
    this[internals] = open(contents, registry, changes);
    this.report = this[internals].contents.report as TrainingReport<Name>;
    if (this.report) for (const shown of [this, this.report]) displayed(shown, () => summaryOf(this.report));
  }

  /** Every user in the training events, in the order in which they first appear. */
  get users(): readonly string[] {
    return this.#users();
  }

  /** Every item in the training events or the catalogue. */
  get items(): readonly string[] {
    return pipelineOf(this).contents.histories.items;
  }

  /** The best items for a user or a history. With nothing to go on, the most popular, marked `fallback`. */
  async recommend<Own extends TaskName>(
    this: Able<Own, "recommend">,
    request: RecommendRequest = {},
  ): Promise<Recommendation[]> {
    const { query, ...options } = parseOptions(REQUESTS.recommend, request, "request");
    const pipeline = pipelineOf(this);
    const assembled = assembleRequest(pipeline.context, options);
    return withUser(query?.trim() ? await pipeline.search(query, assembled) : pipeline.recommend(assembled), options);
  }

  /** The items most like one or several others, or those that complete a cart. */
  async similar<Own extends TaskName>(
    this: Able<Own, "recommend">,
    request: SimilarRequest,
  ): Promise<Recommendation[]> {
    const { item, kind, ...options } = parseOptions(REQUESTS.similar, request, "request");
    const pipeline = pipelineOf(this);
    return withUser(pipeline.similar(kind, item, assembleRequest(pipeline.context, options)), options);
  }

  /** The given items, in the order that suits a user or a history. */
  async rank<Own extends TaskName>(this: Able<Own, "recommend">, request: RankRequest): Promise<Recommendation[]> {
    const options = parseOptions(REQUESTS.rank, request, "request");
    const pipeline = pipelineOf(this);
    return withUser(pipeline.recommend(assembleRequest(pipeline.context, options)), options);
  }

  /** Takes items out of every list at once. `save` keeps that. */
  hide<Own extends TaskName>(this: Able<Own, "recommend">, items: readonly Id[]): void {
    const { stored, registry, changes } = this[internals];
    const { settings } = pipelineOf(this, "hide items").contents;
    const deny = [...new Set([...(settings.listRules?.deny ?? []), ...parseOptions(z.array(idField), items, "items")])];
    const narrower: ListSettings = { ...settings, listRules: { ...settings.listRules, deny } };
    this[internals] = open({ ...stored, settings: narrower }, registry, changes);
  }

  /** Each row's probability, or its rating, just as a table would get it. Rows that share a request id, or have none, are one list. */
  predict<Own extends TaskName>(this: Able<Own, "click" | "rating">, rows: readonly object[]): Promise<number[]>;
  predict<Own extends TaskName>(this: Able<Own, "click" | "rating">, row: object): Promise<number>;
  async predict(given: object): Promise<number | number[]> {
    const { model, stored } = this[internals];
    const predictor = model.predictor ?? cannot(stored, "predict for rows", PREDICTING_TASKS);
    if (!Array.isArray(given)) return predictor.predict(given);
    return predictor.predictTogether?.(given) ?? given.map((row) => predictor.predict(row));
  }

  /** For a click model, what each feature adds to one row's log-odds. */
  async contributions<Own extends TaskName>(this: Able<Own, "click">, row: object): Promise<Contributions> {
    const { model, stored } = this[internals];
    return model.predictor?.contributions?.(row) ?? cannot(stored, "give contributions", ["click"]);
  }

  /** Writes a model folder, replacing an earlier model but nothing else. */
  save(folder: string): Promise<void> {
    const { stored, changes } = this[internals];
    return writeContents(folder, masked(stored, changes.deleted), { changes });
  }
}

/** To get the report's type, name the task: `load<"click">(folder)`. */
export async function load<Name extends TaskName = TaskName>(
  folder: string,
  given: PluginOptions = {},
): Promise<Recommender<Name>> {
  const registry = registryWith(parseOptions(z.strictObject({ plugins: pluginsField }), given, "options").plugins);
  return new Recommender(await readContents(folder, registry), registry, await readFolderChanges(folder));
}
