// From a person to a list: retrieve, rank, and apply the rules, once for every model.

import { RecsmithError } from "../../base/errors.ts";
import { lazy } from "../../base/lazy.ts";
import { listed, quoted } from "../../base/words.ts";
import { NO_EVENTS } from "../../data/histories.ts";
import { likesOf } from "../../data/likes.ts";
import { isBlank } from "../../embed/traits.ts";
import type { CatalogueScorer } from "../../models/model.ts";
import { retrievers } from "../../models/retrievers.ts";
import { fixedScores, type Scores } from "../../models/scores/scores.ts";
import { Tally } from "../../models/scores/tally.ts";
import type { ListContents } from "./contents.ts";
import { type Explanation, ledBy } from "./explain.ts";
import type { Asked } from "./ranking/candidates.ts";
import { Reranker } from "./ranking/reranker.ts";
import { arrange, type Scored } from "./rules/arrange.ts";
import type { ParsedRules } from "./rules/rules.ts";
import { NO_RULES, narrowed, type Selection, withoutItems } from "./rules/selection.ts";
import { personalize, Search } from "./search.ts";
import { type Person, type Revision, World } from "./world.ts";

export interface Recommendation extends Partial<Explanation> {
  readonly user?: string;
  readonly item: string;
  /** There if the catalogue has one. */
  readonly title?: string;
  /** From 1. */
  readonly rank: number;
  readonly score: number;
  /** True if the model had nothing to go on, and the item is here for its popularity. */
  readonly fallback: boolean;
}

/** All that a request may say besides whom it is for. */
export interface Wish {
  readonly n: number;
  /** The model's own rules and the request's, from `selection`. Default: the model's. */
  readonly selection?: Selection;
  readonly newOnly?: boolean;
  /** More items to leave out, for this person alone. */
  readonly exclude?: ReadonlySet<number>;
  readonly explain?: boolean;
  readonly at?: number;
  readonly date?: number;
  /** Whether an id that the model lacks passes the request's rules. */
  readonly admits?: (id: string) => boolean;
  readonly context?: object;
  /** Hears of what the request named and the list could not heed. */
  readonly onNote?: (note: string) => void;
}

export function noteUnknown(world: World, ids: readonly string[], { onNote }: Pick<Wish, "onNote">): void {
  const unknown = world.unknownAmong(ids);
  if (unknown.length > 0) onNote?.(`Ignored, as the model does not know them: ${listed(unknown.map(quoted))}.`);
}

export class Lists {
  readonly world: World;
  readonly reranker: Reranker | undefined;
  readonly #lead: CatalogueScorer;
  readonly #fallback: Scores;
  readonly #tally = new Tally();
  readonly #standing: Selection;
  readonly #denied: ReadonlySet<string>;
  readonly #search = lazy(() => this.world.catalogue && new Search(this.world, this.world.catalogue));
  readonly #together = lazy(() => {
    const { together } = this.contents;
    return together && this.world.load("together", "together", together, retrievers.together.options.parse({}));
  });

  constructor(contents: ListContents, revision?: Revision) {
    const { model, options, listRules, ranking } = contents.settings;
    const world = new World(contents, revision);
    this.world = world;
    this.#lead = world.load("retriever", model, contents.retriever, options);
    this.#denied = new Set([...(listRules?.deny ?? []), ...(revision?.hidden ?? [])]);
    this.#standing = narrowed(world, NO_RULES, {
      ...listRules,
      deny: this.#denied.size > 0 ? [...this.#denied] : undefined,
    });
    this.reranker = ranking && new Reranker(world, ranking, this.#lead);
    const impersonal = retrievers[model].impersonal ? this.#lead : this.reranker?.candidates.impersonal;
    this.#fallback = impersonal ? fixedScores(impersonal.score(NO_EVENTS, this.#tally).all().slice()) : world.popular;
  }

  get contents(): ListContents {
    return this.world.contents;
  }

  /** The model's rules with more. One serves any number of requests. */
  selection(rules: ParsedRules): Selection {
    return narrowed(this.world, this.#standing, rules);
  }

  /** A request as the ranker sees it, in training as in service. */
  ask(
    person: Person,
    { selection = this.#standing, newOnly, exclude, at = this.world.now(), date = at, context }: Omit<Wish, "n"> = {},
  ): Asked {
    const { repeats } = this.contents.settings;
    const unwanted = this.world.unwanted(person.history, repeats);
    const usual = withoutItems(this.#standing, unwanted);
    const isUsual = selection.barred === this.#standing.barred && !(repeats && newOnly) && !exclude;
    const own = () => [...(newOnly ? this.world.unwanted(person.history, false) : unwanted), ...(exclude ?? [])];
    const blocked = isUsual ? usual : withoutItems(selection, new Set(own()));
    return { person, at, date, context, usual, blocked, boosts: selection.boosts };
  }

  /** A request whose candidates are given. What the person has seen stays among them. */
  askAmong(ids: readonly string[], person: Person, wish: Wish): Asked {
    const [given, open] = [new Set(this.world.indicesOf(ids)), this.ask(person, wish)];
    const closed = withoutItems(wish.selection ?? this.#standing, this.world.unwanted(person.history, !wish.newOnly));
    return { ...open, among: [...given], blocked: { has: (item) => !given.has(item) || closed.has(item) } };
  }

  personal(person: Person, wish: Wish, asked = this.ask(person, wish)): Recommendation[] {
    return this.#explained(this.#list(this.#scores(asked), asked, wish), asked, wish);
  }

  /** The given items in the person's order. Those that the model lacks come last, as they were given. */
  ranked(
    ids: readonly string[],
    person: Person,
    wish: Wish,
    asked = this.askAmong(ids, person, wish),
  ): Recommendation[] {
    const known = this.personal(person, wish, asked);
    const unknown = this.world
      .unknownAmong([...new Set(ids)])
      .filter((id) => !this.#denied.has(id) && (wish.admits?.(id) ?? true));
    const last = unknown.map((item, place) => ({ item, rank: known.length + place + 1, score: 0, fallback: true }));
    return [...known, ...last].slice(0, wish.n);
  }

  /** The items that match a query, in an order that suits the person. */
  async found(query: string, person: Person, wish: Wish): Promise<Recommendation[]> {
    const search = this.#search();
    if (!search) throw new RecsmithError("A query is matched against a catalogue. Train with --items FILE.");
    const matches = await search.find(query);
    const [matched, open] = [new Set(matches.map(({ item }) => item)), this.ask(person, wish)];
    const asked = { ...open, blocked: { has: (item: number) => !matched.has(item) || open.blocked.has(item) } };
    const scores = personalize(matches, (this.#scores(asked) ?? this.#fallback).all(), this.world.popularity);
    return this.#explained(this.#list(this.#tally.set(scores), asked, wish), asked, wish);
  }

  /** The baseline that every model is measured against. */
  popular(person: Person, wish: Wish): Recommendation[] {
    return this.#list(this.world.popular, this.ask(person, wish), wish);
  }

  similar(kind: "alike" | "together", ids: readonly string[], wish: Wish): Recommendation[] {
    const [unknown, items] = [this.world.unknownAmong(ids), [...new Set(this.world.indicesOf(ids))]];
    if (items.length === 0)
      throw new RecsmithError(
        `The model has no item ${listed(unknown.map(quoted))}. Its items look like ${quoted(this.contents.histories.items[0])}.`,
      );
    noteUnknown(this.world, ids, wish);
    if (kind === "together" && !this.#together())
      throw new RecsmithError(
        "The model's log had no sessions or orders, so nothing is known to go together. Train with --columns session=NAME.",
      );
    const scores = kind === "alike" ? this.#alike(items) : this.#together()?.alike?.(items);
    const blocked = withoutItems(wish.selection ?? this.#standing, new Set(items));
    return this.#list(scores && this.#tally.set(scores), { blocked }, wish);
  }

  /** By the events where they say anything, and otherwise by the catalogue. */
  #alike(items: readonly number[]): Float32Array | undefined {
    const { world } = this;
    const isUnknown = items.some((item) => item >= world.logged) && !retrievers[this.contents.settings.model].reads;
    const own = isUnknown ? undefined : this.#lead.alike?.(items);
    const hasEvidence = own?.some((score, item) => score !== 0 && !items.includes(item));
    return hasEvidence ? own : (world.likeness()?.alike(items) ?? own);
  }

  /** Undefined with nothing to go on. */
  #scores(asked: Asked): Scores | undefined {
    const { history, traits } = asked.person;
    if (likesOf(history).items.length > 0)
      return this.reranker?.scores(asked) ?? this.#lead.score(history, this.#tally, traits);
    if (!traits || isBlank(traits, 0)) return undefined;
    const readsUsers = retrievers[this.contents.settings.model].reads?.includes("users");
    return (readsUsers ? this.#lead : this.world.peers())?.score(history, this.#tally, traits);
  }

  /** A score of exactly 0 is no evidence at all: such an item only fills the list, by its popularity. */
  #list(own: Scores | undefined, { blocked }: Pick<Asked, "blocked">, wish: Wish): Recommendation[] {
    const { world } = this;
    const likeness = (item: number) => world.likeness()?.alike([item]) ?? this.#lead.alike?.([item]);
    const arranged = (scores: Scores): Scored[] =>
      arrange({ scores, popular: world.popular, blocked, likeness }, wish.selection ?? this.#standing, wish.n);
    const removed = wish.onNote ? (wish.selection ?? this.#standing).pins.filter((item) => blocked.has(item)) : [];
    if (removed.length > 0)
      wish.onNote?.(
        `Not pinned, as they are seen, hidden or ruled out: ${listed(removed.map((item) => quoted(world.named(item).item)))}.`,
      );
    const list = own ? arranged(own) : [];
    const isPersonal = list.some(({ score }) => score !== 0);
    return (isPersonal ? list : arranged(this.#fallback)).map(({ item, score }, place) =>
      // Spreading would take a sixth of a batch's time. Seven digits are all that a 32-bit score has.
      Object.assign(world.named(item), {
        rank: place + 1,
        score: Number(score.toPrecision(7)),
        fallback: !isPersonal || score === 0,
      }),
    );
  }

  #explained(list: Recommendation[], asked: Asked, { explain, selection = this.#standing }: Wish): Recommendation[] {
    if (!explain) return list;
    const items = this.world.indicesOf(list.map(({ item }) => item));
    const because = ledBy(this.world, asked.person, items, (item) => this.#alike([item]));
    const features = this.reranker?.reasons(asked, items);
    return list.map((entry, place): Recommendation => {
      if (selection.pins.includes(items[place])) return { ...entry, because: [], features: [], rule: "pinned" };
      const reasons = entry.fallback
        ? { because: [], features: [] }
        : { because: because[place], features: features?.[place] ?? [] };
      return { ...entry, ...reasons, ...((selection.boosts?.[items[place]] ?? 1) > 1 && { rule: "boosted" }) };
    });
  }
}
