// The executor on columns.

import { dirname } from "node:path";
import type { Draft } from "../../../base/atomic.ts";
import { Ints } from "../../../base/floats.ts";
import type { Table } from "../../../engine/engine.ts";
import { ORDINAL } from "../../../engine/engine.ts";
import { Keeper } from "../../../engine/frame.ts";
import { ordinal, select } from "../../../engine/query.ts";
import type { Chunk, Coded } from "../../../expr/columns/chunk.ts";
import { toBatch } from "../../../expr/columns/chunk.ts";
import { Evaluator } from "../../../expr/columns/evaluator.ts";
import { and } from "../../../expr/conditions.ts";
import type { Exprs } from "../../../expr/rewrite.ts";
import type { Batch, Condition, Expr, Schema } from "../../../expr/tree.ts";
import { column, columnsOf } from "../../../expr/tree.ts";
import { draftArrow, draftTable, outputFormat } from "../../../io/write.ts";
import { EVERY_ROW } from "../../nodes.ts";
import type { Aggregates, Fitted, Relation, SweepInput, SweepOptions, Swept } from "../relation.ts";
import { kindsOf } from "../relation.ts";
import { aggregateColumns } from "./group.ts";
import type { Rows } from "./rows.ts";
import { chunksFor, evaluate } from "./rows.ts";
import { summarizeColumns } from "./statistics.ts";
import { sweepColumns } from "./sweep.ts";

export class ColumnRelation implements Relation {
  readonly schema: Schema;
  readonly #rows: Rows;

  constructor(rows: Rows, schema: Schema) {
    this.schema = schema;
    this.#rows = rows;
  }

  get isAllOwn(): boolean | undefined {
    return this.#rows.isAllOwn;
  }

  where(test: Condition): Relation {
    const earlier = this.#rows.test;
    return new ColumnRelation({ ...this.#rows, test: earlier ? and(earlier, test) : test }, this.schema);
  }

  async keep(keys: readonly Expr[]): Promise<Pick<Swept, "relation" | "columns">> {
    const { frame } = this.#rows;
    const evaluator = new Evaluator({}, Object.fromEntries(keys.entries()));
    const keepers = keys.map(() => new Keeper(frame.blocks));
    const rooms = keys.map(() => new Ints());
    for await (const chunk of keys.length > 0 ? chunksFor(this.#rows, [evaluator]) : []) {
      let filled = 0;
      for (const { length, columns } of evaluator.run(chunk)) {
        for (const [place, room] of rooms.entries()) {
          const { codes, entries } = columns[place] as Coded;
          room.first(chunk.length).set(codes, filled);
          if (filled + length === chunk.length) keepers[place].keep({ codes: room.first(chunk.length), entries });
        }
        filled += length;
      }
    }
    const columns = new Map(keys.map((key, place) => [key, column(frame.add(keepers[place].read), key.kind)]));
    const added = Object.fromEntries([...columns.values()].map(({ param, kind }) => [param, kind]));
    return { relation: new ColumnRelation(this.#rows, { ...this.schema, ...added }), columns };
  }

  aggregate(aggregates: Aggregates, key: Expr = EVERY_ROW): Promise<Batch> {
    return aggregateColumns(this.#rows, aggregates, key);
  }

  summarize(nodes: readonly Expr[]): Promise<Map<number, Fitted>> {
    return summarizeColumns(this.#rows, nodes);
  }

  async sweep(inputs: readonly SweepInput[], how: SweepOptions): Promise<Swept> {
    const { added, ...swept } = await sweepColumns(this.#rows, inputs, how);
    return { ...swept, relation: new ColumnRelation(this.#rows, { ...this.schema, ...added }) };
  }

  async *batches(exprs: Exprs): AsyncGenerator<Batch> {
    const schema = kindsOf(exprs);
    for await (const chunk of this.#chunks(exprs)) yield toBatch(chunk, schema);
  }

  async table(exprs: Exprs): Promise<Table> {
    const { engine } = this.#rows;
    const all = { ...exprs, [OWN_ORDINAL]: ordinal };
    const loaded = await engine.load(kindsOf(all), this.batches(all));
    return select(engine, loaded, { ...columnsOf(kindsOf(exprs)), [ORDINAL]: column(OWN_ORDINAL, "integer") });
  }

  async write(exprs: Exprs, draft: Draft, path: string): Promise<void> {
    const { engine, run } = this.#rows;
    const format = outputFormat(path);
    if (format === "arrow") return draftArrow(draft, kindsOf(exprs), this.batches(exprs), path);
    if (format !== "parquet") return draftTable(draft, engine, await this.table(exprs), path);
    const { writeParquet } = await import("../../../io/parquet/write.ts");
    await draft.makeFolder(dirname(path));
    await draft.write(path, (partial) => writeParquet(partial, kindsOf(exprs), this.#chunks(exprs), run.threads));
  }

  async *#chunks(exprs: Exprs): AsyncGenerator<Chunk> {
    for await (const chunks of evaluate(this.#rows, new Evaluator(exprs), true)) yield* chunks;
  }
}

const OWN_ORDINAL = "_0ordinal";
