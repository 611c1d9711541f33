// Fitting a top-N model, all but its ranker's trees, on a part of the events.

import { type Arrays, nest, unnest } from "../../base/arrays.ts";
import { checkpoint, quiet, type Run } from "../../base/run.ts";
import type { SideName } from "../../data/attributes/key.ts";
import type { EventTable } from "../../data/events.ts";
import type { LoggedFacts } from "../../data/facts.ts";
import { lastFacts } from "../../data/facts.ts";
import { type Histories, loadBaskets, loadHistories } from "../../data/histories.ts";
import { topWorth } from "../../data/labels.ts";
import { likeMatrix } from "../../data/likes.ts";
import type { Engine } from "../../engine/engine.ts";
import { fitModel } from "../../models/fit.ts";
import type { RetrieverData } from "../../models/model.ts";
import { retrievers } from "../../models/retrievers.ts";
import type { ListContents, ListSettings, Ranking } from "../../recommender/lists/contents.ts";
import { findLookalikes, type NewItems } from "../../recommender/lists/new-items.ts";
import { Counters } from "../../recommender/lists/ranking/counters.ts";
import { describedBy, type Facts } from "../../recommender/lists/ranking/facts.ts";
import type { Side } from "../../recommender/lists/side.ts";
import type { Config } from "./config.ts";
import type { Sampler } from "./sample.ts";

/** What every fit of one training shares. */
export interface Context {
  readonly engine: Engine;
  readonly settings: Pick<ListSettings, "repeats" | "roles" | "rules" | "listRules" | "recency">;
  readonly sides: { readonly [Name in SideName]?: Side };
  /** The log's own columns about items. */
  readonly facts?: LoggedFacts;
  readonly config?: Config;
  /** The part of some events that comes into memory. */
  readonly sample: Sampler;
}

interface Prepared {
  readonly rows: EventTable;
  readonly histories: Histories;
  readonly likes: RetrieverData;
  readonly newItems?: NewItems;
}

/** All that is chosen on validation data. */
export type Design = Pick<ListSettings, "model" | "options" | "aim" | "ranking">;

export async function prepare(
  { engine, settings, sides, sample }: Context,
  rows: EventTable,
  run: Run,
  loaded?: Histories,
): Promise<Prepared> {
  await checkpoint(run, { stage: "Preparing" });
  const logged = loaded ?? (await loadHistories(engine, sample(rows), rows));
  const sessions = settings.roles.session ? await loadBaskets(engine, sample(rows), rows) : undefined;
  const baskets = sessions && { ...likeMatrix(sessions), firstGuest: sessions.firstGuest };
  const histories = { ...logged, items: [...new Set([...logged.items, ...(sides.items?.arrays.ids ?? [])])] };
  const traits = { items: sides.items?.traitsOf(histories.items), users: sides.users?.traitsOf(histories.users) };
  const likes = { ...likeMatrix(logged), baskets, traits };
  return { rows, histories, likes, newItems: traits.items && (await findLookalikes(likes, traits.items, run)) };
}

export async function fitFirstStage(
  context: Context,
  prepared: Prepared,
  design: Design,
  run: Run,
): Promise<ListContents> {
  const [{ histories, likes, newItems }, { sides }] = [prepared, context];
  const { model, options, aim, ranking } = design;
  return {
    task: "recommend",
    settings: { model, options, aim, ranking, ...context.settings },
    histories,
    ...(sides.items && { items: sides.items.arrays, newItems }),
    ...(sides.users && { users: sides.users.arrays }),
    retriever: await fitModel(model, retrievers[model], likes, options, run),
    fallback: await retrievers.popular.fit(likes, {}, run),
    ...(ranking && { ranker: await fitForRanker(context, prepared, ranking, run) }),
  };
}

/** The same model, with whatever makes its retrievers faster to serve. */
export async function withIndexes(contents: ListContents, run: Run): Promise<ListContents> {
  const { settings, ranker } = contents;
  const indexed = async ({ model, options }: Pick<Design, "model" | "options">, arrays: Arrays) =>
    (await retrievers[model].index?.(arrays, options, run)) ?? arrays;
  const sources: Record<string, Arrays> = {};
  for (const [place, source] of settings.ranking?.others.entries() ?? [])
    sources[`source${place}`] = await indexed(source, unnest(ranker as Arrays, `source${place}`));
  return {
    ...contents,
    retriever: await indexed(settings, contents.retriever),
    ...(ranker && { ranker: { ...ranker, ...nest(sources) } }),
  };
}

async function fitForRanker(
  context: Context,
  prepared: Prepared,
  { others, halfLives }: Ranking,
  run: Run,
): Promise<Arrays> {
  const { histories, likes, rows } = prepared;
  const owners: Record<string, Arrays> = { facts: await factsOf(context, prepared, run) };
  for (const [place, { model, options }] of others.entries())
    owners[`source${place}`] = await fitModel(model, retrievers[model], likes, options, run);
  if (context.config) owners.config = await context.config.fit(rows, quiet(run));
  const counters = new Counters(histories.items.length, halfLives, Math.fround(topWorth(context.settings.rules)));
  if (halfLives.length > 0)
    for (let event = 0; event < histories.item.length; event++) counters.addFrom(histories, event);
  return { ...nest(owners), counters: counters.values };
}

async function factsOf(
  { engine, sides, facts, sample }: Context,
  { histories, likes, rows }: Prepared,
  run: Run,
): Promise<Facts> {
  const listed = sides.items?.columnsOf(histories.items) ?? [];
  const logged = facts ? await lastFacts(engine, facts, sample(rows), histories.items, run) : [];

  const [events, likers, sums] = [0, 1, 2].map(() => new Float32Array(histories.items.length));
  for (let event = 0; event < histories.item.length; event++)
    events[histories.item[event]] += Number(histories.amount[event] > 0);
  for (let user = 0; user < histories.users.length; user++)
    for (const item of likes.items.subarray(likes.offsets[user], likes.offsets[user + 1])) {
      likers[item]++;
      sums[item] += Math.log(likes.offsets[user + 1] - likes.offsets[user]);
    }
  const [repeats, audience] = [events, sums].map((totals) =>
    totals.map((total, item) => total / (likers[item] || Number.NaN)),
  );
  return { ...describedBy([...listed, ...logged]), repeats, audience };
}
