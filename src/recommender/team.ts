// Many users' lists, shared among threads. Each has a copy of the model, so the lists are those of one thread.

import { on } from "node:events";
import { Worker } from "node:worker_threads";
import { machineMemory } from "../base/machine.ts";
import { checkpoint, type Run } from "../base/run.ts";
import type { Edit } from "../store/entries.ts";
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
  readonly edits: readonly Edit[];
  readonly request: ParsedListOptions;
  /** Shared, and 1 once no more lists are wanted. A message would wait behind the shares that it has been given. */
  readonly dismissed: Int32Array;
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
  model: Pick<Briefing, "contents" | "edits">,
  request: ParsedListOptions,
  orders: readonly Order[],
  run: Run,
): AsyncGenerator<Recommendation[]> {
  const make = listMaker(lists, request);
  const shareAt = (turn: number) => orders.slice(turn * SHARE, (turn + 1) * SHARE);
  const helpers: Helper[] = [];
  const dismissAll = () => Promise.all(helpers.map((helper) => helper.dismiss()));
  function startHelpers(): void {
    const worthStarting = orders.length / LEAST_ORDERS[lists.reranker ? "ranked" : "retrieved"];
    // A thread takes about as much as this whole process, now that a first share has built all that lists need.
    const fitting = machineMemory() / 2 / process.memoryUsage.rss();
    const threads = Math.floor(Math.min(run.threads, worthStarting, fitting));
    for (let thread = 1; thread < threads; thread++) {
      const helper = startHelper(model, request);
      helpers.push(helper);
      // It is kept two shares ahead, so that it never waits for this thread.
      for (const turn of [thread, thread + threads]) helper.give(shareAt(turn));
    }
  }

  // A caller who cancels may never ask for another list.
  run.signal.addEventListener("abort", dismissAll);
  try {
    for (let turn = 0; turn * SHARE < orders.length; turn++) {
      if (turn === 1 && !run.signal.aborted) startHelpers();
      const team = [undefined, ...helpers];
      const helper = team[turn % team.length];
      helper?.give(shareAt(turn + 2 * team.length));
      const made = await helper?.take();
      await checkpoint(run, { stage: "Recommending", done: turn * SHARE, total: orders.length });
      // A failed helper's shares are made here. If the fault was in the request or the data, it is then met again.
      yield* made ?? shareAt(turn).map(make);
    }
  } finally {
    run.signal.removeEventListener("abort", dismissAll);
    await dismissAll();
  }
}

interface Helper {
  give(orders: readonly Order[]): void;
  /** The lists of the earliest share that has not been taken, or undefined if the thread ended before it made them. */
  take(): Promise<Recommendation[][] | undefined>;
  dismiss(): Promise<unknown>;
}

function startHelper(model: Pick<Briefing, "contents" | "edits">, request: ParsedListOptions): Helper {
  const dismissed = new Int32Array(new SharedArrayBuffer(4));
  const worker = new Worker(WORKER, { workerData: { ...model, request, dismissed } satisfies Briefing, execArgv: [] });
  const ended = new Promise((resolve) => worker.once("exit", resolve));
  const answers = on(worker, "message", { close: ["exit"] });
  // A caller who stops asking for lists, and never says so, must not keep the process alive.
  worker.unref();
  return {
    give: (orders) => worker.postMessage(orders),
    async take() {
      worker.ref();
      const answer = await answers.next().catch(() => undefined);
      worker.unref();
      return answer?.value?.[0];
    },
    dismiss() {
      // Stopped by force, it might leave a working file behind. The empty share wakes it if it is idle.
      Atomics.store(dismissed, 0, 1);
      worker.postMessage([]);
      worker.ref();
      return ended;
    },
  };
}
