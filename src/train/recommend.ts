// The top-N task.

import { RecsmithError } from "../base/errors.ts";
import { checkpoint } from "../base/run.ts";
import { quoted } from "../base/words.ts";
import type { Events, EventTable } from "../data/events.ts";
import { type Histories, loadHistories } from "../data/histories.ts";
import { type LikeMatrix, likeMatrix } from "../data/likes.ts";
import type { Parts } from "../data/splits.ts";
import type { Engine } from "../engine/engine.ts";
import { fetchRows } from "../engine/query.ts";
import { retrievers } from "../models/retrievers.ts";
import type { Contents, Evaluation, Settings } from "../recommender/contents.ts";
import { Lists } from "../recommender/lists.ts";
import { measureLists } from "../recommender/measure.ts";
import type { Task } from "./protocol.ts";

export function recommendTask(
  engine: Engine,
  events: Events,
  parts: Parts,
  candidates: readonly Settings[],
  k: number,
): Task<EventTable, Settings, Contents, Evaluation> {
  // Candidates are fitted on the same rows one after another, so the last rows prepared are worth keeping.
  let prepared: { rows: EventTable; histories: Histories; likes: LikeMatrix } | undefined;
  return {
    all: events.table,
    validation: parts.validation,
    test: parts.test,
    candidates,
    async fit(rows, settings, run) {
      await checkpoint(run, { stage: "preparing" });
      if (prepared?.rows !== rows) {
        const histories = await loadHistories(engine, rows);
        prepared = { rows, histories, likes: likeMatrix(histories) };
      }
      const { histories, likes } = prepared;
      const retriever = await retrievers[settings.model].fit(likes, settings.options, run);
      return { settings, histories, retriever, fallback: await retrievers.popular.fit(likes, {}, run) };
    },
    measure: async (contents, rows, run) =>
      measureLists(new Lists(contents), await loadHistories(engine, rows), k, run),
    merit: ({ metrics }) => metrics?.ndcg ?? 0,
  };
}

/** One user's events say nothing about what others would like, and one item leaves nothing to choose. */
export async function checkLearnable(engine: Engine, { table, label, roles }: Events): Promise<void> {
  for (const role of ["user", "item"] as const) {
    const query = `SELECT min(events.${role}) AS first, max(events.${role}) AS last FROM ${table.sql} AS events`;
    const [{ first, last }] = await fetchRows<{ first: string; last: string }>(engine, query);
    if (first !== last) continue;
    throw new RecsmithError(
      `There is only one ${role} in ${label} (${quoted(first)}), and training needs at least two. If column ${quoted(`${roles[role]}`)} is the wrong one, use --columns ${role}=NAME.`,
    );
  }
}
