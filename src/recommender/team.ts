// Many users' lists, shared among threads. Each has a copy of the model, so the lists are those of one thread.

import { on } from "node:events";
import { Worker } from "node:worker_threads";
import { RecsmithError } from "../base/errors.ts";
import { machineMemory } from "../base/machine.ts";
import { checkpoint, type Run } from "../base/run.ts";
import type { ListContents } from "./lists/contents.ts";
import type { Lists, Recommendation } from "./lists/lists.ts";
import { type ParsedListOptions, wishOf } from "./lists/request.ts";

// A build output, and this path finds it from src/ and dist/ alike.
const WORKER = new URL("../../dist/recommender/worker.js", import.meta.url);

/** Threads take turns at so many orders. */
const SHARE = 50;
/** About a second's work, which is what makes a thread worth starting. */
const LEAST_ORDERS = { retrieved: 10_000, ranked: 300 };

/** A user, and the items that they alone must not get. */
export type Order = readonly [user: string, exclude?: readonly string[]];

/** What a thread starts from. */
export interface Briefing {
  readonly contents: ListContents;
  readonly request: ParsedListOptions;
}

export function listMaker(lists: Lists, request: ParsedListOptions): (order: Order) => Recommendation[] {
  const [{ world }, wish] = [lists, wishOf(lists, request)];
  return ([user, exclude]) =>
    lists
      .personal(world.person(user), exclude ? { ...wish, exclude: new Set(world.indicesOf(exclude)) } : wish)
      .map((entry) => ({ user, ...entry }));
}

/** Each order's list in turn. */
export async function* makeLists(
  lists: Lists,
  request: ParsedListOptions,
  orders: readonly Order[],
  run: Run,
): AsyncGenerator<Recommendation[]> {
  const make = listMaker(lists, request);
  const worthStarting = orders.length / LEAST_ORDERS[lists.reranker ? "ranked" : "retrieved"];
  // No copy of the model is larger than this whole process.
  const fitting = machineMemory() / 2 / process.memoryUsage.rss();
  const threads = Math.max(1, Math.floor(Math.min(run.threads, worthStarting, fitting)));
  const shareAt = (turn: number) => orders.slice(turn * SHARE, (turn + 1) * SHARE);
  const helpers: Helper[] = [];
  try {
    for (let thread = 1; thread < threads; thread++) {
      helpers[thread] = startHelper({ contents: lists.contents, request });
      // It is kept two shares ahead, so that it never waits for this thread.
      for (const turn of [thread, thread + threads]) helpers[thread].give(shareAt(turn));
    }
    for (let turn = 0; turn * SHARE < orders.length; turn++) {
      await checkpoint(run, { stage: "Recommending", done: turn * SHARE, total: orders.length });
      const helper = helpers[turn % threads];
      helper?.give(shareAt(turn + 2 * threads));
      yield* helper ? await helper.take() : shareAt(turn).map(make);
    }
  } finally {
    await Promise.all(helpers.map((helper) => helper.dismiss()));
  }
}

interface Helper {
  give(orders: readonly Order[]): void;
  /** The lists of the earliest share that has not been taken. */
  take(): Promise<Recommendation[][]>;
  dismiss(): Promise<unknown>;
}

function startHelper(workerData: Briefing): Helper {
  const worker = new Worker(WORKER, { workerData, execArgv: [] });
  const ended = new Promise((resolve) => worker.once("exit", resolve));
  const answers = on(worker, "message");
  // A caller who stops asking for lists, and never says so, must not keep the process alive.
  worker.unref();
  return {
    give: (orders) => worker.postMessage(orders),
    async take() {
      worker.ref();
      const { value } = await answers.next().catch((error: Error) => {
        // An error loses its class between threads.
        throw error.name === RecsmithError.name ? new RecsmithError(error.message, { cause: error }) : error;
      });
      worker.unref();
      return value[0];
    },
    dismiss() {
      // Stopped by force, it might leave a working file behind.
      worker.postMessage(null);
      worker.ref();
      return ended;
    },
  };
}
