// A store that several replicas share.

import { randomUUID } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import type * as Redis from "@redis/client";
import { messageOf, RecsmithError, UsageError } from "../base/errors.ts";
import { importOptional } from "../base/optional.ts";
import { type Connection, Connector, PATIENCE } from "./connector.ts";
import { type Entry, type Erasure, filingOf, keyOf, type Logged, STORE_VERSION } from "./entries.ts";
import type { KeyValues } from "./key-values.ts";
import { SCRIPTS } from "./redis-scripts.ts";
import {
  checkVersion,
  expiring,
  type Page,
  RECORDS,
  type Receipt,
  readChanges,
  type Store,
  StoreDown,
} from "./store.ts";

const POLL_EVERY = 100;

/** What each setting must be for an acknowledged write to outlast a crash, or a lack of memory. */
const DURABLE = {
  appendonly: { wanted: "yes", holds: /^yes$/ },
  appendfsync: { wanted: "always", holds: /^always$/ },
  "no-appendfsync-on-rewrite": { wanted: "no", holds: /^no$/ },
  "maxmemory-policy": { wanted: "noeviction", holds: /^(noeviction|volatile-)/ },
};

interface RedisConnection extends Connection {
  send<Reply>(...command: string[]): Promise<Reply>;
  /** A Redis that comes back may have other settings, so each connection is checked before its first write. */
  isChecked: boolean;
}

function connect({ createClient }: typeof Redis, url: URL): RedisConnection {
  const client = createClient({ url: url.href, RESP: 2, socket: { reconnectStrategy: false } });
  // The commands that an error fails hear of it too.
  client.on("error", () => {});
  const ready = client.connect();
  return {
    isChecked: false,
    async send(...command) {
      await ready;
      return client.sendCommand(command);
    },
    isOpen: () => client.isOpen,
    isReadOnly: (error) => messageOf(error).includes("READONLY"),
    close: () => client.destroy(),
  };
}

export async function openRedis(address: string, create: boolean): Promise<Store> {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url?.hostname || !/^\/?\d*$/.test(url.pathname))
    throw new UsageError("Write a Redis store as redis://HOST:PORT/DB, such as redis://127.0.0.1:6379/0.");
  const store = new RedisStore(await importOptional("@redis/client", { by: "A Redis store" }), url);
  try {
    await store.start(create);
    return store;
  } catch (error) {
    await store.close();
    throw error;
  }
}

class RedisStore implements Store {
  readonly label: string;
  readonly #connector: Connector<RedisConnection>;
  readonly #prefix: string;
  readonly #isTrusted: boolean;
  readonly lists: KeyValues = {
    get: async (keys) =>
      keys.length > 0 ? this.#send(PATIENCE.reading, "HMGET", `${this.#prefix}lists`, ...keys) : [],
    range: ({ from, to, most, isReversed }) => this.#run("listsIn", from, to, most, Number(Boolean(isReversed))),
    write: async (write) => (await this.#run("writeLists", JSON.stringify(write))) === 1,
  };

  constructor(redis: typeof Redis, url: URL) {
    this.label = `${url.protocol}//${url.host}${url.pathname}`;
    this.#prefix = `${url.searchParams.get("prefix") ?? "recsmith"}:`;
    this.#isTrusted = url.searchParams.get("durable") === "trusted";
    this.#connector = new Connector(`Redis at ${this.label}`, () => connect(redis, url));
  }

  async start(create: boolean): Promise<void> {
    const version = await this.#send<string | null>(PATIENCE.writing, "HGET", `${this.#prefix}meta`, "version");
    checkVersion(this.label, Number(version));
    if (!create && version === null) throw new RecsmithError(`There is no store at ${this.label}.`);
    if (!create) return;
    await this.append([]);
    // Only a server upgrades a store, since one of an earlier release may have it open until then.
    if (version === null || Number(version) === STORE_VERSION) return;
    const deletions = (await readChanges(this)).changes.filter(({ type }) => type === "deletion");
    const texts = deletions.map(({ position, ...entry }) => [position, filingOf(entry).text]);
    await this.#run("upgrade", STORE_VERSION, JSON.stringify(texts));
  }

  async append(entries: readonly (Entry | Erasure)[]): Promise<Receipt> {
    const batch = { filings: entries.map(filingOf), store: randomUUID(), version: STORE_VERSION };
    const [stored, position] = await this.#run<[number, number]>("append", JSON.stringify(batch));
    return { stored, position };
  }

  async since(after: number, most: number): Promise<Page> {
    const [store, until, head, entries] = await this.#run<[string, number, number, string]>("since", after, most);
    return { store, until, head, entries: JSON.parse(entries) };
  }

  async about(wanted: string | readonly string[], after: number): Promise<Logged[]> {
    return JSON.parse(await this.#run<string>("about", after, JSON.stringify([wanted].flat())));
  }

  async expired(): Promise<number> {
    return Number(await this.#send<string | null>(PATIENCE.reading, "HGET", `${this.#prefix}meta`, "expired"));
  }

  async expire(until: number): Promise<void> {
    await this.#run("expire", until, JSON.stringify(await expiring(this, until)));
  }

  /** Redis writes its append-only file afresh, in the background. */
  async scrub(signal: AbortSignal): Promise<void> {
    const meta = `${this.#prefix}meta`;
    const [deletions, scrubbed] = await this.#send<(string | null)[]>(
      PATIENCE.reading,
      "HMGET",
      meta,
      "deletions",
      "scrubbed",
    );
    if (deletions === null || deletions === scrubbed) return;
    const isRewriting = async () =>
      /aof_rewrite_(in_progress|scheduled):1/.test(await this.#send<string>(PATIENCE.reading, "INFO", "persistence"));
    const untilIdle = async () => {
      while (await isRewriting()) await delay(POLL_EVERY, undefined, { signal });
    };
    // One that is under way may have started before the deletion.
    await untilIdle();
    await this.#send(PATIENCE.writing, "BGREWRITEAOF");
    await untilIdle();
    await this.#send(PATIENCE.writing, "HSET", meta, "scrubbed", deletions);
  }

  async record(text: string, users: readonly string[]): Promise<void> {
    await this.#run("record", RECORDS, text, users.map(keyOf).join());
  }

  records(): Promise<string[]> {
    return this.#send(PATIENCE.writing, "HVALS", `${this.#prefix}records`);
  }

  async close(): Promise<void> {
    this.#connector.close();
  }

  async #checkDurable(connection: RedisConnection): Promise<void> {
    const faults: string[] = [];
    await connection.send("PING");
    for (const [name, { wanted, holds }] of Object.entries(DURABLE)) {
      const [, value = "unknown"] = await connection.send<string[]>("CONFIG", "GET", name).catch(() => []);
      if (!holds.test(value)) faults.push(`"${name} ${wanted}" (it is ${value})`);
    }
    connection.isChecked = faults.length === 0;
    if (connection.isChecked) return;
    throw new StoreDown(
      `Redis at ${this.label} could lose events that it has acknowledged. Set ${faults.join(" and ")}. For a service that is durable and hides its settings, end the URL in ?durable=trusted.`,
    );
  }

  #run<Reply>(script: keyof typeof SCRIPTS, ...args: (string | number)[]): Promise<Reply> {
    const patience = ["append", "expire", "writeLists"].includes(script) ? PATIENCE.writing : PATIENCE.reading;
    return this.#connector.run(patience, async (connection) => {
      if (script === "append" && !connection.isChecked && !this.#isTrusted) await this.#checkDurable(connection);
      return connection.send("EVAL", SCRIPTS[script], "0", this.#prefix, ...args.map(String));
    });
  }

  #send<Reply>(patience: number, ...command: string[]): Promise<Reply> {
    return this.#connector.run(patience, (connection) => connection.send(...command));
  }
}
