// How a topic is reached. A config names these too, so they are below both it and the server.

export const SASL_MECHANISMS = ["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"] as const;

/** A function is called for each new connection, so it may give a secret that changes. */
export type Secret = string | (() => string | Promise<string>);

export interface KafkaOptions {
  /** Each is "HOST:PORT". */
  readonly brokers: readonly string[];
  readonly topic: string;
  /** Servers share the topic's messages with the rest of their group. Default: one for each store. */
  readonly group?: string;
  /** True, or the options of Node's `tls.connect`, such as `ca`, `cert` and `key`. */
  readonly tls?: boolean | object;
  readonly sasl?: {
    readonly mechanism: (typeof SASL_MECHANISMS)[number];
    readonly username?: Secret;
    readonly password?: Secret;
    /** For OAUTHBEARER. */
    readonly token?: Secret;
  };
}
