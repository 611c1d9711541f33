// From an event or a request's row to the inputs of a plan.

import { RecsmithError } from "../base/errors.ts";
import type { Form } from "../data/form.ts";
import type { Row } from "../expr/tree.ts";
import { LivePlan } from "../features/live.ts";
import type { State } from "../features/state.ts";
import type { Cells, EventEntry } from "../store/entries.ts";

/** From a user's id to the one that the model is to know them by. */
type Alias = (user: string) => string;

export class Feed {
  readonly state: State;
  readonly #form: Form;
  readonly #withheld: Cells;
  readonly #fitted: LivePlan;

  constructor(state: State, form: Form, withheld: readonly string[]) {
    this.state = state;
    this.#form = form;
    this.#withheld = Object.fromEntries(withheld.map((input) => [input, null]));
    this.#fitted = new LivePlan(state);
  }

  /** From a row that `Form.inputsOf` has named. */
  read(named: object, alias: Alias): Row {
    const [row, user] = [this.#fitted.read(named), this.#form.inputOf("user") ?? ""];
    return typeof row[user] === "string" ? { ...row, [user]: alias(row[user]) } : row;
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

  /** What an event adds to the histories, if anything. */
  eventOf({ row, time }: EventEntry, alias: Alias): Row | undefined {
    return this.state.snapshots.length === 0 ? undefined : this.cellsOf(row, time, alias);
  }

  #read(row: Cells, time: number, alias: Alias): Row {
    return this.read({ ...this.#form.inputsOf(row, time), ...this.#withheld }, alias);
  }
}
