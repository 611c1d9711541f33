// Pretrained vectors for a table's text and pictures: as more columns for training, or as a file for a plan to join.

import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { z } from "zod";
import { RecsmithError, UsageError } from "../../base/errors.ts";
import { option } from "../../base/option-names.ts";
import { parseOptions } from "../../base/options.ts";
import { checkpoint, type Run, type RunOptions, runFields, within } from "../../base/run.ts";
import { counted, quoted } from "../../base/words.ts";
import { openAttributeTable } from "../../dataset/attributes/key.ts";
import { type Attribute, type Attributes, declaredColumn, readAttributes } from "../../dataset/attributes/table.ts";
import { IMAGE_FAULTS } from "../../embed/pretrained/images.ts";
import { locate } from "../../embed/pretrained/transformers.ts";
import { usageOf } from "../../embed/pretrained/usage.ts";
import { imageVectors, textVectors } from "../../embed/pretrained/vectors.ts";
import { withEngine } from "../../engine/open.ts";
import type { Schema } from "../../expr/tree.ts";
import { withoutMarkup } from "../../expr/words.ts";
import { checkOutputPath } from "../../features/outputs.ts";
import type { ColumnRef, InputFile } from "../../io/input-files.ts";
import { MEANINGS, type Meaning } from "../../io/meanings.ts";
import { nameGiver } from "../../io/names.ts";
import type { SqlOptions } from "../../io/queries.ts";
import { queried, sqlField } from "../../io/queries.ts";
import type { Source } from "../../io/source.ts";
import { writeTable } from "../../io/write.ts";
import { wordyColumns } from "../../pipeline/attribute-table.ts";

export interface PretrainedOptions {
  /** A sentence model for the text, by its name on the Hugging Face hub or its folder. Only a hub name is ever downloaded. */
  readonly textModel?: string;
  /** The same for a column of image paths. */
  readonly imageModel?: string;
  /** The folder that those paths are in and may not leave. Default: the table's own. */
  readonly images?: string;
}

export const pretrainedFields = {
  textModel: z.string().min(1).optional(),
  imageModel: z.string().min(1).optional(),
  images: z.string().min(1).optional(),
};
export const kindsField = z.record(z.string(), z.enum(MEANINGS)).optional();

const cellsOf = (vectors: readonly (Float32Array | null)[]) => vectors.map((vector) => vector && Array.from(vector));

/** The columns of vectors that the models give for this table. */
export async function pretrainedColumns(
  { key, ids, columns }: Attributes,
  [{ label }]: readonly InputFile[],
  { textModel, imageModel, images }: PretrainedOptions,
  run: Run,
): Promise<Attribute[]> {
  const give = nameGiver([key, ...columns.map(({ name }) => name)]);
  const loading = (model: string) => ({ model: locate(model), threads: run.threads });
  const made: Attribute[] = [];
  if (textModel) {
    const wordy = wordyColumns(columns);
    if (wordy.length === 0)
      throw new RecsmithError(
        `${label} has no text for ${option("textModel")}. Say which column is with ${option("kinds", { NAME: "text" })}.`,
      );
    const partsOf = (row: number) => wordy.map(({ cells }) => withoutMarkup([cells[row] ?? []].flat().join(", ")));
    const texts = ids.map((_, row) => partsOf(row).filter(Boolean).join(". "));
    const textUsage = await usageOf(locate(textModel), run);
    const vectors = await textVectors(texts, loading(textModel), within(run, "Reading the text"), textUsage);
    const empty = vectors.filter((vector) => !vector).length;
    if (empty > 0) run.onNote(`With no text, and so no vector for it: ${counted(empty, "row")} of ${label}.`);
    made.push({
      name: give("text_vector"),
      meaning: "vector",
      cells: cellsOf(vectors),
      textModel: locate(textModel),
      ...(textUsage && { textUsage }),
    });
  }

  const pictured = columns.filter(({ meaning }) => meaning === "image");
  if (!imageModel) {
    for (const { name } of pictured)
      run.onNote(`Column ${quoted(name)} of ${label} is not used without ${option("imageModel")}.`);
    return made;
  }
  if (pictured.length === 0)
    throw new RecsmithError(
      `${label} has no image paths for ${option("imageModel")}. Say which column has with ${option("kinds", { NAME: "image" })}.`,
    );
  const folder = images ?? (existsSync(label) ? dirname(label) : undefined);
  if (!folder || !existsSync(folder))
    throw new RecsmithError(`Name the folder that holds the images with ${option("images", "DIR")}.`);
  for (const { name, cells } of pictured) {
    const paths = cells as (string | null)[];
    const stage = within(run, "Looking at the images");
    const { vectors, faults } = await imageVectors(paths, resolve(folder), loading(imageModel), stage);
    const empty = paths.filter((path) => path === null).length;
    if (empty > 0) run.onNote(`No vector for ${counted(empty, "row")} with no ${quoted(name)}.`);
    for (const [fault, rows] of faults)
      run.onNote(
        `No vector for ${counted(rows.length, "image")} in ${quoted(name)}, such as ${quoted(`${paths[rows[0]]}`)}: ${IMAGE_FAULTS[fault]}. The folder is ${folder} (change with ${option("images")}).`,
      );
    made.push({ name: give(`${name}_vector`), meaning: "vector", cells: cellsOf(vectors) });
  }
  return made;
}

export interface EmbedOptions extends PretrainedOptions, SqlOptions, RunOptions {
  /** A .parquet, .jsonl or .csv file. */
  readonly out: string;
  /** The ids' column, if not the one with a usual name, or else the first. */
  readonly columns?: { readonly items?: ColumnRef };
  readonly kinds?: Readonly<Record<string, Meaning>>;
}

const embedOptions = z.strictObject({
  ...runFields,
  ...pretrainedFields,
  out: z.string(),
  sql: sqlField,
  columns: z.strictObject({ items: z.union([z.string(), z.int().min(1)]).optional() }).optional(),
  kinds: kindsField,
});

/** Writes each id of a table beside its vectors. Gives the number of rows, and the names of the columns. */
export async function embed(source: Source, given: EmbedOptions): Promise<{ rows: number; columns: string[] }> {
  const options = parseOptions(embedOptions, given, "options");
  if (!options.textModel && !options.imageModel)
    throw new UsageError(`Name a ${option("textModel")}, an ${option("imageModel")} or both.`);
  checkOutputPath(options.out, [source]);
  return withEngine(options, async (engine) => {
    await checkpoint(options, { stage: "Reading" });
    const logged = { ids: new Map<string, number>() };
    const files = await openAttributeTable(engine, "items", queried(source, options), logged, options);
    const unknown = Object.keys(options.kinds ?? {}).find(
      (name) => declaredColumn("items", files[0], name) === undefined,
    );
    if (unknown)
      throw new UsageError(`${option("kinds")} names ${quoted(unknown)}, which is no column of ${files[0].label}.`);
    const declared = { key: options.columns?.items, kinds: options.kinds };
    const attributes = await readAttributes(engine, "items", files, logged, declared, options);
    const made = await pretrainedColumns(attributes, files, options, options);
    const { key, ids } = attributes;
    const schema: Schema = { [key]: "id", ...Object.fromEntries(made.map(({ name }) => [name, "number[]"])) };
    const columns = { [key]: ids, ...Object.fromEntries(made.map(({ name, cells }) => [name, cells])) };
    await writeTable(engine, await engine.load(schema, [{ length: ids.length, columns }]), options.out);
    return { rows: ids.length, columns: Object.keys(schema) };
  });
}
