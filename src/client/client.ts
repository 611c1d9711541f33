// A method for each route, under its `operationId`.

import { abortable } from "./abort.ts";
import { idsOf, stamped } from "./events.ts";
import { type CallOptions, type ClientOptions, type Settings, settingsOf } from "./options.ts";
import { EventQueue } from "./queue.ts";
import type * as Reply from "./replies.ts";
import type * as Sent from "./requests.ts";
import { type Call, send } from "./transport.ts";

/** A URL drops such a segment however it is escaped, and the path would then be another route's or another id's. */
function segmentOf(id: Sent.Id): string {
  if (/^\.{0,2}$/.test(`${id}`)) throw new TypeError(`The id "${id}" cannot be written in a URL's path.`);
  return encodeURIComponent(id);
}

const listOf = <One>(given: Sent.OneOrSeveral<One>) => [given].flat() as One[];

export class Client {
  readonly #settings: Settings;
  readonly #queue: EventQueue;

  constructor(options: ClientOptions = {}) {
    this.#settings = settingsOf(options);
    this.#queue = new EventQueue(this.#settings);
  }

  /** The best items for a user, a guest's session, a history or a query. */
  recommend(request: Sent.RecommendRequest = {}, options?: CallOptions): Promise<Reply.ListReply> {
    return this.#list("/v1/recommend", request, options);
  }

  /** Items like some others or, with the kind "together", those that complete a cart. */
  similar(request: Sent.SimilarRequest, options?: CallOptions): Promise<Reply.ListReply> {
    return this.#list("/v1/similar", request, options);
  }

  /** The given items, in the order that suits a user. */
  rank(request: Sent.RankRequest, options?: CallOptions): Promise<Reply.ListReply> {
    return this.#list("/v1/rank", request, options);
  }

  /** Several shelves for one user, with no item twice. */
  page(request: Sent.PageRequest, options?: CallOptions): Promise<Reply.PageReply> {
    return this.#list("/v1/page", request, options);
  }

  /** What the lists have earned, by shelf and variant, and how experiments stand. */
  stats(query: Sent.StatsQuery = {}, options?: CallOptions): Promise<Reply.Stats> {
    const search = new URLSearchParams();
    for (const [name, value] of Object.entries(query))
      if (value !== undefined) search.set(name, value instanceof Date ? value.toISOString() : value);
    return this.#call({ ...options, method: "GET", path: `/v1/stats?${search}` });
  }

  /** A probability or a rating for each row. */
  predict(request: Sent.RowsRequest, options?: CallOptions): Promise<Reply.PredictReply> {
    return this.#post("/v1/predict", request, options, request.rows);
  }

  /** A plan's features for each row, or the ranker's for a user and each item. */
  features(
    request: Sent.RowsRequest | Sent.RankerFeaturesRequest,
    options?: CallOptions,
  ): Promise<Reply.FeaturesReply> {
    return this.#post("/v1/features", request, options, "rows" in request ? request.rows : [request]);
  }

  /** Stores events now, all or none. `track` is for those that need no receipt. */
  sendEvents(events: Sent.OneOrSeveral<Sent.UserEvent>, options?: CallOptions): Promise<Reply.Receipt> {
    return this.#post("/v1/events", { events: listOf(events).map(stamped) }, options);
  }

  /** Adds, changes, hides or shows items. */
  editItems(edits: Sent.OneOrSeveral<Sent.ItemEdit>, options?: CallOptions): Promise<Reply.Receipt> {
    return this.#post("/v1/items", { items: listOf(edits) }, options);
  }

  async getItem(item: Sent.Id, options?: CallOptions): Promise<Reply.ItemReply> {
    return this.#call({ ...options, method: "GET", path: `/v1/items/${segmentOf(item)}` });
  }

  async hideItem(item: Sent.Id, options?: CallOptions): Promise<Reply.Receipt> {
    return this.#call({ ...options, method: "DELETE", path: `/v1/items/${segmentOf(item)}` });
  }

  /** Adds, changes, hides or shows users. */
  editUsers(edits: Sent.OneOrSeveral<Sent.UserEdit>, options?: CallOptions): Promise<Reply.Receipt> {
    return this.#post("/v1/users", { users: listOf(edits) }, options);
  }

  /** Joins the events of a guest, or of another user, to a user's. */
  mergeUsers(request: Sent.MergeRequest, options?: CallOptions): Promise<Reply.Receipt> {
    return this.#post("/v1/users/merge", request, options, [{ user: request.from }]);
  }

  /** A few of the model's users. */
  sampleUsers(options?: CallOptions): Promise<Reply.UsersReply> {
    return this.#call({ ...options, method: "GET", path: "/v1/users" });
  }

  /** A user's attributes and latest events. */
  async getUser(user: Sent.Id, options?: CallOptions): Promise<Reply.UserReply> {
    return this.#call({ ...options, method: "GET", path: `/v1/users/${segmentOf(user)}` }, [{ user }]);
  }

  /** All that is held of a user or a guest. */
  async exportUser(user: Sent.Id, options?: CallOptions): Promise<Reply.UserExport> {
    return this.#call({ ...options, method: "GET", path: `/v1/users/${segmentOf(user)}/export` }, [{ user }]);
  }

  /** Deletes a user's or a guest's events and lists, and keeps them out of later training. */
  async deleteUser(user: Sent.Id, options?: CallOptions): Promise<Reply.Receipt> {
    return this.#call({ ...options, method: "DELETE", path: `/v1/users/${segmentOf(user)}` }, [{ user }]);
  }

  health(options?: CallOptions): Promise<Reply.Health> {
    return this.#call({ ...options, method: "GET", path: "/health" });
  }

  /** In Prometheus's text format. */
  metrics(options?: CallOptions): Promise<string> {
    return this.#call({ ...options, method: "GET", path: "/metrics", parse: String });
  }

  openApi(options?: CallOptions): Promise<Record<string, unknown>> {
    return this.#call({ ...options, method: "GET", path: "/openapi.json" });
  }

  /** Queues an event, to be sent with others. It never throws: an event that is not stored goes to `onError`. */
  track(event: Sent.UserEvent): void {
    this.#queue.add(event);
  }

  /** Sends the events that have been tracked so far. If the server is down it rejects, and they stay in the queue. */
  flush(): Promise<void> {
    return this.#queue.flush();
  }

  /** Sends the queue, gives what is left of it to `onError`, and takes no more tracked events. */
  close(): Promise<void> {
    return this.#queue.close();
  }

  #list<Result>(path: string, request: Sent.Visitor & Sent.Previewable, options?: CallOptions): Promise<Result> {
    return this.#post(path, request, { ...options, countsTwice: !request.preview }, [request]);
  }

  async #post<Result>(path: string, body: object, call?: Partial<Call>, about?: readonly Sent.Visitor[]) {
    return this.#call<Result>({ ...call, method: "POST", path, body: JSON.stringify(body) }, about);
  }

  /** `about` are the visitors whose tracked events the server is to have first. */
  async #call<Result>(call: Call, about: readonly Sent.Visitor[] = []): Promise<Result> {
    const { timeout = this.#settings.timeout, signal } = call;
    if (about.length > 0) await abortable(this.#queue.flushFor(about.flatMap(idsOf), timeout), signal);
    return send(this.#settings, call);
  }
}
