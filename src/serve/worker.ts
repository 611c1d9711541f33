// A worker's side of `serve --workers`, and the messages between it and the primary.

import cluster, { type Worker } from "node:cluster";
import { randomUUID } from "node:crypto";
import { on } from "node:events";
import type { Registry } from "prom-client";
import { isSystemError, messageOf, RecsmithError, UsageError } from "../base/errors.ts";

/** In the environment. It tells our workers from those of a process manager. */
export const WORKER_MARK = "RECSMITH_WORKER";
/** This process, if it is a worker. */
export const ownWorker = process.env[WORKER_MARK] ? cluster.worker : undefined;

/** One process's metrics. */
export type Figures = Awaited<ReturnType<Registry["getMetricsAsJSON"]>>;

export type Message =
  | { readonly type: "listening"; readonly url: string }
  | { readonly type: "failed"; readonly reason: string; readonly isUsage: boolean }
  | { readonly type: "close" }
  /** For all workers' figures, and for one's own. */
  | { readonly type: "gather" | "measure"; readonly id: string }
  | { readonly type: "figures"; readonly id: string; readonly figures: Figures[] };

/** In milliseconds. */
const GATHERING_WAIT = 5000;

/** The other side may have gone, which each learns of in another way. */
export function send(channel: Worker, message: Message): void {
  channel.send(message, () => {});
}

/** Undefined if no answer comes within so many milliseconds. */
export async function ask(
  channel: Worker,
  question: Message & { id: string },
  wait: number,
): Promise<Figures[] | undefined> {
  channel.setMaxListeners(0);
  const messages = on(channel, "message", { signal: AbortSignal.timeout(wait) }) as AsyncIterable<[Message]>;
  send(channel, question);
  try {
    for await (const [message] of messages)
      if (message.type === "figures" && message.id === question.id) return message.figures;
  } catch {}
  return undefined;
}

/** Gives a function for the metrics of the whole server. */
export function shareMetrics(worker: Worker, measure: () => Promise<Figures>): () => Promise<Figures[]> {
  worker.on("message", async (message: Message) => {
    if (message.type === "measure") send(worker, { type: "figures", id: message.id, figures: [await measure()] });
  });
  return async () => (await ask(worker, { type: "gather", id: randomUUID() }, GATHERING_WAIT)) ?? [await measure()];
}

/** Serves until the primary says to stop. The primary prints why a start failed, so that it is printed once. */
export async function runWorker(
  worker: Worker,
  start: () => Promise<{ url: string; close(): Promise<void> }>,
): Promise<void> {
  const messages = on(worker, "message") as AsyncIterable<[Message]>;
  const server = await start().catch((error) => {
    if (!(error instanceof RecsmithError) && !isSystemError(error)) throw error;
    send(worker, { type: "failed", reason: messageOf(error), isUsage: error instanceof UsageError });
  });
  if (server) {
    send(worker, { type: "listening", url: server.url });
    for await (const [message] of messages) if (message.type === "close") break;
    await server.close();
  }
  worker.disconnect();
}
