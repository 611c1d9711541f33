// How a model reads what is sent to it: which field has which role, and which input of its plan.

import { mapValues } from "../base/grouping.ts";
import { plainName } from "../data/read/sheets.ts";
import { type FoundRoles, ROLES, type Role } from "../data/roles.ts";
import type { Settings } from "../features/state.ts";
import type { Cells } from "../store/entries.ts";

/** Another name for an event's `id`, for a plan that has an input of that name. */
export const EVENT_ID = "event_id";

/** Past so many, the names that were met are forgotten. */
const MOST_NAMES = 1000;

export class Form {
  /** Each role's column in the training files. */
  readonly roles: FoundRoles;
  /** The roles that are taken out of a row's fields: the model's, and those that any event may have. */
  readonly taken: readonly Role[];
  /** The plan's inputs that have a role. */
  readonly inputRoles: Readonly<Record<string, Role>>;
  /** By plain name. Null for a field that only the plan reads. */
  readonly #known = new Map<string, Role | null>();
  readonly #met = new Map<string, Role | null | undefined>();

  constructor(roles: FoundRoles, plan?: Pick<Settings, "inputs" | "columns" | "id">) {
    const inputs = mapValues(plan?.inputs ?? {}, (_, input) =>
      [plan?.columns[input] ?? input, input].map((name) => plainName(`${name}`)),
    );
    const own = ROLES.filter((role) => role in roles);
    // A plan's "time" may be "morning", and its "id" a product's.
    const isFree = (role: Role) =>
      (role !== "time" || [undefined, "time"].includes(plan?.inputs.time)) &&
      (role !== "id" || !plan?.inputs.id || plan.id === "id");
    this.roles = roles;
    this.taken = [...new Set([...own, ...(["user", "item", "time", "session", "id"] as const).filter(isFree)])];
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
  named(row: Cells): Cells {
    const moved = Object.keys(row).filter((name) => (this.#roleOf(name) ?? name) !== name);
    if (moved.length === 0) return row;
    const kept = Object.entries(row).filter(([name]) => !moved.includes(name));
    return Object.fromEntries([...kept, ...moved.map((name) => [this.#roleOf(name), row[name]])]);
  }

  /** A named row, as the plan reads it. */
  forPlan(row: Cells): Cells {
    const given = Object.entries(this.inputRoles).filter(([, role]) => row[role] !== undefined);
    return { ...row, ...Object.fromEntries(given.map(([input, role]) => [input, row[role]])) };
  }

  #roleOf(name: string): Role | null | undefined {
    if (this.#met.size > MOST_NAMES) this.#met.clear();
    if (!this.#met.has(name)) this.#met.set(name, this.#known.get(plainName(name)));
    return this.#met.get(name);
  }
}
