// The executor in SQL, for a table that must not pass through this process.

import type { Draft } from "../../../base/atomic.ts";
import { mapValues } from "../../../base/grouping.ts";
import type { Engine, Table } from "../../../engine/engine.ts";
import { project } from "../../../engine/project.ts";
import { fetchBatch, filter, inOrder } from "../../../engine/query.ts";
import type { Exprs } from "../../../expr/rewrite.ts";
import type { Batch, Condition, Expr, Schema } from "../../../expr/tree.ts";
import { draftTable } from "../../../io/write.ts";
import { EVERY_ROW } from "../../nodes.ts";
import type { Aggregates, Fitted, Relation, SweepInput, SweepOptions, Swept } from "../relation.ts";
import { summarizeInSql } from "./statistics.ts";
import { sweepInSql } from "./sweep.ts";

export class SqlRelation implements Relation {
  readonly schema: Schema;
  readonly #engine: Engine;
  readonly #table: Table;

  constructor(engine: Engine, table: Table) {
    this.schema = table.schema;
    this.#engine = engine;
    this.#table = table;
  }

  where(test: Condition): Relation {
    return new SqlRelation(this.#engine, filter(this.#engine, this.#table, test));
  }

  async keep(): Promise<Pick<Swept, "relation" | "columns">> {
    return { relation: this, columns: new Map() };
  }

  async aggregate(aggregates: Aggregates, key: Expr = EVERY_ROW): Promise<Batch> {
    const { exactSum, type } = this.#engine.dialect;
    const { sql } = await this.table({ ...mapValues(aggregates, ([, value]) => value), key });
    const list = Object.entries(aggregates).map(([name, [of, { kind }]]) => {
      const result = of === "sum" && kind === "integer" ? exactSum(name) : `${of}(${name})`;
      return `CAST(${result} AS ${type("number")}) AS ${name}`;
    });
    const schema: Schema = { ...mapValues(aggregates, () => "number" as const), key: key.kind };
    return fetchBatch(this.#engine, `SELECT key, ${list} FROM ${sql} GROUP BY key`, schema);
  }

  summarize(nodes: readonly Expr[]): Promise<Map<number, Fitted>> {
    return summarizeInSql(this.#engine, this.#table, nodes);
  }

  async sweep(inputs: readonly SweepInput[], how: SweepOptions): Promise<Swept> {
    const { table, ...swept } = await sweepInSql(this.#engine, this.#table, inputs, how);
    return { ...swept, relation: new SqlRelation(this.#engine, table) };
  }

  async *batches(exprs: Exprs): AsyncGenerator<Batch> {
    yield* this.#engine.stream(inOrder(await this.table(exprs), Object.keys(exprs).map(this.#engine.dialect.name)));
  }

  table(exprs: Exprs): Promise<Table> {
    return project(this.#engine, this.#table, exprs);
  }

  async write(exprs: Exprs, draft: Draft, path: string): Promise<void> {
    await draftTable(draft, this.#engine, await this.table(exprs), path);
  }
}
