// Who is deleted or hidden. To the model, such a user goes by another id, so that nothing that it holds of them is found.

import { lazy } from "../base/lazy.ts";
import type { SavedBy } from "../base/restorable.ts";
import { saltedHash } from "../base/salted.ts";
import { type Changes, hiddenUsers } from "../dataset/intake/changes.ts";
import { type Deleted, deletedIn, deletionTimes, unheeded } from "../dataset/intake/deleted.ts";
import type { Deletion, Edit, Logged } from "../store/entries.ts";
import type { Served } from "./served.ts";

export class UserMasks {
  readonly hidden: Set<string>;
  readonly #heeded: Deleted;
  /** Those that the folder lists, and then those of the log with their positions. */
  readonly #listed: Deleted;
  #logged: Logged<Deletion>[] = [];
  #lookups = this.#index();

  /** `inherited` is what the folder says of other stores. */
  constructor({ intake }: Pick<Served, "intake">, inherited: Changes) {
    this.#heeded = intake?.deleted ?? [];
    this.#listed = inherited.deleted;
    this.hidden = hiddenUsers(inherited);
  }

  /** The test for those whom the model has, since it was trained before their deletion. Undefined if there are none. */
  get isUnheeded(): ((user: string) => boolean) | undefined {
    return this.#lookups().isUnheeded;
  }

  /** The position of the log's last deletion, or 0. */
  get lastDeletion(): number {
    return this.#logged.at(-1)?.position ?? 0;
  }

  /** The log's deletions. */
  get logged(): Deleted {
    return deletedIn(this.#logged);
  }

  apply(entry: Logged<Edit | Deletion>): void {
    if (entry.type === "deletion") {
      this.#logged.push(entry);
      this.#lookups = this.#index();
      for (const user of this.hidden) if (saltedHash(entry.salt, user) === entry.hash) this.hidden.delete(user);
    } else if (entry.hidden !== undefined) this.hidden[entry.hidden ? "add" : "delete"](entry.id);
  }

  /** The user's entries up to this position are deleted. */
  deletedAt(user: string): number {
    return this.#lookups().positionOf(user);
  }

  /** Whatever they did up to this time is deleted. */
  deletedUntil(user: string): number {
    return this.#lookups().timeOf(user);
  }

  /** The id that their events go under. A deleted user who comes back starts afresh. */
  readonly alias = (user: string): string =>
    this.isUnheeded?.(user) ? `${user} (deleted at ${this.deletedUntil(user)})` : user;

  /** The id that their requests go under. */
  readonly asker = (user: string): string => (this.hidden.has(user) ? `${user} (hidden)` : this.alias(user));

  save() {
    return { hidden: this.hidden, logged: this.#logged };
  }

  restore({ hidden, logged }: SavedBy<UserMasks>): void {
    this.hidden.clear();
    for (const user of hidden) this.hidden.add(user);
    this.#logged = logged;
  }

  #index() {
    return lazy(() => {
      const deleted = [...this.#listed, ...deletedIn(this.#logged)];
      return {
        isUnheeded: unheeded(deleted, this.#heeded),
        timeOf: deletionTimes([...this.#heeded, ...deleted]),
        positionOf: deletionTimes(this.#logged.map(({ salt, hash, position }) => [salt, hash, position])),
      };
    });
  }
}
