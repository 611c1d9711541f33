// Each route, once: the app and the OpenAPI document are both made from this list.

import { HTTPException } from "hono/http-exception";
import { z } from "zod";
import { parseOptions } from "../base/options.ts";
import { quoted } from "../base/words.ts";
import { unwrappedRows } from "../online/exported-rows.ts";
import { readStats, statsQuery } from "../online/lists/stats.ts";
import type { Owner } from "../online/owner.ts";
import { itemProfile, someUsers, userProfile } from "../online/profiles.ts";
import { listFeatures, predict, rowFeatures } from "../online/reads.ts";
import { deletionBatch, editBatch, eventBatch, mergeBatch } from "../online/writes.ts";
import type { RequestHandler } from "./handler.ts";
import type { ListService } from "./lists.ts";
import { REPLIES, REQUESTS } from "./schemas.ts";
import { STATUS_ROUTE } from "./status/route.ts";
import type { Watcher } from "./watcher.ts";

export interface Service {
  /** Of the served folder. */
  readonly handler: RequestHandler;
  readonly watcher: Watcher;
  readonly lists: ListService;
}

export interface Route {
  /** Also the name of the client's method. */
  readonly operationId: string;
  readonly method: "get" | "post" | "delete";
  /** With `{id}` for an id. */
  readonly path: string;
  readonly summary: string;
  readonly body?: z.ZodType;
  readonly query?: z.ZodObject;
  readonly reply: z.ZodType;
  answer(service: Service, given: unknown): Promise<object>;
}

const checked = <Body extends z.ZodType>(body: Body, given: unknown): z.output<Body> =>
  parseOptions(body, given, "request");

function post<Body extends z.ZodType>(
  operationId: string,
  path: string,
  summary: string,
  body: Body,
  reply: z.ZodType,
  answer: (service: Service, request: z.output<Body>) => Promise<object>,
): Route {
  return {
    operationId,
    method: "post",
    path,
    summary,
    body,
    reply,
    answer: (service, given) => answer(service, checked(body, given)),
  };
}

function byId(
  operationId: string,
  method: "get" | "delete",
  path: string,
  summary: string,
  reply: z.ZodType,
  answer: (service: Service, id: string) => Promise<object>,
): Route {
  return { operationId, method, path, summary, reply, answer: (service, id) => answer(service, id as string) };
}

const ownerIn = ({ user, session }: Owner): Owner => ({ user, session });

export const ROUTES: readonly Route[] = [
  post(
    "recommend",
    "/v1/recommend",
    "The best items for a user, a guest's session, a history or a query",
    REQUESTS.recommend,
    REPLIES.list,
    ({ lists }, { preview, shelf, ...options }) =>
      lists.list(
        { ...ownerIn(options), preview },
        { shelf, options, usualKind: "for-you", kind: options.query?.trim() ? "search" : undefined },
      ),
  ),
  post(
    "similar",
    "/v1/similar",
    'Items like some others or, with the kind "together", those that complete a cart',
    REQUESTS.similar,
    REPLIES.list,
    ({ lists }, { preview, shelf, kind, ...options }) =>
      lists.list(
        { ...ownerIn(options), preview },
        { shelf, options, usualKind: "similar", kind: kind === "alike" ? "similar" : kind },
      ),
  ),
  post(
    "rank",
    "/v1/rank",
    "The given items, in the order that suits a user",
    REQUESTS.rank,
    REPLIES.list,
    ({ lists }, { preview, shelf, ...options }) =>
      lists.list({ ...ownerIn(options), preview }, { shelf, options, kind: "rank" }),
  ),
  post(
    "page",
    "/v1/page",
    "Several shelves for one user, with no item twice",
    REQUESTS.page,
    REPLIES.page,
    ({ lists }, { preview, shelves, ...shared }) =>
      lists.page(
        { ...ownerIn(shared), preview },
        shelves.map(({ shelf, kind, ...own }) => ({ shelf, kind, options: { ...shared, ...own } })),
      ),
  ),
  {
    operationId: "stats",
    method: "get",
    path: "/v1/stats",
    summary: "What the lists have earned, by shelf and variant, and how experiments stand",
    query: statsQuery,
    reply: REPLIES.stats,
    async answer({ handler, lists }, given) {
      const query = checked(statsQuery, given);
      await lists.log.settle();
      return readStats(handler.follower.store, query);
    },
  },
  STATUS_ROUTE,
  post(
    "predict",
    "/v1/predict",
    "A probability or a rating for each row",
    REQUESTS.rows,
    REPLIES.predictions,
    ({ handler }, { rows }) => handler.read("predictions", {}, (view, now) => predict(view, rows, now)),
  ),
  {
    operationId: "features",
    method: "post",
    path: "/v1/features",
    summary: "A plan's features for each row, or the ranker's for a user and each item",
    body: z.union([REQUESTS.rows, REQUESTS.listFeatures]),
    reply: REPLIES.features,
    answer({ handler }, given) {
      if (handler.follower.state.ranking) {
        const request = checked(REQUESTS.listFeatures, given);
        return handler.read("rows", request, (view, now) => listFeatures(view, request, now));
      }
      const { rows } = checked(REQUESTS.rows, given);
      return handler.read("rows", {}, (view, now) => rowFeatures(view, rows, now));
    },
  },
  post(
    "sendEvents",
    "/v1/events",
    "Stores a batch of events, whole or not at all, or one event by itself",
    REQUESTS.events,
    REPLIES.receipt,
    ({ handler }, { events }) =>
      handler.write((state, store, now) => eventBatch(state, store, unwrappedRows(state.served, events), now)),
  ),
  post(
    "editItems",
    "/v1/items",
    "Adds, changes, hides or shows items. Other fields are cells of the catalogue",
    REQUESTS.items,
    REPLIES.receipt,
    ({ handler }, { items }) => handler.write((state) => editBatch(state, "item", items)),
  ),
  byId("getItem", "get", "/v1/items/{id}", "An item's attributes", REPLIES.item, ({ handler }, id) =>
    handler.read(undefined, {}, ({ state }) => {
      const result = itemProfile(state, id);
      if (!result) throw new HTTPException(404, { message: `The model has no item ${quoted(id)}.` });
      return { result };
    }),
  ),
  byId("hideItem", "delete", "/v1/items/{id}", "Hides an item", REPLIES.receipt, ({ handler }, item) =>
    handler.write((state) => editBatch(state, "item", [{ item, hidden: true }])),
  ),
  post(
    "editUsers",
    "/v1/users",
    "Adds, changes, hides or shows users. Other fields are cells of the table of users",
    REQUESTS.users,
    REPLIES.receipt,
    ({ handler }, { users }) => handler.write((state) => editBatch(state, "user", users)),
  ),
  post(
    "mergeUsers",
    "/v1/users/merge",
    "Joins the events of a guest, or of another user, to a user's",
    REQUESTS.merge,
    REPLIES.receipt,
    ({ handler }, ids) => handler.write((state, store, now) => mergeBatch(state, store, ids, now)),
  ),
  byId("sampleUsers", "get", "/v1/users", "A few of the model's users", REPLIES.users, ({ handler }) =>
    handler.read("users", {}, ({ state }) => ({ result: someUsers(state) })),
  ),
  byId("getUser", "get", "/v1/users/{id}", "A user's attributes and latest events", REPLIES.user, ({ handler }, user) =>
    handler.read(undefined, { user }, (view) => ({ result: userProfile(view) })),
  ),
  byId(
    "exportUser",
    "get",
    "/v1/users/{id}/export",
    "All that is held of a user or a guest",
    REPLIES.export,
    ({ handler, lists }, user) => lists.log.settle().then(() => handler.exportOf(user)),
  ),
  byId(
    "deleteUser",
    "delete",
    "/v1/users/{id}",
    "Deletes a user's or a guest's events and lists, masks them in the model, and keeps them out of later training",
    REPLIES.receipt,
    async ({ handler, lists }, user) => {
      const receipt = await handler.write((state, store, now) => deletionBatch(state, store, user, now));
      await lists.log.settle();
      return receipt;
    },
  ),
];
