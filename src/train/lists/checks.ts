// What stops a top-N training before its work starts.

import { RecsmithError, UsageError } from "../../base/errors.ts";
import type { Run } from "../../base/run.ts";
import { listed, quoted } from "../../base/words.ts";
import type { Events } from "../../data/events.ts";
import type { Engine } from "../../engine/engine.ts";
import { fetchRows } from "../../engine/query.ts";
import { RETRIEVER_NAMES, type RetrieverName } from "../../models/retrievers.ts";
import { type ListContents, TWO_STAGE } from "../../recommender/lists/contents.ts";
import type { Lists } from "../../recommender/lists/lists.ts";
import { itemsNamed } from "../../recommender/lists/rules/rules.ts";
import { checkPins } from "../../recommender/lists/rules/selection.ts";
import type { Settled } from "../options.ts";
import { wantsRanker } from "./choose.ts";

/** Refuses, before any work, what the options or an earlier model need and this training lacks. */
export function checkAsked(
  options: Settled,
  { label, roles }: Events,
  lacked: (model: RetrieverName) => string | undefined,
  reused?: ListContents,
): void {
  const sources = reused ? [reused.settings, ...(reused.settings.ranking?.others ?? [])].map(({ model }) => model) : [];
  for (const model of RETRIEVER_NAMES.filter((name) => name === options.model || sources.includes(name))) {
    const role = lacked(model);
    if (role === "items") throw new UsageError(`${model} needs a catalogue. Give it with --items.`);
    if (role)
      throw new RecsmithError(
        `${model} needs a ${role} column, and none was found in ${label}. Name it with --columns ${role}=NAME.`,
      );
  }
  if ((options.options?.halfLife || reused?.settings.roles.time) && !roles.time)
    throw new RecsmithError(
      `${reused ? "The earlier model" : "A half-life"} needs a time column, and none was found in ${label}. Name it with --columns time=NAME.`,
    );
  if (
    (options.features || options.model === TWO_STAGE) &&
    (options.split?.by === "items" || !wantsRanker(options, "time"))
  )
    throw new UsageError(
      "A ranker, which a config's features are for, goes with neither a split by items nor a single --model.",
    );
  if (options.features && reused && !reused.settings.ranking)
    throw new UsageError("The earlier model has no ranker for a config's features. Train without --reuse.");
  const given = { items: options.tables.items, users: options.tables.users, config: options.features };
  const had = { items: reused?.items, users: reused?.users, config: reused?.ranker?.["config.described"] };
  for (const flag of ["items", "users", "config"] as const)
    if (had[flag] && !given[flag]) throw new UsageError(`The earlier model was trained with --${flag}. Give it again.`);
}

export function checkRules(lists: Lists, options: Settled, run: Run): void {
  const { world } = lists;
  const { listRules = {} } = lists.contents.settings;
  // A pin of an earlier model may have left the shop since, which must not stop a nightly run.
  checkPins(world, options);
  const unknown = itemsNamed(listRules).filter((id) => !world.itemIndex.has(id));
  if (unknown.length > 0)
    run.onNote(`The rules name items that are in neither the log nor the catalogue: ${listed(unknown.map(quoted))}.`);
  const { barred } = lists.selection({});
  if (barred?.every(Boolean))
    throw new RecsmithError("The rules leave no item to recommend. Check --allow, --deny and --where.");
}

/** One user's events say nothing about what others would like, and one item leaves nothing to choose. */
export async function checkLearnable(engine: Engine, { table, label, roles }: Events): Promise<void> {
  for (const role of ["user", "item"] as const) {
    const query = `SELECT min(events.${role}) AS first, max(events.${role}) AS last FROM ${table.sql} AS events`;
    const [{ first, last }] = await fetchRows<Record<"first" | "last", string | null>>(engine, query);
    if (first !== last) continue;
    if (first === null)
      throw new RecsmithError(
        `No row of ${label} has a user. To take each session for one, use --columns user=${roles.session}.`,
      );
    throw new RecsmithError(
      `There is only one ${role} in ${label} (${quoted(first)}), and training needs at least two. If column ${quoted(`${roles[role]}`)} is the wrong one, use --columns ${role}=NAME.`,
    );
  }
}
