import { z } from "zod";
import { UsageError } from "../base/errors.ts";
import { checkReplaceable } from "../base/folder.ts";
import { parseOptions } from "../base/options.ts";
import { checkpoint, type Run, type RunOptions, runFields } from "../base/run.ts";
import { type ReadOptions, readEvents, readFields } from "../data/events.ts";
import type { Source } from "../data/read/source.ts";
import { type Split, splitEvents, splitField } from "../data/splits.ts";
import { withEngine } from "../engine/open.ts";
import { RETRIEVER_NAMES, type RetrieverName, retrievers } from "../models/retrievers.ts";
import { MODEL_FORMAT } from "../recommender/contents.ts";
import { Recommender } from "../recommender/recommender.ts";
import { trainTask } from "./protocol.ts";
import { checkLearnable, recommendTask } from "./recommend.ts";

export interface TrainOptions extends ReadOptions, RunOptions {
  /** Where to save the model. It is checked before the work starts. */
  readonly out?: string;
  /** By default, whichever does best on validation data. */
  readonly model?: RetrieverName;
  /** Options of the named model. */
  readonly options?: Readonly<Record<string, number | string | boolean>>;
  /** Whether a user may be recommended what they already have. Default false. */
  readonly repeats?: boolean;
  /** By default by time where there is a time column, and otherwise at random. */
  readonly split?: Split;
  /** The length of the lists that are measured. Default 10. */
  readonly k?: number;
}

export const cutOffField = z.int().min(1).default(10);

const trainOptions = z.strictObject({
  ...readFields,
  ...runFields,
  out: z.string().min(1).optional(),
  model: z.enum(RETRIEVER_NAMES).optional(),
  options: z.record(z.string(), z.unknown()).optional(),
  repeats: z.boolean().default(false),
  split: splitField,
  k: cutOffField,
});

/** Trains a recommender on an event log. Its `report` has the held-out metrics and all that was assumed. */
export async function train(source: Source, given: TrainOptions = {}): Promise<Recommender> {
  const options = parseOptions(trainOptions, given, "options");
  if (options.options && !options.model) throw new UsageError("Options belong to one model. Name it with --model.");
  const models = (options.model ? [options.model] : RETRIEVER_NAMES).map((model) => ({
    model,
    options: parseOptions(retrievers[model].options, options.options ?? {}, `options for ${model}`),
  }));
  if (options.out) await checkReplaceable(options.out, MODEL_FORMAT);

  const notes: string[] = [];
  const run: Run = {
    ...options,
    onNote(note) {
      notes.push(note);
      options.onNote(note);
    },
  };
  const recommender = await withEngine(run, async (engine) => {
    const events = await readEvents(engine, source, options, run);
    await checkLearnable(engine, events);
    const parts = await splitEvents(engine, events, options, run);
    const candidates = models.map((model) => ({
      ...model,
      repeats: options.repeats,
      roles: events.roles,
      rules: events.rules,
    }));
    const { fitted, validation, test } = await trainTask(
      recommendTask(engine, events, parts, candidates, options.k),
      run,
    );
    const { users, items, item } = fitted.histories;
    const report = {
      model: fitted.settings.model,
      users: users.length,
      items: items.length,
      events: item.length,
      seed: run.seed,
      split: parts.split,
      validation: validation.map(({ candidate, score }) => ({ model: candidate.model, ...score })),
      test,
      notes,
    };
    return new Recommender({ ...fitted, report });
  });
  if (options.out) {
    await checkpoint(run, { stage: "Saving" });
    await recommender.save(options.out);
  }
  return recommender;
}
