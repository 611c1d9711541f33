import { z } from "zod";
import { groupBy } from "../base/grouping.ts";
import { manifest } from "../base/package.ts";
import { ROUTES, type Route } from "./routes.ts";
import { REPLIES } from "./schemas.ts";

function json(schema: z.ZodType, io: "input" | "output"): object {
  const { $schema: _, ...described } = z.toJSONSchema(schema, {
    io,
    unrepresentable: "any",
    // The library also takes a bigint or a Date, which JSON lacks. Each would show as a choice that allows anything.
    override({ jsonSchema }) {
      jsonSchema.anyOf &&= jsonSchema.anyOf.filter((choice) => Object.keys(choice).length > 0);
    },
  });
  return { "application/json": { schema: described } };
}

function operationOf({ summary, path, body, query, reply }: Omit<Route, "answer" | "method">): object {
  return {
    summary,
    ...(path.includes("{id}") && {
      parameters: [{ name: "id", in: "path", required: true, schema: { type: "string" } }],
    }),
    ...(query && {
      parameters: Object.keys(query.shape).map((name) => ({ name, in: "query", schema: { type: "string" } })),
    }),
    ...(body && { requestBody: { required: true, content: json(body, "input") } }),
    responses: {
      200: { description: "Done.", content: json(reply, "output") },
      default: {
        description:
          "400: the request is wrong. 401, 403: not allowed. 413: past a limit. 503: the store is down, so retry.",
        content: json(REPLIES.error, "output"),
      },
    },
  };
}

export function openApiDocument(): object {
  const paths = [...groupBy(ROUTES, ({ path }) => path)].map(([path, routes]) => [
    path,
    Object.fromEntries(routes.map((route) => [route.method, operationOf(route)])),
  ]);
  const plain = (summary: string) => ({ get: { summary, responses: { 200: { description: "Done." } } } });
  return {
    openapi: "3.1.0",
    info: { title: "recsmith", version: manifest.version },
    servers: [{ url: "." }],
    security: [{}, { apiKey: [] }],
    components: { securitySchemes: { apiKey: { type: "http", scheme: "bearer" } } },
    paths: {
      ...Object.fromEntries(paths),
      "/health": {
        get: operationOf({
          summary: "The model in service, and whether the store is up",
          path: "/health",
          reply: REPLIES.health,
        }),
      },
      "/metrics": plain("Metrics for Prometheus"),
      "/openapi.json": plain("This document"),
    },
  };
}
