// A fitted plan for one row at a time: the same trees as for a table, and the same generated code.

import { OnlineState } from "../../aggregates/online.ts";
import type { Snapshot } from "../../aggregates/state.ts";
import { toProgram } from "../../expr/program.ts";
import type { Row, Value } from "../../expr/tree.ts";
import { rowReader } from "../../io/row.ts";
import { columnsIn, neededColumns } from "../inputs.ts";
import type { JoinedTables } from "../joins.ts";
import type { Layout } from "../outputs.ts";
import { columnExprs } from "../outputs.ts";
import type { PlanState } from "../state.ts";
import { layoutOf, runnable } from "../state.ts";
import { forReading, LiveHistories } from "./live-histories.ts";

export class LivePlan {
  /** From an object to the plan's inputs, and from those to its outputs. */
  readonly read: (given: object) => Row;
  readonly run: (row: Row) => Record<string, Value>;
  readonly state: PlanState;
  readonly #layout: readonly Layout[];
  readonly #states: readonly OnlineState[];
  readonly #histories: LiveHistories;

  /** It shares the histories of an `earlier` one. */
  constructor(planState: PlanState, layout: readonly Layout[] = layoutOf(planState), earlier?: LivePlan) {
    const { settings, exprs, tables, snapshots } = planState;
    const columns = columnExprs(layout, runnable(exprs, settings.joins, tables, "other"));
    const times = Object.keys(neededColumns(settings.inputs, columns)).filter(
      (name) => settings.inputs[name] === "time",
    );
    this.state = planState;
    this.#layout = layout;
    this.#states = earlier
      ? earlier.#states
      : settings.stateSpecs.map((spec, place) => new OnlineState(spec, snapshots[place]));
    this.#histories = new LiveHistories(columns, settings.stateSpecs, this.#states);
    this.read = rowReader(columnsIn(settings.inputs, columns), { ...settings, required: times });
    this.run = toProgram(forReading(columns), this.#histories.primitives(false));
  }

  /** The same plan and histories, with other joined tables. */
  withTables(tables: JoinedTables): LivePlan {
    return tables === this.state.tables ? this : new LivePlan({ ...this.state, tables }, this.#layout, this);
  }

  transform(given: object): Row {
    return this.run(this.read(given));
  }

  /** An event from before the histories' end is refused, since nothing here can tell whether they have it. Gives its inputs. */
  observe(given: object): Row {
    const row = this.read(given);
    this.#histories.add(row, true);
    return row;
  }

  /** Takes an event, as `read` gives it. One from before the histories' end counts at its own time. */
  add(row: Row): void {
    this.#histories.add(row);
  }

  /** See `LiveHistories.compact`. */
  compact(input: string, time: number): number {
    return this.#histories.compact(input, time);
  }

  snapshots(): Snapshot[] {
    return this.#states.map((state) => state.snapshot());
  }
}
