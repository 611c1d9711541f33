import { z } from "zod";
import type { Duration } from "../base/durations.ts";
import { DAY, isDuration, millis } from "../base/durations.ts";
import type { KafkaOptions } from "../io/kafka.ts";
import { type PluginOptions, pluginsField } from "../models/plugins/plugins.ts";
import { SNAPSHOT_EVERY } from "../online/limits.ts";
import { DEFAULT_VARIANT } from "../online/lists/experiment.ts";
import type { Shelf } from "../pipeline/shelves.ts";
import { shelvesField } from "../pipeline/shelves.ts";
import { kafkaOptions } from "./kafka/options.ts";

/** As pino has them. */
export type Logger = { readonly [Level in "info" | "warn" | "error"]: (fields: object, message: string) => void };

export const LOG_LEVELS = ["info", "warn", "error", "silent"] as const;

/** In place of a variant's folder: its users get the most popular items. */
export const HOLDOUT = "popular";

export interface ServiceOptions extends PluginOptions {
  /** A folder, or a postgres:// or redis:// URL. Default: a folder beside the model's, with ".store" after its name. */
  readonly store?: string;
  /** A topic to take events from: "BROKERS/TOPIC", or that with a group, TLS and SASL. */
  readonly kafka?: string | KafkaOptions;
  /** Requests must then have it as a bearer token. Without one, only this machine is answered. */
  readonly apiKey?: string;
  /** Turns off the checks of who is asking, for a handler that is mounted behind an app's own. */
  readonly guardedByApp?: boolean;
  /** The share of requests whose features are logged for `parity`. Default 0. */
  readonly logFeatures?: number;
  /** By name, other models' folders or "popular", each for a share of the users. The served folder has the rest, as "default". */
  readonly variants?: Readonly<Record<string, { readonly model: string; readonly share: number }>>;
  /** Named shelves, beside those that the model was trained with. */
  readonly shelves?: Readonly<Record<string, Shelf>>;
  /** How long after a list an event on one of its items is credited to it. Default "1d". */
  readonly attributionWindow?: Duration;
  /** How long lists are kept. Default "30d". With 0, none is logged. */
  readonly keepLists?: Duration | 0;
  /** Removes older events, once the model and the previous one have both been trained on them from the store. By default all are kept. */
  readonly keepEvents?: Duration;
  /** How many entries of the log come between snapshots, which is the most that a start or a deletion goes through. Default 50,000. */
  readonly snapshotEvery?: number;
  /** An item that a user has ignored so many times is no longer listed for them. By default it only sinks. */
  readonly maxIgnored?: number;
  /** The share of slots that get an item at random, from the best 50. Default 0. */
  readonly explore?: number;
  /** The hosts, such as "cdn.example.com", that the dashboard may load the catalogue's pictures from. Default: none. */
  readonly imageHosts?: readonly string[];
  /** Has the dashboard and /v1/status say that the data is simulated. */
  readonly simulated?: boolean;
  /** Default "info", which has a line of JSON on stderr for each request. */
  readonly logLevel?: (typeof LOG_LEVELS)[number];
  /** In place of that log. */
  readonly logger?: Logger;
}

export interface ServeOptions extends Omit<ServiceOptions, "guardedByApp"> {
  /** Default 8080. With 0, any that is free. */
  readonly port?: number;
  /** Default "127.0.0.1". Any other than loopback needs `apiKey`. */
  readonly host?: string;
  /** A read that would wait longer than this for its turn is refused with 503, once 64 are waiting. Default "150ms". */
  readonly maxWait?: Duration;
  /** How long an idle connection is kept. It must be longer than a load balancer keeps one. Default "65s". */
  readonly keepAlive?: Duration;
}

const duration = z
  .custom<Duration>(isDuration, 'expected a length of time, such as "12h" or "7d"')
  .transform((given) => millis(given));

const variants = z
  .record(z.string(), z.strictObject({ model: z.string().min(1), share: z.number().gt(0).lt(1) }))
  .refine(
    (all) => Object.keys(all).every((name) => /^[a-z\d][\w-]{0,31}$/i.test(name) && name !== DEFAULT_VARIANT),
    `a name is up to 32 letters, digits, "-" and "_", and not "${DEFAULT_VARIANT}"`,
  )
  .refine((all) => Object.keys(all).length <= 8, "there may be 8")
  .refine(
    (all) => Object.values(all).reduce((sum, { share }) => sum + share, 0) < 1 - 1e-9,
    "the shares must leave some users for the served folder",
  );
export type ParsedVariants = z.output<typeof variants>;

/** It goes into a header as it is, where a space, a semicolon or a star would allow more than one host. */
const imageHost = z
  .string()
  .regex(
    /^[a-z\d-]+(\.[a-z\d-]+)*(:\d{1,5})?$/i,
    'expected a host, such as "cdn.example.com" or "localhost:3000", with no scheme, path or wildcard',
  )
  .toLowerCase();

const shared = {
  imageHosts: z.array(imageHost).max(50).default([]),
  simulated: z.boolean().default(false),
  variants: variants.optional(),
  shelves: shelvesField,
  plugins: pluginsField,
  attributionWindow: duration.default(DAY),
  keepLists: z.union([z.literal(0), duration], 'expected 0, or a length of time such as "30d"').default(30 * DAY),
  keepEvents: duration.optional(),
  snapshotEvery: z.int().min(1).default(SNAPSHOT_EVERY),
  maxIgnored: z.int().min(1).optional(),
  explore: z.number().min(0).max(1).default(0),
  store: z.string().min(1).optional(),
  kafka: kafkaOptions.optional(),
  apiKey: z
    .string()
    .regex(/^[!-~]+$/, "expected ASCII with no spaces")
    .optional(),
  logFeatures: z.number().min(0).max(1).default(0),
  logLevel: z.enum(LOG_LEVELS).default("info"),
  logger: z
    .custom<Logger>((given) => ["info", "warn", "error"].every((level) => typeof Object(given)[level] === "function"))
    .optional(),
};

export const serviceOptions = z.strictObject({ ...shared, guardedByApp: z.boolean().optional() });
export const serveOptions = z.looseObject({
  guardedByApp: z.never("is only for createHandler").optional(),
  apiKey: shared.apiKey,
  maxWait: duration.default(150),
  keepAlive: duration.default(65_000),
  port: z.int().min(0).max(65_535).default(8080),
  host: z.string().min(1).default("127.0.0.1"),
});
