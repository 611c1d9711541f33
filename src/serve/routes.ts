// Each route, once: the app and the OpenAPI document are both made from this list.

import { HTTPException } from "hono/http-exception";
import { z } from "zod";
import { parseOptions } from "../base/options.ts";
import { quoted } from "../base/words.ts";
import { itemProfile, someUsers, userProfile } from "../online/profiles.ts";
import { listFeatures, predict, rankingOf, recommend, rowFeatures } from "../online/reads.ts";
import { deletionBatch, editBatch, eventBatch } from "../online/writes.ts";
import { assembleRequest } from "../pipeline/request.ts";
import type { RequestHandler } from "./handler.ts";
import { REPLIES, REQUESTS } from "./schemas.ts";

export interface Route {
  readonly method: "get" | "post" | "delete";
  /** With `{id}` for an id. */
  readonly path: string;
  readonly summary: string;
  readonly body?: z.ZodType;
  readonly reply: z.ZodType;
  answer(handler: RequestHandler, given: unknown): Promise<object>;
}

const checked = <Body extends z.ZodType>(body: Body, given: unknown): z.output<Body> =>
  parseOptions(body, given, "request");

function post<Body extends z.ZodType>(
  path: string,
  summary: string,
  body: Body,
  reply: z.ZodType,
  answer: (handler: RequestHandler, request: z.output<Body>) => Promise<object>,
): Route {
  return {
    method: "post",
    path,
    summary,
    body,
    reply,
    answer: (handler, given) => answer(handler, checked(body, given)),
  };
}

function byId(
  method: "get" | "delete",
  path: string,
  summary: string,
  reply: z.ZodType,
  answer: (handler: RequestHandler, id: string) => Promise<object>,
): Route {
  return { method, path, summary, reply, answer: (handler, id) => answer(handler, id as string) };
}

export const ROUTES: readonly Route[] = [
  post(
    "/v1/recommend",
    "The best items for a user, a guest's session, a history or a query",
    REQUESTS.recommend,
    REPLIES.list,
    (handler, request) =>
      handler.read("items", request, (view, now, onNote) => recommend(view, { ...request, onNote }, now)),
  ),
  post(
    "/v1/similar",
    'Items like some others or, with the kind "together", those that complete a cart',
    REQUESTS.similar,
    REPLIES.list,
    (handler, { item, kind, ...options }) =>
      handler.read("items", {}, ({ state }, _, onNote) => {
        const { pipeline } = rankingOf(state);
        return { result: pipeline.similar(kind, item, assembleRequest(pipeline.context, { ...options, onNote })) };
      }),
  ),
  post("/v1/rank", "The given items, in the order that suits a user", REQUESTS.rank, REPLIES.list, (handler, request) =>
    handler.read("items", request, (view, now, onNote) => recommend(view, { ...request, onNote }, now)),
  ),
  post(
    "/v1/predict",
    "A probability or a rating for each row",
    REQUESTS.rows,
    REPLIES.predictions,
    (handler, { rows }) => handler.read("predictions", {}, (view, now) => predict(view, rows, now)),
  ),
  {
    method: "post",
    path: "/v1/features",
    summary: "A plan's features for each row, or the ranker's for a user and each item",
    body: z.union([REQUESTS.rows, REQUESTS.listFeatures]),
    reply: REPLIES.features,
    answer(handler, given) {
      if (handler.follower.state.ranking) {
        const request = checked(REQUESTS.listFeatures, given);
        return handler.read("rows", request, (view, now) => listFeatures(view, request, now));
      }
      const { rows } = checked(REQUESTS.rows, given);
      return handler.read("rows", {}, (view, now) => rowFeatures(view, rows, now));
    },
  },
  post(
    "/v1/events",
    "Stores a batch of events, whole or not at all, or one event by itself",
    REQUESTS.events,
    REPLIES.receipt,
    (handler, { events }) => handler.write((state, now) => eventBatch(state, events, now)),
  ),
  post(
    "/v1/items",
    "Adds, changes, hides or shows items. Other fields are cells of the catalogue",
    REQUESTS.items,
    REPLIES.receipt,
    (handler, { items }) => handler.write((state) => editBatch(state, "item", items)),
  ),
  byId("get", "/v1/items/{id}", "An item's attributes", REPLIES.item, (handler, id) =>
    handler.read(undefined, {}, ({ state }) => {
      const result = itemProfile(state, id);
      if (!result) throw new HTTPException(404, { message: `The model has no item ${quoted(id)}.` });
      return { result };
    }),
  ),
  byId("delete", "/v1/items/{id}", "Hides an item", REPLIES.receipt, (handler, item) =>
    handler.write((state) => editBatch(state, "item", [{ item, hidden: true }])),
  ),
  post(
    "/v1/users",
    "Adds, changes, hides or shows users. Other fields are cells of the table of users",
    REQUESTS.users,
    REPLIES.receipt,
    (handler, { users }) => handler.write((state) => editBatch(state, "user", users)),
  ),
  byId("get", "/v1/users", "A few of the model's users", REPLIES.users, (handler) =>
    handler.read("users", {}, ({ state }) => ({ result: someUsers(state) })),
  ),
  byId("get", "/v1/users/{id}", "A user's attributes and latest events", REPLIES.user, (handler, user) =>
    handler.read(undefined, { user }, (view) => ({ result: userProfile(view) })),
  ),
  byId("get", "/v1/users/{id}/export", "All that is held of a user or a guest", REPLIES.export, (handler, user) =>
    handler.exportOf(user),
  ),
  byId(
    "delete",
    "/v1/users/{id}",
    "Deletes a user's or a guest's events, masks them in the model, and keeps them out of later training",
    REPLIES.receipt,
    (handler, user) => handler.write((state, now) => deletionBatch(state, user, now)),
  ),
];
