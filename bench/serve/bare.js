// The least that a server on Hono can do: parse the body, and reply.

import { serve } from "@hono/node-server";
import { Hono } from "hono";

const app = new Hono().post("*", async (c) => c.json({ fields: Object.keys(await c.req.json()).length }));
serve({ fetch: app.fetch, hostname: "127.0.0.1", port: 0 }, ({ port }) => console.log(`http://127.0.0.1:${port}`));
