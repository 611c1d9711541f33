// One call over HTTP: its attempts, their time-outs, and which failures may be tried again.

import { abortable, sleep } from "./abort.ts";
import { ClientError } from "./error.ts";
import { type CallOptions, inRange, type Settings } from "./options.ts";

export interface Call extends CallOptions {
  readonly method: "GET" | "POST" | "DELETE";
  readonly path: string;
  /** JSON. */
  readonly body?: string;
  /** Whether a second arrival would count again, as a logged list does. */
  readonly countsTwice?: boolean;
  /** Default: as JSON. */
  readonly parse?: (text: string) => unknown;
  readonly onRetry?: () => void;
}

/** In milliseconds. If the server asks for more, the call fails and the caller decides. */
const LONGEST_WAIT = 10_000;
const PASSING_STATUSES = [408, 429, 502, 503, 504];
/** The codes, where a runtime gives any, of failures before a connection is made. */
const UNSENT_CODES = ["ECONNREFUSED", "EAI_AGAIN", "UND_ERR_CONNECT_TIMEOUT"];

/** Whether the same request may succeed later. */
export const isTransient = ({ status }: ClientError): boolean =>
  status === undefined || PASSING_STATUSES.includes(status);

/** A proxy may also give 503 for a request that it did pass on, but then it names no time to come back. */
function wasNotServed({ status, retryAfter, cause }: ClientError): boolean {
  if (status === undefined) return UNSENT_CODES.includes(Object(Object(cause).cause).code);
  return status === 429 || (status === 503 && retryAfter !== undefined);
}

/** The header has either seconds or a date. */
function retryAfterOf({ headers }: Response): number | undefined {
  const text = headers.get("retry-after") ?? "";
  const ms = /^\d+$/.test(text) ? Number(text) * 1000 : Date.parse(text) - Date.now();
  return Number.isNaN(ms) ? undefined : Math.max(0, ms);
}

function resultOf(response: Response, text: string, { parse = JSON.parse }: Call): unknown {
  const { ok, status } = response;
  let message = `The answer, with status ${status}, is not recsmith's. Check the client's "url", and any proxy.`;
  try {
    if (ok) return parse(text);
    const { error } = JSON.parse(text);
    if (typeof error === "string") message = error;
  } catch {
    // It is some other server's page.
  }
  throw new ClientError(message, { status, retryAfter: retryAfterOf(response) });
}

async function attempt({ url, apiKey, fetch }: Settings, call: Call, timeout: number): Promise<unknown> {
  const { method, path, body, signal } = call;
  signal?.throwIfAborted();
  const controller = new AbortController();
  const request = new Request(url + path, {
    method,
    body,
    headers: {
      ...(body !== undefined && { "content-type": "application/json" }),
      ...(apiKey && { authorization: `Bearer ${apiKey}` }),
    },
    signal: controller.signal,
    // A POST that is redirected becomes a GET, which could pass for a write that was stored.
    redirect: "manual",
  });
  const exchange = async () => {
    const response = await fetch(request);
    return { response, text: await response.text() };
  };
  const timer = setTimeout(() => controller.abort(new Error(`it took over ${timeout} ms`)), timeout);
  const { response, text } = await abortable(abortable(exchange(), controller.signal), signal)
    .catch((cause) => {
      controller.abort();
      signal?.throwIfAborted();
      const reason = cause?.cause?.message || cause?.cause?.code || cause?.message || cause;
      throw new ClientError(`No answer from ${url}: ${reason}.`, { cause });
    })
    .finally(() => clearTimeout(timer));
  return resultOf(response, text, call);
}

export async function send<Result>(settings: Settings, call: Call): Promise<Result> {
  const timeout = inRange("timeout", call.timeout ?? settings.timeout);
  const retries = inRange("retries", call.retries ?? settings.retries);
  const mayRetry = call.countsTwice ? wasNotServed : isTransient;
  for (let retry = 0; ; retry++) {
    try {
      return (await attempt(settings, call, timeout)) as Result;
    } catch (error) {
      if (!(error instanceof ClientError) || retry >= retries || !mayRetry(error)) throw error;
      const { retryAfter = 0 } = error;
      if (retryAfter > LONGEST_WAIT) throw error;
      call.onRetry?.();
      // The jitter keeps clients that failed together from coming back together.
      const backoff = Math.min(LONGEST_WAIT, settings.backoff * 2 ** retry) * (0.5 + Math.random() / 2);
      await sleep(retryAfter + backoff, call.signal);
    }
  }
}
