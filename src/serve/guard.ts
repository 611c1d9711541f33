// Who may ask. Without a key, only programs on this machine: a browser is one, so a page from elsewhere is told apart by
// the headers that it cannot forge.

import { createHash, timingSafeEqual } from "node:crypto";
import type { Context, MiddlewareHandler } from "hono";
import { HTTPException } from "hono/http-exception";
import { isLoopback } from "../base/machine.ts";

/** They hold nothing of the users, and a load balancer or a link has no key. */
const OPEN = ["/", "/health", "/ready"];

const digest = (text: string): Buffer => createHash("sha256").update(text).digest();
const forbidden = (message: string) => new HTTPException(403, { message });

export function guard(apiKey: string | undefined): MiddlewareHandler {
  const expected = apiKey === undefined ? undefined : digest(apiKey);
  return (c, next) => {
    if (!expected) checkLocal(c);
    else if (!OPEN.includes(c.req.path)) {
      const given = /^Bearer +(.*)$/i.exec(c.req.header("authorization") ?? "")?.[1] ?? c.req.header("x-api-key") ?? "";
      if (!timingSafeEqual(digest(given), expected)) {
        c.header("WWW-Authenticate", "Bearer");
        throw new HTTPException(401, { message: "Send the API key, as the header Authorization: Bearer KEY." });
      }
    }
    return next();
  };
}

function checkLocal(c: Context): void {
  // A page can have its own name resolve to this machine, but not change the name that the browser sends.
  const { hostname, host } = new URL(c.req.url);
  const peer: string | undefined = c.env?.incoming?.socket?.remoteAddress;
  if (!isLoopback(hostname) || !isLoopback(peer ?? hostname))
    throw forbidden("Without an API key, only localhost is served. Start the server with one.");
  const origin = c.req.header("origin");
  const site = c.req.header("sec-fetch-site");
  const isForeign =
    (origin !== undefined && origin.replace(/^https?:\/\//, "") !== host) ||
    ["cross-site", "same-site"].includes(`${site}`);
  if (isForeign && !(c.req.method === "GET" && c.req.path === "/"))
    throw forbidden("Pages of other sites may not use this server. Call it from your own backend.");
}
