import { messageOf } from "../../base/errors.ts";
import type { Run } from "../../base/run.ts";
import { makeScratch } from "../../base/scratch.ts";
import type { Engine } from "../engine.ts";
import { inOrder } from "../query.ts";
import { parseAddress } from "./address.ts";
import { dialect, SETTINGS } from "./dialect.ts";
import { locate, scanFile } from "./files.ts";
import { ESTIMATOR, UNLESS_IT_EXISTS } from "./protocol.ts";
import { Session, sqlRelation } from "./session.ts";
import { WorkingTables } from "./tables.ts";

export async function openSpark(text: string, run: Run): Promise<Engine> {
  const address = parseAddress(text);
  const session = new Session(address, run.signal);
  const tables = new WorkingTables(session);
  const dropping = `DROP DATABASE IF EXISTS ${tables.database} CASCADE`;
  try {
    await session.open({ ...address.settings, ...SETTINGS });
    const place =
      address.scratch && ` LOCATION ${dialect.text(`${address.scratch.replace(/\/$/, "")}/${tables.database}`)}`;
    await tables.run(`CREATE DATABASE ${tables.database}${place ?? ""}`);
  } catch (error) {
    await session.close(dropping).catch(() => {});
    throw error;
  }
  const { scratch, removeScratch } = makeScratch();

  const engine: Engine = {
    dialect,
    scratch,
    fetchLimit: 1_000_000,
    keepsOrder: false,
    mostJoins: 8,
    locate: (pattern) => locate(engine, tables, pattern),
    async writeFolder(table, path) {
      const list = Object.entries(table.schema).map(
        ([name, kind]) =>
          `${kind === "time" ? `CAST(${dialect.timestamp(dialect.name(name))} AS TIMESTAMP_NTZ) AS ` : ""}${dialect.name(name)}`,
      );
      await session.run({
        command: {
          write: { input: sqlRelation(inOrder(table, list)), format: "parquet", path, mode: UNLESS_IT_EXISTS },
        },
      });
    },
    async factorize(interactions, { factors, iterations, penaltyPerInteraction, blocks }) {
      const params = {
        implicitPrefs: { boolean: true },
        alpha: { double: 1 },
        ratingCol: { string: "boost" },
        rank: { integer: factors },
        maxIter: { integer: iterations },
        regParam: { double: penaltyPerInteraction },
        numUserBlocks: { integer: blocks },
        numItemBlocks: { integer: blocks },
        seed: { long: run.seed },
      };
      const estimator = { name: "org.apache.spark.ml.recommendation.ALS", uid: "als", type: ESTIMATOR };
      const replies = await session.run({
        command: { ml: { fit: { estimator, params: { params }, dataset: sqlRelation(interactions) } } },
      });
      const model = replies.find(({ ml }) => ml)?.ml?.fitted?.model;
      const from = await tables.view({ ml: { fetch: { model, methods: [{ name: "itemFactors" }] } } });
      return `(SELECT id AS item, features AS vector FROM ${from})`;
    },

    scan: (path, layout) => scanFile(engine, tables, path, layout),
    store: (query) => tables.store(query),
    stream: (query) => tables.stream(query),
    load: (schema, batches) => tables.load(schema, batches),
    // One file on this machine: the rows pass through DuckDB, which spills them, and writes them as it would its own.
    async write(table, path, format) {
      const local = await (await import("../duckdb/engine.ts")).openDuckDB(run);
      try {
        const rows = engine.stream(inOrder(table, Object.keys(table.schema).map(dialect.name)));
        await local.write(await local.load(table.schema, rows), path, format);
      } finally {
        await local.close();
      }
    },
    async close() {
      removeScratch();
      await session
        .close(dropping)
        .catch((error) =>
          run.onNote(
            `The database ${tables.database} may be left on the cluster, and can be dropped. ${messageOf(error)}`,
          ),
        );
    },
  };
  return engine;
}
