// All that a top-N training reads and prepares before its first choice.

import { keysOf, mapValues } from "../../../base/grouping.ts";
import { lazy } from "../../../base/lazy.ts";
import type { Events, EventTable } from "../../../dataset/events.ts";
import { loadHistories } from "../../../dataset/histories.ts";
import { lastFacts, readFacts } from "../../../dataset/item-facts.ts";
import { readItemVectors } from "../../../dataset/item-vectors.ts";
import { type Holdout, type SplitParts, splitEvents } from "../../../dataset/splits.ts";
import { definition } from "../../../features/plan.ts";
import type { RetrieverName } from "../../../models/registry.ts";
import { AttributeTable, packAttributes } from "../../../pipeline/attribute-table.ts";
import { trainedContext } from "../../../pipeline/context.ts";
import { rulesIn } from "../../../pipeline/rules/rules.ts";
import { countsOf, readAttributeTables } from "../../shared/attribute-tables.ts";
import type { Training, TrainingData } from "../../task.ts";
import { readListEvents } from "../read.ts";
import type { RecommendContents } from "../report.ts";
import { checkAsked, checkLearnable, checkRules, wantsRanker } from "./checks.ts";
import { readConfig } from "./config.ts";
import type { ListTraining, PreparedEvents } from "./context.ts";
import { BUDGETS } from "./effort.ts";
import { fitFirstStage, POPULAR, prepare } from "./fit.ts";
import { checkRanker } from "./ranker/config.ts";
import { earlierHoldouts, hasOrder } from "./ranker/cut-offs.ts";
import { choicesIn } from "./ranker/shown.ts";
import { EVERYONE, type UserSampler, userSampler } from "./sample.ts";
import { seenWeights } from "./seen.ts";

/** New items are seldom what a held-out period is about, and matching them all at each cut-off can take most of a run. */
export const MATCHING_WORK = 4e9;

export interface Setup {
  readonly context: ListTraining;
  readonly events: Events;
  readonly parts: SplitParts<EventTable>;
  /** Undefined if the log is small enough to choose and measure on all of it. */
  readonly sampler?: UserSampler;
  /** All the events. */
  readonly whole: PreparedEvents;
  /** The retrievers that suit the log. */
  readonly suited: readonly RetrieverName[];
  /** The holdouts before validation, for a ranker to learn from. */
  earlier(): Promise<readonly Holdout<EventTable>[]>;
}

export async function setUp(
  { engine, registry, options, run, reused }: Training<RecommendContents>,
  { files, changes, links, shown }: TrainingData,
): Promise<Setup> {
  const { retrievers } = registry;
  const { repeats = false } = options;
  if (options.ranker) checkRanker(options.ranker, registry);
  const events = await readListEvents(engine, { files, links }, options, run, reused?.settings);
  const { roles, rules } = events;
  await checkLearnable(engine, events);
  const lacked = (model: RetrieverName) =>
    [retrievers[model].needs].find(
      (role) => role && !(role in roles || role in options.tables || (role === "vectors" && options.vectors)),
    );
  checkAsked(
    options,
    events,
    keysOf(retrievers).map((model) => [model, lacked(model)]),
    reused,
  );

  const parts = await splitEvents(engine, events, { ...options, repeats }, run);
  const sampler = await userSampler(engine, parts.all, options.sample, run);
  const usesCluster = engine.factorize !== undefined;
  const sample = (usesCluster && sampler) || EVERYONE;
  const log = await loadHistories(engine, sample(parts.all), parts.all);
  const loggedOf = async (role: "user" | "item") => ({
    column: roles[role],
    ids: await countsOf(engine, parts.all, role),
  });
  const tables = await readAttributeTables(engine, loggedOf, { ...options, deleted: changes.deleted }, run);
  const plan = options.features?.[definition];
  const mayRank = reused ? reused.settings.ranking !== undefined : wantsRanker(options, parts.split.by);
  const listRules = { ...(!options.dropRules && reused?.settings.listRules), ...rulesIn(options) };
  const facts = mayRank ? await readFacts(engine, files, options.columns ?? {}, run) : undefined;
  const context: ListTraining = {
    engine,
    registry,
    budget: BUDGETS[options.effort ?? "normal"],
    matching: hasOrder({ roles }, parts.split) ? MATCHING_WORK : undefined,
    sample,
    usesCluster,
    settings: {
      repeats,
      roles,
      rules,
      recency: recencyOf(events),
      seen: seenWeights(rules, options.seen, run),
      listRules,
      shelves: options.shelves ?? (options.dropRules ? undefined : reused?.settings.shelves),
      ...(roles.time && { follows: true }),
    },
    attributeTables: mapValues(tables, (table) => new AttributeTable(packAttributes(table))),
    vectorsOf: options.vectors
      ? await readItemVectors(engine, options.vectors, await loggedOf("item"), options.columns?.vectors, run)
      : undefined,
    facts: facts && (({ counted, histories }, stage) => lastFacts(engine, facts, counted, histories.items, stage)),
    choices: shown && mayRank ? choicesIn(shown) : undefined,
    ranker: options.ranker,
    config: plan && (await readConfig(engine, files, roles, plan, options.tables, run)),
  };
  const whole = await prepare(context, parts.all, run, log);
  checkRules(trainedContext(await fitFirstStage(context, whole, POPULAR, run), registry), options, run);

  const suited = keysOf(retrievers).filter(
    (model) => !lacked(model) && (retrievers[model].suits?.(whole.interactions) ?? true),
  );
  const heldEvents = log.item.length * Math.min(parts.split.size ?? 0.1, 0.1);
  const earlier = lazy(() => earlierHoldouts(context, events, parts, { heldEvents, users: log.users.length }, run));
  return { context, events, parts, sampler, whole, suited, earlier };
}

/**
 * Within a visit, interest moves on from item to item. A customer's taste does not, so there the order only decides
 * between items that are otherwise level. A log with neither times nor sessions has no order to go by.
 */
function recencyOf({ roles, rules }: Events): number | undefined {
  if (rules.sessionsAreUsers || roles.user === roles.session) return 0.8;
  return roles.time || roles.session ? 0.999 : undefined;
}
