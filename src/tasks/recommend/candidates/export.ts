// The ranker's training table, for another library to learn from.

import { z } from "zod";
import { RecsmithError } from "../../../base/errors.ts";
import { parseOptions } from "../../../base/options.ts";
import { checkpoint, type RunOptions, runFields } from "../../../base/run.ts";
import { type ReadOptions, readFields } from "../../../dataset/events.ts";
import { withEngine } from "../../../engine/open.ts";
import type { Batch } from "../../../expr/tree.ts";
import { checkOutputPath } from "../../../features/outputs.ts";
import { queried } from "../../../io/queries.ts";
import type { Source } from "../../../io/source.ts";
import { writeTable } from "../../../io/write.ts";
import { internalsOf, pipelineOf, type Recommender } from "../../recommender.ts";
import { CANDIDATE_SCHEMA, featureNames, gradeOf } from "./columns.ts";
import { type ExamplePart, examplesAfter, examplesWithin, rerankerOf } from "./examples.ts";

export interface CandidateOptions extends ReadOptions, RunOptions {
  /** Events that the model was not trained on. With them, the table is of the model as it stands, and all of the part "test". */
  readonly later?: Source;
}

export interface ExportedCandidates {
  readonly rows: number;
  readonly requests: number;
  /** The columns that a ranker may read. */
  readonly features: readonly string[];
}

const candidateOptions = z.strictObject({ ...readFields, ...runFields, later: z.custom<Source>().optional() });

/** Writes a two-stage model's examples to .parquet, .csv or .jsonl: a row for each candidate, request by request. */
export async function exportCandidates(
  recommender: Recommender,
  path: string,
  given: CandidateOptions = {},
): Promise<ExportedCandidates> {
  const pipeline = pipelineOf(recommender, "export candidates");
  const { later, ...options } = parseOptions(candidateOptions, given, "options");
  const { changes } = internalsOf(recommender);
  const { ids } = rerankerOf(pipeline).rankerFeatures;
  checkOutputPath(path, [later]);
  return withEngine(options, async (engine) => {
    const made = later
      ? [
          {
            part: "test" as const,
            ...(await examplesAfter(engine, pipeline, queried(later, options), { ...options, changes })),
          },
        ]
      : await examplesWithin(engine, pipeline, options);
    const parts = made.filter(({ examples }) => examples.length > 0);
    if (parts.length === 0)
      throw new RecsmithError("No held-out positive is among the candidates. Train the model on more events.");
    const features = featureNames(ids);
    const schema = { ...CANDIDATE_SCHEMA, ...Object.fromEntries(features.map((name) => [name, "number" as const])) };
    await checkpoint(options, { stage: "Writing" });
    await writeTable(engine, await engine.load(schema, batchesOf(parts, ids, features)), path);
    return {
      rows: parts.reduce((sum, { examples }) => sum + examples.length, 0),
      requests: parts.reduce((sum, { examples }) => sum + examples.users.length, 0),
      features,
    };
  });
}

function* batchesOf(parts: readonly ExamplePart[], ids: readonly string[], names: readonly string[]): Generator<Batch> {
  let earlier = 0;
  for (const { part, ids: own, items, examples } of parts) {
    const { length, columns, groups, labels, users } = examples;
    // Before an early cut-off, the items may lack a column that a feature is made from.
    const valuesOf = (id: string) => columns[own.indexOf(id)]?.values ?? new Float32Array(length).fill(Number.NaN);
    yield {
      length,
      columns: {
        part: items.map(() => part),
        request: Float64Array.from(groups, (group) => earlier + group),
        user: Array.from(groups, (group) => users[group]),
        item: items,
        label: Float64Array.from(labels, gradeOf),
        gain: new Float64Array(labels),
        ...Object.fromEntries(names.map((name, feature) => [name, new Float64Array(valuesOf(ids[feature]))])),
      },
    };
    earlier += users.length;
  }
}
