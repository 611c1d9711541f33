// Several processes behind one port. Each is a whole replica on the same store, so they agree as replicas do. The primary
// only holds the port, starts a worker again if it dies, and gathers their metrics.

import cluster, { type Worker } from "node:cluster";
import { once } from "node:events";
import { stat } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { messageOf, RecsmithError, UsageError } from "../base/errors.ts";
import { listFiles } from "../base/folder.ts";
import { machineCores, machineMemory } from "../base/machine.ts";
import { isPostgresUrl } from "../base/urls.ts";
import { ask, type Figures, type Message, send, WORKER_MARK } from "./worker.ts";

/** What a worker takes beside its models, and what a model takes as a multiple of its files, with room for the next one to load. */
const MEMORY = { own: 300 * 2 ** 20, perByte: 4, share: 0.5 };
/** In milliseconds: between a worker's death and its successor, and for a worker to give its metrics. */
const RESTART_DELAY = 250;
const METRICS_WAIT = 2000;

/** Twice the usual. What a request allocates has then died by the next collection more often. */
const YOUNG_HEAP = "--max-semi-space-size=32";

/** Each has its own connections. PostgreSQL allows 100 by default, and the shop's own programs need some. */
const MOST_ON_POSTGRES = 4;

/** One for each core, or as many as fit in half the memory. Under a process manager's own cluster, one. */
export async function usualWorkers(folders: readonly string[], store = ""): Promise<number> {
  if (cluster.isWorker) return 1;
  let bytes = 0;
  for (const folder of folders)
    for (const file of await listFiles(folder).catch(() => []))
      bytes += (await stat(join(folder, file)).catch(() => undefined))?.size ?? 0;
  const fitting = Math.floor((MEMORY.share * machineMemory()) / (MEMORY.own + MEMORY.perByte * bytes));
  return Math.max(1, Math.min(machineCores(), fitting, isPostgresUrl(store) ? MOST_ON_POSTGRES : fitting));
}

/** Runs this very command in each worker. */
export class Workers {
  /** Rejects if the last worker has died and no other can start. */
  readonly failure: Promise<never>;
  readonly #all = new Set<Worker>();
  /** Those that take requests, with the metrics that each last gave. */
  readonly #serving = new Map<Worker, Figures>();
  /** The totals of workers that have died, without which the sums would go down. */
  readonly #past: Figures[] = [];
  readonly #onWarning: (message: string) => void;
  #fail: (error: unknown) => void = () => {};
  #isClosing = false;

  constructor(onWarning: (message: string) => void) {
    this.#onWarning = onWarning;
    this.failure = new Promise((_, reject) => {
      this.#fail = reject;
    });
    this.failure.catch(() => {});
  }

  /** Gives their address once all are listening. */
  async start(count: number): Promise<string> {
    // Left to accept their own, one worker takes a client's whole pool of connections, and the others idle.
    cluster.schedulingPolicy = cluster.SCHED_RR;
    cluster.setupPrimary({ execArgv: [YOUNG_HEAP, ...process.execArgv] });
    const urls = await Promise.all(Array.from({ length: count }, () => this.#fork()));
    return urls[0];
  }

  /** Each finishes the requests that it has. */
  async close(): Promise<void> {
    this.#isClosing = true;
    await Promise.all(
      [...this.#all].map((worker) => {
        if (this.#serving.has(worker)) send(worker, { type: "close" });
        else worker.process.kill("SIGKILL");
        return once(worker, "exit");
      }),
    );
  }

  #fork(): Promise<string> {
    const worker = cluster.fork({ [WORKER_MARK]: "1" });
    this.#all.add(worker);
    return new Promise((resolve, reject) => {
      // A message to a worker that has just died is an error, and its exit says the rest.
      worker.on("error", () => {});
      worker.on("message", (message: Message) => {
        if (message.type === "listening") {
          this.#serving.set(worker, []);
          resolve(message.url);
        } else if (message.type === "failed")
          reject(message.isUsage ? new UsageError(message.reason) : new RecsmithError(message.reason));
        else if (message.type === "gather") void this.#gather(worker, message.id);
      });
      worker.once("exit", (status, signal) => {
        const ending = `A worker ended with ${signal ?? `status ${status}`}`;
        const figures = this.#serving.get(worker);
        this.#all.delete(worker);
        this.#serving.delete(worker);
        reject(new RecsmithError(`${ending} before it could serve.`));
        if (!figures || this.#isClosing) return;
        this.#past.push(figures.filter(({ type }) => `${type}` !== "gauge"));
        this.#onWarning(`${ending}. Another is starting.`);
        void this.#replace();
      });
    });
  }

  async #replace(): Promise<void> {
    for (let delay = RESTART_DELAY; !this.#isClosing; delay = Math.min(2 * delay, 40 * RESTART_DELAY)) {
      try {
        await this.#fork();
        return;
      } catch (error) {
        if (this.#isClosing) return;
        if (this.#serving.size === 0) return this.#fail(error);
        this.#onWarning(`A worker could not start. ${messageOf(error)}`);
      }
      await setTimeout(delay, undefined, { ref: false });
    }
  }

  /** A worker that is too busy to answer counts as it last did. */
  async #gather(asker: Worker, id: string): Promise<void> {
    await Promise.all(
      [...this.#serving.keys()].map(async (worker) => {
        const reply = await ask(worker, { type: "measure", id }, METRICS_WAIT);
        if (reply && this.#serving.has(worker)) this.#serving.set(worker, reply[0]);
      }),
    );
    send(asker, { type: "figures", id, figures: [...this.#serving.values(), ...this.#past] });
  }
}
