// A saved two-stage model's examples. Its folder keeps none, so they are made again.

import { RecsmithError } from "../../../base/errors.ts";
import { indexIds, NOBODY } from "../../../base/ids.ts";
import { option } from "../../../base/option-names.ts";
import { during, quiet, type Run, within } from "../../../base/run.ts";
import { counted } from "../../../base/words.ts";
import type { Attribute } from "../../../dataset/attributes/table.ts";
import { EVENT_SCHEMA } from "../../../dataset/events.ts";
import { inMemory } from "../../../dataset/held-histories.ts";
import { type Histories, historyOf } from "../../../dataset/histories.ts";
import { type VectorLookup, vectorLookup } from "../../../dataset/item-vectors.ts";
import { splitEvents } from "../../../dataset/splits.ts";
import type { Engine } from "../../../engine/engine.ts";
import type { Batch } from "../../../expr/tree.ts";
import type { Source } from "../../../io/source.ts";
import { AttributeTable } from "../../../pipeline/attribute-table.ts";
import { configOf } from "../../../pipeline/config.ts";
import type { Pipeline } from "../../../pipeline/pipeline.ts";
import type { Reranker } from "../../../pipeline/rank/reranker.ts";
import { fittedRetrievers } from "../../../pipeline/retrieve/fitted.ts";
import type { Effort } from "../../../tune/effort.ts";
import type { LaterReading } from "../../shared/later-events.ts";
import { readLaterEvents } from "../evaluate.ts";
import type { ListReport, RecommendContents } from "../report.ts";
import type { ListTraining, PreparedEvents } from "../train/context.ts";
import { BUDGETS, type Budget } from "../train/effort.ts";
import { prepare } from "../train/fit.ts";
import { affordable, ExampleCache, earlierHoldouts, hasOrder } from "../train/ranker/cut-offs.ts";
import { makeExamples, type RankingExamples } from "../train/ranker/examples.ts";
import { EVERYONE } from "../train/sample.ts";
import { MATCHING_WORK } from "../train/setup.ts";

export interface ExamplePart extends RankingExamples {
  readonly part: "train" | "validation" | "test";
}

const BATCH_ROWS = 2 ** 16;

const reportOf = ({ contents }: Pipeline): ListReport => (contents as RecommendContents).report as ListReport;
const budgetOf = ({ told }: ListReport): Budget => BUDGETS[(told as { effort?: Effort })?.effort ?? "normal"];

export function rerankerOf({ reranker, contents: { settings } }: Pipeline): Reranker {
  if (reranker) return reranker;
  throw new RecsmithError(
    `This model is ${settings.model} alone, and has no ranker. Train one with ${option("model", "two-stage")}.`,
  );
}

/** Requests to the model as it stands, labelled by events that it has not seen. */
export async function examplesAfter(
  engine: Engine,
  pipeline: Pipeline,
  source: Source,
  options: LaterReading,
): Promise<RankingExamples> {
  const report = reportOf(pipeline);
  const { split } = report;
  const replay = split.by === "time";
  const { label, histories, rows } = await readLaterEvents(engine, pipeline, source, { ...options, replay });
  if (replay && histories.time.some(Number.isNaN))
    throw new RecsmithError(`The model's log has times, so the events of ${label} need them too.`);
  const made = await makeExamples(pipeline.context, { later: histories, split, rows }, budgetOf(report), options);
  if (made.examples.length > 0) return made;
  throw new RecsmithError(
    `No positive of ${label} is among its user's candidates. Give more events of the same users.`,
  );
}

/** As training made them: the model's own events are split again, and its sources fitted before each cut-off. */
export async function examplesWithin(engine: Engine, pipeline: Pipeline, run: Run): Promise<ExamplePart[]> {
  const { contents, context } = pipeline;
  const { model, options, targetWeight, ranking, ...settings } = contents.settings;
  if (ranking?.hasOwnFeatures || configOf(context))
    throw new RecsmithError(
      `This model has features of a config, which cannot be fitted again from its folder. Give events that it was not trained on with ${option("later")}.`,
    );
  if (settings.roles.session)
    run.onNote("A folder keeps no sessions, so the sources are fitted again without them, and without guests' events.");
  const held = inMemory(contents.histories);
  if (held.item.length < contents.histories.item.length)
    run.onNote(`The sources are fitted again on a sample of ${counted(held.users.length, "user")}.`);
  const report = reportOf(pipeline);
  const { roles, rules, repeats } = settings;
  const events = { table: await engine.load(EVENT_SCHEMA, batchesOf(held)), label: "the model", roles, rules };
  const parts = await splitEvents(engine, events, { split: report.split, repeats }, quiet(run));
  const training: ListTraining = {
    engine,
    registry: context.registry,
    budget: budgetOf(report),
    settings,
    attributeTables: {
      items: contents.items && new AttributeTable(contents.items),
      users: contents.users && new AttributeTable(contents.users),
    },
    facts: async (prepared) => factsAt(prepared, contents.ranker?.["facts.logged"] as Attribute[], held.items),
    vectorsOf: givenVectors(pipeline),
    matching: hasOrder(settings, parts.split) ? MATCHING_WORK : undefined,
    sample: EVERYONE,
    usesCluster: false,
  };

  const design = { model, options, targetWeight, ranking };
  const sizes = { heldEvents: held.item.length * Math.min(parts.split.size ?? 0.1, 0.1), users: held.users.length };
  const earlier = await earlierHoldouts(training, events, parts, sizes, run);
  const { interactions } = await prepare(training, parts.all, run);
  const holdouts = [
    ...affordable(training, earlier, design, interactions).map((holdout) => ["train", holdout] as const),
    ["validation", parts.validation[0]] as const,
    ["test", parts.test] as const,
  ];
  const cache = new ExampleCache(training, design, parts.split);
  const made: ExamplePart[] = [];
  for (const [turn, [part, holdout]] of holdouts.entries()) {
    const stage = during(within(run, `Cut-off ${turn + 1}`), turn / holdouts.length, (turn + 1) / holdouts.length);
    made.push({ part, ...(await cache.at(holdout, stage)) });
  }
  return made;
}

/** Those that training was given, if it kept them as a source. */
function givenVectors({ contents, context: { registry } }: Pipeline): VectorLookup | undefined {
  const sources = [...fittedRetrievers(contents, registry).values()];
  const arrays = sources.find(({ retriever }) => retriever === registry.retrievers.vectors)?.arrays;
  if (!arrays) return undefined;
  const [size] = arrays.size as Int32Array;
  return vectorLookup(contents.histories.items, { values: arrays.factors as Float32Array, size });
}

/** Without the users who are deleted or hidden. */
function* batchesOf(histories: Histories): Generator<Batch> {
  const empty = () => ({
    user: [] as string[],
    item: [] as string[],
    time: [] as number[],
    eventWeight: [] as number[],
    quantity: [] as number[],
  });
  let cells = empty();
  function taken(): Batch {
    const { user, item, time, eventWeight, quantity } = cells;
    cells = empty();
    const columns = {
      user,
      item,
      time: Float64Array.from(time),
      session: user.map(() => null),
      eventWeight: Float64Array.from(eventWeight),
      quantity: Float64Array.from(quantity),
    };
    return { length: user.length, columns };
  }
  for (const [place, user] of histories.users.entries()) {
    if (user === NOBODY) continue;
    const { item, time, eventWeight, quantity } = historyOf(histories, place);
    for (const [event, own] of item.entries()) {
      cells.user.push(user);
      cells.item.push(histories.items[own]);
      cells.time.push(time[event]);
      cells.eventWeight.push(eventWeight[event]);
      cells.quantity.push(quantity[event]);
    }
    if (cells.user.length >= BATCH_ROWS) yield taken();
  }
  yield taken();
}

/** The folder has each item's last facts alone. An item without events so far gets none, or they would tell that it has some later. */
function factsAt({ histories }: PreparedEvents, logged: readonly Attribute[], items: readonly string[]): Attribute[] {
  const places = indexIds(items);
  const met = new Set(histories.item);
  return logged.map((column) => ({
    ...column,
    cells: histories.items.map((id, item) => (met.has(item) ? column.cells[places.get(id) as number] : null)),
  }));
}
