// A store in one schema of a PostgreSQL database, which several replicas share.

import { RecsmithError } from "../../base/errors.ts";
import { Connector, PATIENCE, unavailable } from "../connector.ts";
import { type Entry, type Erasure, type Filing, filingsOf, keyOf, type Logged, loggedOf } from "../entries.ts";
import type { KeyValues } from "../key-values.ts";
import { checkVersion, expiring, type Page, RECORDS, type Receipt, type Store } from "../store.ts";
import { type Address, parseAddress } from "./address.ts";
import { groupCommit } from "./group-commit.ts";
import { type Pool, poolMaker } from "./pool.ts";
import { scrub } from "./scrub.ts";
import { hasSettings, readVersion, setUp } from "./setup.ts";

export async function openPostgres(url: string, create: boolean): Promise<Store> {
  const address = parseAddress(url);
  const store = new PostgresStore(address, await poolMaker(address));
  try {
    await store.start(create);
    return store;
  } catch (error) {
    await store.close();
    throw error;
  }
}

/** Cuts a batch before each erasure, so that one statement can file each run. */
function runsOf(entries: readonly (Entry | Erasure)[]): Filing[][] {
  const runs: Filing[][] = [];
  for (const filing of filingsOf(entries)) {
    if (filing.erases || runs.length === 0) runs.push([]);
    runs[runs.length - 1].push(filing);
  }
  return runs;
}

/** One statement has one snapshot, so the head is never ahead of the entries. A bigint comes as text. */
const SINCE = `
select id, head, (
  select json_agg(json_build_array(position, body) order by position) from entries where position > $1 and position <= $2
) from meta`;

/** A subquery and no join, so that each entry is looked up whatever the planner guesses of a topic's size. */
const ABOUT = `
select position, (select body from entries where entries.position = topics.position)
from topics where topic = any($1) and position > $2
order by array_position($1, topic), position`;

class PostgresStore implements Store {
  readonly label: string;
  readonly #address: Address;
  readonly #makePool: () => Pool;
  readonly #connector: Connector<Pool>;
  readonly #append = groupCommit(async (batches: Filing[][][]): Promise<Receipt[]> => {
    const rows = await this.#write<[string, string]>("select * from append_batches($1)", JSON.stringify(batches));
    return rows.map(([stored, position]) => ({ stored: Number(stored), position: Number(position) }));
  });
  readonly #record = groupCommit((records: [text: string, users: string][]) =>
    this.#write("select keep_records($1, $2)", JSON.stringify(records), RECORDS),
  );
  readonly lists: KeyValues = {
    get: async (keys) => {
      const found = new Map(
        await this.#read<[string, string]>("select key, value from lists where key = any($1)", keys),
      );
      return keys.map((key) => found.get(key) ?? null);
    },
    range: ({ from, to, most, isReversed }) => {
      const order = isReversed ? "desc" : "asc";
      return this.#read(
        `select key, value from lists where key >= $1 and key < $2 order by key ${order} limit $3`,
        from,
        to,
        most,
      );
    },
    write: async ({ changes, expected, erases = false }) => {
      const values = [JSON.stringify(Object.fromEntries(changes)), expected?.[0], expected?.[1], erases];
      const [[isWritten]] = await this.#write<[boolean]>("select write_lists($1, $2, $3, $4)", ...values);
      return isWritten;
    },
  };

  constructor(address: Address, makePool: () => Pool) {
    this.label = address.label;
    this.#address = address;
    this.#makePool = makePool;
    this.#connector = new Connector(address.name, makePool);
  }

  async start(create: boolean): Promise<void> {
    if (!(await this.#connector.run(PATIENCE.writing, ({ query }) => hasSettings(query))))
      throw new RecsmithError(
        `${this.#address.name} has not kept the connection's settings. Install the latest version of the package pg, and use no pooler in transaction mode.`,
      );
    const fault =
      create &&
      (await this.#connector.run(PATIENCE.writing, (pool) => pool.session((query) => setUp(query, this.#address))));
    if (fault) throw new RecsmithError(`${this.#address.name} ${fault}`);
    const version = await this.#connector.run(PATIENCE.writing, ({ query }) => readVersion(query));
    if (version === undefined) throw new RecsmithError(`There is no store at ${this.label}.`);
    checkVersion(this.label, version);
    // A server learns now, and not at its first event, that it may not write.
    if (create) await this.append([]);
  }

  append(entries: readonly (Entry | Erasure)[]): Promise<Receipt> {
    return this.#append(runsOf(entries));
  }

  async since(after: number, most: number): Promise<Page> {
    const [row] = await this.#read<[string, string, [number, string][] | null]>(SINCE, after, after + most);
    if (!row) throw unavailable(this.#address.name, "its table meta has been emptied");
    const head = Number(row[1]);
    const entries = (row[2] ?? []).map(([position, text]) => loggedOf(position, text));
    return { store: row[0], until: Math.min(head, after + most), head, entries };
  }

  async about(wanted: string | readonly string[], after: number): Promise<Logged[]> {
    const rows = await this.#read<[string, string | null]>(ABOUT, [wanted].flat(), after);
    return rows.flatMap(([position, text]) => (text === null ? [] : loggedOf(Number(position), text)));
  }

  async expired(): Promise<number> {
    return Number((await this.#read<[string]>("select expired from meta"))[0]?.[0] ?? 0);
  }

  async expire(until: number): Promise<void> {
    await this.#write("select expire_events($1, $2)", JSON.stringify(await expiring(this, until)), until);
  }

  async record(text: string, users: readonly string[]): Promise<void> {
    await this.#record([text, users.map(keyOf).join()]);
  }

  async records(): Promise<string[]> {
    return (
      await this.#connector.run(PATIENCE.writing, ({ query }) => query<[string]>("select body from records"))
    ).flat();
  }

  /** On a pool of its own, since it takes as long as the store is large, and the servers' own may be replaced meanwhile. */
  async scrub(signal: AbortSignal): Promise<void> {
    const [due] = await this.#read<[string]>("select deletions from meta where deletions > scrubbed");
    if (!due) return;
    const pool = this.#makePool();
    const obstacle = await scrub(pool, due[0], signal)
      .catch((error) => {
        signal.throwIfAborted();
        throw unavailable(this.#address.name, error);
      })
      .finally(() => pool.close());
    if (obstacle) throw new RecsmithError(`${this.#address.name} still has deleted rows in its files: ${obstacle}.`);
  }

  async close(): Promise<void> {
    this.#connector.close();
  }

  /** A read may first have to make its connection, with TLS and a password, which takes several round trips. */
  #read<Row extends unknown[]>(text: string, ...values: unknown[]): Promise<Row[]> {
    return this.#connector.run(2 * PATIENCE.reading, ({ query }) => query<Row>(text, values));
  }

  #write<Row extends unknown[]>(text: string, ...values: unknown[]): Promise<Row[]> {
    return this.#connector.run(PATIENCE.writing, ({ query }) => query<Row>(text, values));
  }
}
