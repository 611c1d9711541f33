// The answers to requests, each from one moment of the log.

import type { z } from "zod";
import { RecsmithError } from "../base/errors.ts";
import { listed, quoted } from "../base/words.ts";
import { asText } from "../data/attributes/cells.ts";
import type { Role } from "../data/roles.ts";
import type { Row } from "../expr/tree.ts";
import type { LivePlan } from "../features/live.ts";
import { presentOf } from "../features/state.ts";
import { Predictor } from "../recommender/click/predictor.ts";
import { afterEdit } from "../recommender/lists/edits.ts";
import type { Lists, Recommendation, Wish } from "../recommender/lists/lists.ts";
import type { Asked } from "../recommender/lists/ranking/candidates.ts";
import { type rankRequest, type recommendRequest, wishOf } from "../recommender/lists/request.ts";
import type { Person } from "../recommender/lists/world.ts";
import { type Cells, isEvent, type Logged } from "../store/entries.ts";
import type { View } from "./follower.ts";
import type { Owner } from "./owner.ts";
import { askerOf, ownersOf, readOwner } from "./owner.ts";
import type { LiveRanking } from "./ranking.ts";
import type { Features, Sample } from "./sample.ts";
import type { LiveState } from "./state.ts";
import { eachOf } from "./writes.ts";

type ListRequest = Omit<z.output<typeof recommendRequest>, "query"> & Owner & Pick<Wish, "onNote">;

/** What was answered, and how to tell what it was made from. That must be asked before the log moves on. */
export interface Answer<Result> {
  readonly result: Result;
  sample?(): Pick<Sample, "users" | "list" | "rows" | "features"> | undefined;
}

/** Features are logged for so many of a request's items or rows. */
const MOST_SAMPLED = 20;

function cannot({ served }: LiveState, wanted: string): never {
  const what = served.task === "features" ? "a fitted plan" : `a model for the task "${served.task}"`;
  throw new RecsmithError(`This server has ${what}, which cannot ${wanted}.`);
}

export const rankingOf = (state: LiveState): LiveRanking => state.ranking ?? cannot(state, "make lists");

export function attributesOf({ world }: Lists, entries: readonly Logged[]): Cells {
  return entries.reduce<Cells>(
    (sofar, entry) => (entry.type === "user" ? afterEdit(world.people, sofar, entry) : sofar),
    {},
  );
}

function askedOf(
  { state, owner, entries }: View,
  request: ListRequest,
  now: number,
): { lists: Lists; person: Person; wish: Wish; date: number } {
  const ranking = rankingOf(state);
  const [{ lists, clock }, { history, attributes }] = [ranking, request];
  const asker = askerOf(state.served, state.people, owner);
  const later = ranking.historyOf(
    entries.filter(isEvent).filter((event) => asker.has(event, state.seam.admitted(event))),
  );
  const edits = entries.filter((entry) => entry.type === "user" && !state.people.hidden.has(entry.id));
  const person = lists.world.person(asker.user, history, { ...attributesOf(lists, edits), ...attributes }, later);
  const wish = wishOf(lists, request, state.latest);
  const date = request.at ?? clock.present(now, state.latest);
  return { lists, person, wish: { ...wish, at: clock.read(date), date }, date };
}

function answer<Result>(
  { state, owner }: View,
  result: Result,
  lists: Lists,
  asked: Asked,
  request: ListRequest,
  ids: readonly string[],
): Answer<Result> {
  const [{ user, session }, { history, attributes }] = [owner, request];
  function sample() {
    const items = lists.world.indicesOf(ids).slice(0, MOST_SAMPLED);
    if (!lists.reranker || items.length === 0) return undefined;
    const { planned } = lists.reranker.candidates;
    return {
      users: ownersOf(state.served, owner),
      list: {
        at: asked.date,
        user,
        session,
        history,
        attributes,
        items: items.map((item) => lists.world.named(item).item),
      },
      rows: planned && items.map((item) => planned.inputsOf(asked, item)),
      features: lists.reranker.features(asked, items),
    };
  }
  return { result, sample };
}

const idsIn = (list: readonly Recommendation[]): string[] => list.map(({ item }) => item);

export function recommend(
  view: View,
  request: ListRequest & { query?: string },
  now: number,
): Answer<Recommendation[] | Promise<Recommendation[]>> {
  const { lists, person, wish } = askedOf(view, request, now);
  if (request.query?.trim()) return { result: lists.found(request.query, person, wish) };
  const asked = lists.ask(person, wish);
  const list = lists.personal(person, wish, asked);
  return answer(view, list, lists, asked, request, idsIn(list));
}

export function rank(
  view: View,
  request: z.output<typeof rankRequest> & Pick<ListRequest, keyof Owner | "onNote">,
  now: number,
): Answer<Recommendation[]> {
  const whole = { ...request, n: request.n ?? request.items.length };
  const { lists, person, wish } = askedOf(view, whole, now);
  const asked = lists.askAmong(request.items, person, wish);
  const list = lists.ranked(request.items, person, wish, asked);
  return answer(view, list, lists, asked, whole, idsIn(list));
}

/** The ranker's features of a user and each of some items. */
export function listFeatures(
  view: View,
  request: Omit<ListRequest, "n"> & { items: readonly string[] },
  now: number,
): Answer<Cells[]> {
  const whole = { ...request, n: 1 };
  const { lists, person, wish } = askedOf(view, whole, now);
  if (!lists.reranker)
    throw new RecsmithError("This model is one retriever, and has no features. Train with --model two-stage.");
  const unknown = lists.world.unknownAmong(request.items);
  if (unknown.length > 0) throw new RecsmithError(`The model has no item ${listed(unknown.map(quoted))}.`);
  const asked = lists.ask(person, wish);
  const columns = Object.entries(lists.reranker.features(asked, lists.world.indicesOf(request.items)));
  const rows = request.items.map((item, row) => ({
    item,
    ...Object.fromEntries(columns.map(([name, values]) => [name, values[row]])),
  }));
  return answer(view, rows, lists, asked, whole, request.items);
}

/** Each row's features, as `use` gives them on. */
function throughPlan<Result>(
  state: LiveState,
  given: readonly Cells[],
  now: number,
  use: (features: Row) => Result,
): Answer<Result[]> {
  const { feed, form, predictor } = state.served;
  if (!feed || state.ranking)
    return cannot(state, state.ranking ? 'take "rows". Send "user" and "items"' : "give features");
  const plan = state.plan as LivePlan;
  const present = presentOf(feed.state, Math.max(now, state.latest + 1));
  const rows = eachOf("Row", given, (row) => {
    const named = predictor instanceof Predictor ? predictor.planInputs(row, present) : form.inputsOf(row, present);
    const inputs = feed.read(named, state.people.asker);
    return { inputs, features: plan.run(inputs) };
  });
  function sample() {
    const kept = rows.slice(0, MOST_SAMPLED);
    const features: Features = Object.fromEntries(
      Object.keys(kept[0].features).map((name) => [name, kept.map((row) => row.features[name])]),
    );
    const idIn = (row: Cells, role: Role) => asText(form.named(row)[role]) ?? undefined;
    const users = given
      .slice(0, MOST_SAMPLED)
      .flatMap((row) =>
        ownersOf(state.served, readOwner(state.served, { user: idIn(row, "user"), session: idIn(row, "session") })),
      );
    return { users, rows: kept.map(({ inputs }) => inputs), features };
  }
  return { result: rows.map(({ features }) => use(features)), sample };
}

export const rowFeatures = ({ state }: View, rows: readonly Cells[], now: number): Answer<Row[]> =>
  throughPlan(state, rows, now, (features) => features);

export function predict({ state }: View, rows: readonly Cells[], now: number): Answer<number[]> {
  const { predictor = cannot(state, "predict for rows") } = state.served;
  if (predictor instanceof Predictor)
    return throughPlan(state, rows, now, (features) => predictor.fromFeatures(features));
  return { result: eachOf("Row", rows, (row) => predictor.predict(row, state.people.asker)) };
}
