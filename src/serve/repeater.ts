// The work that a server does between requests, over and over.

import { setTimeout } from "node:timers/promises";
import type { Logger } from "./options.ts";

/** In milliseconds. */
const TURN = 250;

export class Repeater {
  readonly #stopping = new AbortController();
  readonly signal = this.#stopping.signal;
  readonly #logger: Logger;
  readonly #loops: Promise<void>[] = [];

  constructor(logger: Logger) {
    this.#logger = logger;
  }

  repeat(work: () => Promise<void>): void {
    this.#loops.push(this.#loop(work));
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await Promise.all(this.#loops);
  }

  async #loop(work: () => Promise<void>): Promise<void> {
    const { signal } = this;
    while (!signal.aborted) {
      await work().catch((err) => signal.aborted || this.#logger.error({ err }, "Work between requests failed."));
      await setTimeout(TURN, undefined, { signal, ref: false }).catch(() => {});
    }
  }
}
