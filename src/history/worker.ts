// Keeps some of a sweep's accounts. Each message is their slabs, in shared memory, or null to ask for their ledgers.

import { parentPort, workerData } from "node:worker_threads";
import { Account, type Opening, type Slab } from "./account.ts";
import { buffersOf, trimmed } from "./ledger.ts";

const accounts = (workerData as Opening[]).map((opening) => new Account(opening));

parentPort?.on("message", (slabs: Slab[] | null) => {
  if (slabs) return parentPort?.postMessage(accounts.map((account, place) => account.advance(slabs[place])));
  const ledgers = accounts.map(({ ledger }) => trimmed(ledger));
  parentPort?.postMessage(ledgers, ledgers.flatMap(buffersOf));
});
