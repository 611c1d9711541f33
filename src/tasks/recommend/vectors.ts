// A model's item and user vectors, for a vector database or another model.

import { z } from "zod";
import { RecsmithError, UsageError } from "../../base/errors.ts";
import { option } from "../../base/option-names.ts";
import { parseOptions } from "../../base/options.ts";
import { checkpoint, type RunOptions, runFields } from "../../base/run.ts";
import { listed, quoted } from "../../base/words.ts";
import { positivesOf } from "../../dataset/interactions.ts";
import { withEngine } from "../../engine/open.ts";
import { batchOf } from "../../engine/query.ts";
import type { Batch, Schema } from "../../expr/tree.ts";
import { outputFormat, writeTable } from "../../io/write.ts";
import type { DotProducts } from "../../models/model.ts";
import type { Pipeline } from "../../pipeline/pipeline.ts";
import { LEAD, sourceAt } from "../../pipeline/retrieve/fitted.ts";
import { userContextOf } from "../../pipeline/user.ts";
import { pipelineOf, type Recommender } from "../recommender.ts";

export interface VectorOptions extends RunOptions {
  /** Of a two-stage model, the source whose vectors are wanted. Default: the first that has any. */
  readonly source?: string;
}

export interface VectorRow {
  readonly kind: "item" | "user";
  readonly id: string;
  readonly vector: number[];
}

/** Every item and then every user. A user's vector times an item's is the retriever's score. */
export interface Vectors extends Iterable<VectorRow> {
  /** The retriever that they are from. */
  readonly source: string;
  readonly dimensions: number;
  /** Writes .csv, .jsonl or .parquet. Gives the number of rows. */
  toFile(path: string): Promise<number>;
}

const COLUMNS: Schema = { kind: "text", id: "id", vector: "number[]" };
const BATCH_ROWS = 2048;

export function exportVectors(recommender: Recommender, given: VectorOptions = {}): Vectors {
  const fields = { ...runFields, source: z.string().optional() };
  const { source: wanted, ...run } = parseOptions(z.strictObject(fields), given, "options");
  const pipeline = pipelineOf(recommender, "give vectors");
  const { source, products } = chooseSource(pipeline, wanted);
  const { dataset } = pipeline;
  const { items } = products;

  function* rows(): Generator<VectorRow> {
    for (const [id, item] of dataset.itemIndex)
      if (item < items.rows) yield { kind: "item", id, vector: Array.from(items.row(item)) };
    for (const user of dataset.userIndex.keys()) {
      const { history, features } = userContextOf(dataset, { user });
      if (positivesOf(history).items.length === 0) continue;
      const padded = products.vectorOf(history, features);
      yield { kind: "user", id: user, vector: Array.from(padded.subarray(0, items.columns)) };
    }
  }

  async function toFile(path: string): Promise<number> {
    outputFormat(path);
    let done = 0;
    async function* batches(): AsyncGenerator<Batch> {
      const pending: VectorRow[] = [];
      for (const row of rows()) {
        done++;
        if (pending.push(row) < BATCH_ROWS) continue;
        await checkpoint(run, { stage: "Exporting", done, total: items.rows + dataset.userIndex.size });
        yield batchOf(pending.splice(0), COLUMNS);
      }
      yield batchOf(pending, COLUMNS);
    }
    await withEngine(run, async (engine) => writeTable(engine, await engine.load(COLUMNS, batches()), path));
    return done;
  }

  return { source, dimensions: items.columns, toFile, [Symbol.iterator]: rows };
}

function chooseSource({ context, contents }: Pipeline, wanted?: string): { source: string; products: DotProducts } {
  const { model, ranking } = contents.settings;
  const all = [
    { source: model as string, arrays: LEAD },
    ...(ranking?.others.map(({ name }, place) => ({ source: name, arrays: sourceAt(place) })) ?? []),
  ];
  const open = all.flatMap(({ source, arrays }) => {
    const { products } = context.loader.load(arrays);
    return products ? { source, products } : [];
  });
  const names = (sources: readonly { source: string }[]) => listed(sources.map(({ source }) => quoted(source)));
  if (open.length === 0)
    throw new RecsmithError(
      `This model has no vectors, since it scores by ${names(all)}. Train one that has, such as with ${option("model", "als")}.`,
    );
  const chosen = open.find(({ source }) => wanted === undefined || source === wanted);
  if (!chosen) throw new UsageError(`${option("source")} must be one that has vectors: ${names(open)}.`);
  return chosen;
}
