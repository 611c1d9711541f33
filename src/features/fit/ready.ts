// A plan's trees, made ready to fit: rows get their folds, and fitted nodes and histories their numbers.

import type { StateSpec } from "../../aggregates/state.ts";
import { UsageError } from "../../base/errors.ts";
import { groupBy, numbering } from "../../base/grouping.ts";
import { quoted } from "../../base/words.ts";
import { ordinal } from "../../engine/query.ts";
import { finite, scramble } from "../../expr/arithmetic.ts";
import { coalesce, isNull, not, when } from "../../expr/conditions.ts";
import { type Exprs, nodesOf, rewrite, tainted } from "../../expr/rewrite.ts";
import { simplify } from "../../expr/simplify.ts";
import { hashText } from "../../expr/text.ts";
import type { Expr, Numeric } from "../../expr/tree.ts";
import { stateFor } from "../execute/state-uses.ts";
import {
  type HistorySpec,
  historyArgs,
  isFitted,
  isHistory,
  isTrainingRow,
  isTrainingTable,
  mayBeTraining,
  statistic,
} from "../nodes.ts";
import { type Key, keyText } from "../operators/keys.ts";

const CAN_OVERFLOW = ["add", "subtract", "multiply", "divide", "modulo"];
const TESTS_A_VALUE = ["less", "equal", "isNull", "coalesce"];

export function readyToFit(exprs: Exprs, id: Key | undefined, seed: number): { exprs: Exprs; stateSpecs: StateSpec[] } {
  checkFoldsStayApart(exprs);
  const drawFrom = (key: Key) => scramble(hashText(keyText(key)), seed);
  const own = id ? drawFrom(id) : scramble(ordinal, seed);
  // With ids, each training row's draw is saved, so that it needs nothing but its id to find its fold again.
  const saved = (drawn: Expr<"integer">) => (id ? statistic({ of: "min" }, "integer", drawn, id) : drawn);
  const withFolds = rewrite(exprs, (expr) => {
    const { op, args } = expr;
    if (op === "isTrainingRow") return id ? when(mayBeTraining, not(isNull(saved(own))), false) : isTrainingTable;
    if (op === "draw") return saved(args[0] ? coalesce(drawFrom(args[0] as Key), own) : own);
    // Infinity and NaN are null, and engines compare NaN in different ways.
    if (!TESTS_A_VALUE.includes(op)) return undefined;
    return { ...expr, args: args.map((arg) => (CAN_OVERFLOW.includes(arg.op) ? finite(arg as Numeric) : arg)) };
  });
  const plain = simplify(withFolds);
  const { stateSpecs, places } = arrangeStates(plain);
  const numberOf = numbering<Expr>();
  const numbered = rewrite(plain, (expr, original) => {
    const more = isFitted(expr)
      ? { id: numberOf(original) }
      : isHistory(expr)
        ? { place: places.get(original) }
        : undefined;
    return more && { ...expr, param: { ...(expr.param as object), ...more } };
  });
  return { exprs: numbered, stateSpecs };
}

/**
 * The out-of-fold values of a row's neighbours are made from its own label, so pooling them would hand that label back.
 * A statistic of all rows is the same for each, and tells none apart.
 */
function checkFoldsStayApart(exprs: Exprs): void {
  const byFolds = tainted(exprs, (expr) => expr === isTrainingRow);
  const pools = (expr: Expr) =>
    isHistory(expr) || (isFitted(expr) && expr.op !== "vocabulary" && expr.args[0].op !== "literal");
  const leaking = tainted(exprs, (expr) => byFolds.has(expr) && pools(expr));
  const name = Object.keys(exprs).find((output) => leaking.has(exprs[output]));
  if (name === undefined) return;
  throw new UsageError(
    `${quoted(name)} takes a history or a group's statistic of a target encoding by folds, which would leak each row's label to it. Give targetEncode an "at".`,
  );
}

/** Histories share a state if they have the same key and times, and lie equally deep, so that none waits for another. */
function arrangeStates(exprs: Exprs): { stateSpecs: StateSpec[]; places: Map<Expr, HistorySpec["place"]> } {
  const nodes = nodesOf(exprs);
  const depths = new Map<Expr, number>();
  for (const expr of nodes)
    depths.set(expr, Math.max(0, ...expr.args.map((arg) => (depths.get(arg) ?? 0) + Number(isHistory(arg)))));
  const numberOf = numbering<Expr>();
  const groups = groupBy(nodes.filter(isHistory), (expr) => {
    const { key, at, known } = historyArgs(expr);
    return [...[key, at, known].map(numberOf), depths.get(expr), (expr.param as HistorySpec).window.ties].join();
  });

  const places = new Map<Expr, HistorySpec["place"]>();
  const stateSpecs = [...groups.values()].map((members, slot) => {
    const { spec, placed } = stateFor(
      members.map((member) => ({ ...(member.param as HistorySpec), value: historyArgs(member).value })),
    );
    for (const [place, member] of members.entries()) places.set(member, { slot, ...placed[place] });
    return spec;
  });
  return { stateSpecs, places };
}
