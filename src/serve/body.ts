import type { Context, MiddlewareHandler } from "hono";
import { HTTPException } from "hono/http-exception";
import { messageOf, UsageError } from "../base/errors.ts";
import { LIMITS } from "../online/limits.ts";

function refuse(): never {
  throw new HTTPException(413, {
    message: `A body may have ${LIMITS.bodyBytes.toLocaleString("en-US")} bytes. Send smaller batches.`,
  });
}

export const limitBody: MiddlewareHandler = (c, next) =>
  Number(c.req.header("content-length")) > LIMITS.bodyBytes ? refuse() : next();

/**
 * Only a body of unstated length is made into a stream and counted, which costs more than a request's own work. Hono's
 * `bodyLimit` copies the request, which fails for the Node adapter's unless the global `Request` is replaced.
 */
async function readBytes({ req }: Context): Promise<ArrayBuffer | Uint8Array> {
  if (req.header("content-length") !== undefined) return req.arrayBuffer();
  const reader = req.raw.body?.getReader();
  const chunks: Uint8Array[] = [];
  let size = 0;
  for (let part = await reader?.read(); part?.value; part = await reader?.read()) {
    size += part.value.length;
    if (size > LIMITS.bodyBytes) refuse();
    chunks.push(part.value);
  }
  return Buffer.concat(chunks);
}

function isDeeper(value: unknown, levels: number): boolean {
  return (
    typeof value === "object" &&
    value !== null &&
    (levels === 0 || Object.values(value).some((part) => isDeeper(part, levels - 1)))
  );
}

/** Bytes that are not UTF-8 would all become one character, and so two ids one. */
const UTF8 = new TextDecoder("utf-8", { fatal: true });

function parseJson(bytes: ArrayBuffer | Uint8Array): unknown {
  try {
    return JSON.parse(UTF8.decode(bytes));
  } catch (error) {
    throw new UsageError(`The body is not JSON in UTF-8: ${messageOf(error)}.`);
  }
}

export function parseBody(bytes: ArrayBuffer | Uint8Array): unknown {
  const body = parseJson(bytes);
  if (isDeeper(body, LIMITS.depth)) throw new UsageError(`A body may be nested ${LIMITS.depth} levels deep.`);
  return body;
}

export async function readBody(c: Context): Promise<unknown> {
  // A form on any page can post text that happens to be JSON, but not with this type.
  if (!/^application\/json\s*(;|$)/i.test(c.req.header("content-type") ?? ""))
    throw new HTTPException(415, { message: "Send JSON, with the header Content-Type: application/json." });
  return parseBody(await readBytes(c));
}
