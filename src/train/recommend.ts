// The top-N task.

import { RecsmithError, UsageError } from "../base/errors.ts";
import { mapValues, range } from "../base/grouping.ts";
import { seededRandom, shuffle } from "../base/random.ts";
import { checkpoint, type NotingRun, type Run, within } from "../base/run.ts";
import { quoted } from "../base/words.ts";
import type { SideName } from "../data/attributes/key.ts";
import { type Events, type EventTable, readEvents } from "../data/events.ts";
import { type Histories, loadBaskets, loadHistories } from "../data/histories.ts";
import { likeMatrix } from "../data/likes.ts";
import type { Sheet } from "../data/read/sheets.ts";
import { type Holdout, splitEvents } from "../data/splits.ts";
import type { Engine } from "../engine/engine.ts";
import { fetchRows } from "../engine/query.ts";
import { fitModel } from "../models/fit.ts";
import type { RetrieverData } from "../models/model.ts";
import { RETRIEVER_NAMES, type RetrieverName, retrievers } from "../models/retrievers.ts";
import type { ListContents, ListEvaluation, ListReport } from "../recommender/lists/contents.ts";
import { Lists } from "../recommender/lists/lists.ts";
import { ListJudge, type Marks } from "../recommender/lists/measure.ts";
import { LIST_METRICS } from "../recommender/lists/metrics.ts";
import { findLookalikes, type NewItems } from "../recommender/lists/new-items.ts";
import { packSide, Side } from "../recommender/lists/side.ts";
import { chooseMetric, chooseModel, type Ground } from "./contest.ts";
import { DEFAULT_CUT_OFF, type Settled } from "./options.ts";
import { type Task, trainTask } from "./protocol.ts";
import { readSides } from "./sides.ts";

type Choice = Pick<ListReport, "model" | "options" | "validation">;

interface Prepared {
  readonly histories: Histories;
  readonly likes: RetrieverData;
  readonly newItems?: NewItems;
}

/** A trial is scored on at most this many users, and may be pruned after the first third of them. */
const VALIDATION_USERS = 3000;

export async function trainLists(
  engine: Engine,
  sheets: readonly Sheet[],
  options: Settled,
  run: NotingRun,
): Promise<ListContents> {
  const { repeats = false, k = DEFAULT_CUT_OFF } = options;
  const metric = chooseMetric(LIST_METRICS, options.metric);
  const events = await readEvents(engine, sheets, options, run);
  const { roles, rules } = events;
  await checkLearnable(engine, events);
  const lacked = (model: RetrieverName) =>
    [retrievers[model].needs].find((role) => role && !(role in roles || role in options.tables));
  const role = options.model && lacked(options.model as RetrieverName);
  if (role === "items") throw new UsageError(`${options.model} needs a catalogue. Give it with --items.`);
  if (role)
    throw new RecsmithError(
      `${options.model} needs a ${role} column, and none was found in ${events.label}. Name it with --columns ${role}=NAME.`,
    );
  if (options.options?.halfLife && !roles.time)
    throw new RecsmithError(
      `A half-life needs a time column, and none was found in ${events.label}. Name it with --columns time=NAME.`,
    );
  const parts = await splitEvents(engine, events, { ...options, repeats }, run);
  const log = await loadHistories(engine, parts.all);
  const loggedOf = async (side: SideName) => ({
    column: roles[side === "items" ? "item" : "user"],
    ids: new Set(log[side]),
  });
  const sides = mapValues(
    await readSides(engine, loggedOf, options, run),
    (table) => new Side(packSide(table)),
  ) as Partial<Record<SideName, Side>>;
  const isByItems = parts.split.by === "items";

  async function prepare(rows: EventTable, stage: Run): Promise<Prepared> {
    await checkpoint(stage, { stage: "Preparing" });
    const logged = rows === parts.all ? log : await loadHistories(engine, rows);
    const sessions = roles.session ? await loadBaskets(engine, rows) : undefined;
    const baskets = sessions && { ...likeMatrix(sessions), firstGuest: sessions.firstGuest };
    const histories = { ...logged, items: [...new Set([...logged.items, ...(sides.items?.arrays.ids ?? [])])] };
    const traits = { items: sides.items?.traitsOf(histories.items), users: sides.users?.traitsOf(histories.users) };
    const likes = { ...likeMatrix(logged), baskets, traits };
    return { histories, likes, newItems: traits.items && (await findLookalikes(likes, traits.items, stage)) };
  }
  async function fitOn(
    { histories, likes, newItems }: Prepared,
    model: RetrieverName,
    settings: object,
    stage: Run,
  ): Promise<ListContents> {
    return {
      task: "recommend",
      settings: { model, options: settings, repeats, roles, rules },
      histories,
      ...(sides.items && { items: sides.items.arrays, newItems }),
      ...(sides.users && { users: sides.users.arrays }),
      retriever: await fitModel(model, retrievers[model], likes, settings, stage),
      fallback: await retrievers.popular.fit(likes, {}, stage),
    };
  }
  async function groundOf({ known, unseen }: Holdout<EventTable>): Promise<Ground<RetrieverName, RetrieverData>> {
    const [prepared, later] = [await prepare(known, run), await loadHistories(engine, unseen)];
    const judge = new ListJudge(new Lists(await fitOn(prepared, "popular", {}, run)), later, k, isByItems);
    const drawn = shuffle(range(judge.cases.length), seededRandom(run.seed)).subarray(0, VALIDATION_USERS);
    const cases = Array.from(drawn, (place) => judge.cases[place]);
    const third = Math.ceil(cases.length / 3);
    return {
      cases: cases.length,
      dataFor: () => prepared.likes,
      evidence: [prepared, later, repeats, rules, k],
      async *estimate(model, settings, stage) {
        const lists = new Lists(await fitOn(prepared, model, settings, stage));
        let marks: Marks[] = [];
        for (const some of [cases.slice(0, third), cases.slice(third)]) {
          marks = marks.concat(await judge.mark(lists, some, stage, metric));
          // A bias either way is one to lose, and no other metric is ever negative.
          yield Math.abs(judge.mean(marks, metric));
        }
      },
    };
  }

  const whole = await prepare(parts.all, run);
  const field = {
    models: retrievers,
    names: RETRIEVER_NAMES.filter(
      (model) => !lacked(model) && (retrievers[model].reads?.some((side) => side in sides) ?? true),
    ),
    metric,
    whole: whole.likes,
  };
  // The cart page needs `together` whichever model makes the lists. Options that were tuned for those lists would not suit it.
  const forCarts = retrievers.together.options.parse(options.model === "together" ? (options.options ?? {}) : {});
  const together =
    roles.session &&
    (await fitModel("together", retrievers.together, whole.likes, forCarts, within(run, "Finding what goes together")));
  const task: Task<EventTable, Choice, ListContents, ListEvaluation> = {
    choose: ([holdout]) => chooseModel(field, options, run, () => groundOf(holdout)),
    fit: async (rows, choice, stage) =>
      fitOn(rows === parts.all ? whole : await prepare(rows, stage), choice.model, choice.options, stage),
    measure: async (contents, rows, stage) =>
      new ListJudge(new Lists(contents), await loadHistories(engine, rows), k, isByItems).evaluate(stage),
  };

  const { choice, test, fitted } = await trainTask(task, parts, run);
  const { users, items, item } = fitted.histories;
  const sizes = { users: users.length, items: items.length, events: item.length };
  return {
    ...fitted,
    ...(together && { together }),
    report: {
      task: "recommend",
      ...choice,
      ...sizes,
      seed: run.seed,
      split: parts.split,
      metric,
      test,
      notes: run.notes,
    },
  };
}

/** One user's events say nothing about what others would like, and one item leaves nothing to choose. */
async function checkLearnable(engine: Engine, { table, label, roles }: Events): Promise<void> {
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
