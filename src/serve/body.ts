import type { Context, MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { HTTPException } from "hono/http-exception";
import { messageOf, UsageError } from "../base/errors.ts";
import { LIMITS } from "../online/limits.ts";

function refuse(): never {
  throw new HTTPException(413, {
    message: `A body may have ${LIMITS.bodyBytes.toLocaleString("en-US")} bytes. Send smaller batches.`,
  });
}

const countBytes = bodyLimit({ maxSize: LIMITS.bodyBytes, onError: refuse });

/** Only a body of unstated length is made into a stream and counted, which costs more than a request's own work. */
export const limitBody: MiddlewareHandler = (c, next) => {
  const length = c.req.header("content-length");
  if (length === undefined) return countBytes(c, next);
  return Number(length) > LIMITS.bodyBytes ? refuse() : next();
};

function isDeeper(value: unknown, levels: number): boolean {
  return (
    typeof value === "object" &&
    value !== null &&
    (levels === 0 || Object.values(value).some((part) => isDeeper(part, levels - 1)))
  );
}

/** Bytes that are not UTF-8 would all become one character, and so two ids one. */
const UTF8 = new TextDecoder("utf-8", { fatal: true });

function parseJson(bytes: ArrayBuffer): unknown {
  try {
    return JSON.parse(UTF8.decode(bytes));
  } catch (error) {
    throw new UsageError(`The body is not JSON in UTF-8: ${messageOf(error)}.`);
  }
}

export async function readBody(c: Context): Promise<unknown> {
  // A form on any page can post text that happens to be JSON, but not with this type.
  if (!/^application\/json\s*(;|$)/i.test(c.req.header("content-type") ?? ""))
    throw new HTTPException(415, { message: "Send JSON, with the header Content-Type: application/json." });
  const body = parseJson(await c.req.arrayBuffer());
  if (isDeeper(body, LIMITS.depth)) throw new UsageError(`A body may be nested ${LIMITS.depth} levels deep.`);
  return body;
}
