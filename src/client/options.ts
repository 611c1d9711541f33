import type { ClientError } from "./error.ts";
import type { UserEvent } from "./requests.ts";

export interface CallOptions {
  /** Ends the call and its retries, which then rejects with the signal's reason. */
  readonly signal?: AbortSignal;
  /** Milliseconds for each attempt. Default 5,000. */
  readonly timeout?: number;
  /** Further attempts after a passing failure, where they are safe. Default 2. */
  readonly retries?: number;
}

export interface ClientOptions extends Omit<CallOptions, "signal"> {
  /** The server's address, with any path that it is mounted at. Default "http://127.0.0.1:8080". */
  readonly url?: string | URL;
  readonly apiKey?: string;
  /** In place of the global one: `createHandler`'s, for calls in this process. */
  readonly fetch?: (request: Request) => Promise<Response>;
  /** Milliseconds before the first retry. Each later wait is twice as long. Default 200. */
  readonly backoff?: number;
  /** The most tracked events in one request, up to 1,000. Default 100. */
  readonly batchSize?: number;
  /** Milliseconds that a tracked event waits for others. Default 1,000. */
  readonly batchDelay?: number;
  /** The most tracked events that may be waiting. Later ones go to `onError`. Default 10,000. */
  readonly maxQueued?: number;
  /** Hears of tracked events that the client has given up on. Default: `console.error`. */
  readonly onError?: (error: ClientError, events: readonly UserEvent[]) => void;
  /** Hears what the server noted of tracked events, and that they are waiting for it. */
  readonly onNote?: (note: string) => void;
}

export type Settings = Required<Omit<ClientOptions, "apiKey">> & Pick<ClientOptions, "apiKey">;

/** The server's limits on one request. */
export const SERVER_LIMITS = { batch: 1000, bodyBytes: 1 << 20 };
/** A timer that is set for longer fires at once. */
export const LONGEST_TIMER = 2 ** 31 - 1;

const RANGES = {
  timeout: [1, LONGEST_TIMER],
  retries: [0, Infinity],
  backoff: [0, LONGEST_TIMER],
  batchSize: [1, SERVER_LIMITS.batch],
  batchDelay: [0, LONGEST_TIMER],
  maxQueued: [1, Infinity],
};

export function inRange(name: keyof typeof RANGES, value: number): number {
  const [least, most] = RANGES[name];
  if (value >= least && value <= most) return value;
  throw new RangeError(`"${name}" is ${value}. Give a number from ${least} to ${most}.`);
}

export function settingsOf(options: ClientOptions): Settings {
  const url = `${options.url ?? "http://127.0.0.1:8080"}`;
  if (!/^https?:\/\//i.test(url)) throw new TypeError('"url" must start with http:// or https://.');
  return {
    url: url.replace(/\/$/, ""),
    apiKey: options.apiKey,
    // Some runtimes refuse a fetch that is called as another object's method.
    fetch: (request) => (options.fetch ?? fetch)(request),
    timeout: inRange("timeout", options.timeout ?? 5000),
    retries: inRange("retries", options.retries ?? 2),
    backoff: inRange("backoff", options.backoff ?? 200),
    batchSize: inRange("batchSize", options.batchSize ?? 100),
    batchDelay: inRange("batchDelay", options.batchDelay ?? 1000),
    maxQueued: inRange("maxQueued", options.maxQueued ?? 10_000),
    onError:
      options.onError ??
      ((error, events) => console.error(`recsmith gave up on ${events.length} of its events. ${error.message}`)),
    onNote: options.onNote ?? (() => {}),
  };
}
