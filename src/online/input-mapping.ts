// From an event or a request's row to the inputs of a plan.

import { RecsmithError } from "../base/errors.ts";
import type { EventSchema } from "../dataset/event-schema.ts";
import type { Row } from "../expr/tree.ts";
import { LivePlan } from "../features/execute/live.ts";
import type { PlanState } from "../features/state.ts";
import type { Cells, EventEntry } from "../store/entries.ts";

/** From a user's id to the one that the model is to know them by. */
type Alias = (user: string) => string;

export class InputMapping {
  readonly state: PlanState;
  readonly #eventSchema: EventSchema;
  readonly #withheld: Cells;
  readonly #fitted: LivePlan;

  constructor(state: PlanState, eventSchema: EventSchema, withheld: readonly string[]) {
    this.state = state;
    this.#eventSchema = eventSchema;
    this.#withheld = Object.fromEntries(withheld.map((input) => [input, null]));
    this.#fitted = new LivePlan(state);
  }

  /** From a row that `Form.inputsOf` has named. */
  read(named: object, alias: Alias): Row {
    const row = this.#fitted.read(named);
    const user = this.#eventSchema.inputOf("user") ?? "";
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
    return this.read({ ...this.#eventSchema.inputsOf(row, time), ...this.#withheld }, alias);
  }
}
