// A history by user is not stored. It is folded for each request, from the events of the user who asks.

import type { Exprs } from "../../../expr/rewrite.ts";
import { rewrite } from "../../../expr/rewrite.ts";
import type { Expr } from "../../../expr/tree.ts";
import type { HistoryArgs, HistorySpec } from "../../nodes.ts";
import { history, historyArgs, isHistory } from "../../nodes.ts";
import { historyKey } from "../../operators/history.ts";
import type { Key } from "../../operators/keys.ts";

export const isFold = ({ op }: Expr): boolean => op === "fold-by-user";

/** `parts` are the rest of its key. */
export function foldArgs({
  args: [at, known, value, ...parts],
}: Expr): Omit<HistoryArgs, "key"> & { parts: readonly Expr[] } {
  return { at, known, value, parts } as ReturnType<typeof foldArgs>;
}

/** The histories whose key has this input, as folds. Fitting passes over those. */
export function withFolds(exprs: Exprs, user: string): Exprs {
  const isUser = ({ op, param }: Expr) => op === "column" && param === user;
  return rewrite(exprs, (expr, original) => {
    if (!isHistory(expr)) return undefined;
    const { key, at, known, value } = historyArgs(expr);
    const parts = key.op === "cross" || key.op === "crossEach" ? key.args : [key];
    // A stored history takes every user's events, so whatever it reads of them is stored too.
    if (!parts.some(isUser)) return original;
    return { ...expr, op: "fold-by-user", args: [at, known, value, ...parts.filter((part) => !isUser(part))] };
  });
}

/** The folds as histories again, for a table in which `asker` tells the requests apart. */
export const withoutFolds = (exprs: Exprs, asker: Key): Exprs =>
  rewrite(exprs, (expr) => {
    if (!isFold(expr)) return undefined;
    const { parts, ...args } = foldArgs(expr);
    const { place: _, ...spec } = expr.param as HistorySpec;
    return history(spec, expr.kind, { ...args, key: historyKey([asker, ...(parts as Key[])]) });
  });
