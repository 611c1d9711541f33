// What a table's rows give one state: a pass that counts each key's rows, and a pass that deals them out.

import type { RowLayout } from "../../../aggregates/sweep.ts";
import { ROW } from "../../../aggregates/sweep.ts";
import { Floats, Ints } from "../../../base/floats.ts";
import { mapValues } from "../../../base/grouping.ts";
import type { Block } from "../../../engine/blocks.ts";
import { partOf } from "../../../engine/blocks.ts";
import type { KeptColumn } from "../../../engine/frame.ts";
import type { Chunk, ChunkColumn, Coded } from "../../../expr/columns/chunk.ts";
import { decoded, numbersOf, takeRows } from "../../../expr/columns/chunk.ts";
import { ValueCoder } from "../../../expr/columns/coders.ts";
import { Evaluator } from "../../../expr/columns/evaluator.ts";
import { when } from "../../../expr/conditions.ts";
import type { Exprs } from "../../../expr/rewrite.ts";
import type { Expr } from "../../../expr/tree.ts";
import { isList, isTextual } from "../../../expr/tree.ts";
import { elementsOf, meansByOwner } from "../list-keys.ts";
import type { SweepInput } from "../relation.ts";
import { Numbering } from "./numbering.ts";
import { Partitions } from "./partitions.ts";
import type { Rows } from "./rows.ts";
import { chunksFor } from "./rows.ts";

export interface Dealt {
  readonly partitions: Partitions;
  readonly layout: RowLayout;
  /** What the state's keys and coded values stand for. */
  readonly keys: string[];
  readonly texts: string[][];
  /** Once the partitions are swept: one of the results, for the frame's rows. */
  column(output: number): KeptColumn;
}

export async function dealRows(rows: Rows, { key, at, known, values, start, readers }: SweepInput): Promise<Dealt> {
  const { blocks } = rows.frame;
  const time = rows.test ? when(rows.test, at) : at;
  const isConstant = ({ op, kind }: Expr) => op === "literal" && !isTextual(kind);
  const others = [...values.filter((value) => !isConstant(value)), ...(known === at ? [] : [known])];
  const layout: RowLayout = {
    stride: ROW.others + others.length,
    known: known === at ? ROW.time : ROW.others + others.length - 1,
    values: values.map((value) =>
      isConstant(value) ? { constant: Number(value.param ?? Number.NaN) } : ROW.others + others.indexOf(value),
    ),
  };
  const keys = new Numbering(start.keys);
  const texts = values.map(({ kind }, column) => (isTextual(kind) ? new Numbering(start.texts[column]) : undefined));
  const named = (isText: boolean) =>
    Object.fromEntries([...others.entries()].filter(([, { kind }]) => isTextual(kind) === isText));

  // Both passes must give a key the same code, and do, since they meet the same rows in the same order.
  const isByList = isList(key.kind);
  const evaluatorOf = (plain: Exprs, coded: Exprs) =>
    new Evaluator({ time, ...plain, ...(isByList && { key }) }, { ...coded, ...(!isByList && { key }) });
  const counter = evaluatorOf({}, {});
  const evaluator = evaluatorOf(named(false), named(true));
  const elementCoder = new ValueCoder("id");
  const exploded = (chunk: Chunk): Chunk & { owners?: Int32Array } =>
    isByList ? byElement(chunk, elementCoder) : chunk;
  const room = { times: new Floats(), numbers: new Floats(), owners: new Ints() };

  const counts = new Ints();
  for await (const chunk of chunksFor(rows, [counter, evaluator]))
    for (const slice of counter.run(chunk)) {
      const { length, columns } = exploded(slice);
      const numbers = keys.number(
        columns.key as Coded,
        numbersOf(columns.time, room.times),
        room.numbers.first(length),
      );
      countKeys(numbers, counts.first(keys.texts.length));
    }

  const partitions = new Partitions(counts.first(keys.texts.length), layout.stride, readers.length, blocks);
  const buffers = Array.from({ length: layout.stride }, () => new Floats());
  const lists: { length: number; owners: Block<Int32Array> }[] = [];
  for await (const chunk of chunksFor(rows, [evaluator])) {
    const allOwners: number[] = [];
    let first = 0;
    for (const slice of evaluator.run(chunk)) {
      const { length, columns, owners = [] } = exploded(slice);
      const times = numbersOf(columns.time, room.times);
      const add = (place: number, column: ChunkColumn, numbering?: Numbering) => {
        const numbers =
          numbering?.number(column as Coded, times, room.numbers.first(length)) ?? numbersOf(column, room.numbers);
        buffers[place].append(numbers, 0, length);
      };
      add(ROW.key, columns.key, keys);
      add(ROW.time, times);
      for (const [place, other] of others.entries())
        add(ROW.others + place, columns[place], texts[values.indexOf(other)]);
      for (const owner of owners) allOwners.push(first + owner);
      first += slice.length;
    }
    partitions.deal(buffers.map((buffer) => buffer.view()));
    for (const buffer of buffers) buffer.length = 0;
    if (isByList) lists.push({ length: chunk.length, owners: blocks.copy(new Int32Array(allOwners)) });
  }

  function column(output: number): KeptColumn {
    const own = { results: new Floats(), means: new Floats() };
    return (chunk) => {
      const results = partitions.column(output, chunk, own.results);
      return isByList
        ? meansByOwner(results, partOf(lists[chunk].owners, room.owners), own.means.first(lists[chunk].length))
        : results;
    };
  }
  return { partitions, layout, keys: keys.texts, texts: texts.map((own) => own?.texts ?? []), column };
}

/** A row for each element of the `key`. */
function byElement({ columns }: Chunk, coder: ValueCoder): Chunk & { owners: Int32Array } {
  const { elements, owners } = elementsOf(decoded(columns.key));
  const spread = mapValues(columns, (column, name) =>
    name === "key" ? coder.code(elements) : takeRows(column, owners),
  );
  return { length: owners.length, columns: spread, owners };
}

function countKeys(keys: Float64Array, counts: Int32Array): void {
  for (let row = 0; row < keys.length; row++) if (keys[row] >= 0) counts[keys[row] | 0]++;
}
