// Slices joined into large batches, for a device whose every call has a cost.

import { Floats, Ints } from "../../../base/floats.ts";
import { mapValues } from "../../../base/grouping.ts";
import { madeOnce } from "../../../base/lazy.ts";
import type { Chunk, ChunkColumn, Coded, Entries } from "../../../expr/columns/chunk.ts";
import { append, decoded, valuesOf } from "../../../expr/columns/chunk.ts";

/** One column of a batch. */
interface Collector {
  add(column: ChunkColumn, before: number): void;
  first(length: number): ChunkColumn;
}

function codeCollector({ entries }: Coded): Collector {
  const all = new Ints();
  return {
    add: ({ codes }: Coded, before) => all.atLeast(before + codes.length).set(codes, before),
    first: (length) => ({ codes: all.first(length), entries }),
  };
}

function valueCollector(column: ChunkColumn): Collector {
  const all: Entries = decoded(column) instanceof Float64Array ? new Floats() : [];
  return {
    add(slice, before) {
      all.length = before;
      append(all, decoded(slice));
    },
    first: () => valuesOf(all),
  };
}

/** Each batch has about so many values. Only the columns whose codes are lasting stay coded. */
export async function* batchesOf(
  chunks: AsyncIterable<Iterable<Chunk>>,
  lasting: readonly string[],
  values: number,
): AsyncGenerator<Iterable<Chunk>> {
  const collectors = new Map<string, Collector>();
  let length = 0;
  const batch = (): Chunk => ({
    length,
    columns: mapValues(Object.fromEntries(collectors), (collector) => collector.first(length)),
  });
  for await (const slices of chunks) {
    for (const slice of slices) {
      for (const [name, column] of Object.entries(slice.columns))
        madeOnce(collectors, name, () =>
          lasting.includes(name) ? codeCollector(column as Coded) : valueCollector(column),
        ).add(column, length);
      length += slice.length;
    }
    if (length === 0 || length * collectors.size < values) continue;
    yield [batch()];
    length = 0;
  }
  if (length > 0) yield [batch()];
}
