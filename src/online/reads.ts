// The answers to requests, each from one moment of the log.

import { RecsmithError } from "../base/errors.ts";
import { range } from "../base/grouping.ts";
import { option } from "../base/option-names.ts";
import { listed, quoted } from "../base/words.ts";
import { asText } from "../dataset/attributes/cells.ts";
import type { Role } from "../dataset/roles.ts";
import type { Row } from "../expr/tree.ts";
import type { LivePlan } from "../features/execute/live.ts";
import { presentOf } from "../features/state.ts";
import { afterEdit } from "../pipeline/edits.ts";
import type { LiveModel } from "../pipeline/live.ts";
import type { Pipeline } from "../pipeline/pipeline.ts";
import { assembleRequest, type ListRequest, type RequestOptions } from "../pipeline/request.ts";
import { type Cells, isEvent, type Logged } from "../store/entries.ts";
import { eachOf } from "./event.ts";
import type { View } from "./follower.ts";
import type { LoggedFeatures, LoggedRequest } from "./logged-request.ts";
import { askerOf, type Owner, ownersOf, readOwner } from "./owner.ts";
import type { LiveState } from "./state.ts";

type ListBody = RequestOptions & Owner;

/** What was answered, and how to tell what it was made from. That must be asked before the log moves on. */
export interface Answer<Result> {
  readonly result: Result;
  sample?(): Pick<LoggedRequest, "users" | "list" | "rows" | "features"> | undefined;
}

/** Features are logged for so many of a request's items or rows. */
const MOST_SAMPLED = 20;

function cannot({ served }: LiveState, wanted: string): never {
  const what = served.task === "features" ? "a fitted plan" : `a model for the task "${served.task}"`;
  throw new RecsmithError(`This server has ${what}, which cannot ${wanted}.`);
}

export const rankingOf = (state: LiveState): LiveModel => state.ranking ?? cannot(state, "make lists");

export function attributesOf({ dataset }: Pipeline, entries: readonly Logged[]): Cells {
  return entries.reduce<Cells>(
    (sofar, entry) => (entry.type === "user" ? afterEdit(dataset, sofar, entry) : sofar),
    {},
  );
}

/** The request, with all that the log adds to it. */
export function liveRequest(
  { state, owner, entries, identities }: View,
  body: ListBody,
  now: number,
): { pipeline: Pipeline; request: ListRequest } {
  const ranking = rankingOf(state);
  const { pipeline, clock } = ranking;
  const asker = askerOf(state.served, state.masks, owner, identities);
  const events = entries.filter(isEvent).filter((event) => asker.has(event, state.deduplicator.admitted(event)));
  const edits = entries.filter((entry) => entry.type === "user" && !state.masks.hidden.has(entry.id));
  const date = body.at ?? clock.present(now, state.latest);
  const live = {
    user: asker.user,
    joined: asker.joined,
    events: ranking.historyOf(events.map((event) => state.labelled(event))),
    attributes: attributesOf(pipeline, edits),
    latest: state.latest,
    at: clock.read(date),
    date,
  };
  return { pipeline, request: assembleRequest(pipeline.context, body, live) };
}

/** The result, with the ranker's features of these items as its sample. */
export function sampled<Result>(
  { state, owner }: View,
  result: Result,
  pipeline: Pipeline,
  request: ListRequest,
  body: ListBody,
  ids: readonly string[],
): Answer<Result> {
  const { user, session } = owner;
  const { history, attributes } = body;
  function sample() {
    const items = pipeline.dataset.indicesOf(ids).slice(0, MOST_SAMPLED);
    if (!pipeline.reranker || items.length === 0) return undefined;
    const { config } = pipeline.reranker.rankerFeatures;
    return {
      users: ownersOf(state.served, owner),
      list: {
        at: request.date,
        user,
        session,
        history,
        attributes,
        items: items.map((item) => pipeline.dataset.named(item).item),
      },
      rows: config && items.map((item) => config.inputsOf(request, item)),
      features: pipeline.reranker.features(request, items),
    };
  }
  return { result, sample };
}

/** The ranker's features of a user and each of some items. */
export function listFeatures(
  view: View,
  { items, ...body }: ListBody & { items: readonly string[] },
  now: number,
): Answer<Cells[]> {
  const { pipeline, request } = liveRequest(view, body, now);
  if (!pipeline.reranker)
    throw new RecsmithError(
      `This model is one retriever, and has no features. Train with ${option("model", "two-stage")}.`,
    );
  const unknown = pipeline.dataset.unknownAmong(items);
  if (unknown.length > 0) throw new RecsmithError(`The model has no item ${listed(unknown.map(quoted))}.`);

  const columns = Object.entries(pipeline.reranker.features(request, pipeline.dataset.indicesOf(items)));
  const rows = items.map((item, row) => ({
    item,
    ...Object.fromEntries(columns.map(([name, values]) => [name, values[row]])),
  }));
  return sampled(view, rows, pipeline, request, body, items);
}

/** The rows' features, as `use` gives them on. It also gets a code for each row's list. */
function throughPlan<Result>(
  state: LiveState,
  given: readonly Cells[],
  now: number,
  use: (features: Row[], lists: Int32Array) => Result[],
): Answer<Result[]> {
  const { inputMapping, eventSchema, predictor } = state.served;
  if (!inputMapping || state.ranking)
    return cannot(state, state.ranking ? 'take "rows". Send "user" and "items"' : "give features");
  const plan = state.plan as LivePlan;
  const present = presentOf(inputMapping.state, Math.max(now, state.latest + 1));
  const named = eachOf(
    "Row",
    given,
    (row) => predictor?.planInputs?.(row, present) ?? eventSchema.inputsOf(row, present),
  );
  const together = predictor?.inLists?.(named) ?? { rows: named, lists: range(named.length) };
  const rows = eachOf("Row", together.rows, (row) => {
    const inputs = inputMapping.read(row, state.masks.asker);
    return { inputs, features: plan.run(inputs) };
  });
  function sample() {
    const kept = rows.slice(0, MOST_SAMPLED);
    const features: LoggedFeatures = Object.fromEntries(
      Object.keys(kept[0].features).map((name) => [name, kept.map((row) => row.features[name])]),
    );
    const idIn = (row: Cells, role: Role) => asText(eventSchema.named(row)[role]) ?? undefined;
    const users = given
      .slice(0, MOST_SAMPLED)
      .flatMap((row) =>
        ownersOf(state.served, readOwner(state.served, { user: idIn(row, "user"), session: idIn(row, "session") })),
      );
    return { users, rows: kept.map(({ inputs }) => inputs), features };
  }
  return {
    result: use(
      rows.map(({ features }) => features),
      together.lists,
    ),
    sample,
  };
}

export const rowFeatures = ({ state }: View, rows: readonly Cells[], now: number): Answer<Row[]> =>
  throughPlan(state, rows, now, (features) => features);

export function predict({ state }: View, rows: readonly Cells[], now: number): Answer<number[]> {
  const { predictor = cannot(state, "predict for rows") } = state.served;
  const fromFeatures = predictor.fromFeatures?.bind(predictor);
  if (fromFeatures)
    return throughPlan(state, rows, now, (features, lists) => {
      state.served.features?.addRows(features);
      return fromFeatures(features, lists);
    });
  return { result: eachOf("Row", rows, (row) => predictor.predict(row, state.masks.asker)) };
}
