// From a request to a list: retrieve, rank, apply the rules and explain, once for every model.

import { RecsmithError } from "../base/errors.ts";
import { lazy } from "../base/lazy.ts";
import { option } from "../base/option-names.ts";
import { listed, quoted } from "../base/words.ts";
import { NO_EVENTS } from "../dataset/histories.ts";
import { positivesOf } from "../dataset/interactions.ts";
import type { CatalogueScorer, DotProducts } from "../models/model.ts";
import type { Registry } from "../models/registry.ts";
import { Accumulator } from "../models/retrieval/scores/accumulator.ts";
import type { Scores } from "../models/retrieval/scores/scores.ts";
import type { Blocked } from "../models/retrieval/scores/top.ts";
import { allBut, eitherOf } from "../models/retrieval/scores/top.ts";
import type { Edit } from "../store/entries.ts";
import { EditedCatalogue } from "./catalogue.ts";
import { type ModelContext, trainedContext } from "./context.ts";
import type { Dataset } from "./dataset.ts";
import { type Explanation, explained } from "./explain.ts";
import type { ListContents } from "./model.ts";
import { boughtBefore, recentlyViewed } from "./own-items.ts";
import { type LiveAggregates, startAggregates } from "./rank/aggregates.ts";
import { Reranker } from "./rank/reranker.ts";
import { type ListRequest, noteUnknown } from "./request.ts";
import { FirstStage, NoNeighbours } from "./retrieve/first-stage.ts";
import { applyRules, type ListEntry } from "./rules/list.ts";
import { withoutItems } from "./rules/resolve.ts";
import { withFactors } from "./rules/scaled.ts";
import { personalize, TextSearch } from "./search.ts";
import { unwantedItems } from "./user.ts";

export interface Recommendation extends ListEntry, Partial<Explanation> {}

/** Of so many similar items, the one that suits a user best has its score raised by this share. */
const MOST_PERSONALIZED = 100;
const TASTE_GAIN = 0.25;

/** Given candidates that the model lacks come last, as they were given. */
function withUnknown(
  list: Recommendation[],
  { unknown = [], among = [], blocked, n, offset = 0 }: ListRequest,
): Recommendation[] {
  const skipped = Math.max(0, offset - among.filter((item) => !blocked.has(item)).length);
  for (const item of unknown.slice(skipped, skipped + n - list.length))
    list.push({ item, rank: offset + list.length + 1, score: 0, fallback: true });
  return list;
}

export class Pipeline {
  readonly context: ModelContext;
  readonly dataset: Dataset;
  readonly contents: ListContents;
  readonly reranker: Reranker | undefined;
  readonly #firstStage: FirstStage;
  readonly #impersonal: CatalogueScorer | undefined;
  readonly #accumulator = new Accumulator();
  readonly #spare = new Accumulator();
  readonly #taste = new Accumulator();
  readonly #search = lazy(() => this.dataset.catalogue && new TextSearch(this.context, this.dataset.catalogue));

  /** The pipeline only reads the `aggregates`. Default: as training left them. */
  constructor(context: ModelContext, aggregates?: LiveAggregates) {
    const { ranking } = context.dataset.contents.settings;
    this.context = context;
    this.dataset = context.dataset;
    this.contents = context.dataset.contents;
    this.#firstStage = new FirstStage(context);
    this.reranker = ranking && new Reranker(context, ranking, aggregates ?? startAggregates(context));
    this.#impersonal = this.#firstStage.impersonal ?? this.reranker?.candidates.impersonal;
  }

  /** There if lists go by dot products alone. */
  get products(): DotProducts | undefined {
    return this.reranker ? undefined : this.#firstStage.products;
  }

  /** What those are taken with, if they are this request's scores. */
  vectorOf({ userContext: { history, features } }: ListRequest): Float32Array | undefined {
    return positivesOf(history).items.length === 0 ? undefined : this.products?.vectorOf(history, features);
  }

  recommend(request: ListRequest, scores = this.#score(request)): Recommendation[] {
    // Where all that is known is what is in fashion, the ranker knows best how to weigh its signs.
    const isRanked = !scores && request.isLive && this.contents.settings.follows;
    const fallback = isRanked ? this.reranker?.scores(request) : undefined;
    const list = this.#explained(this.list(scores, request, fallback), request);
    return withUnknown(list, request);
  }

  /** The items that match a query, in an order that suits the user. */
  async search(query: string, open: ListRequest): Promise<Recommendation[]> {
    const search = this.#search();
    if (!search)
      throw new RecsmithError(`A query is matched against a catalogue. Train with ${option("items", "FILE")}.`);
    const matches = await search.find(query);
    const request = { ...open, blocked: eitherOf(allBut(new Set(matches.map(({ item }) => item))), open.blocked) };
    const personal = this.#score(request) ?? this.#fallback();
    const scores = personalize(matches, personal, this.dataset.popularity, this.#taste);
    return this.#explained(this.list(scores, request), request);
  }

  /** The baseline that every model is measured against, without any items that it is for. */
  popular(request: ListRequest, ids: readonly string[] = []): Recommendation[] {
    const own = this.dataset.indicesOf(ids);
    const open = own.length > 0 ? { ...request, blocked: eitherOf(new Set(own), request.blocked) } : request;
    return withUnknown(this.list(this.dataset.popular, open), request);
  }

  /** For a user, it leaves out what they have seen, and favours what suits them. */
  similar(kind: "alike" | "together", ids: readonly string[], request: ListRequest): Recommendation[] {
    const items = new Set(this.dataset.indicesOf(ids));
    if (items.size === 0)
      throw new NoNeighbours(
        `The model has no item ${listed(ids.map(quoted))}. Its items look like ${quoted(this.contents.histories.items[0])}.`,
      );
    noteUnknown(this.dataset, ids, request);
    const found = kind === "alike" ? this.#firstStage.similarTo([...items]) : this.#firstStage.together([...items]);
    const blocked = eitherOf(items, request.blocked);
    // Diversity asks the same model what other items are like, and that ends these scores.
    const scores = found && request.rules.diversity > 0 ? this.#accumulator.set(found.all()) : found;
    return this.list(scores && withFactors(scores, this.#tasteAmong(scores, blocked, request)), {
      ...request,
      blocked,
    });
  }

  /** Only the user's own items, though they are seen. */
  ownItems(kind: "recently-viewed" | "buy-again", request: ListRequest): Recommendation[] {
    const { dataset } = this;
    const { history } = request.userContext;
    const into = this.#accumulator.clear(dataset.itemCount);
    const scores = kind === "buy-again" ? boughtBefore(dataset, request, into) : recentlyViewed(dataset, history, into);
    const closed = withoutItems(request.rules, unwantedItems(dataset, history, true));
    return this.list(scores, { ...request, blocked: { has: (item) => scores.of(item) === 0 || closed.has(item) } });
  }

  /** For the best of the similar items, a factor that grows with their place in the user's own order. */
  #tasteAmong(similar: Scores, blocked: Blocked, { userContext }: ListRequest): Map<number, number> {
    if (positivesOf(userContext.history).items.length === 0) return new Map();
    const best = similar.best(MOST_PERSONALIZED, blocked, this.dataset.popularity);
    const taste = this.#firstStage.score(userContext, this.#taste);
    const liked = best.map((item) => ({ item, score: taste.of(item) })).filter(({ score }) => score > 0);
    liked.sort((a, b) => b.score - a.score);
    return new Map(liked.map(({ item }, place) => [item, 1 + TASTE_GAIN * (1 - place / best.length)]));
  }

  /** Undefined with nothing to go on. */
  #score(request: ListRequest): Scores | undefined {
    const { userContext } = request;
    if (positivesOf(userContext.history).items.length === 0)
      return this.#firstStage.scoreByAttributes(userContext, this.#accumulator);
    return this.reranker?.scores(request) ?? this.#firstStage.score(userContext, this.#accumulator);
  }

  /** It is valid until the next event. */
  #fallback(): Scores {
    return this.#impersonal?.score(NO_EVENTS, this.#spare) ?? this.dataset.popular;
  }

  /** The list that any scores give, under the request's rules. */
  list(scores: Scores | undefined, request: ListRequest, fallback = this.#fallback()): Recommendation[] {
    return applyRules(this.dataset, { scores, fallback, similarity: this.#firstStage.resemblance }, request);
  }

  #explained(list: Recommendation[], request: ListRequest): Recommendation[] {
    if (!request.explain) return list;
    return explained(this.dataset, list, request, {
      similarTo: (item) => this.#firstStage.similarTo([item]),
      reasons: (items) => this.reranker?.reasons(request, items),
    });
  }
}

/** With its items as the `edits` leave them. */
export function openPipeline(contents: ListContents, registry: Registry, edits: readonly Edit[] = []): Pipeline {
  const trained = trainedContext(contents, registry);
  return new Pipeline(edits.length === 0 ? trained : new EditedCatalogue(trained, edits).context());
}
