// Admission control. Left alone, Node would work on each request as it reads it, so the queue would be the kernel's: unbounded,
// and with health checks at its end. Here requests wait in a queue of our own, and one is let in at each turn of the event loop.

import { HTTPException } from "hono/http-exception";

/** So many may wait however slow they are, so that a small pool of callers is never refused. */
const LEAST_WAITING = 64;
/** With a store on the network, so many reads wait for it at once. */
const MOST_READING = 16;
/** Writes wait together for one commit, so they do not take turns. */
const MOST_WRITING = 1000;
/** The weight of one turn in the mean. A pause of the whole process counts as this many milliseconds at most. */
const PACE = { weight: 0.05, longest: 50 };
/** In milliseconds: how long after a refusal the server still counts as overloaded. */
const RECOVERY = 1000;

export class Admission {
  readonly #mostWait: number;
  readonly #waiting: (() => boolean)[] = [];
  #reading = 0;
  #writing = 0;
  #isScheduled = false;
  /** The mean milliseconds from one request's turn to the next while some are waiting, and when the last such turn was. */
  #pace = 1;
  #lastTurn: number | undefined;
  #refusedAt = Number.NEGATIVE_INFINITY;

  /** `mostWait` is in milliseconds. */
  constructor(mostWait: number) {
    this.#mostWait = mostWait;
  }

  get isOverloaded(): boolean {
    return performance.now() - this.#refusedAt < RECOVERY;
  }

  /** Does the work in its turn, unless its caller has gone by then. */
  async read<Result>(work: () => Promise<Result>, hasGone: () => boolean): Promise<Result> {
    if (this.#waiting.length >= Math.max(LEAST_WAITING, this.#mostWait / this.#pace)) this.#refuse();
    await new Promise<void>((start, drop) => {
      this.#waiting.push(() => {
        const isWanted = !hasGone();
        if (isWanted) start();
        else drop(new HTTPException(408, { message: "The client left before its turn." }));
        return isWanted;
      });
      this.#schedule();
    });
    try {
      return await work();
    } finally {
      this.#reading--;
      this.#schedule();
    }
  }

  /** A write is made even if its caller has gone, since a tracker may send and not wait. */
  async write<Result>(work: () => Promise<Result>): Promise<Result> {
    if (this.#writing >= MOST_WRITING) this.#refuse();
    this.#writing++;
    try {
      return await work();
    } finally {
      this.#writing--;
    }
  }

  #refuse(): never {
    this.#refusedAt = performance.now();
    throw new HTTPException(503, {
      message: "The server has more requests than it can answer. Try again, or add a replica.",
    });
  }

  #schedule(): void {
    if (this.#isScheduled || this.#waiting.length === 0 || this.#reading >= MOST_READING) return;
    this.#isScheduled = true;
    setImmediate(() => this.#takeTurn());
  }

  #takeTurn(): void {
    this.#isScheduled = false;
    const now = performance.now();
    if (this.#lastTurn !== undefined)
      this.#pace += PACE.weight * (Math.min(now - this.#lastTurn, PACE.longest) - this.#pace);
    let hasStarted = false;
    while (!hasStarted && this.#waiting.length > 0) hasStarted = (this.#waiting.shift() as () => boolean)();
    this.#reading += Number(hasStarted);
    this.#lastTurn = this.#waiting.length > 0 ? now : undefined;
    this.#schedule();
  }
}
