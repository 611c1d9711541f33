import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { products } from "./catalogue.js";
import * as shop from "./shop.js";
import * as views from "./views.js";

const STYLE = readFileSync(new URL("style.css", import.meta.url));
const POLICY = "default-src 'none'; style-src 'self'; form-action 'self'";
const NAME = /^[\w-]{1,64}$/;
const LAST_PAGE = Math.ceil(products.size / shop.PAGE_SIZE);

const named = (given) => (NAME.test(given ?? "") ? given : undefined);

/** A real shop would sign its cookies, and ask for a password. */
function visitorOf({ headers: { cookie = "" } }) {
  const read = (name) => named(new RegExp(`(?:^|; )shop-${name}=([^;]*)`).exec(cookie)?.[1]);
  return { session: read("session") ?? randomUUID(), user: read("user") };
}

const cookiesOf = (visitor) =>
  ["session", "user"].map((name) => `shop-${name}=${visitor[name] ?? ""}; Path=/; HttpOnly; SameSite=Lax`);

/** Gives a `page` or a `location` to go to, and the `visitor` if that has changed. */
async function respond(route, given, visitor) {
  const product = products.get(given.get("item"));
  const recommendation = given.get("from") || undefined;
  if (route === "GET /") return { page: views.home(await shop.homeShelves(visitor)) };
  if (route === "GET /browse") {
    const number = Math.min(Math.max(Number.parseInt(given.get("page"), 10) || 1, 1), LAST_PAGE);
    const shelves = await shop.browseShelves(visitor, (number - 1) * shop.PAGE_SIZE);
    return { page: views.browse(shelves, number, number === LAST_PAGE) };
  }
  if (route === "GET /product" && product) {
    shop.view(visitor, product, recommendation);
    const shelves = await shop.productShelves(visitor, product.item);
    return { page: views.product(product, shelves, recommendation, randomUUID()) };
  }
  if (route === "POST /buy" && product) {
    shop.buy(visitor, product, recommendation, named(given.get("order")));
    return { location: `/thanks?${new URLSearchParams({ item: product.item })}` };
  }
  if (route === "GET /thanks" && product)
    return { page: views.thanks(product, await shop.productShelves(visitor, product.item)) };
  if (route === "POST /sign-in") {
    const user = named(given.get("user"));
    if (user) await shop.signIn(visitor, user);
    return { location: "/", visitor: { ...visitor, user } };
  }
  // A session belongs to the first user who signs in with it, so the next visitor needs another.
  if (route === "POST /sign-out") return { location: "/", visitor: { session: randomUUID() } };
  return { status: 404, page: views.notFound() };
}

async function handle(request, reply) {
  const { pathname, searchParams } = new URL(request.url, "http://localhost");
  if (pathname === "/style.css") return reply.writeHead(200, { "content-type": "text/css" }).end(STYLE);
  const given = request.method === "POST" ? new URLSearchParams(await text(request)) : searchParams;
  const before = visitorOf(request);
  const answer = await respond(`${request.method} ${pathname}`, given, before);
  const { status = 200, page, location, visitor = before } = answer;
  reply.setHeader("set-cookie", cookiesOf(visitor));
  if (location) return reply.writeHead(303, { location }).end();
  const document = views.layout(page, visitor).text;
  reply.writeHead(status, { "content-type": "text/html; charset=utf-8", "content-security-policy": POLICY });
  reply.end(document);
}

const server = createServer((request, reply) =>
  handle(request, reply).catch((error) => {
    console.error(error);
    reply.writeHead(500).end();
  }),
);
server.listen(Number(process.env.PORT ?? 3000), "127.0.0.1", () =>
  console.log(`The shop is at http://127.0.0.1:${server.address().port}`),
);

for (const signal of ["SIGINT", "SIGTERM"])
  process.once(signal, async () => {
    server.close();
    await shop.recs.close();
    server.closeAllConnections();
  });
