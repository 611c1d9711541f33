import { z } from "zod";
import { groupBy } from "../base/grouping.ts";
import { manifest } from "../base/package.ts";
import { ROUTES, type Route } from "./routes.ts";
import { REPLIES, WIRE_FORMS } from "./schemas.ts";

type Direction = "input" | "output";

/** The library also takes a bigint or a Date, which JSON lacks. Each would show as a choice that allows anything. */
const isLibraryOnly = (choice: z.core.$ZodType): boolean =>
  choice instanceof z.ZodBigInt || choice instanceof z.ZodDate;

function describe(schema: z.ZodType, io: Direction): z.core.JSONSchema.BaseSchema {
  const { $schema: _, ...described } = z.toJSONSchema(schema, {
    io,
    unrepresentable: "any",
    override({ zodSchema, jsonSchema }) {
      const wire = WIRE_FORMS.get(zodSchema);
      const choices = zodSchema instanceof z.ZodUnion ? zodSchema.options : [];
      const shown = wire ?? (choices.some(isLibraryOnly) && z.union(choices.filter((one) => !isLibraryOnly(one))));
      if (!shown) return;
      for (const name of Object.keys(jsonSchema)) delete jsonSchema[name];
      Object.assign(jsonSchema, describe(shown, io));
    },
  });
  return described;
}

const json = (schema: z.ZodType, io: Direction) => ({ "application/json": { schema: describe(schema, io) } });

function operationOf({ operationId, summary, path, body, query, reply }: Omit<Route, "answer" | "method">): object {
  return {
    operationId,
    summary,
    ...(path.includes("{id}") && {
      parameters: [{ name: "id", in: "path", required: true, schema: { type: "string" } }],
    }),
    ...(query && {
      parameters: Object.entries(query.shape).map(([name, field]) => ({
        name,
        in: "query",
        schema: describe(field, "input"),
      })),
    }),
    ...(body && { requestBody: { required: true, content: json(body, "input") } }),
    responses: {
      200: { description: "Done.", content: json(reply, "output") },
      default: {
        description:
          "400: the request is wrong. 401, 403: not allowed. 413: past a limit. 503: the store is down or the server is overloaded, so retry.",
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
  const plain = (operationId: string, summary: string) => ({
    get: { operationId, summary, responses: { 200: { description: "Done." } } },
  });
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
          operationId: "health",
          summary: "The model in service, and whether the store is up",
          path: "/health",
          reply: REPLIES.health,
        }),
      },
      "/ready": plain("ready", "200 if the server should be sent traffic, and 503 while it is overloaded"),
      "/metrics": plain("metrics", "Metrics for Prometheus"),
      "/openapi.json": plain("openApi", "This document"),
    },
  };
}
