// Finds a store in its schema, or makes one there.

import { randomUUID } from "node:crypto";
import { STORE_VERSION } from "../entries.ts";
import type { Address } from "./address.ts";
import type { Query } from "./pool.ts";
import { FUNCTIONS, TABLES } from "./schema.ts";

/** Whether the client has made the settings of pool.ts. Without its search path, every shop would get the same tables. */
export async function hasSettings(query: Query): Promise<boolean> {
  return Boolean((await query<[string | null]>("select current_setting('recsmith.durable', true)"))[0][0]);
}

/** Undefined if the schema has no store. */
export async function readVersion(query: Query): Promise<number | undefined> {
  const [[isStore]] = await query<[boolean]>("select to_regproc('append_batches') is not null");
  return isStore ? (await query<[number]>("select version from meta"))[0]?.[0] : undefined;
}

/** Gives the reason if this is no place for a store. A newer store is left as it is. */
export async function setUp(query: Query, { schema, quotedSchema }: Address): Promise<string | undefined> {
  // Replicas may start at once. The lock comes before the transaction, whose start is what brings another's new schema into view.
  await query("select pg_advisory_lock(hashtext('recsmith'), hashtext($1))", [schema]);
  await query("begin");
  const version = await readVersion(query);
  if (version === undefined) {
    const [[encoding, hasSchema, hasTables]] = await query<[string, boolean, boolean]>(
      `select current_setting('server_encoding'), to_regnamespace($1) is not null,
        exists(select from pg_class where relnamespace = to_regnamespace($1))`,
      [quotedSchema],
    );
    if (encoding !== "UTF8") return `has the encoding ${encoding}. Choose a database with UTF8.`;
    if (hasTables) return "holds other tables and is not a store. Choose a new or empty schema, with ?schema=NAME.";
    // "if not exists" would need the right to create one even where the schema has been made for this role.
    if (!hasSchema) await query(`create schema ${quotedSchema}`);
    await query(TABLES);
    await query("insert into meta (id, version) values ($1, $2)", [randomUUID(), STORE_VERSION]);
  }
  if ((version ?? 0) <= STORE_VERSION) await query(FUNCTIONS);
  await query("commit");
  return undefined;
}
