// From messages to the store. Each is read as the body of /v1/events is, and so is taken whole or not at all.

import { UsageError } from "../../base/errors.ts";
import { unwrappedRows } from "../../online/exported-rows.ts";
import { LIMITS } from "../../online/limits.ts";
import type { LiveState } from "../../online/state.ts";
import { eventBatch, type WriteBatch } from "../../online/writes.ts";
import type { Cells } from "../../store/entries.ts";
import type { Store } from "../../store/store.ts";
import { parseBody } from "../body.ts";
import type { RequestHandler } from "../handler.ts";
import { REQUESTS } from "../schemas.ts";
import type { Message } from "./records.ts";

/** Why a message is skipped. An error's own words would quote it. */
export const FAULTS = {
  size: "It is larger than a request's body may be.",
  json: "It is not JSON in UTF-8, or is nested too deep.",
  shape: "It is neither an event nor a batch of them.",
  event: "The model refuses an event in it. Post it to /v1/events to see why.",
};
export type Fault = keyof typeof FAULTS;

export interface Parsed {
  readonly message: Message;
  readonly rows: readonly Cells[];
  readonly fault?: Fault;
}

function parse(message: Message): Parsed {
  const bytes = message.value ?? new Uint8Array();
  if (bytes.length > LIMITS.bodyBytes) return { message, rows: [], fault: "size" };
  try {
    const { data } = REQUESTS.events.safeParse(parseBody(bytes));
    return data ? { message, rows: data.events } : { message, rows: [], fault: "shape" };
  } catch {
    return { message, rows: [], fault: "json" };
  }
}

/** Each is about as much work as the largest request, so that reads wait no longer for one. */
export function* chunksOf(messages: readonly Message[]): Generator<Parsed[]> {
  let chunk: Parsed[] = [];
  let rows = 0;
  for (const message of messages) {
    const parsed = parse(message);
    chunk.push(parsed);
    rows += Math.max(1, parsed.rows.length);
    if (rows < LIMITS.batch) continue;
    yield chunk;
    chunk = [];
    rows = 0;
  }
  if (chunk.length > 0) yield chunk;
}

/**
 * What a message's rows get if they have no id or no time: the same at each delivery. A topic's id tells it from an earlier
 * one of its name, and the timestamp tells a message from one that a broker lost at the same offset.
 */
function fallbacksOf({ message: { partition, offset, timestamp }, rows }: Parsed, topicId: string, now: number) {
  const id = `kafka-${topicId.slice(0, 8)}-${partition}-${offset}-${timestamp.toString(36)}`;
  const time = timestamp > 0 ? Math.min(timestamp, now) : undefined;
  return rows.map((_, place) => ({ id: `${id}-${place}`, time }));
}

/** A refusal, or what a value that no check foresaw comes to. For any other error, such as the store's, no message is skipped. */
const isOfInput = (error: unknown): boolean =>
  [UsageError, TypeError, RangeError].some((type) => error instanceof type);

/** Gives the messages that were skipped. */
export async function storeChunk(
  handler: RequestHandler,
  topicId: string,
  chunk: readonly Parsed[],
): Promise<Parsed[]> {
  let refused = new Set<Parsed>();

  async function batchOf(state: LiveState, store: Store, now: number): Promise<WriteBatch> {
    function read(part: readonly Parsed[]): Promise<WriteBatch> {
      const unwrapped = part.map((one) => ({ ...one, rows: unwrappedRows(state.served, one.rows) }));
      const rows = unwrapped.flatMap((one) => one.rows);
      const fallbacks = unwrapped.flatMap((one) => fallbacksOf(one, topicId, now));
      return eventBatch(state, store, rows, now, fallbacks);
    }
    const tryReading = (part: readonly Parsed[]) =>
      read(part).catch((error) => {
        if (!isOfInput(error)) throw error;
      });
    /** By halving a part that is known to have some. */
    async function faultyIn(part: readonly Parsed[]): Promise<readonly Parsed[]> {
      if (part.length === 1) return part;
      const found: Parsed[] = [];
      for (const half of [part.slice(0, part.length >> 1), part.slice(part.length >> 1)])
        if (!(await tryReading(half))) found.push(...(await faultyIn(half)));
      return found;
    }
    const whole = await tryReading(chunk);
    if (!whole) refused = new Set(await faultyIn(chunk));
    const { entries, links = [], implied = 0 } = whole ?? (await read(chunk.filter((one) => !refused.has(one))));
    // In one write, since after a kill between two, the events would be known and their links never stored.
    return { entries: [...links, ...entries], implied: implied + links.length, notes: [] };
  }

  // A message may be delivered again long after its user was deleted through another replica.
  await handler.follower.catchUp();
  await handler.write(batchOf);
  return chunk.flatMap((one) => (refused.has(one) ? { ...one, fault: "event" as const } : one.fault ? one : []));
}
