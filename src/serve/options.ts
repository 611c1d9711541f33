import { z } from "zod";

/** As pino has them. */
export type Logger = { readonly [Level in "info" | "warn" | "error"]: (fields: object, message: string) => void };

export const LOG_LEVELS = ["info", "warn", "error", "silent"] as const;

export interface ServiceOptions {
  /** A folder, or a redis:// URL. Default: a folder beside the model's, with ".store" after its name. */
  readonly store?: string;
  /** Requests must then have it as a bearer token. Without one, only this machine is answered. */
  readonly apiKey?: string;
  /** Turns off the checks of who is asking, for a handler that is mounted behind an app's own. */
  readonly guardedByApp?: boolean;
  /** The share of requests whose features are logged for `parity`. Default 0. */
  readonly logFeatures?: number;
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
}

const shared = {
  store: z.string().min(1).optional(),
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
export const serveOptions = z.strictObject({
  ...shared,
  port: z.int().min(0).max(65_535).default(8080),
  host: z.string().min(1).default("127.0.0.1"),
});
