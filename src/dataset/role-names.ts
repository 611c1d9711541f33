// The names that columns with each role usually have.

import { groupBy } from "../base/grouping.ts";
import { plainName } from "../io/input-files.ts";
import { wordsOf } from "../io/kinds.ts";
import { leafOf } from "../io/nested.ts";

const words = (text: string): string[] => text.split(" ");
const ids = (things: string): string[] => words(things).map((thing) => `${thing}id`);
const USER_WORDS = "user customer visitor member client shopper buyer reviewer listener reader";
const THINGS = "item product movie article artist song track book video game recipe listing content";

/** What trackers call a visitor who has not signed in. */
const ANONYMOUS = words("anonymousid userpseudoid domainuserid deviceid distinctid cookieid");

/** In tiers: `product_id` is a better guess than `product`, which may be a title. */
const USUAL_NAMES = {
  user: [
    ["userid"],
    [...ids(USER_WORDS), "uid"],
    words(USER_WORDS),
    words("accountid userpseudoid anonymousid username"),
  ],
  item: [["itemid"], ids(THINGS), words("sku skuid stockcode productcode itemcode asin isbn iid"), words(THINGS)],
  time: [
    words("timestamp eventtime eventtimestamp datetime ts unixtime unixreviewtime"),
    words("date eventdate invoicedate orderdate purchasedate transactiondate ordertime orderedat purchasedat"),
    words("time createdat occurredat"),
  ],
  event: [
    words("eventtype eventname actiontype interactiontype behaviortype behaviourtype"),
    words("event action interaction behavior behaviour"),
  ],
  rating: [words("rating stars overall")],
  weight: [
    words("quantity qty plays playcount"),
    words("qtyordered quantityordered quantitypurchased lineitemquantity itemquantity productquantity orderquantity"),
    words("weight count"),
  ],
  session: [
    words("sessionid usersession session visitid"),
    words("orderid invoiceno invoiceid invoice ordernumber basketid transactionid"),
  ],
  label: [["label"], words("click clicked isclick target converted conversion purchased bought y")],
  known: [["knownat"]],
  query: [words("queryid qid searchid requestid")],
  position: [["position"], words("displayposition listposition resultposition pos rank slot")],
  id: [words("rowid eventid impressionid")],
};

type Role = keyof typeof USUAL_NAMES;

/** Further tiers for a log of interactions. In any other table, an e-mail address or a device is a column like the rest. */
const LOG_NAMES: Partial<Record<Role, readonly string[][]>> = {
  user: [
    words("distinctid domainuserid"),
    words("deviceid cookieid"),
    words("email customeremail billingemail emailbilling"),
  ],
  item: [
    words("lineitemsku variantsku productsku itemsku"),
    words("itemids productids contentids skus"),
    words("variantid"),
    words("lineitemname"),
  ],
  time: [words("derivedtstamp datecreatedgmt"), words("collectortstamp datecreated")],
  session: [words("gasessionid domainsessionid")],
};

export const usualNames = (role: Role): string[] => USUAL_NAMES[role].flat();
export const ALL_USUAL_NAMES = [USUAL_NAMES, LOG_NAMES].flatMap((names) => Object.values(names).flat(2));

/** Without the marks that exports add, as in `$device_id` and `Email (Billing)`. */
const bare = (name: string): string => plainName(name).replace(/[$()]/g, "");

const leafIn = (name: string): string => bare(leafOf(name));
const parentIn = (name: string): string => name.slice(0, Math.max(0, name.lastIndexOf(".")));
const depthOf = (name: string): number => name.split(".").length;

/** The names that an anonymous visitor's id could be under, the likeliest first. */
export const anonymousAmong = (names: readonly string[]): string[] =>
  ANONYMOUS.flatMap((usual) => names.filter((name) => leafIn(name) === usual));

/** What has a time, a type or a rating of its own, which is not the event's. */
const THING =
  /user|customer|trait|billing|shipping|address|device|geo|traffic|product|item|content|page|app|fulfil|refund/i;
const NEVER_NESTED = new Set([
  "weight",
  "count",
  "y",
  "target",
  "pos",
  "rank",
  "slot",
  "rowid",
  "overall",
  "uid",
  "iid",
  "email",
  "username",
]);

/** The columns that could have a role, in tiers from the likeliest. A column of the row itself comes before any nested one. */
export function tiersAmong(names: readonly string[], role: Role, isLog = true): string[][] {
  const tiers = [...USUAL_NAMES[role], ...((isLog && LOG_NAMES[role]) || [])];
  const matching = (among: readonly string[], keyOf: (name: string) => string, usuals: readonly string[]) =>
    usuals.flatMap((usual) => among.filter((name) => keyOf(name) === usual));
  const isOwn = (name: string) => ["user", "item", "weight", "session"].includes(role) || !THING.test(parentIn(name));
  const nested = names.filter((name) => depthOf(name) > 1 && isOwn(name) && !NEVER_NESTED.has(leafIn(name)));
  const byDepth = (found: readonly string[]) =>
    [...groupBy(found, depthOf)].sort(([a], [b]) => a - b).map(([, tier]) => tier);
  // As in products.id or contexts_product.id. An order's line has an id of its own.
  const withNoun = (name: string) =>
    /line/i.test(leafOf(parentIn(name))) ? "" : `${/([a-z]+?)s?$/.exec(wordsOf(parentIn(name)))?.[1]}${leafIn(name)}`;
  // Where a user or an item may be named by a bare word, that is as often an object's title.
  const idTiers = ["user", "item"].includes(role)
    ? tiers.filter(([first]) => !words("user item").includes(first))
    : tiers;
  const own = tiers.map((tier) => matching(names, bare, tier));
  const inner = [
    ...idTiers.flatMap((tier) => byDepth(matching(nested, leafIn, tier))),
    ...idTiers.slice(0, 2).flatMap((tier) => byDepth(matching(nested, withNoun, tier))),
  ];
  const all = [...own, ...inner];
  if (role !== "user") return all;
  // A signed-in user's id comes first, however deep it lies.
  const isStandIn = (name: string) => ANONYMOUS.includes(leafIn(name)) || /email/.test(bare(name));
  return [false, true].flatMap((wanted) => all.map((tier) => tier.filter((name) => isStandIn(name) === wanted)));
}

// Beside an insert id, Amplitude's event id only counts one device's events.
const ID_NAMES = words("insertid eventid messageid interactionid impressionid uuid id rowid");

/** The names that could hold the id with which an event was sent, the likeliest first. */
export const eventIdsAmong = (names: readonly string[]): string[] =>
  ID_NAMES.flatMap((usual) =>
    names.filter((name) => bare(name) === usual || (usual === "insertid" && leafIn(name) === usual)),
  );
