import { z } from "zod";
import { RecsmithError, UsageError } from "../base/errors.ts";
import { type Id, idField } from "../base/ids.ts";
import { lazy } from "../base/lazy.ts";
import { parseOptions } from "../base/options.ts";
import { runFields } from "../base/run.ts";
import { knownId } from "../data/read/value.ts";
import type { Changes } from "../intake/changes.ts";
import { editsOf, hiddenUsers, NO_CHANGES, readFolderChanges } from "../intake/changes.ts";
import type { ClickReport } from "./click/contents.ts";
import { type Contributions, Predictor } from "./click/predictor.ts";
import { type Contents, readContents, writeContents } from "./folder.ts";
import { editedLists } from "./lists/catalogue.ts";
import type { ListContents, ListReport } from "./lists/contents.ts";
import type { Lists, Recommendation } from "./lists/lists.ts";
import {
  type RankRequest,
  type RecommendRequest,
  rankRequest,
  recommendRequest,
  type SimilarRequest,
  similarRequest,
  wishOf,
} from "./lists/request.ts";
import type { Person } from "./lists/world.ts";
import { masked } from "./masked.ts";
import type { RatingReport } from "./rating/contents.ts";
import { Estimator } from "./rating/estimator.ts";

export const TASKS = ["recommend", "click", "rating"] as const;
export type TaskName = (typeof TASKS)[number];
export type TrainingReport<Task extends TaskName = TaskName> = {
  recommend: ListReport;
  click: ClickReport;
  rating: RatingReport;
}[Task];
export type Evaluation<Task extends TaskName = TaskName> = TrainingReport<Task>["test"];

/** `contents` is the model as it is stored, and the rest is as the `changes` leave it. */
type Parts = { readonly contents: Contents; readonly changes: Changes } & (
  | { readonly task: "recommend"; readonly lists: Lists; readonly unedited: ListContents }
  | { readonly task: "click"; readonly predictor: Predictor }
  | { readonly task: "rating"; readonly predictor: Estimator }
);

function assemble(contents: Contents, changes: Changes): Parts {
  const [own, stored] = [masked(contents, changes.deleted, hiddenUsers(changes)), { contents, changes }];
  if (own.task === "recommend")
    return { task: "recommend", ...stored, lists: editedLists(own, editsOf(changes, "item")), unedited: own };
  if (own.task === "click") return { task: "click", ...stored, predictor: new Predictor(own) };
  return { task: "rating", ...stored, predictor: new Estimator(own) };
}

const noted = { onNote: runFields.onNote };
const REQUESTS = {
  recommend: recommendRequest.extend(noted),
  similar: similarRequest.extend(noted),
  rank: rankRequest.extend(noted),
};

const personOf = (
  { world }: Lists,
  { user, history, attributes }: Omit<z.output<typeof recommendRequest>, "n">,
): Person => world.person(user && knownId(user, world.userIndex), history, attributes);

const withUser = (list: Recommendation[], { user }: { user?: string }): Recommendation[] =>
  user === undefined ? list : list.map((entry) => ({ user, ...entry }));

const internals = Symbol("internals");

/** The parts of a model, which must have been trained for one of the tasks that can do what is `wanted`. */
export function partsOf<Task extends TaskName>(
  recommender: Recommender,
  wanted: string,
  ...tasks: Task[]
): Extract<Parts, { task: Task }> {
  if (!(recommender instanceof Recommender)) throw new UsageError("Expected a recommender, from train or load.");
  const parts = recommender[internals];
  if (tasks.includes(parts.task as Task)) return parts as Extract<Parts, { task: Task }>;
  throw new RecsmithError(
    `This model was trained for the task "${parts.task}", and cannot ${wanted}. Train one with --task ${tasks.join(" or ")}.`,
  );
}

/** A trained model, of any task. Get one from `train` or `load`. */
export class Recommender<Task extends TaskName = TaskName> {
  readonly report: TrainingReport<Task>;
  [internals]: Parts;
  readonly #users = lazy(() => [...this.#lists.world.userIndex.keys()]);

  constructor(contents: Contents, changes: Changes = NO_CHANGES) {
    const parts = assemble(contents, changes);
    this.report = (parts.task === "recommend" ? parts.unedited : contents).report as TrainingReport<Task>;
    this[internals] = parts;
  }

  /** Every user in the training events, in the order in which they first appear. */
  get users(): readonly string[] {
    return this.#users();
  }

  /** Every item in the training events or the catalogue. */
  get items(): readonly string[] {
    return this.#lists.contents.histories.items;
  }

  get #lists(): Lists {
    return partsOf(this, "recommend items", "recommend").lists;
  }

  /** The best items for a user or a history. With nothing to go on, the most popular, marked `fallback`. */
  async recommend(request: RecommendRequest = {}): Promise<Recommendation[]> {
    const asked = parseOptions(REQUESTS.recommend, request, "request");
    const [lists, { query }] = [this.#lists, asked];
    const [person, wish] = [personOf(lists, asked), wishOf(lists, asked)];
    return withUser(query?.trim() ? await lists.found(query, person, wish) : lists.personal(person, wish), asked);
  }

  /** The items most like one or several others, or those that complete a cart. */
  async similar(request: SimilarRequest): Promise<Recommendation[]> {
    const { item, kind, ...options } = parseOptions(REQUESTS.similar, request, "request");
    return this.#lists.similar(kind, item, wishOf(this.#lists, options));
  }

  /** The given items, in the order that suits a user or a history. */
  async rank(request: RankRequest): Promise<Recommendation[]> {
    const asked = parseOptions(REQUESTS.rank, request, "request");
    const [lists, { items, n = items.length }] = [this.#lists, asked];
    return withUser(lists.ranked(items, personOf(lists, asked), wishOf(lists, { ...asked, n })), asked);
  }

  /** Takes items out of every list at once. `save` keeps that. */
  hide(items: readonly Id[]): void {
    const { contents: stored, changes } = partsOf(this, "hide items", "recommend");
    const contents = stored as ListContents;
    const { listRules } = contents.settings;
    const deny = [...new Set([...(listRules?.deny ?? []), ...parseOptions(z.array(idField), items, "items")])];
    this[internals] = assemble(
      { ...contents, settings: { ...contents.settings, listRules: { ...listRules, deny } } },
      changes,
    );
  }

  /** One row's probability, or its rating, just as a table would get it. */
  async predict(row: object): Promise<number> {
    return partsOf(this, "predict for rows", "click", "rating").predictor.predict(row);
  }

  /** For a click model, what each feature adds to one row's log-odds. */
  async contributions(row: object): Promise<Contributions> {
    return partsOf(this, "give contributions", "click").predictor.contributions(row);
  }

  /** Writes a model folder, replacing an earlier model but nothing else. */
  save(folder: string): Promise<void> {
    const { contents, changes } = this[internals];
    return writeContents(folder, masked(contents, changes.deleted), { changes });
  }
}

/** To get the report's type, name the task: `load<"click">(folder)`. */
export async function load<Task extends TaskName = TaskName>(folder: string): Promise<Recommender<Task>> {
  return new Recommender(await readContents(folder), await readFolderChanges(folder));
}
