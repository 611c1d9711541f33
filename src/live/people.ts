// Who is deleted or hidden. To the model, such a user goes by another id, so that nothing that it holds of them is found.

import { type Deleted, unheeded } from "../recommender/deleted.ts";
import type { Deletion, Edit, Logged } from "../store/entries.ts";
import type { Served } from "./served.ts";

export class People {
  readonly hidden = new Set<string>();
  /** Its position, or 0 if the log has none. */
  lastDeletion = 0;
  readonly #heeded: ReadonlyMap<string, number>;
  /** The position is 0 for one that only the folder lists. */
  readonly #deleted: Map<string, { readonly time: number; readonly position: number }>;

  constructor({ deleted, intake }: Pick<Served, "deleted" | "intake">) {
    this.#heeded = new Map(intake?.deleted);
    this.#deleted = new Map(unheeded(deleted, intake).map(([user, time]) => [user, { time, position: 0 }]));
  }

  get deleted(): Deleted {
    return [...this.#deleted].map(([user, { time }]) => [user, time]);
  }

  apply(entry: Logged<Edit | Deletion>): void {
    if (entry.type === "deletion") {
      this.#deleted.set(entry.id, entry);
      this.hidden.delete(entry.id);
      this.lastDeletion = entry.position;
    } else if (entry.hidden !== undefined) this.hidden[entry.hidden ? "add" : "delete"](entry.id);
  }

  /** The user's entries up to this position are deleted. */
  deletedAt(user: string): number {
    return this.#deleted.get(user)?.position ?? 0;
  }

  /** Whatever they did up to this time is deleted. */
  deletedUntil(user: string): number {
    return this.#deleted.get(user)?.time ?? this.#heeded.get(user) ?? Number.NEGATIVE_INFINITY;
  }

  /** The id that their events go under. A deleted user who comes back starts afresh. */
  readonly alias = (user: string): string => {
    const time = this.#deleted.get(user)?.time;
    return time === undefined || time <= (this.#heeded.get(user) ?? Number.NaN) ? user : `${user} (deleted at ${time})`;
  };

  /** The id that their requests go under. */
  readonly asker = (user: string): string => (this.hidden.has(user) ? `${user} (hidden)` : this.alias(user));
}
