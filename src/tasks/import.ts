// A model that LightGBM or XGBoost trained, as one of ours.

import { readFile } from "node:fs/promises";
import { z } from "zod";
import { MODEL_FORMAT } from "../artifact/folder.ts";
import { isSystemError, RecsmithError, UsageError } from "../base/errors.ts";
import { checkReplaceable, readFolder, readHeading } from "../base/folder.ts";
import { option } from "../base/option-names.ts";
import { parseOptions } from "../base/options.ts";
import { checkpoint, type NotingRun, noting, type RunOptions, runFields } from "../base/run.ts";
import { combined, readFolderChanges } from "../dataset/intake/changes.ts";
import { FEATURES_FORMAT, unpackState } from "../features/state.ts";
import { type PluginOptions, pluginsField, registryWith } from "../models/plugins/plugins.ts";
import type { ForeignModel } from "../models/ranking/gbdt/import/model.ts";
import { readForeignModel } from "../models/ranking/gbdt/import/read.ts";
import type { Registry } from "../models/registry.ts";
import { importClicks, type OutcomeColumns } from "./click/import/import.ts";
import { masked, readContents, writeContents } from "./contents.ts";
import { importRanker } from "./recommend/candidates/import.ts";
import type { RecommendContents } from "./recommend/report.ts";
import { Recommender } from "./recommender.ts";
import type { TaskName } from "./table.ts";
import type { Contents } from "./task.ts";

export interface ImportOptions extends PluginOptions, Pick<RunOptions, "signal" | "onProgress" | "onNote"> {
  /**
   * The folder whose features the model learnt from: a fitted plan, for a click model, or a two-stage model, whose
   * ranker it replaces. Without one, it is a click model on a row's own columns.
   */
  readonly base?: string;
  /** Where to save the model. It may be the two-stage model's own folder. */
  readonly out?: string;
  /** For a click model: the columns of the label and of the time when it became known, if not of their usual names. */
  readonly columns?: OutcomeColumns;
  /** The columns that had the dtype "category" in pandas, if those are not just the ones that LightGBM took as categorical. */
  readonly categories?: readonly string[];
}

const name = z.string().min(1).optional();
const importOptions = z.strictObject({
  ...runFields,
  plugins: pluginsField,
  base: name,
  out: name,
  columns: z.strictObject({ label: name, known: name }).optional(),
  categories: z.array(z.string()).optional(),
});

/** Reads a LightGBM model in text, or an XGBoost model in JSON. Nothing is trained or measured. */
export async function importModel<Name extends TaskName = TaskName>(
  file: string,
  given: ImportOptions = {},
): Promise<Recommender<Name>> {
  if (typeof file !== "string") throw new UsageError(`Expected the path of a model's file, not ${file}.`);
  const options = parseOptions(importOptions, given, "options");
  const { base, out, categories } = options;
  if (out) await checkReplaceable(out, MODEL_FORMAT);
  const run = noting(options);
  await checkpoint(run, { stage: "Reading" });
  const model = readForeignModel(await readBytes(file), { label: file, categories, onNote: run.onNote });
  const registry = registryWith(options.plugins);
  const contents = await contentsOf(model, options, registry, run);
  const folders = [base, out].flatMap((folder) => folder ?? []);
  const changes = combined(...(await Promise.all(folders.map(readFolderChanges))));
  const recommender = new Recommender<Name>(contents, registry, changes);
  if (out) {
    await checkpoint(run, { stage: "Saving" });
    await writeContents(out, masked(contents, changes.deleted), { changes, signal: run.signal, onNote: run.onNote });
  }
  return recommender;
}

const readBytes = (file: string): Promise<Buffer> =>
  readFile(file).catch((error) => {
    if (!isSystemError(error) || !["ENOENT", "EISDIR"].includes(`${error.code}`)) throw error;
    throw new RecsmithError(`There is no file ${file}. Give the one that save_model wrote.`);
  });

async function contentsOf(
  model: ForeignModel,
  { base: folder, columns }: Pick<ImportOptions, "base" | "columns">,
  registry: Registry,
  run: NotingRun,
): Promise<Contents> {
  if (folder === undefined) return importClicks(model, undefined, columns ?? {}, registry, run);
  if ((await readHeading(folder))?.holds === FEATURES_FORMAT.holds) {
    const plan = unpackState(await readFolder(folder, FEATURES_FORMAT));
    return importClicks(model, { folder, plan }, columns ?? {}, registry, run);
  }
  const contents = await readContents(folder, registry);
  if (contents.task !== "recommend")
    throw new RecsmithError(
      `${folder} holds a ${contents.task} model. For ${option("base")}, give the fitted plan that made the training table, or a two-stage model.`,
    );
  if (columns) throw new UsageError(`${option("columns")} is for a click model. A second stage keeps its base's.`);
  return importRanker(model, { folder, contents: contents as RecommendContents }, registry, run);
}
