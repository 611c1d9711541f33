import { type Context, Hono } from "hono";
import { HTTPException } from "hono/http-exception";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { z } from "zod";
import { RecsmithError } from "../base/errors.ts";
import { lazy } from "../base/lazy.ts";
import { StoreDown } from "../store/store.ts";
import type { Admission } from "./admission.ts";
import { limitBody, readBody } from "./body.ts";
import { dashboard } from "./dashboard.ts";
import { guard } from "./guard.ts";
import { progressOf, type ServiceContext } from "./handler.ts";
import { openApiDocument } from "./openapi.ts";
import type { ServiceOptions } from "./options.ts";
import type { Service } from "./routes.ts";
import { ROUTES } from "./routes.ts";
import { REPLIES } from "./schemas.ts";
import type { StatusSources } from "./status/route.ts";

function statusOf(error: Error): ContentfulStatusCode {
  if (error instanceof HTTPException) return error.status;
  if (error instanceof StoreDown) return 503;

  return error instanceof RecsmithError ? 400 : 500;
}

type Noted = { Variables: { route?: string; isPreview?: boolean } };

/** A list request says so in its body. A read of the user or item that goes with it has `?preview=true`. */
function isPreview(c: Context, body: z.ZodType | undefined, given: unknown): boolean {
  if (c.req.method === "GET") return c.req.query("preview") === "true";
  return body instanceof z.ZodObject && "preview" in body.shape && Object(given).preview === true;
}

export function makeApp(
  service: Service & StatusSources,
  { logger, metrics, apiKey, guardedByApp }: ServiceContext & Pick<ServiceOptions, "apiKey" | "guardedByApp">,
  admission?: Admission,
): Hono<Noted> {
  const { handler, watcher } = service;
  const app = new Hono<Noted>();
  // Paths and bodies hold users' ids, so only the route's pattern is logged.
  app.use(async (c, next) => {
    const start = performance.now();
    c.header("Cache-Control", "no-store");
    c.header("X-Content-Type-Options", "nosniff");
    await next();
    const ms = performance.now() - start;
    const route = c.get("route");
    const fields = { method: route ? c.req.method : "other", route: route ?? "other", status: c.res.status };
    if (!c.get("isPreview")) metrics.seconds.observe(fields, ms / 1000);
    if (fields.status === 500) logger.error({ ...fields, err: c.error }, "A request failed.");
    else logger.info({ ...fields, ms: Math.round(ms * 100) / 100 }, "request");
  });
  if (!guardedByApp) app.use(guard(apiKey));
  app.post("*", limitBody);

  const add = (method: string, path: string, reply: (c: Context) => Response | Promise<Response>) =>
    app.on(method, path.replace("{id}", ":id"), (c) => {
      c.set("route", path);
      return reply(c);
    });
  for (const { method, path, body, query, reply, answer } of ROUTES)
    add(method, path, async (c) => {
      const given = body ? await readBody(c) : query ? c.req.query() : c.req.param("id");
      c.set("isPreview", isPreview(c, body, given));
      const work = () => answer(service, given);
      if (!admission) return c.json(await work());
      const hasGone = () => c.env.incoming.socket.destroyed || c.env.incoming.socket.readableEnded;
      return c.json(await (reply === REPLIES.receipt ? admission.write(work) : admission.read(work, hasGone)));
    });
  const document = lazy(openApiDocument);
  add("get", "/openapi.json", (c) => c.json(document()));
  add("get", "/metrics", async (c) =>
    c.text(await (await metrics.whole()).metrics(), 200, { "Content-Type": metrics.registry.contentType }),
  );
  const page = lazy(() => dashboard(service.options.imageHosts));
  add("get", "/", (c) => c.html(page().html, 200, page().headers));
  // A store that is down is down for every replica, and they still answer, so that is no reason to take one out.
  add("get", "/health", (c) => {
    const { follower } = handler;
    const { fault } = follower;
    return c.json({
      status: fault ? "degraded" : "ok",
      task: follower.state.served.task,
      // An outage has more to say, and takes this one's place.
      degraded: fault && `${fault} Writes are refused, and reads go on.`,
      ...progressOf(follower),
      refusedModel: watcher.refusal,
    });
  });
  add("get", "/ready", (c) => {
    if (admission?.isOverloaded)
      throw new HTTPException(503, { message: "The server is refusing requests that it has no time for." });
    return c.json({ ready: true });
  });

  app.notFound((c) => c.json({ error: "There is no such route for this method. /openapi.json lists them." }, 404));
  app.onError((error, c) => {
    const status = statusOf(error);
    if (status === 503) c.header("Retry-After", "1");
    return c.json({ error: status === 500 ? "recsmith failed. Its log has the cause." : error.message }, status);
  });
  return app;
}
