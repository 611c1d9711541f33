// Fitting a top-N model, all but its ranker's scorer, on a part of the events.

import { type Arrays, nest, unnest } from "../../../base/arrays.ts";
import { checkpoint, quiet, type Run } from "../../../base/run.ts";
import type { EventTable } from "../../../dataset/events.ts";
import { type Histories, loadBaskets, loadHistories } from "../../../dataset/histories.ts";
import { interactionMatrix } from "../../../dataset/interactions.ts";
import { topWeight } from "../../../dataset/labels.ts";
import { fitModel } from "../../../models/fit.ts";
import type { ListSettings, Ranking } from "../../../pipeline/model.ts";
import { sourceAt } from "../../../pipeline/retrieve/fitted.ts";
import { findLookalikes } from "../../../pipeline/retrieve/new-items.ts";
import type { RecommendContents } from "../report.ts";
import { clusterEvents } from "./cluster/cluster.ts";
import type { ListTraining, PreparedEvents } from "./context.ts";
import { countFacts } from "./ranker/facts.ts";
import { fitRankerPlan } from "./ranker/plan.ts";

/** All that is chosen on validation data. */
export type Design = Pick<ListSettings, "model" | "options" | "targetWeight" | "ranking">;

export const POPULAR: Design = { model: "popular", options: {} };

export async function prepare(
  { engine, settings, attributeTables, vectorsOf, sample, matching, usesCluster }: ListTraining,
  rows: EventTable,
  run: Run,
  loaded?: Histories,
): Promise<PreparedEvents> {
  await checkpoint(run, { stage: "Preparing" });
  const logged = loaded ?? (await loadHistories(engine, sample(rows), rows));
  const sessions = settings.roles.session ? await loadBaskets(engine, sample(rows), rows) : undefined;
  const baskets = sessions && { ...interactionMatrix(sessions), firstGuest: sessions.firstGuest };
  const histories = { ...logged, items: [...new Set([...logged.items, ...(attributeTables.items?.arrays.ids ?? [])])] };
  const features = {
    items: attributeTables.items?.featuresOf(histories.items),
    users: attributeTables.users?.featuresOf(histories.users),
  };
  const seen = settings.repeats ? [] : (settings.seen ?? [Math.fround(topWeight(settings.rules))]);
  const vectors = vectorsOf?.(histories.items);
  const interactions = { ...interactionMatrix(logged), baskets, features, seen, itemIds: logged.items, vectors };
  const cluster = usesCluster ? await clusterEvents(engine, rows) : undefined;
  return {
    rows,
    counted: cluster ? rows : sample(rows),
    cluster,
    histories,
    interactions,
    fits: new Map(),
    newItems:
      features.items && (await findLookalikes(interactions, features.items, run, loaded ? undefined : matching)),
  };
}

export async function fitFirstStage(
  context: ListTraining,
  prepared: PreparedEvents,
  design: Design,
  run: Run,
): Promise<RecommendContents> {
  const { histories, newItems, cluster } = prepared;
  const { attributeTables } = context;
  const { model, options, targetWeight, ranking } = design;
  const contents: RecommendContents = {
    task: "recommend",
    settings: { model, options, targetWeight, ranking, ...context.settings },
    histories: { ...histories, ...(cluster && { span: Float64Array.of(cluster.size.first, cluster.size.last) }) },
    ...(attributeTables.items && { items: attributeTables.items.arrays, newItems }),
    ...(attributeTables.users && { users: attributeTables.users.arrays }),
    retriever: await fitRetriever(context, prepared, design, run),
    fallback: await fitRetriever(context, prepared, POPULAR, run),
  };
  if (!ranking) return contents;
  const ranker = await fitForRanker(context, prepared, ranking, run);
  return {
    ...contents,
    ranker: { ...ranker, ...(await fitRankerPlan(context, { ...contents, ranker }, prepared.counted, run)) },
  };
}

async function fitRetriever(
  { registry }: ListTraining,
  { interactions, fits, cluster }: PreparedEvents,
  { model, options }: Pick<Design, "model" | "options">,
  run: Run,
): Promise<Arrays> {
  const described = JSON.stringify(options);
  const first = fits.get(model);
  if (first?.options === described) return first.arrays;
  const arrays = await (cluster?.fit({ model, options }, run) ??
    fitModel(model, registry.retrievers[model], interactions, options, run));
  if (!first) fits.set(model, { options: described, arrays });
  return arrays;
}

/** The same model, with whatever makes its retrievers faster to serve. */
export async function withIndexes(
  { registry: { retrievers } }: ListTraining,
  contents: RecommendContents,
  run: Run,
): Promise<RecommendContents> {
  const { settings, ranker } = contents;
  const indexed = async ({ model, options }: Pick<Design, "model" | "options">, arrays: Arrays) =>
    (await retrievers[model].index?.(arrays, options, run)) ?? arrays;
  const sources: Record<string, Arrays> = {};
  for (const [place, source] of settings.ranking?.others.entries() ?? [])
    sources[sourceAt(place)] = await indexed(source, unnest(ranker as Arrays, sourceAt(place)));
  return {
    ...contents,
    retriever: await indexed(settings, contents.retriever),
    ...(ranker && { ranker: { ...ranker, ...nest(sources) } }),
  };
}

async function fitForRanker(
  context: ListTraining,
  prepared: PreparedEvents,
  { others }: Ranking,
  run: Run,
): Promise<Arrays> {
  const { rows } = prepared;
  const owners: Record<string, Arrays> = { facts: await countFacts(context, prepared, run) };
  for (const [place, source] of others.entries())
    owners[sourceAt(place)] = await fitRetriever(context, prepared, source, run);
  if (context.config) owners.config = await context.config.fit(rows, quiet(run));
  return nest(owners);
}
