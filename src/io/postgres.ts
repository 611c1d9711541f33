// The rows of one SELECT, streamed by COPY into typed CSV.

import { randomUUID } from "node:crypto";
import { closeSync, openSync, writeFileSync } from "node:fs";
import { Socket } from "node:net";
import { join } from "node:path";
import type * as Pg from "pg";
import { messageOf, RecsmithError } from "../base/errors.ts";
import { importOptional } from "../base/optional.ts";
import type { Run } from "../base/run.ts";
import { explainFullScratch } from "../base/scratch.ts";
import { parsePostgresUrl } from "../base/urls.ts";
import type { TypedKind } from "../engine/engine.ts";
import { type LocatedFile, readHead } from "./located.ts";

const CONNECT_SECONDS = 7;
const KEEP_ALIVE_AFTER = 10_000;
const BUFFER_BYTES = 1 << 20;

/** A scan that joins another midway would give the rows in a new order each time. */
const BEGIN = `BEGIN READ ONLY; SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO'; SET LOCAL extra_float_digits = 3;
  SET LOCAL client_encoding = 'UTF8'; SET LOCAL synchronize_seqscans = off`;

/** All else is text. So is numeric, which may hold an id too long for a number. */
const KINDS: Readonly<Record<string, TypedKind>> = {
  int2: "integer",
  int4: "integer",
  int8: "integer",
  float4: "number",
  float8: "number",
  bool: "boolean",
  date: "time",
  timestamp: "time",
  timestamptz: "time",
};

interface Column {
  readonly name: string;
  readonly type: string;
  /** Whether it holds arrays or records. */
  readonly isNested: boolean;
}

export async function readPostgres(address: string, sql: string, scratch: string, run: Run): Promise<LocatedFile> {
  const { url, label } = parsePostgresUrl(address, "a database");
  const pg = await importOptional<typeof Pg>("pg", { by: "Reading from PostgreSQL" });
  const path = join(scratch, randomUUID());
  // The client's own `end` waits for replies that a silent server never sends.
  const socket = new Socket();
  const hangUp = () => socket.destroy();
  run.signal.throwIfAborted();
  run.signal.addEventListener("abort", hangUp);
  let failure = `Cannot connect to ${label}`;
  try {
    const client = new pg.Client({
      connectionString: url.href,
      fallback_application_name: "recsmith",
      connectionTimeoutMillis: 1000 * CONNECT_SECONDS,
      keepAlive: true,
      keepAliveInitialDelayMillis: KEEP_ALIVE_AFTER,
      stream: () => socket,
    });
    // A query that is under way hears of the error too. Without a listener, it would end the process.
    client.on("error", () => {});
    await client.connect();
    failure = `The query failed on ${label}`;
    await client.query(BEGIN);
    const columns = await describe(client, sql);
    await copyInto(path, pg, client, copyStatement(sql, columns));
    await client.query("ROLLBACK");
    await client.end();
    const typed = columns.map(({ name, type }) => ({ name, kind: Object.hasOwn(KINDS, type) ? KINDS[type] : "text" }));
    return { label, path, head: await readHead(path), isOwn: true, layout: { format: "typed", columns: typed } };
  } catch (error) {
    run.signal.throwIfAborted();
    const explained = explainFullScratch(error);
    // It is not kept as the cause, since a client's error may hold the URL.
    throw explained === error ? new RecsmithError(`${failure}: ${causeOf(error)}`) : explained;
  } finally {
    run.signal.removeEventListener("abort", hangUp);
    hangUp();
  }
}

/** The extended protocol takes only one statement. */
const alone = (text: string) => ({ text, queryMode: "extended" });

/** A cursor takes only a SELECT that changes nothing. Since the query ends the statement, its brackets and quotes are all its own. */
async function describe(client: Pg.Client, sql: string): Promise<Column[]> {
  await client.query(alone(`DECLARE source CURSOR FOR ${sql}`)).catch((error) => {
    if (
      !/multiple commands|DECLARE CURSOR|near "(insert|update|delete|merge|drop|create|alter|truncate|copy|set|call|do)"/i.test(
        messageOf(error),
      )
    )
      throw error;
    throw new RecsmithError(`it must be one SELECT that changes nothing (${messageOf(error)})`);
  });
  const { fields } = await client.query("FETCH 0 FROM source");
  if (fields.length === 0) throw new RecsmithError("it selects no columns");
  const { rows } = await client.query<Omit<Column, "name">>(
    `SELECT typname AS type, typcategory IN ('A', 'C') OR typname IN ('record', '_record', 'hstore') AS "isNested"
     FROM unnest($1::oid[]) WITH ORDINALITY AS field(id, place) JOIN pg_catalog.pg_type ON oid = id ORDER BY place`,
    [fields.map(({ dataTypeID }) => dataTypeID)],
  );
  return fields.map(({ name }, place) => ({ name, ...rows[place] }));
}

/** Money would be written in the server's locale. */
function copyStatement(sql: string, columns: readonly Column[]): string {
  const names = columns.map((_, place) => `c${place}`);
  const list = columns.map(({ type, isNested }, place) =>
    isNested ? `to_json(c${place})` : type === "money" ? `c${place}::numeric` : `c${place}`,
  );
  const query = sql.replace(/;(?:[\s;]|--.*(?:\n|$))*$/, "");
  return `COPY (SELECT ${list} FROM (\n${query}\n) AS source(${names})) TO STDOUT (FORMAT csv)`;
}

/** Writes block, so the socket is read no faster than the disk takes the rows. */
async function copyInto(path: string, { Query }: typeof Pg, client: Pg.Client, statement: string): Promise<void> {
  const file = openSync(path, "w");
  const buffer = Buffer.allocUnsafe(BUFFER_BYTES);
  let filled = 0;
  function flush(): void {
    writeFileSync(file, buffer.subarray(0, filled));
    filled = 0;
  }
  function add(row: Buffer): void {
    if (filled + row.length > BUFFER_BYTES) flush();
    if (row.length > BUFFER_BYTES) return void writeFileSync(file, row);
    buffer.set(row, filled);
    filled += row.length;
  }
  let hasFailed = false;
  try {
    await new Promise((resolve, reject) => {
      function handleCopyData({ chunk }: { chunk: Buffer }): void {
        try {
          if (!hasFailed) add(chunk);
        } catch (error) {
          hasFailed = true;
          reject(error);
        }
      }
      client.query(
        Object.assign(new Query(alone(statement)), { handleCopyData })
          .on("end", resolve)
          .on("error", reject),
      );
    });
    flush();
  } finally {
    closeSync(file);
  }
}

/** One line. */
function causeOf(error: unknown): string {
  // A name with several addresses fails with one error for each.
  const message = messageOf(error instanceof AggregateError ? error.errors[0] : error);
  if (message === "timeout expired") return `no answer in ${CONNECT_SECONDS} s. Check the host and the port.`;
  if (message.includes("ECONNREFUSED")) return "the connection was refused. Check the host and the port.";
  if (message.includes("client password must be")) return "it needs a password. Put it in PGPASSWORD or the URL.";
  const { hint = "" } = error as { hint?: string };
  return `${message.replace(/\.?$/, ".")} ${hint}`.replace(/\s+/g, " ").trim();
}
