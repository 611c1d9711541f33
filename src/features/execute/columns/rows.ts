// Passes over a frame.

import { setImmediate } from "node:timers/promises";
import { Floats, Ints } from "../../../base/floats.ts";
import { numbering } from "../../../base/grouping.ts";
import type { Run } from "../../../base/run.ts";
import type { ColumnPrimitives } from "../../../compute/columns/primitives.ts";
import type { Engine } from "../../../engine/engine.ts";
import type { Frame } from "../../../engine/frame.ts";
import type { Chunk, ChunkColumn, Coded } from "../../../expr/columns/chunk.ts";
import { numbersOf, takeRows } from "../../../expr/columns/chunk.ts";
import { Evaluator } from "../../../expr/columns/evaluator.ts";
import type { Condition, Expr } from "../../../expr/tree.ts";
import { batchesOf } from "./batches.ts";

export interface Rows {
  readonly engine: Engine;
  readonly run: Run;
  readonly frame: Frame;
  readonly primitives: ColumnPrimitives;
  readonly isAllOwn?: boolean;
  /** Which of the frame's rows count. Default: all. */
  readonly test?: Condition;
}

/** The frame's chunks, with the columns that the evaluators read. A cancellation is heard between them. */
export async function* chunksFor(
  { frame, run }: Rows,
  evaluators: readonly Evaluator[],
  isLast = false,
): AsyncGenerator<Chunk> {
  const columns = [...new Set(evaluators.flatMap((evaluator) => evaluator.columns))];
  const lastingColumns = evaluators.flatMap((evaluator) => evaluator.lastingColumns);
  for await (const chunk of frame.chunks({ columns, lastingColumns, isLast })) {
    yield chunk;
    await setImmediate();
    run.signal.throwIfAborted();
  }
}

/** For each of the frame's chunks, the evaluator's results for the rows that count. */
export async function* evaluate(rows: Rows, evaluator: Evaluator, isLast = false): AsyncGenerator<Iterable<Chunk>> {
  if (!rows.test) {
    for await (const chunk of chunksFor(rows, [evaluator], isLast)) yield evaluator.run(chunk);
    return;
  }
  const tester = new Evaluator({ test: rows.test });
  const room = new Floats();
  const passing = new Ints();
  for await (const chunk of chunksFor(rows, [evaluator, tester], isLast)) {
    const kept = passing.first(chunk.length);
    let first = 0;
    let count = 0;
    for (const { length, columns } of tester.run(chunk)) {
      count = addPassing(numbersOf(columns.test, room), first, kept, count);
      first += length;
    }
    const taken = (name: string) => [name, takeRows(chunk.columns[name], kept.subarray(0, count))];
    yield evaluator.run(
      count === chunk.length ? chunk : { length: count, columns: Object.fromEntries(evaluator.columns.map(taken)) },
    );
  }
}

function addPassing(tests: Float64Array, first: number, rows: Int32Array, before: number): number {
  let count = before;
  for (let row = 0; row < tests.length; row++) if (tests[row] === 1) rows[count++] = first + row;
  return count;
}

export interface GatheredChunk {
  codedOf(key: Expr): Coded;
  columnOf(input: Expr): ChunkColumn;
}

/** What takes part in a pass: it reads some nodes with lasting codes, and others as they come. */
export interface Gatherer {
  readonly coded: readonly Expr[];
  readonly inputs: readonly Expr[];
  add(chunk: GatheredChunk, primitives: ColumnPrimitives): void | Promise<void>;
}

export async function gather(rows: Rows, gatherers: readonly Gatherer[]): Promise<void> {
  if (gatherers.length === 0) return;
  const numberOf = numbering<Expr>();
  const named = (prefix: string, exprs: readonly Expr[]) =>
    Object.fromEntries(exprs.map((expr) => [prefix + numberOf(expr), expr]));
  const inputs = named(
    "input",
    gatherers.flatMap(({ inputs }) => inputs),
  );
  const keys = named(
    "key",
    gatherers.flatMap(({ coded }) => coded),
  );
  const { primitives } = rows;
  const slices = evaluate(rows, new Evaluator(inputs, keys));
  for await (const chunks of primitives.batchValues
    ? batchesOf(slices, Object.keys(keys), primitives.batchValues)
    : slices)
    for (const { columns } of chunks) {
      const chunk: GatheredChunk = {
        codedOf: (key) => columns[`key${numberOf(key)}`] as Coded,
        columnOf: (input) => columns[`input${numberOf(input)}`],
      };
      for (const gatherer of gatherers) await gatherer.add(chunk, primitives);
    }
}
