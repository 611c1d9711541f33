// The bodies of requests, which are checked, and of replies, which are only described.

import { z } from "zod";
import { idField } from "../base/ids.ts";
import { momentField } from "../dataset/splits.ts";
import { LIMITS } from "../online/limits.ts";
import { rankRequest, recommendRequest, similarRequest } from "../pipeline/options.ts";
import { ruleFields } from "../pipeline/rules/rules.ts";
import { shelfFields, shelfName } from "../pipeline/shelves.ts";

/** For a schema that reshapes its input, or leaves it to the model to check: what may be sent. The document shows that. */
export const WIRE_FORMS = new WeakMap<z.core.$ZodType, z.ZodType>();

function sentAs<Wire extends z.ZodType, Output>(wire: Wire, schema: z.ZodType<Output>) {
  WIRE_FORMS.set(schema, wire);
  return schema as z.ZodType<Output, z.input<Wire>>;
}

/** Checked as a list, since a union's error would not say which part is at fault. */
const oneOrSeveral = <Element extends z.ZodType>(list: z.ZodArray<Element>) =>
  sentAs(
    z.union([list.element, list]),
    z.preprocess((given) => [given].flat(), list),
  );

const n = z.int().min(1).max(LIMITS.n);
const many = <Element extends z.ZodType>(element: Element) => z.array(element).max(LIMITS.batch);
const asking = { session: idField.optional(), history: many(idField).optional() };

const listing = {
  where: oneOrSeveral(ruleFields.where.unwrap().out).optional(),
  shelf: shelfName.describe("What its figures go under. A shelf of the config adds its rules.").optional(),
  n: n.optional(),
  offset: z.int().min(0).max(LIMITS.n).optional(),
  preview: z.boolean().describe("Nothing is logged.").optional(),
};
const someItems = oneOrSeveral(many(idField).min(1));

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

const row = z.record(z.string(), z.unknown());
const text = (description: string) => z.string().describe(description);

/** Their fields may go by the names of the training files' columns, so the model checks them. These only describe. */
export const BATCHED = {
  events: z
    .looseObject({
      user: idField.describe("Or, for a guest, only a session."),
      item: idField,
      time: momentField.describe("ISO 8601, or Unix seconds or milliseconds. Default: now."),
      event: text("Its type. Default: the most valuable."),
      id: idField.describe("An event whose id has been stored before is passed over, so a retry is safe."),
      session: idField,
      weight: z.number(),
      rating: z.number(),
      recommendation: text("The id of the list that led to it."),
      revenue: z.number().describe("What it brought in, in all."),
    })
    .partial(),
  items: z.looseObject({ item: idField, hidden: z.boolean() }).partial(),
  users: z.looseObject({ user: idField, hidden: z.boolean() }).partial(),
};

/** A batch under its name, a bare list, or one by itself. */
function batchOf<Name extends keyof typeof BATCHED>(name: Name) {
  const one: z.ZodObject = BATCHED[name];
  return sentAs(
    z.union([z.strictObject({ [name]: many(one) }), many(one), one.extend({ [name]: z.never().optional() })]),
    z.preprocess(
      (body) => (typeof body === "object" && body !== null && name in body ? body : { [name]: [body].flat() }),
      z.strictObject({ [name]: many(row) } as Record<Name, z.ZodArray<typeof row>>),
    ),
  );
}

const shelfObject = withFewRules(
  z.strictObject({
    ...shelfFields,
    where: listing.where,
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
  rows: z.strictObject({ rows: many(row).min(1) }),
  listFeatures: recommendRequest
    .pick({ user: true, attributes: true, at: true, context: true })
    .extend({ ...asking, items: many(idField).min(1) }),
  events: batchOf("events"),
  items: batchOf("items"),
  users: batchOf("users"),
};

const named = { item: z.string(), title: z.string().optional() };
const answered = {
  model: text("The start of the folder's checksum."),
  position: z.int().describe("How far the store had been read."),
  degraded: text("There while the store is down: why, and that live events may be missing.").optional(),
};

const entries = z.array(
  z.object({
    ...named,
    rank: z.int(),
    score: z.number(),
    fallback: z.boolean(),
    fields: row.optional(),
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
  features: z.object({ rows: z.array(row), ...answered }),
  receipt: z.object({ stored: z.int(), duplicates: z.int(), position: z.int(), notes: z.array(z.string()).optional() }),
  users: z.object({ users: z.array(z.string()), ...answered }),
  user: z.object({
    user: z.string(),
    hidden: z.boolean(),
    attributes: row,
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
    attributes: row,
    events: z.array(row).describe("All that count for a list model, or a rating model's ratings."),
    stored: z.array(row).describe("Every event in the store, with every field that was sent."),
    edits: z.array(row),
    joined: z.array(z.string()).describe("The guests and users whose events have joined theirs."),
    lists: z.array(row).describe("The lists that were logged for them."),
    features: row.describe("What a plan gives for the user now.").optional(),
    logged: z.array(row).describe("Their requests whose features were logged."),
    ...answered,
  }),
  item: z.object({ item: z.string(), hidden: z.boolean(), attributes: row, ...answered }),
  health: z.object({
    status: z.enum(["ok", "degraded"]),
    task: z.string(),
    ...answered,
    refusedModel: text("Why the folder's present contents are not being served.").optional(),
  }),
  error: z.object({ error: z.string() }),
};
