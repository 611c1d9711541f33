// A fitted plan for one row at a time: the same trees as for a table, run in JavaScript.

import { OnlineState } from "../../aggregates/online.ts";
import type { Snapshot } from "../../aggregates/state.ts";
import { RecsmithError } from "../../base/errors.ts";
import type { JsPrimitive } from "../../expr/primitives/primitive.ts";
import { toProgram } from "../../expr/program.ts";
import { type Exprs, nodesOf, rewrite } from "../../expr/rewrite.ts";
import { type Expr, isTextual, type Row, type Value } from "../../expr/tree.ts";
import { rowReader } from "../../io/row.ts";
import { columnsIn, neededColumns } from "../inputs.ts";
import { type HistorySpec, isHistory, placeOf } from "../nodes.ts";
import { columnExprs, type Layout } from "../outputs.ts";
import { layoutOf, type PlanState, runnable } from "../state.ts";
import { stateUses, tooEarly } from "./state-uses.ts";

type Program = ReturnType<typeof toProgram>;

export class LivePlan {
  readonly #states: readonly OnlineState[];
  /** From an object to the plan's inputs, and from those to its outputs. */
  readonly read: (given: object) => Row;
  readonly run: Program;
  /** What a row gives each state: the key, the time at which it is known, and then each value. */
  readonly #inputs: readonly { readonly state: OnlineState; readonly parts: Program }[];

  constructor(planState: PlanState, layout: readonly Layout[] = layoutOf(planState)) {
    const { settings, exprs, tables, snapshots } = planState;
    this.#states = settings.stateSpecs.map((spec, place) => new OnlineState(spec, snapshots[place]));
    const columns = columnExprs(layout, runnable(exprs, settings.joins, tables, "other"));
    const history = (mayBeLate: boolean): JsPrimitive => ({
      js: (expr) => this.#historyReader(expr, mayBeLate),
      takesNull: true,
    });
    // Reading a history takes only the key and the time.
    const compile = (trees: Exprs, mayBeLate = false) =>
      toProgram(
        rewrite(trees, (expr) => (isHistory(expr) ? { ...expr, args: expr.args.slice(0, 2) } : undefined)),
        { history: history(mayBeLate) },
      );
    const times = Object.keys(neededColumns(settings.inputs, columns)).filter(
      (name) => settings.inputs[name] === "time",
    );
    this.read = rowReader(columnsIn(settings.inputs, columns), { ...settings, required: times });
    this.run = compile(columns);
    this.#inputs = stateUses(nodesOf(columns), settings.stateSpecs).map(({ slot, key, known, values }) => ({
      state: this.#states[slot],
      parts: compile(Object.fromEntries([key, known, ...values].entries()), true),
    }));
  }

  transform(given: object): Row {
    return this.run(this.read(given));
  }

  /** An event from before the histories' end is refused, since nothing here can tell whether they have it. Gives its inputs. */
  observe(given: object): Row {
    const row = this.read(given);
    this.add(row, true);
    return row;
  }

  /** Takes an event, as `read` gives it. One from before the histories' end counts at its own time, unless it is `refusedLate`. */
  add(row: Row, refusedLate = false): void {
    const events = this.#inputs.map(({ state, parts }) => {
      const [key, time, ...values] = Object.values(parts(row)) as [
        string | null,
        number | null,
        ...(string | number | null)[],
      ];
      return { state, key, time, values };
    });
    for (const { state, time } of events)
      if (refusedLate && time !== null && time < state.horizon)
        throw new RecsmithError(`An event at ${tooEarly(time, state.horizon)}. Fit again to include it.`);
    for (const { state, key, time, values } of events) if (key !== null && time !== null) state.add(key, time, values);
  }

  snapshots(): Snapshot[] {
    return this.#states.map((state) => state.snapshot());
  }

  /** A late event's own value may need a history, which can be read no earlier than its end. */
  #historyReader(expr: Expr, mayBeLate: boolean): (key: string | null, time: number | null) => Value {
    const { aggregation, column, slot: place } = placeOf(expr);
    const { field } = expr.param as HistorySpec;
    const state = this.#states[place];
    const coded = isTextual(expr.kind);
    return (key, time) => {
      if (time !== null && time < state.horizon && !mayBeLate)
        throw new RecsmithError(`A row at ${tooEarly(time, state.horizon)}, so its features would see the future.`);
      if (key === null || time === null) return null;
      const result = state.read(key, Math.max(time, state.horizon), aggregation)[field];
      return Number.isNaN(result) ? null : coded ? state.textOf(column, result) : result;
    };
  }
}
