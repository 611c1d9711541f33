import { Hono } from "hono";
import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { serve } from "../../src/serve/index.ts";
import { ROUTES } from "../../src/serve/routes.ts";
import { useFolder } from "../support/harness.js";
import { copyShop, open } from "../support/serving.js";

const { fresh } = useFolder();
const shop = copyShop(fresh("model"));
const opened = (options) => open(shop, { store: fresh("store"), ...options });

test("a page of another site can neither read nor write, nor can one whose name was pointed here", async () => {
  const server = await opened();
  const event = { user: "a", item: "p1" };
  const refused = [
    server.post("/v1/events", event, { origin: "https://shop.example" }),
    server.post("/v1/events", event, { origin: "null" }),
    server.post("/v1/events", event, { origin: "http://localhost:3000" }),
    server.get("/v1/users/u2", { "sec-fetch-site": "cross-site" }),
    server.get("http://shop.example/v1/users/u2"),
    server.get("http://127.0.0.1.shop.example/v1/users/u2"),
    server.fetch(new Request("http://localhost/v1/users/u2"), { incoming: { socket: { remoteAddress: "192.0.2.1" } } }),
  ];
  for (const { status } of await Promise.all(refused)) expect(status).toBe(403);
  expect((await server.post("/v1/events", event, { "content-type": "text/plain" })).status).toBe(415);
  expect(
    await server.post("/v1/events", event, { origin: "http://localhost", "sec-fetch-site": "same-origin" }),
  ).toMatchObject({ status: 200, position: 1 });
});

test("any other host needs a key, and then every route that holds data does", async () => {
  await expect(serve(shop, { host: "0.0.0.0" })).rejects.toThrow(/RECSMITH_API_KEY/);
  await expect(serve(shop, { host: "0.0.0.0", apiKey: "" })).rejects.toThrow(/apiKey/);
  const server = await opened({ apiKey: "sesame" });
  const status = async (path, authorization = "") =>
    (await server.get(`http://recs.example${path}`, { authorization })).status;
  for (const path of ["/v1/users/u2", "/metrics", "/openapi.json"])
    expect([await status(path), await status(path, "Bearer sesam"), await status(path, "Bearer sesame")]).toEqual([
      401, 401, 200,
    ]);
  expect([await status("/health"), await status("/")]).toEqual([200, 200]);
  expect(JSON.stringify(server.lines)).not.toMatch(/sesame|u2/);
});

test("a wrong or oversized request gets its reason", async () => {
  const server = await opened();
  for (const [path, body, status, reason] of [
    ["recommend", "{", 400, /not JSON/],
    ["recommend", { usr: "u2" }, 400, /usr/],
    ["recommend", { n: 1001 }, 400, /n: .*1000/],
    ["recommend", { where: { colour: "red" } }, 400, /no attribute "colour"/],
    ["recommend", { where: Array(51).fill({ price: 1 }) }, 400, /50 conditions/],
    ["recommend", { at: "2001-01-01" }, 400, /later time/],
    ["recommend", `{"context":{"a":${"[".repeat(50_000)}${"]".repeat(50_000)}}}`, 400, /nested/],
    ["recommend", { user: "x".repeat(1 << 20) }, 413, /1,048,576 bytes/],
    ["similar", { item: "nothing" }, 400, /no item "nothing"/],
    ["events", { events: Array(1001).fill({}) }, 400, /1000/],
    ["events", "null", 400, /expected record/],
    ["predict", { rows: [{}] }, 400, /cannot predict/],
    ["nothing", {}, 404, /openapi/],
  ])
    expect(await server.post(`/v1/${path}`, body)).toEqual({ status, error: expect.stringMatching(reason) });
  expect((await server.ask("recommend", { user: "x".repeat(5000) })).items).toHaveLength(10);
});

test("a server leaves the host's Request and Response alone, and reads a body of unstated length", async () => {
  const globals = [Request, Response];
  const { url, close } = await serve(shop, { port: 0, store: fresh("store"), logLevel: "error" });
  onTestFinished(close);
  async function statusOf(user) {
    const body = new Blob([JSON.stringify({ user })]).stream();
    const headers = { "content-type": "application/json" };
    const reply = await fetch(`${url}/v1/recommend`, { method: "POST", duplex: "half", headers, body });
    await reply.text();
    return reply.status;
  }
  expect([await statusOf("u2"), await statusOf("x".repeat(1 << 20))]).toEqual([200, 413]);
  expect([Request, Response]).toEqual(globals);
});

test("the OpenAPI document describes what is sent and what comes back", async () => {
  const server = await opened();
  const { paths } = await server.get("/openapi.json");
  const holds = ({ content }, value) => z.fromJSONSchema(content["application/json"].schema).parse(value);
  const bodies = {
    "/v1/events": { events: [{ user: "u2", item: "p1", colour: "red" }] },
    "/v1/recommend": { user: 7, history: ["p1"], explain: true, where: [{ price: { max: 50 } }] },
    "/v1/similar": { item: "p1" },
    "/v1/page": { user: "u2", item: "p1", fields: ["price"], shelves: ["similar", { shelf: "new", n: 2 }] },
    "/v1/users/merge": { from: "session:s", into: "u2" },
    "/v1/rank": { items: ["p1"] },
    "/v1/features": { user: "u2", items: ["p1"] },
    "/v1/items": { items: [{ item: "p1", price: 3 }] },
    "/v1/users": { users: [{ user: "u2", hidden: false }] },
  };
  for (const { method, path } of ROUTES.filter((route) => route.path !== "/v1/predict")) {
    const address = path.replace("{id}", path.includes("users") ? "u2" : "p1");
    const { status, ...reply } = await server[method.replace("delete", "remove")](
      address,
      method === "post" ? bodies[path] : undefined,
    );
    const { requestBody, responses } = paths[path][method];
    if (requestBody) holds(requestBody, bodies[path]);
    expect(holds(responses[status], reply), path).not.toHaveProperty("error");
  }
  const { text } = await server.get("/metrics");
  expect(text).toContain(
    'recsmith_request_duration_seconds_count{method="DELETE",route="/v1/users/{id}",status="200"} 1',
  );
  expect(text).toContain('recsmith_entries_stored_total{type="event"} 1');
});

test("the OpenAPI document allows the shapes that the server takes, and no others", async () => {
  const server = await opened();
  const { paths } = await server.get("/openapi.json");
  const event = { user: 7, item: "p1" };
  const cheap = { price: { max: 50 } };
  const taken = {
    events: [event, [event], { events: [event] }, { session: "s", item: "p1", time: 1_740_000_000, id: 5 }],
    items: [{ item: "p1", price: 3 }, [{ item: "p1", hidden: false }]],
    users: [{ user: "u2", hidden: false }, [{ user: "u2", hidden: false }]],
    recommend: [{ where: cheap }, { where: [cheap] }, { at: "2030-01-01" }],
    rank: [{ items: ["p1", 2], where: cheap }],
    similar: [{ item: "p1", where: cheap }, { item: ["p1", "p2"] }],
    page: [{ item: ["p1"], shelves: ["similar", { kind: "together", item: "p2", where: cheap }] }],
  };
  const refused = {
    events: ["view", [3], { events: event }, { events: [event], user: 7 }, { ...event, user: {} }],
    items: [{ item: "p1", hidden: "yes" }],
    recommend: [{ where: 3 }, { where: { price: { under: 5 } } }, { user: true }, { at: {} }, { deny: [null] }],
    similar: [{}, { item: [] }, { item: {} }],
    page: [{ shelves: "trending" }, { shelves: [{ kind: "new" }] }, { item: false, shelves: ["similar"] }],
  };
  for (const [isValid, bodies] of [
    [true, taken],
    [false, refused],
  ])
    for (const [name, body] of Object.entries(bodies).flatMap(([route, all]) => all.map((one) => [route, one]))) {
      const { schema } = paths[`/v1/${name}`].post.requestBody.content["application/json"];
      const { status } = await server.post(`/v1/${name}`, JSON.stringify(body));
      const verdicts = [z.fromJSONSchema(schema).safeParse(body).success, status];
      expect(verdicts, `${name} ${JSON.stringify(body)}`).toEqual([isValid, isValid ? 200 : 400]);
    }
});

test("each operation has an id of its own", async () => {
  const { paths } = await (await opened()).get("/openapi.json");
  const ids = Object.values(paths).flatMap((methods) => Object.values(methods).map(({ operationId }) => operationId));
  expect([...new Set(ids.filter((id) => /^[a-z][a-zA-Z]+$/.test(id ?? "")))]).toEqual(ids);
});

test("the handler mounts in another app, and any text is an id", async () => {
  const server = await opened({ guardedByApp: true });
  const app = new Hono().mount("/recs", server.fetch);
  const user = 'a/b%2F "c"\\ <é>?#';
  await server.send({ user, item: "p1" });
  const reply = await app.request(`https://shop.example/recs/v1/users/${encodeURIComponent(user)}`);
  expect(await reply.json()).toMatchObject({ user, count: 1 });
});
