// The bodies of requests, which are checked, and of replies, which are only described.

import { z } from "zod";
import { idField } from "../base/ids.ts";
import { LIMITS } from "../online/limits.ts";
import { rankRequest, recommendRequest, similarRequest } from "../pipeline/options.ts";
import { shelfFields, shelfName } from "../pipeline/shelves.ts";

const n = z.int().min(1).max(LIMITS.n);
const many = <Element extends z.ZodType>(element: Element) => z.array(element).max(LIMITS.batch);
const asking = { session: idField.optional(), history: many(idField).optional() };

const listing = {
  shelf: shelfName.describe("What its figures go under. A shelf of the config adds its rules.").optional(),
  n: n.optional(),
  offset: z.int().min(0).max(LIMITS.n).optional(),
  preview: z.boolean().describe("Nothing is logged.").optional(),
};
const someItems = z.union([idField.transform((id) => [id]), many(idField).min(1)]);

function withFewRules<Schema extends z.ZodType<{ where?: object[]; boost?: { where: object }[]; atMost?: object }>>(
  schema: Schema,
): Schema {
  return schema.refine(
    ({ where = [], boost = [], atMost = {} }) =>
      [...where, ...boost.map((one) => one.where), atMost].reduce(
        (sum, one) => sum + Math.max(1, Object.keys(one).length),
        0,
      ) <= LIMITS.rules,
    `a request may have ${LIMITS.rules} conditions, boosts and caps`,
  );
}

/** Its fields may go by the names of the training files' columns, so the model checks them. These are for the document. */
const row = (fields: Record<string, z.ZodType> = {}) =>
  z.record(z.string(), z.unknown()).meta({ properties: z.toJSONSchema(z.object(fields)).properties });

const text = (description: string) => z.string().describe(description);
const event = row({
  user: text("Or, for a guest, only a session."),
  item: z.string(),
  time: z.union([z.string(), z.number()]).describe("ISO 8601, or Unix seconds or milliseconds. Default: now."),
  event: text("Its type. Default: the most valuable."),
  id: text("An event whose id has been stored before is passed over, so a retry is safe."),
  session: z.string(),
  weight: z.number(),
  rating: z.number(),
  recommendation: text("The id of the list that led to it."),
  revenue: z.number().describe("What it brought in, in all."),
});

/** One by itself is a batch of one. */
const batchOf = <Name extends string>(name: Name, element: ReturnType<typeof row>) =>
  z.preprocess(
    (body) => (typeof body === "object" && body !== null && name in body ? body : { [name]: [body].flat() }),
    z.strictObject({ [name]: many(element) } as Record<Name, z.ZodArray<typeof element>>),
  );

const shelfObject = withFewRules(
  z.strictObject({
    ...shelfFields,
    shelf: listing.shelf,
    offset: listing.offset,
    newOnly: z.boolean().optional(),
    item: someItems.optional(),
  }),
);
/** A name by itself is a shelf with nothing more said. */
const shelf = z.union([shelfName.transform((name): z.output<typeof shelfObject> => ({ shelf: name })), shelfObject]);

export const REQUESTS = {
  recommend: withFewRules(recommendRequest.extend({ ...asking, ...listing })),
  rank: withFewRules(rankRequest.extend({ ...asking, ...listing, items: many(idField).min(1) })),
  similar: withFewRules(
    similarRequest.extend({ ...asking, ...listing, item: someItems, kind: z.enum(["alike", "together"]).optional() }),
  ),
  page: recommendRequest
    .pick({ user: true, attributes: true, at: true, context: true, explain: true, fields: true })
    .extend({
      ...asking,
      n: listing.n,
      preview: listing.preview,
      item: someItems.optional(),
      shelves: z.array(shelf).min(1).max(LIMITS.shelves),
    }),
  merge: z.strictObject({ from: idField.describe('A guest, as "session:ID", or a user.'), into: idField }),
  rows: z.strictObject({ rows: many(row()).min(1) }),
  listFeatures: recommendRequest
    .pick({ user: true, attributes: true, at: true, context: true })
    .extend({ ...asking, items: many(idField).min(1) }),
  events: batchOf("events", event),
  items: batchOf("items", row({ item: z.string(), hidden: z.boolean() })),
  users: batchOf("users", row({ user: z.string(), hidden: z.boolean() })),
};

const named = { item: z.string(), title: z.string().optional() };
const answered = {
  model: text("The start of the folder's checksum."),
  position: z.int().describe("How far the store had been read."),
  degraded: text("There while the store is down: why, and that live events may be missing.").optional(),
};
const attributes = z.record(z.string(), z.unknown());

const entries = z.array(
  z.object({
    ...named,
    rank: z.int(),
    score: z.number(),
    fallback: z.boolean(),
    fields: attributes.optional(),
    probability: z.number().describe("There if slots explore.").optional(),
    because: z.array(z.object(named)).optional(),
    features: z.array(z.object({ feature: z.string(), value: z.number().nullable(), effect: z.number() })).optional(),
    rule: z.enum(["pinned", "boosted"]).optional(),
  }),
);
const listed = {
  id: text("For the `recommendation` of an event that it leads to."),
  variant: z.string(),
  notes: z.array(z.string()).describe("Unknown items, and pins that a rule took away.").optional(),
  ...answered,
};

const earned = { clicks: z.int(), purchases: z.int(), revenue: z.number() };
const statsRow = z.object({
  shelf: z.string(),
  variant: z.string(),
  lists: z.int(),
  engaged: z.int().describe("The lists that were credited with any event."),
  ...earned,
  clickRate: z.number().describe("Clicks for each list."),
});
const lift = z.object({
  lift: z.number().nullable(),
  interval: z.tuple([z.number(), z.number().nullable()]).nullable(),
});
const experiment = z.object({
  from: z.string(),
  to: z.string(),
  variants: z.array(z.object({ variant: z.string(), share: z.number(), users: z.int(), ...earned })),
  comparisons: z.array(
    z.object({
      variant: z.string(),
      against: z.string(),
      clicks: lift,
      purchases: lift,
      revenue: lift,
      winner: z.string().nullable(),
      verdict: z.string(),
    }),
  ),
  warning: z.string().optional(),
});

export const REPLIES = {
  list: z.object({ items: entries, shelf: z.string(), ...listed }),
  page: z.object({
    shelves: z.array(z.object({ shelf: z.string(), kind: z.string(), id: listed.id, items: entries })),
    ...listed,
  }),
  stats: z.object({
    rows: z.array(statsRow),
    series: z.array(statsRow.extend({ time: z.string() })).optional(),
    experiments: z.array(experiment),
  }),
  predictions: z.object({ predictions: z.array(z.number()), ...answered }),
  features: z.object({ rows: z.array(attributes), ...answered }),
  receipt: z.object({ stored: z.int(), duplicates: z.int(), position: z.int(), notes: z.array(z.string()).optional() }),
  users: z.object({ users: z.array(z.string()), ...answered }),
  user: z.object({
    user: z.string(),
    hidden: z.boolean(),
    attributes,
    count: z.int(),
    events: z.array(
      z.object({
        ...named,
        time: z.string().nullable(),
        event: z.string().optional(),
        amount: z.number(),
        live: z.boolean(),
      }),
    ),
    ...answered,
  }),
  export: z.object({
    user: z.string(),
    hidden: z.boolean(),
    attributes,
    events: z.array(attributes).describe("All that count for a list model, or a rating model's ratings."),
    stored: z.array(attributes).describe("Every event in the store, with every field that was sent."),
    edits: z.array(attributes),
    joined: z.array(z.string()).describe("The guests and users whose events have joined theirs."),
    lists: z.array(attributes).describe("The lists that were logged for them."),
    features: attributes.describe("What a plan gives for the user now.").optional(),
    logged: z.array(attributes).describe("Their requests whose features were logged."),
    ...answered,
  }),
  item: z.object({ item: z.string(), hidden: z.boolean(), attributes, ...answered }),
  health: z.object({
    status: z.enum(["ok", "degraded"]),
    task: z.string(),
    ...answered,
    refusedModel: text("Why the folder's present contents are not being served.").optional(),
  }),
  error: z.object({ error: z.string() }),
};
