// A fitted plan for one row at a time: the same trees as for a table, run in JavaScript.

import { RecsmithError } from "../base/errors.ts";
import { rowReader } from "../data/read/row.ts";
import type { JsPrimitive } from "../expr/primitives/primitive.ts";
import { toProgram } from "../expr/program.ts";
import { type Exprs, nodesOf, rewrite } from "../expr/rewrite.ts";
import { type Expr, isTextual, type Row, type Value } from "../expr/tree.ts";
import type { Snapshot } from "../history/ledger.ts";
import { LiveLedger } from "../history/live.ts";
import { columnsIn, neededColumns } from "./inputs.ts";
import { ledgerUses, tooEarly } from "./ledgers.ts";
import { type HistorySpec, isHistory, placeOf } from "./nodes.ts";
import { columnExprs, type Layout } from "./outputs.ts";
import { layoutOf, runnable, type State } from "./state.ts";

type Program = ReturnType<typeof toProgram>;

export class LivePlan {
  readonly #ledgers: readonly LiveLedger[];
  /** From an object to the plan's inputs, and from those to its outputs. */
  readonly read: (given: object) => Row;
  readonly run: Program;
  /** What a row gives each ledger: the key, the time at which it is known, and then each value. */
  readonly #feeds: readonly { readonly ledger: LiveLedger; readonly parts: Program }[];

  constructor(state: State, layout: readonly Layout[] = layoutOf(state)) {
    const { settings, exprs, tables, snapshots } = state;
    this.#ledgers = settings.ledgers.map((spec, place) => new LiveLedger(spec, snapshots[place]));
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
    this.#feeds = ledgerUses(nodesOf(columns), settings.ledgers).map(({ ledger, key, known, values }) => ({
      ledger: this.#ledgers[ledger],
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
    const events = this.#feeds.map(({ ledger, parts }) => {
      const [key, time, ...values] = Object.values(parts(row)) as [
        string | null,
        number | null,
        ...(string | number | null)[],
      ];
      return { ledger, key, time, values };
    });
    for (const { ledger, time } of events)
      if (refusedLate && time !== null && time < ledger.horizon)
        throw new RecsmithError(`An event at ${tooEarly(time, ledger.horizon)}. Fit again to include it.`);
    for (const { ledger, key, time, values } of events)
      if (key !== null && time !== null) ledger.add(key, time, values);
  }

  snapshots(): Snapshot[] {
    return this.#ledgers.map((ledger) => ledger.snapshot());
  }

  /** A late event's own value may need a history, which can be read no earlier than its end. */
  #historyReader(expr: Expr, mayBeLate: boolean): (key: string | null, time: number | null) => Value {
    const { fold, column, ledger: place } = placeOf(expr);
    const { field } = expr.param as HistorySpec;
    const [ledger, coded] = [this.#ledgers[place], isTextual(expr.kind)];
    return (key, time) => {
      if (time !== null && time < ledger.horizon && !mayBeLate)
        throw new RecsmithError(`A row at ${tooEarly(time, ledger.horizon)}, so its features would see the future.`);
      if (key === null || time === null) return null;
      const result = ledger.read(key, Math.max(time, ledger.horizon), fold)[field];
      return Number.isNaN(result) ? null : coded ? ledger.textOf(column, result) : result;
    };
  }
}
