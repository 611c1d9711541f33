// Connections to PostgreSQL, each with the settings that the store's SQL counts on.

import { Socket } from "node:net";
import type * as Pg from "pg";
import { importOptional } from "../../base/optional.ts";
import { type Connection, PATIENCE } from "../connector.ts";
import { StoreDown } from "../store.ts";
import type { Address } from "./address.ts";
import { NOT_DURABLE } from "./schema.ts";

/** Up to three may wait for their turn to write: the log's, the records' and the lists'. */
const MOST_CONNECTIONS = 6;
const READ_ONLY = "25006";
const KEEP_ALIVE_AFTER = 10_000;

export type Query = <Row extends unknown[]>(text: string, values?: unknown[]) => Promise<Row[]>;

export interface Pool extends Connection {
  /** Runs one statement, which is prepared once for each connection. */
  readonly query: Query;
  /** Runs statements on a connection that is closed afterwards, so that its settings and any open transaction end with it. */
  session<Result>(work: (query: Query) => Promise<Result>): Promise<Result>;
}

const codeOf = (error: unknown): unknown => (error as { code?: unknown }).code;

class ReadOnly extends StoreDown {}

function explained(error: unknown, { name }: Address): unknown {
  if (codeOf(error) === READ_ONLY)
    return new ReadOnly(`${name} is read-only, as a standby is. Give the address of the primary.`);
  if (codeOf(error) !== NOT_DURABLE) return error;
  return new StoreDown(
    `${name} could lose events that it has acknowledged. Set "fsync = on". For a service that is durable without it, add durable=trusted to the URL's query.`,
  );
}

const settingsOf = ({ quotedSchema, isTrusted }: Address) => ({
  search_path: quotedSchema,
  "recsmith.durable": isTrusted ? "trusted" : "checked",
  // A writer that has waited for its turn must see what the one before has committed.
  default_transaction_isolation: "read committed",
  // So that the server does not go on with what nobody waits for.
  statement_timeout: `${PATIENCE.writing}`,
  // A plan that was made while a table was small is kept as it grows, so it must use the index from the start.
  enable_seqscan: "off",
  // The cost that this gives the scan of `meta` would have it compiled each time.
  jit: "off",
});

/** Gives the function that makes a pool. */
export async function poolMaker(address: Address): Promise<() => Pool> {
  const pg = await importOptional<typeof Pg>("pg", { by: "A PostgreSQL store" });
  const names = new Map<string, string>();
  const nameOf = (text: string) => names.get(text) ?? names.set(text, `recsmith${names.size}`).get(text);
  const queryOn =
    (client: Pg.Pool | Pg.PoolClient, isPrepared: boolean): Query =>
    async <Row extends unknown[]>(text: string, values?: unknown[]) => {
      try {
        const name = isPrepared ? nameOf(text) : undefined;
        return (await client.query<Row>({ name, text, values, rowMode: "array" })).rows;
      } catch (error) {
        throw explained(error, address);
      }
    };

  return () => {
    // The pool's own `end` waits for replies that a silent server never sends.
    const sockets = new Set<Socket>();
    const pool = new pg.Pool({
      connectionString: address.url,
      fallback_application_name: "recsmith",
      max: MOST_CONNECTIONS,
      connectionTimeoutMillis: 2 * PATIENCE.writing,
      keepAlive: true,
      keepAliveInitialDelayMillis: KEEP_ALIVE_AFTER,
      stream() {
        const socket: Socket = new Socket().on("close", () => sockets.delete(socket));
        sockets.add(socket);
        return socket;
      },
      async onConnect(client) {
        // A query that is under way hears of the error too. Without a listener, it would end the process.
        client.on("error", () => {});
        await client.query("select set_config(key, value, false) from json_each_text($1)", [settingsOf(address)]);
      },
    });
    // The pool drops an idle connection that fails, and the next query makes another.
    pool.on("error", () => {});
    return {
      query: queryOn(pool, true),
      async session(work) {
        const client = await pool.connect();
        return work(queryOn(client, false)).finally(() => client.release(true));
      },
      isOpen: () => !pool.ending,
      isReadOnly: (error) => error instanceof ReadOnly,
      close() {
        if (!pool.ending) void pool.end();
        for (const socket of sockets) socket.destroy();
      },
    };
  };
}
