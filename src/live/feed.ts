// From an event or a request's row to the inputs of a plan.

import { RecsmithError } from "../base/errors.ts";
import type { Row } from "../expr/tree.ts";
import { LivePlan } from "../features/live.ts";
import type { State } from "../features/state.ts";
import type { Cells, EventEntry } from "../store/entries.ts";
import type { Form } from "./form.ts";

/** From a user's id to the one that the model is to know them by. */
type Alias = (user: string) => string;

export class Feed {
  readonly state: State;
  /** Where the fitted histories end. */
  readonly horizon: number;
  readonly #form: Form;
  readonly #withheld: Cells;
  readonly #fitted: LivePlan;

  constructor(state: State, form: Form, withheld: readonly string[]) {
    this.state = state;
    this.horizon = Math.max(...state.snapshots.map(({ ledger }) => ledger.horizon));
    this.#form = form;
    this.#withheld = Object.fromEntries(withheld.map((input) => [input, null]));
    this.#fitted = new LivePlan(state);
  }

  /** A request's row. Without a time, it is for the given one. */
  inputsOf(given: Cells, time: number, alias: Alias): Cells {
    const row = this.#form.named(given);
    const isId = typeof row.user === "string" || Number.isSafeInteger(row.user);
    return this.#form.forPlan({
      ...row,
      ...(this.#form.taken.includes("time") && { time: row.time ?? new Date(time) }),
      ...(isId && { user: alias(`${row.user}`) }),
    });
  }

  /** Throws if the plan cannot read the event. */
  check({ row, time }: EventEntry): void {
    this.#read(row, time, String);
  }

  /** Undefined if the plan cannot read them, as may happen to an event that an earlier model took. */
  cellsOf(row: Cells, time = 0, alias: Alias = String): Row | undefined {
    try {
      return this.#read(row, time, alias);
    } catch (error) {
      if (error instanceof RecsmithError) return undefined;
      throw error;
    }
  }

  /**
   * What an event adds to the histories, if anything. Their past cannot be reopened: an event in the files' time adds
   * nothing, and one that a training on the store just missed enters at their end.
   */
  eventOf({ row, time }: EventEntry, filesEnd: number, alias: Alias): Row | undefined {
    if (this.state.snapshots.length === 0 || time < filesEnd) return undefined;
    return this.cellsOf(row, Math.max(time, this.horizon), alias);
  }

  #read(row: Cells, time: number, alias: Alias): Row {
    return this.#fitted.read({ ...this.inputsOf(row, time, alias), ...this.#withheld });
  }
}
