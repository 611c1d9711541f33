// A fitted plan's histories, for one row or one event at a time.

import type { LiveHistory } from "../../aggregates/online.ts";
import type { StateSpec } from "../../aggregates/state.ts";
import { AFTER_ALL } from "../../aggregates/window.ts";
import { RecsmithError } from "../../base/errors.ts";
import { lazy } from "../../base/lazy.ts";
import type { OtherPrimitives } from "../../expr/program.ts";
import { toProgram } from "../../expr/program.ts";
import type { Exprs } from "../../expr/rewrite.ts";
import { nodesOf, rewrite } from "../../expr/rewrite.ts";
import type { Expr, Row, Value } from "../../expr/tree.ts";
import { isTextual } from "../../expr/tree.ts";
import type { HistorySpec } from "../nodes.ts";
import { isHistory, placeOf } from "../nodes.ts";
import { type StateUse, stateUses, tooEarly } from "./state-uses.ts";

type Key = string | readonly string[] | null;

/** Reading a history takes only the key and the time. */
export const forReading = (trees: Exprs): Exprs =>
  rewrite(trees, (expr) => (isHistory(expr) ? { ...expr, args: expr.args.slice(0, 2) } : undefined));

export class LiveHistories {
  readonly states: readonly LiveHistory[];
  readonly #uses: () => readonly StateUse[];
  /** What a row gives each state: the key, the time at which it is known, and then each value. */
  readonly #inputs: () => readonly { readonly state: LiveHistory; readonly parts: (row: Row) => Row }[];

  /** `trees` are runnable, and have all the history nodes. */
  constructor(trees: Exprs, specs: readonly StateSpec[], states: readonly LiveHistory[]) {
    this.states = states;
    this.#uses = lazy(() => stateUses(nodesOf(trees), specs));
    this.#inputs = lazy(() =>
      this.#uses().map(({ slot, key, known, values }) => ({
        state: states[slot],
        parts: toProgram(forReading(Object.fromEntries([key, known, ...values].entries())), this.primitives(true)),
      })),
    );
  }

  /** For trees that are `forReading`. A late event's own value may need a history, which is then read at its end. */
  primitives(mayBeLate: boolean): OtherPrimitives {
    return { history: { js: (expr) => this.reader(expr, mayBeLate), takesNull: true } };
  }

  /** An event from before the histories' end counts at its own time, unless it is `refusedLate`. */
  add(row: Row, refusedLate = false): void {
    const events = this.#inputs().map(({ state, parts }) => {
      const [key, time, ...values] = Object.values(parts(row)) as [Key, number | null, ...(string | number | null)[]];
      return { state, key, time, values };
    });
    for (const { state, time } of events)
      if (refusedLate && time !== null && time < state.horizon)
        throw new RecsmithError(`An event at ${tooEarly(time, state.horizon)}. Fit again to include it.`);
    for (const { state, key, time, values } of events)
      if (time !== null) for (const one of typeof key === "string" ? [key] : (key ?? [])) state.add(one, time, values);
  }

  /**
   * Keeps only what a row needs whose `input` is this time or later. A history that is read at a time which depends on any
   * other input stays whole. Gives the size of the largest that was compacted.
   */
  compact(input: string, time: number): number {
    const horizons = this.#uses()
      .filter(({ at }) => nodesOf([at]).every(({ op, param }) => op !== "column" || param === input))
      .map(({ slot, at }) => {
        const { horizon } = toProgram(forReading({ horizon: at }), this.primitives(true))({ [input]: time });
        return { state: this.states[slot], horizon: (horizon as number | null) ?? Number.NaN };
      });
    return Math.max(0, ...horizons.map(({ state, horizon }) => state.compact(horizon)));
  }

  reader(expr: Expr, mayBeLate: boolean): (key: Key, time: number | null) => Value {
    const { aggregation, column, slot } = placeOf(expr);
    const { field, window } = expr.param as HistorySpec;
    const state = this.states[slot];
    const coded = isTextual(expr.kind);
    return (key, time) => {
      const { horizon } = state;
      if (time !== null && time < horizon && !mayBeLate)
        throw new RecsmithError(`A row at ${tooEarly(time, horizon)}, so its features would see the future.`);
      if (key === null || time === null) return null;
      // Of single events, those that came before a row are all that have come.
      const at = window.ties ? AFTER_ALL : Math.max(time, horizon);
      const result =
        typeof key === "string"
          ? state.read(key, at, aggregation)[field]
          : meanOfKnown(key.map((one) => state.read(one, at, aggregation)[field]));
      return Number.isNaN(result) ? null : coded ? state.textOf(column, result) : result;
    };
  }
}

function meanOfKnown(values: readonly number[]): number {
  const known = values.filter((value) => !Number.isNaN(value));
  return known.reduce((sum, value) => sum + value, 0) / known.length;
}
