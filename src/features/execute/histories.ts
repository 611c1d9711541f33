// A table's histories: where they start from, and one sweep for the states that have the same times.

import type { Snapshot, StateSpec } from "../../aggregates/state.ts";
import { emptySnapshot } from "../../aggregates/state.ts";
import { RecsmithError } from "../../base/errors.ts";
import { lazy } from "../../base/lazy.ts";
import { option } from "../../base/option-names.ts";
import type { Run } from "../../base/run.ts";
import { counted } from "../../base/words.ts";
import { and, atMost, equal, not, when } from "../../expr/conditions.ts";
import { nodesOf } from "../../expr/rewrite.ts";
import type { Condition, Expr, Schema } from "../../expr/tree.ts";
import { literal } from "../../expr/tree.ts";
import { isGiven, isRepeated, REPEATED } from "./given-history.ts";
import type { Relation, SweepInput, Swept } from "./relation.ts";
import { counts, totals } from "./relation.ts";
import type { StateUse } from "./state-uses.ts";
import { tooEarly } from "./state-uses.ts";

export interface Sweeping {
  readonly run: Run;
  readonly specs: readonly StateSpec[];
  /** Where the histories stand before the table. Absent if they start with it. */
  readonly snapshots?: readonly Snapshot[];
  /** Whether the histories after the table will be asked for. */
  readonly needsStates?: boolean;
}

export interface Histories extends Omit<Swept, "states"> {
  /** By state. */
  readonly snapshots: ReadonlyMap<number, () => Promise<Snapshot>>;
}

/** Without the columns to be `carried` along, only the final states are worked out. */
export async function sweepHistories(
  context: Sweeping,
  relation: Relation,
  uses: readonly StateUse[],
  carried?: Schema,
): Promise<Histories> {
  const { specs, needsStates = false } = context;
  const { at } = uses[0];
  const { continued, covered, last } = await chooseStart(context, relation, uses[0]);
  const inputs = uses.map(
    (use): SweepInput => ({
      ...use,
      key: covered ? when(not(covered), use.key) : use.key,
      values: REPEATED in relation.schema ? use.values.map((value) => when(not(isRepeated), value)) : use.values,
      readers: carried ? use.readers : [],
      spec: specs[use.slot],
      start: (continued && context.snapshots?.[use.slot]) || emptySnapshot(specs[use.slot]),
    }),
  );
  const { states, ...swept } = await relation.sweep(inputs, {
    until: last ?? Number.NEGATIVE_INFINITY,
    carried,
    needsStates,
  });
  const atEnd = lazy(async () => {
    const own = rowTimeIn(at);
    if (own === at) return counts(relation, { rowsAtHorizon: equal(at, last) });
    const { latest } = await totals(relation, { latest: ["max", own] });
    return { ...(await counts(relation, { rowsAtHorizon: equal(own, latest) })), lastRowTime: latest ?? undefined };
  });
  const snapshotOf = (place: number) => async () => ({ ...(await states[place]()), ...(await atEnd()) });
  return { ...swept, snapshots: new Map(uses.map(({ slot }, place) => [slot, snapshotOf(place)])) };
}

/** The input that a history's time is worked out from. The columns that a sweep adds start with _ and a digit. */
const rowTimeIn = (at: Expr<"time">): Expr<"time"> =>
  (nodesOf([at]).find(
    ({ op, kind, param }) => op === "column" && kind === "time" && !/^_\d/.test(param as string),
  ) as Expr<"time">) ?? at;

interface Start {
  /** Whether the fitted history carries on, or the table and the rows given with it are all the history there is. */
  readonly continued: boolean;
  /** The given rows that the fitted history already holds. */
  readonly covered?: Condition;
  /** The latest time of any row. */
  readonly last: number | null;
}

async function chooseStart({ run, snapshots }: Sweeping, relation: Relation, { at, slot }: StateUse): Promise<Start> {
  if (!snapshots) return { continued: false, ...(await totals(relation, { last: ["max", at] })) };
  const {
    rowsAtHorizon,
    lastRowTime,
    state: { horizon },
  } = snapshots[slot];
  const own = lastRowTime === undefined ? at : rowTimeIn(at);
  const end = lastRowTime ?? horizon;
  const ofGiven = (time: Expr<"time">) => (relation.isAllOwn ? literal(null, "time") : when(isGiven, time));
  const { first, given, givenOwn, last } = await totals(relation, {
    first: ["min", relation.isAllOwn ? at : when(not(isGiven), at)],
    given: ["min", ofGiven(at)],
    givenOwn: ["min", ofGiven(own)],
    last: ["max", at],
  });
  if (first !== null && first < horizon) {
    if (given === null || given > first) {
      throw new RecsmithError(
        `A row at ${tooEarly(first, horizon)}, so its features would see the future. Give all that came before these rows with ${option("history")}, or fit on earlier rows.`,
      );
    }
    run.onNote("The rows start before the fitted history ends, so their history is only what was given with them.");
    return { continued: false, last };
  }
  run.onNote("History carries on from the fitted table.");
  if (givenOwn === null || givenOwn >= end) return { continued: true, last };

  const covered = and(isGiven, atMost(own, end));
  const { skipped, tied } = await counts(relation, { skipped: covered, tied: and(isGiven, equal(own, end)) });
  if (tied > rowsAtHorizon) {
    throw new RecsmithError(
      `The given history has both training rows and others at ${new Date(end).toISOString()}, which cannot be told apart. Leave the training table out of it.`,
    );
  }
  run.onNote(`Skipped ${counted(skipped, "row")} of the given history, which the fitted table already covers.`);
  return { continued: true, covered, last };
}
