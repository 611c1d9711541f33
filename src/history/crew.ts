import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { Account, type Opening, type Slab } from "./account.ts";
import { type Ledger, trimmed } from "./ledger.ts";

// A build output, and this path finds it from src/ and dist/ alike.
const WORKER = new URL("../../dist/history/worker.js", import.meta.url);

/** Whoever keeps a sweep's accounts. Everything is in the order of the accounts. */
export interface Crew {
  advance(slabs: readonly Slab[]): Promise<number[]>;
  ledgers(): Promise<Ledger[]>;
  dismiss(): Promise<unknown>;
}

export function ownThread(openings: readonly Opening[]): Crew {
  const accounts = openings.map((opening) => new Account(opening));
  return {
    advance: async (slabs) => accounts.map((account, place) => account.advance(slabs[place])),
    ledgers: async () => accounts.map(({ ledger }) => trimmed(ledger)),
    dismiss: async () => {},
  };
}

/** Accounts are dealt out to the threads in turn. They share nothing, so the result is that of one thread. */
export function otherThreads(openings: readonly Opening[], threads: number): Crew {
  const count = Math.min(threads, openings.length);
  const shareOf = <Part>(parts: readonly Part[], thread: number) =>
    parts.filter((_, place) => place % count === thread);
  const workers = Array.from(
    { length: count },
    (_, thread) => new Worker(WORKER, { workerData: shareOf(openings, thread), execArgv: [] }),
  );
  async function ask<Answer>(slabs: readonly Slab[] | null): Promise<Answer[]> {
    const answers = await Promise.all(
      workers.map(async (worker, thread) => {
        worker.postMessage(slabs && shareOf(slabs, thread));
        return (await once(worker, "message"))[0] as Answer[];
      }),
    );
    return openings.map((_, place) => answers[place % count][Math.floor(place / count)]);
  }
  return {
    advance: ask,
    ledgers: () => ask(null),
    dismiss: () => Promise.all(workers.map((worker) => worker.terminate())),
  };
}
