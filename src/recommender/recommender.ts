import { z } from "zod";
import { RecsmithError } from "../base/errors.ts";
import { type Id, idField } from "../base/ids.ts";
import { parseOptions } from "../base/options.ts";
import { listed, quoted } from "../base/words.ts";
import { type Contents, readContents, type TrainingReport, writeContents } from "./contents.ts";
import { Lists, type Recommendation } from "./lists.ts";

export interface RecommendRequest {
  readonly user?: Id;
  /** Items that the person has just liked, added to whatever the model holds of `user`. Unknown ones are ignored. */
  readonly history?: readonly Id[];
  /** Default 10. */
  readonly n?: number;
}

export interface SimilarRequest {
  readonly item: Id | readonly Id[];
  /** Default 10. */
  readonly n?: number;
}

const n = z.int().min(1).default(10);
const recommendRequest = z.strictObject({ user: idField.optional(), history: z.array(idField).optional(), n });
const similarRequest = z.strictObject({ item: z.preprocess((given) => [given].flat(), z.array(idField).min(1)), n });

/** The parts of a recommender, for the rest of the library. Not exported from the package. */
export const internals = Symbol("internals");

/** A trained model. Get one from `train` or `load`. */
export class Recommender {
  readonly report: TrainingReport;
  readonly [internals]: { readonly contents: Contents; readonly lists: Lists };

  constructor(contents: Required<Contents>) {
    this.report = contents.report;
    this[internals] = { contents, lists: new Lists(contents) };
  }

  /** Every user in the training events, in the order in which they first appear. */
  get users(): readonly string[] {
    return this[internals].contents.histories.users;
  }

  /** Every item that can be recommended. */
  get items(): readonly string[] {
    return this[internals].contents.histories.items;
  }

  /** The best items for a user or a history. With nothing to go on, the most popular, marked `fallback`. */
  async recommend(request: RecommendRequest = {}): Promise<Recommendation[]> {
    const { user, history, n } = parseOptions(recommendRequest, request, "request");
    const { lists } = this[internals];
    const list = lists.personal(lists.history(user, history), n);
    return user === undefined ? list : list.map((entry) => ({ user, ...entry }));
  }

  /** The items most like one or several others. */
  async similar(request: SimilarRequest): Promise<Recommendation[]> {
    const { item, n } = parseOptions(similarRequest, request, "request");
    const { lists } = this[internals];
    const unknown = item.filter((id) => !lists.itemIndex.has(id));
    if (unknown.length > 0)
      throw new RecsmithError(
        `The model has no item ${listed(unknown.map(quoted))}. Its items look like ${quoted(this.items[0])}.`,
      );
    return lists.alike(
      [...new Set(item)].flatMap((id) => lists.itemIndex.get(id) ?? []),
      n,
    );
  }

  /** Writes a model folder, replacing an earlier model but nothing else. */
  save(folder: string): Promise<void> {
    return writeContents(folder, this[internals].contents);
  }
}

export async function load(folder: string): Promise<Recommender> {
  return new Recommender((await readContents(folder)) as Required<Contents>);
}
