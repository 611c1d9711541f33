// A session's working tables. They are Parquet in a database of its own, not cached: an executor that dies takes none of
// them with it, and no plan grows past the last that was stored.

import { randomUUID } from "node:crypto";
import type { Batch, Schema } from "../../expr/tree.ts";
import { ORDINAL, type Table } from "../engine.ts";
import { arrowOf, batchFrom } from "./arrow.ts";
import { dialect } from "./dialect.ts";
import { type Session, sqlRelation } from "./session.ts";

/** In one message to the server. */
const UPLOAD_CELLS = 500_000;

export class WorkingTables {
  readonly session: Session;
  readonly database = `recsmith_${randomUUID().replaceAll("-", "")}`;
  #made = 0;

  constructor(session: Session) {
    this.session = session;
  }

  async run(statement: string): Promise<void> {
    await this.session.run({ root: sqlRelation(statement) });
  }

  async store(query: string): Promise<string> {
    const name = `${this.database}.table${this.#made++}`;
    await this.run(`CREATE TABLE ${name} USING parquet AS ${query}`);
    return name;
  }

  /** Gives a relation a name that SQL can use. */
  async view(input: object): Promise<string> {
    const name = `view${this.#made++}`;
    await this.session.run({ command: { view: { input, name } } });
    return name;
  }

  async *stream(query: string): AsyncGenerator<Batch> {
    for await (const { arrow } of this.session.execute({ root: sqlRelation(query) })) {
      const batch = arrow && batchFrom(arrow.data);
      if (batch?.length) yield batch;
    }
  }

  /** A table that fits in one message stays in the plan. */
  async load<S extends Schema>(schema: S, batches: AsyncIterable<Batch> | Iterable<Batch>): Promise<Table<S>> {
    const names = Object.keys(schema);
    const sent: Schema = {
      [ORDINAL]: "integer",
      ...Object.fromEntries(names.map((name, place) => [`c${place}`, schema[name]])),
    };
    const most = Math.ceil(UPLOAD_CELLS / (names.length + 1));
    let rows = 0;
    let from = "";
    for await (const { length, columns } of batches) {
      const ordinals = new Float64Array(length).map((_, row) => rows + row);
      const batch = {
        length,
        columns: {
          [ORDINAL]: ordinals,
          ...Object.fromEntries(names.map((name, place) => [`c${place}`, columns[name]])),
        },
      };
      for (let first = 0; first < length; first += most) {
        const part = await this.view({ local: { data: arrowOf(sent, batch, first, Math.min(length, first + most)) } });
        if (from.startsWith("view")) from = await this.store(`SELECT * FROM ${from}`);
        if (from) await this.run(`INSERT INTO ${from} SELECT * FROM ${part}`);
        if (from) await this.run(`DROP VIEW ${part}`);
        from ||= part;
      }
      rows += length;
    }
    from ||= `(SELECT ${Object.entries(sent).map(([name, kind]) => `CAST(NULL AS ${dialect.type(kind)}) AS ${name}`)} LIMIT 0)`;
    return {
      sql: `(SELECT ${[ORDINAL, ...names.map((name, place) => `c${place} AS ${dialect.name(name)}`)]} FROM ${from})`,
      schema,
    };
  }
}
