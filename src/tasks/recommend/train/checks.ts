// What stops a top-N training before its work starts.

import { RecsmithError, UsageError } from "../../../base/errors.ts";
import { keysOf, range } from "../../../base/grouping.ts";
import { columnOption, option } from "../../../base/option-names.ts";
import type { Run } from "../../../base/run.ts";
import { listed, quoted } from "../../../base/words.ts";
import type { Events } from "../../../dataset/events.ts";
import type { ParsedSplit } from "../../../dataset/splits.ts";
import type { Engine } from "../../../engine/engine.ts";
import { fetchRows } from "../../../engine/query.ts";
import type { RetrieverName } from "../../../models/registry.ts";
import type { ModelContext } from "../../../pipeline/context.ts";
import type { ListContents } from "../../../pipeline/model.ts";
import { checkShelves } from "../../../pipeline/request.ts";
import { checkPins } from "../../../pipeline/rules/resolve.ts";
import { itemsNamed } from "../../../pipeline/rules/rules.ts";
import type { NamedModel } from "../../../tune/selection.ts";
import type { TrainingOptions } from "../../shared/options.ts";

/** Refuses, before any work, what the options or an earlier model need and this training lacks. */
export function checkAsked(
  options: TrainingOptions,
  { label, roles }: Events,
  lacked: readonly (readonly [model: RetrieverName, role?: string])[],
  reused?: ListContents,
): void {
  const sources = reused ? [reused.settings, ...(reused.settings.ranking?.others ?? [])].map(({ model }) => model) : [];
  for (const [model, role] of lacked.filter(
    ([name]) => options.named.some((one) => one.model === name) || sources.includes(name),
  )) {
    if (role === "items") throw new UsageError(`${model} needs a catalogue. Give it with ${option("items")}.`);
    if (role === "vectors") throw new UsageError(`${model} needs a table of them. Give it with ${option("vectors")}.`);
    if (role)
      throw new RecsmithError(
        `${model} needs a ${role} column, and none was found in ${label}. Name it with ${columnOption(role)}.`,
      );
  }
  if ((options.named.some(hasHalfLife) || reused?.settings.roles.time) && !roles.time)
    throw new RecsmithError(
      `${reused ? "The earlier model" : "A half-life"} needs a time column, and none was found in ${label}. Name it with ${columnOption("time")}.`,
    );
  if (
    (options.features || options.ranker || options.isTwoStage) &&
    (options.split?.by === "items" || !wantsRanker(options, "time"))
  )
    throw new UsageError(
      `A ranker, which a config's features are for, goes with neither a split by items nor a single ${option("model")}.`,
    );
  if ((options.features || options.ranker) && reused && !reused.settings.ranking)
    throw new UsageError(`The earlier model has no ranker for a config's features. Train without ${option("reuse")}.`);
  const used = options.named.map(({ model }) => model);
  if (options.vectors && used.length > 0 && !used.includes("vectors"))
    throw new UsageError(`${option("vectors")} is for the retriever "vectors", which is not among ${listed(used)}.`);
  const given = {
    items: options.tables.items,
    users: options.tables.users,
    features: options.features,
    ranker: options.ranker?.features,
  };
  const had = {
    items: reused?.items,
    users: reused?.users,
    features: reused?.ranker?.["config.described"],
    ranker: reused?.settings.ranking?.hasOwnFeatures,
  };
  for (const name of keysOf(had))
    if (had[name] && !given[name])
      throw new UsageError(`The earlier model was trained with ${option(name)}. Give it again.`);
}

const hasHalfLife = ({ options, space }: NamedModel): boolean => Boolean(options.halfLife || space?.halfLife);

export function checkRules(model: ModelContext, options: TrainingOptions, run: Run): void {
  const { dataset, rules } = model;
  const { listRules = {}, shelves } = dataset.contents.settings;
  checkShelves(model, shelves);
  // A pin of an earlier model may have left the shop since, which must not stop a nightly run.
  checkPins(dataset, options);
  const unknown = itemsNamed(listRules).filter((id) => !dataset.itemIndex.has(id));
  if (unknown.length > 0)
    run.onNote(`The rules name items that are in neither the log nor the catalogue: ${listed(unknown.map(quoted))}.`);
  const { barred } = rules();
  if (barred && range(dataset.itemCount).every((item) => barred.has(item)))
    throw new RecsmithError(
      `The rules leave no item to recommend. Check ${option("allow")}, ${option("deny")} and ${option("where")}.`,
    );
}

/** One user's events say nothing about what others would like, and one item leaves nothing to choose. */
export async function checkLearnable(engine: Engine, { table, label, roles }: Events): Promise<void> {
  for (const role of ["user", "item"] as const) {
    const query = `SELECT min(events.${role}) AS first, max(events.${role}) AS last FROM ${table.sql} AS events`;
    const [{ first, last }] = await fetchRows<Record<"first" | "last", string | null>>(engine, query);
    if (first !== last) continue;
    if (first === null)
      throw new RecsmithError(
        `No row of ${label} has a user. To take each session for one, use ${columnOption("user", roles.session)}.`,
      );
    throw new RecsmithError(
      `There is only one ${role} in ${label} (${quoted(first)}), and training needs at least two. If column ${quoted(`${roles[role]}`)} is the wrong one, use ${columnOption(role)}.`,
    );
  }
}

export const wantsRanker = ({ isTwoStage, named }: TrainingOptions, by: ParsedSplit["by"]): boolean =>
  isTwoStage || (named.length === 0 && by !== "items");
