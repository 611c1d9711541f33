// All that is measured of a list model on later events, for a training's test and for `evaluate` alike.

import type { Run } from "../../../base/run.ts";
import type { EventTable } from "../../../dataset/events.ts";
import type { Histories } from "../../../dataset/histories.ts";
import { loadBaskets } from "../../../dataset/histories.ts";
import type { Engine } from "../../../engine/engine.ts";
import type { Pipeline } from "../../../pipeline/pipeline.ts";
import { type ConfigRows, Replay } from "../replay.ts";
import type { ListEvaluation } from "../report.ts";
import { evaluateAtEach, ListEvaluator } from "./evaluator.ts";
import { measureRepeats, measureReplay, measureSimilar, measureTogether } from "./other-requests.ts";
import { SimpleRules } from "./simple-rules.ts";

export interface LaterEvents {
  readonly table: EventTable;
  readonly histories: Histories;
  /** There if they are to be replayed. */
  readonly replay?: { readonly rows?: ConfigRows; readonly requests: number };
}

interface Sizes {
  readonly k: number;
  /** More lengths, for which the main figures are given again. */
  readonly otherK?: readonly number[];
  /** Default: all. */
  readonly users?: number;
  /** Whether lists are made of the later events' items alone. */
  readonly onlyLater?: boolean;
}

/** The figures beside the main one are over so many requests at most. */
const OTHER_REQUESTS = 1000;

export async function measureLists(
  engine: Engine,
  pipeline: Pipeline,
  { table, histories, replay }: LaterEvents,
  { k, otherK = [], users, onlyLater }: Sizes,
  run: Run,
): Promise<ListEvaluation> {
  const { context, contents } = pipeline;
  const rules = await SimpleRules.fit(context, run);
  const evaluator = new ListEvaluator(pipeline, histories, k, { onlyLater });
  const atOtherK = otherK.map((length) => new ListEvaluator(pipeline, histories, length, { onlyLater }));
  const lists = await evaluateAtEach([evaluator, ...atOtherK], evaluator.draw(users, run.seed), rules, run);
  if (onlyLater) return lists;
  const others = { k, most: Math.min(OTHER_REQUESTS, (users ?? Number.POSITIVE_INFINITY) / 4) };
  const hasBaskets = contents.together && "session" in table.schema;
  return {
    ...lists,
    replay:
      replay &&
      (await measureReplay(new Replay(context, histories, replay.rows), rules, { k, most: replay.requests }, run)),
    similar: await measureSimilar(pipeline, evaluator.cases, others, run),
    together: hasBaskets ? await measureTogether(pipeline, await loadBaskets(engine, table), others, run) : undefined,
    withRepeats: contents.settings.repeats
      ? undefined
      : await measureRepeats(pipeline, histories, evaluator.cases, rules, others, run),
  };
}
