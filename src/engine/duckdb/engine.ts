import { join } from "node:path";
import type { DuckDBResult } from "@duckdb/node-api";
import { messageOf, RecsmithError } from "../../base/errors.ts";
import { machineMemory } from "../../base/machine.ts";
import { option } from "../../base/option-names.ts";
import type { Run } from "../../base/run.ts";
import { explainFullScratch, makeScratch } from "../../base/scratch.ts";
import { Blocks, SpillFile } from "../blocks.ts";
import { type Engine, ORDINAL } from "../engine.ts";
import { readChunks, scanQuery } from "./chunks.ts";
import { dialect } from "./dialect.ts";
import { queryFault, runQuery } from "./file-query.ts";
import { copyStatement, quotingOf, scanFile } from "./files.ts";
import { api } from "./native.ts";
import { withNestedFields } from "./nested.ts";
import { chunkWriter, readBatches } from "./vectors.ts";

/** Threads read ahead only while this has room for their whole row groups. */
const SCAN_BUFFER_MB = 64;
const COLUMN_GB = 1.5;
/** With less, DuckDB cannot open a file. */
const LEAST_GB = 0.25;

export async function openDuckDB({ threads, memory, signal }: Run): Promise<Engine> {
  const { scratch, removeScratch } = makeScratch();
  const mostMemory = memory ?? (0.8 * machineMemory()) / 2 ** 30;
  let limit = memory ?? Math.max(LEAST_GB, Math.min(0.5 + threads / 8, mostMemory / 2));
  const settings = {
    threads: String(threads),
    memory_limit: `${limit}GiB`,
    temp_directory: join(scratch, "spill"),
    autoinstall_known_extensions: "false",
    autoload_known_extensions: "false",
  };
  const instance = await api.DuckDBInstance.create(":memory:", settings);
  const connection = await instance.connect();
  await connection.run("SET GLOBAL TimeZone = 'UTC'; SET GLOBAL asof_loop_join_threshold = 0");
  const connections = new Set([connection]);
  const interrupt = () => {
    for (const open of connections) open.interrupt();
    // DuckDB forgets an interruption that comes just before a query starts.
    if (connections.size > 0) setTimeout(interrupt, 50).unref();
  };
  signal.addEventListener("abort", interrupt);

  async function guarded<Result>(call: () => Promise<Result>): Promise<Result> {
    signal.throwIfAborted();
    try {
      return await call();
    } catch (error) {
      signal.throwIfAborted();
      if (!isOutOfMemory(error) || limit >= mostMemory) throw readable(error, scratch);
      // The default limit is there to make tables spill. A step that cannot spill gets what the machine has.
      limit = Math.min(4 * limit, mostMemory);
      await connection.run(`SET GLOBAL memory_limit = '${limit}GiB'`);
      return guarded(call);
    }
  }

  let tables = 0;
  async function create(definition: string): Promise<string> {
    const name = `table${tables++}`;
    await guarded(() => connection.run(`CREATE TABLE ${name} ${definition}`));
    return name;
  }

  async function* streamed<Part>(
    query: string,
    read: (result: DuckDBResult) => AsyncIterable<Part>,
    buffer = 8,
  ): AsyncGenerator<Part> {
    const reader = await instance.connect();
    connections.add(reader);
    try {
      const result = await guarded(async () => {
        await reader.run(`BEGIN; SET streaming_buffer_size = '${buffer}MB'`);
        return reader.stream(query).catch(async (error) => {
          await reader.run("ROLLBACK");
          throw error;
        });
      });
      for await (const part of read(result)) {
        signal.throwIfAborted();
        yield part;
      }
      // A stream that fails midway just ends, but it spoils its transaction. Storing the query then gives the cause.
      await reader.run("SELECT 1").catch(async () => {
        await engine.store(query);
        throw new RecsmithError("A query stopped before its end, perhaps for lack of memory or disk space.");
      });
    } finally {
      connections.delete(reader);
      reader.closeSync();
    }
  }

  const spill = new SpillFile(join(scratch, "columns"));
  const columnBytes = (memory ?? Math.min(COLUMN_GB, mostMemory / 3)) * 2 ** 30;
  const releases: (() => Promise<void>)[] = [];
  const engine: Engine = {
    dialect,
    scratch,
    fetchLimit: Number.POSITIVE_INFINITY,
    keepsOrder: true,
    mostJoins: Number.POSITIVE_INFINITY,
    scan: (path, layout) => scanFile(engine, path, layout),
    withNestedFields: (scan, isSampled) => withNestedFields(engine, scan, isSampled),
    store: (query) => create(`AS ${query}`),
    stream: (query) => streamed(query, readBatches),
    scanner: {
      scan: (query, schema, how) =>
        streamed(scanQuery(query, schema), (result) => readChunks(result, schema, how), SCAN_BUFFER_MB),
      sideBySide: (left, right) => `(${left}) POSITIONAL JOIN (${right})`,
      blocks: (mostBytes = columnBytes) => new Blocks(spill, Math.min(columnBytes, mostBytes)),
      onClose: (release) => void releases.push(release),
    },

    async queryFiles(sql, files) {
      const apart = await api.DuckDBInstance.create(":memory:", {
        ...settings,
        threads: "1",
        memory_limit: `${memory ?? Math.max(LEAST_GB, mostMemory / 2)}GiB`,
        temp_directory: join(scratch, "query-spill"),
      });
      const own = await apart.connect();
      connections.add(own);
      try {
        signal.throwIfAborted();
        return await runQuery(own, scratch, sql, files);
      } catch (error) {
        const isMachines = isOutOfMemory(error) || explainFullScratch(error) !== error;
        throw isMachines ? readable(error, scratch) : queryFault(error);
      } finally {
        connections.delete(own);
        own.closeSync();
        apart.closeSync();
      }
    },
    async load(schema, batches) {
      const name = await create(`(${Object.values(schema).map((kind, index) => `c${index} ${dialect.type(kind)}`)})`);
      const chunksOf = chunkWriter(schema);
      // Outside a transaction, every flush would be committed, and copied once more.
      await connection.run("BEGIN");
      const appender = await connection.createAppender(name);
      try {
        for await (const batch of batches) {
          signal.throwIfAborted();
          for (const chunk of chunksOf(batch)) appender.appendDataChunk(chunk);
        }
        appender.closeSync();
        await connection.run("COMMIT");
      } catch (error) {
        appender.clear();
        appender.closeSync();
        await connection.run("ROLLBACK");
        throw readable(error, scratch);
      }
      const list = Object.keys(schema).map((column, index) => `c${index} AS ${dialect.name(column)}`);
      return { sql: `(SELECT rowid AS ${ORDINAL}, ${list.join(", ")} FROM ${name})`, schema, ordered: true };
    },
    async write(table, path, format) {
      const { rows, inQuotes } = format === "csv" ? await quotingOf(engine, table) : { rows: table, inQuotes: [] };
      await guarded(() => connection.run(copyStatement(rows, path, format, inQuotes)));
    },
    async close() {
      signal.removeEventListener("abort", interrupt);
      connections.clear();
      connection.closeSync();
      instance.closeSync();
      spill.close();
      removeScratch();
      for (const release of releases) await release();
    },
  };
  return engine;
}

const isOutOfMemory = (error: unknown): boolean => messageOf(error).startsWith("Out of Memory");

/** Keeps the cause of a fault in a file or the machine, and drops DuckDB's advice on options that users do not have. */
function readable(error: unknown, scratch: string): unknown {
  // DuckDB stops spilling shortly before the disk is full, and calls that a lack of memory.
  if (messageOf(error).includes("max_temp_directory_size"))
    return explainFullScratch(Object.assign(error as Error, { code: "ENOSPC", syscall: "write" }));
  const explained = messageOf(error).includes(scratch) ? explainFullScratch(error) : error;
  if (explained !== error) return explained;
  if (isOutOfMemory(error)) {
    return new RecsmithError(
      `A step needs more memory than it may use. Raise ${option("memory")}, or lower ${option("threads")}.`,
      {
        cause: error,
      },
    );
  }
  const [, cause] = /^(?:Invalid Input|IO|Conversion|Invalid) Error: (.*)/s.exec(messageOf(error)) ?? [];
  if (!cause) return error;
  const brief = cause
    .replace(/^The CSV Parser state machine.*/s, "It has a stray quote. Save it again as CSV.")
    .split(/\s*(?:Possible (?:fixes|solution)|Try |\nLINE \d)/i)[0]
    .replace(/Original Line: .*\n(?=.+\n*$)/s, "")
    .replace(/\s*\n\s*/g, ": ");
  return new RecsmithError(brief.trim(), { cause: error });
}
