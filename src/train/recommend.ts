// The top-N task.

import { RecsmithError } from "../base/errors.ts";
import { checkpoint, type NotingRun, type Run, within } from "../base/run.ts";
import { quoted } from "../base/words.ts";
import { type Events, type EventTable, readEvents } from "../data/events.ts";
import { type Histories, loadHistories } from "../data/histories.ts";
import { type LikeMatrix, likeMatrix } from "../data/likes.ts";
import type { Sheet } from "../data/read/sheets.ts";
import { splitEvents } from "../data/splits.ts";
import type { Engine } from "../engine/engine.ts";
import { fetchRows } from "../engine/query.ts";
import { RETRIEVER_NAMES, type RetrieverName, retrievers } from "../models/retrievers.ts";
import type { ListContents, ListEvaluation, ListReport, ListSettings } from "../recommender/lists/contents.ts";
import { Lists } from "../recommender/lists/lists.ts";
import { measureLists } from "../recommender/lists/measure.ts";
import { DEFAULT_CUT_OFF, type Settled } from "./options.ts";
import { type Task, trainTask } from "./protocol.ts";

type Choice = ListSettings & Partial<Pick<ListReport, "validation">>;

export async function trainLists(
  engine: Engine,
  sheets: readonly Sheet[],
  options: Settled,
  run: NotingRun,
): Promise<ListContents> {
  const { repeats = false, k = DEFAULT_CUT_OFF } = options;
  const events = await readEvents(engine, sheets, options, run);
  await checkLearnable(engine, events);
  const parts = await splitEvents(engine, events, { ...options, repeats }, run);
  const candidates = (options.model ? [options.model as RetrieverName] : RETRIEVER_NAMES).map((model) => ({
    model,
    options: retrievers[model].options.parse(options.options ?? {}),
    repeats,
    roles: events.roles,
    rules: events.rules,
  }));

  // Candidates are fitted on the same rows one after another, so the last rows prepared are worth keeping.
  let prepared: { rows: EventTable; histories: Histories; likes: LikeMatrix } | undefined;
  const task: Task<EventTable, Choice, ListContents, ListEvaluation> = {
    async choose([{ known, unseen }]) {
      if (candidates.length === 1) return candidates[0];
      const scored: { candidate: ListSettings; score: ListEvaluation }[] = [];
      for (const candidate of candidates) {
        const stage: Run = within(run, `Validating ${candidate.model}`);
        scored.push({ candidate, score: await task.measure(await task.fit(known, candidate, stage), unseen, stage) });
      }
      scored.sort((a, b) => (b.score.metrics?.ndcg ?? 0) - (a.score.metrics?.ndcg ?? 0));
      return {
        ...scored[0].candidate,
        validation: scored.map(({ candidate, score }) => ({ model: candidate.model, ...score })),
      };
    },
    async fit(rows, { validation: _, ...settings }, stage) {
      await checkpoint(stage, { stage: "preparing" });
      if (prepared?.rows !== rows) {
        const histories = await loadHistories(engine, rows);
        prepared = { rows, histories, likes: likeMatrix(histories) };
      }
      const { histories, likes } = prepared;
      const retriever = await retrievers[settings.model].fit(likes, settings.options, stage);
      return {
        task: "recommend",
        settings,
        histories,
        retriever,
        fallback: await retrievers.popular.fit(likes, {}, stage),
      };
    },
    measure: async (contents, rows, stage) =>
      measureLists(new Lists(contents), await loadHistories(engine, rows), k, stage),
  };

  const { choice, test, fitted } = await trainTask(task, parts, run);
  const { users, items, item } = fitted.histories;
  const sizes = { users: users.length, items: items.length, events: item.length };
  const { model, validation = [] } = choice;
  return {
    ...fitted,
    report: {
      task: "recommend",
      model,
      ...sizes,
      seed: run.seed,
      split: parts.split,
      validation,
      test,
      notes: run.notes,
    },
  };
}

/** One user's events say nothing about what others would like, and one item leaves nothing to choose. */
async function checkLearnable(engine: Engine, { table, label, roles }: Events): Promise<void> {
  for (const role of ["user", "item"] as const) {
    const query = `SELECT min(events.${role}) AS first, max(events.${role}) AS last FROM ${table.sql} AS events`;
    const [{ first, last }] = await fetchRows<{ first: string; last: string }>(engine, query);
    if (first !== last) continue;
    throw new RecsmithError(
      `There is only one ${role} in ${label} (${quoted(first)}), and training needs at least two. If column ${quoted(`${roles[role]}`)} is the wrong one, use --columns ${role}=NAME.`,
    );
  }
}
