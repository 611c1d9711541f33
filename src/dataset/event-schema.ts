// How a model reads what is sent to it: which field has which role, and which input of its plan.

import { mapValues } from "../base/grouping.ts";
import type { Schema } from "../expr/tree.ts";
import { isNestedValue, withFields } from "../io/flat-row.ts";
import { type ColumnRef, plainName } from "../io/input-files.ts";
import type { Cells } from "../store/entries.ts";
import { type FoundRoles, ROLES, type Role } from "./roles.ts";

/** Another name for an event's `id`, for a plan that has an input of that name. */
export const EVENT_ID = "event_id";

/** Past so many, the names that were met are forgotten. */
const MOST_NAMES = 1000;

interface PlanInputs {
  readonly inputs: Schema;
  readonly columns: Readonly<Record<string, ColumnRef>>;
  readonly id?: string;
}

export class EventSchema {
  /** Each role's column in the training files. */
  readonly roles: FoundRoles;
  /** The roles that are taken out of a row's fields: the model's, and those that any event may have. */
  readonly taken: readonly Role[];
  /** The plan's inputs that have a role. */
  readonly inputRoles: Readonly<Record<string, Role>>;
  /** By plain name. Null for a field that only the plan reads. */
  readonly #known = new Map<string, Role | null>();
  readonly #met = new Map<string, Role | null | undefined>();

  /** `also` are roles that its events may have though its files did not. */
  constructor(roles: FoundRoles, plan?: PlanInputs, also: readonly Role[] = []) {
    const inputs = mapValues(plan?.inputs ?? {}, (_, input) =>
      [plan?.columns[input] ?? input, input].map((name) => plainName(`${name}`)),
    );
    const own = ROLES.filter((role) => role in roles);
    // A plan's "time" may be "morning", and its "id" a product's.
    const isFree = (role: Role) =>
      (role !== "time" || [undefined, "time"].includes(plan?.inputs.time)) &&
      (role !== "id" || !plan?.inputs.id || plan.id === "id");
    this.roles = roles;
    this.taken = [
      ...new Set([...own, ...also, ...(["user", "item", "time", "session", "id"] as const).filter(isFree)]),
    ];
    this.inputRoles = Object.fromEntries(
      Object.entries(inputs).flatMap(([input, names]) => {
        const role =
          own.find((one) => names[0] === plainName(`${roles[one]}`)) ??
          this.taken.find((one) => !(one in roles) && names.includes(one));
        return role ? [[input, role]] : [];
      }),
    );
    for (const [input, names] of Object.entries(inputs))
      for (const name of names) this.#known.set(name, this.inputRoles[input] ?? null);
    this.#known.set(plainName(EVENT_ID), null);
    for (const role of this.taken) this.#known.set(role, role);
    for (const role of own) this.#known.set(plainName(`${roles[role]}`), role);
  }

  /** Whether the model has any use for a field. */
  reads(name: string): boolean {
    return this.#roleOf(name) !== undefined;
  }

  /** The row with each role under its own name. If that is there too, the files' name for it wins. */
  named(given: Cells): Cells {
    // A stored event has its roles as they were read, beside the objects that they came from.
    const isOpen = (role: Role | null | undefined) =>
      role === null || (role !== undefined && (given[role] === undefined || isNestedValue(given[role])));
    const row = withFields(given, (name) => isOpen(this.#roleOf(name)));
    // Where the files number their orders in "id", that is still the id of an event which goes by the roles' own names.
    const keepsId = this.#roleOf("id") === "session" && row.item !== undefined && !(`${this.roles.item}` in row);
    const moved = Object.keys(row).filter(
      (name) => (this.#roleOf(name) ?? name) !== name && !(keepsId && name === "id"),
    );
    if (moved.length === 0) return row;
    const kept = Object.entries(row).filter(([name]) => !moved.includes(name));
    return Object.fromEntries([...kept, ...moved.map((name) => [this.#roleOf(name), row[name]])]);
  }

  /** A row as the plan reads it, for a library call and a request alike. Without a time, it is for the given one. */
  inputsOf(given: Cells, time?: number): Cells {
    const named = this.named(given);
    const isTimed = time !== undefined && this.taken.includes("time");
    const row: Cells = isTimed ? { ...named, time: named.time ?? new Date(time) } : named;
    const own = Object.entries(this.inputRoles).filter(([, role]) => row[role] !== undefined);
    return { ...row, ...Object.fromEntries(own.map(([input, role]) => [input, row[role]])) };
  }

  /** The plan's input that has a role, if any does. */
  inputOf(role: Role): string | undefined {
    return Object.keys(this.inputRoles).find((input) => this.inputRoles[input] === role);
  }

  #roleOf(name: string): Role | null | undefined {
    if (this.#met.size > MOST_NAMES) this.#met.clear();
    if (!this.#met.has(name)) this.#met.set(name, this.#known.get(plainName(name)));
    return this.#met.get(name);
  }
}
