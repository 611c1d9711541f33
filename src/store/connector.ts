// The connection to a store's server. It is made when it is needed, and made anew when it is silent or leads to a replica,
// since after a failover the same address leads to another machine.

import { messageOf } from "../base/errors.ts";
import { StoreDown } from "./store.ts";

/** In milliseconds. */
export const PATIENCE = { reading: 1000, writing: 5000 };
/** None is replaced sooner. One that is slow to be made would never be ready, and each write that a replica refuses would cost one. */
const SHORTEST_LIFE = PATIENCE.writing;

export interface Connection {
  isOpen(): boolean;
  /** Whether the server refused because it is a replica. */
  isReadOnly(error: unknown): boolean;
  /** At once, without waiting for the server. */
  close(): void;
}

export class Connector<Made extends Connection> {
  /** Such as "Redis at redis://…". */
  readonly #name: string;
  readonly #connect: () => Made;
  readonly #retired = new Set<Made>();
  #current: Made | undefined;
  #madeAt = 0;
  #isClosed = false;

  constructor(name: string, connect: () => Made) {
    this.#name = name;
    this.#connect = connect;
  }

  /** Any failure is a `StoreDown`. A client's own timeout would not do: it ends when a command is sent, or fires when this process stalls. */
  run<Reply>(patience: number, work: (connection: Made) => Promise<Reply>): Promise<Reply> {
    return new Promise((resolve, reject) => {
      if (this.#isClosed) throw unavailable(this.#name, "the store has been closed");
      const connection = this.#take();
      let isSettled = false;
      const giveUp = (): void => {
        if (isSettled) return;
        this.#retire(connection);
        reject(unavailable(this.#name, `no reply in ${patience / 1000} s`));
      };
      const fail = (error: unknown): void => {
        if (connection.isReadOnly(error)) this.#retire(connection);
        reject(unavailable(this.#name, error));
      };
      // If it was this process that stood still, the reply is read before the immediate runs.
      const timer = setTimeout(() => setImmediate(giveUp), patience);
      work(connection)
        .then(resolve, fail)
        .finally(() => {
          isSettled = true;
          clearTimeout(timer);
        });
    });
  }

  close(): void {
    this.#isClosed = true;
    this.#current?.close();
    this.#current = undefined;
    for (const connection of this.#retired) connection.close();
    this.#retired.clear();
  }

  #take(): Made {
    if (this.#current?.isOpen()) return this.#current;
    this.#current?.close();
    this.#current = this.#connect();
    this.#madeAt = performance.now();
    return this.#current;
  }

  /** What is under way on it still has its time. */
  #retire(connection: Made): void {
    if (connection !== this.#current || performance.now() < this.#madeAt + SHORTEST_LIFE) return;
    this.#current = undefined;
    this.#retired.add(connection);
    setTimeout(() => this.#retired.delete(connection) && connection.close(), PATIENCE.writing).unref();
  }
}

export function unavailable(name: string, cause: unknown): StoreDown {
  if (cause instanceof StoreDown) return cause;
  // A host with several addresses fails with an error for each, and no message of its own.
  const reason = messageOf(cause instanceof AggregateError ? cause.errors[0] : cause);
  return new StoreDown(`${name} is not available: ${reason.replace(/\.$/, "")}.`);
}
