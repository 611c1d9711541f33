// A state's rows, dealt out by key. A partition is a range of keys with few enough rows to be swept in the processor's
// cache, and shares nothing with the others. Its rows lie at the end of one block, and its results are written over them
// from the start, so they never reach a row that is still to be swept.

import { ROW } from "../../../aggregates/sweep.ts";
import { Floats, Ints } from "../../../base/floats.ts";
import { rememberingLast } from "../../../base/lazy.ts";
import type { Block } from "../../../engine/blocks.ts";
import { type Blocks, partOf } from "../../../engine/blocks.ts";

const PARTITION_ROWS = 1 << 17;
/** With more, each one's share of a chunk would be too small to read from a file. */
const MOST_PARTITIONS = 128;

interface Partition {
  readonly firstKey: number;
  keyCount: number;
  rows: number;
}

/** One of the frame's chunks. */
interface DealtChunk {
  /** For each partition, how many rows the earlier chunks gave it, and how many it has with this one's. */
  readonly before: Int32Array;
  readonly after: Int32Array;
  /** For each row that was dealt, its place when the chunk is in order of partition, or −1. */
  readonly places: Block<Int32Array>;
  readonly earliest: number;
  readonly latest: number;
}

/** Some of a partition's rows. If it has a `horizon`, none of them is after that, and no later one before it. */
export interface Stretch {
  readonly from: number;
  readonly to: number;
  readonly horizon?: number;
}

export class Partitions {
  readonly all: readonly Readonly<Partition>[];
  readonly #blocks: Blocks;
  readonly #stores: readonly Block<Float64Array>[];
  readonly #partitionOf: Uint16Array;
  /** The numbers in a row, and in its results. */
  readonly #stride: number;
  readonly #width: number;
  readonly #chunks: DealtChunk[] = [];
  readonly #room = { places: new Ints(), numbers: new Floats() };

  /** `counts` are each key's rows. A key with more than a partition's is alone in its own. */
  constructor(counts: Int32Array, stride: number, width: number, blocks: Blocks) {
    const total = counts.reduce((sum, count) => sum + count, 0);
    const most = Math.max(PARTITION_ROWS, total / MOST_PARTITIONS);
    const all: Partition[] = [];
    this.#partitionOf = new Uint16Array(counts.length);
    for (let key = 0; key < counts.length; key++) {
      if (key === 0 || all[all.length - 1].rows + counts[key] > most) all.push({ firstKey: key, keyCount: 0, rows: 0 });
      all[all.length - 1].keyCount++;
      all[all.length - 1].rows += counts[key];
      this.#partitionOf[key] = all.length - 1;
    }
    const perRow = Math.max(stride, width);
    const inMemory = blocks.fit(total * perRow * Float64Array.BYTES_PER_ELEMENT);
    this.all = all;
    this.#blocks = blocks;
    this.#stores = all.map(({ rows }) => blocks.allocate(Float64Array, rows * perRow, inMemory));
    this.#stride = stride;
    this.#width = width;
  }

  /** Takes the next chunk, by column. A row whose key is null is left out. The keys are changed. */
  deal(columns: readonly Float64Array[]): void {
    const stride = this.#stride;
    const places = this.#room.places.first(columns[ROW.key].length);
    const counts = new Int32Array(this.all.length);
    choosePartitions(
      columns[ROW.key],
      this.#partitionOf,
      Int32Array.from(this.all, ({ firstKey }) => firstKey),
      places,
      counts,
    );
    const starts = startsOf(counts);
    takePlaces(places, starts.slice());
    const rows = this.#room.numbers.first(starts[counts.length] * stride);
    for (const [place, column] of columns.entries()) scatter(column, places, rows, stride, place);

    const before = this.#chunks.at(-1)?.after ?? new Int32Array(counts.length);
    for (const [partition, store] of this.#stores.entries())
      store.write(
        rows.subarray(starts[partition] * stride, starts[partition + 1] * stride),
        this.#rowAt(partition, before[partition]),
      );
    const after = before.map((earlier, partition) => earlier + counts[partition]);
    this.#chunks.push({ before, after, places: this.#blocks.copy(places), ...rangeOf(columns[ROW.time]) });
  }

  /** A busy key's rows are taken a stretch at a time, where the table's order allows it, so that they need not all be in memory. */
  stretchesOf(partition: number): Stretch[] {
    const laterTimes = this.#chunks.map(({ earliest }) => earliest);
    for (let chunk = laterTimes.length - 2; chunk >= 0; chunk--)
      laterTimes[chunk] = Math.min(laterTimes[chunk], laterTimes[chunk + 1]);
    const stretches: Stretch[] = [];
    let from = 0;
    let horizon = Number.NEGATIVE_INFINITY;
    for (const [chunk, { before, latest }] of this.#chunks.entries()) {
      if (before[partition] - from >= 8 * PARTITION_ROWS && horizon <= laterTimes[chunk]) {
        stretches.push({ from, to: before[partition], horizon });
        from = before[partition];
      }
      horizon = Math.max(horizon, latest);
    }
    return [...stretches, { from, to: this.all[partition].rows }];
  }

  /** Lends a stretch's rows, and the place for their results. If they are in a file, they pass through `room`. */
  async lend<Result>(
    partition: number,
    { from, to }: Stretch,
    room: Floats,
    work: (rows: Float64Array, results: Float64Array) => Promise<Result>,
  ): Promise<Result> {
    const store = this.#stores[partition];
    const width = this.#width;
    if (!store.array) room.resize((to - from) * Math.max(this.#stride, width));
    const rows = partOf(store, room, this.#rowAt(partition, from), this.#rowAt(partition, to));
    const results = store.array?.subarray(from * width, to * width) ?? room.first((to - from) * width);
    const result = await work(rows, results);
    if (!store.array) store.write(results, from * width);
    return result;
  }

  /** One of the results, for each row that was dealt of a chunk. */
  column(output: number, chunk: number, room: Floats): Float64Array {
    const { results, places } = this.#resultsOf(this.#chunks[chunk]);
    return gatherResults(results, this.#width, output, places, room.first(places.length));
  }

  readonly #resultsOf = rememberingLast(({ before, after, places }: DealtChunk) => {
    const width = this.#width;
    const starts = startsOf(after.map((end, partition) => end - before[partition]));
    const results = this.#room.numbers.first(starts[after.length] * width);
    for (const [partition, store] of this.#stores.entries())
      store.read(before[partition] * width, results.subarray(starts[partition] * width, starts[partition + 1] * width));
    return { results, places: partOf(places, this.#room.places) };
  });

  #rowAt(partition: number, row: number): number {
    return this.#stores[partition].length - (this.all[partition].rows - row) * this.#stride;
  }
}

function startsOf(counts: Int32Array): Int32Array {
  const starts = new Int32Array(counts.length + 1);
  for (const [partition, count] of counts.entries()) starts[partition + 1] = starts[partition] + count;
  return starts;
}

/** Numbers each key within its partition too. */
function choosePartitions(
  keys: Float64Array,
  partitionOf: Uint16Array,
  firstKeys: Int32Array,
  partitions: Int32Array,
  counts: Int32Array,
): void {
  for (let row = 0; row < keys.length; row++) {
    const partition = keys[row] >= 0 ? partitionOf[keys[row] | 0] : -1;
    partitions[row] = partition;
    if (partition < 0) continue;
    counts[partition]++;
    keys[row] -= firstKeys[partition];
  }
}

/** Puts each row's place in place of its partition. */
function takePlaces(places: Int32Array, next: Int32Array): void {
  for (let row = 0; row < places.length; row++) if (places[row] >= 0) places[row] = next[places[row]]++;
}

function scatter(column: Float64Array, places: Int32Array, rows: Float64Array, stride: number, place: number): void {
  for (let row = 0; row < column.length; row++) if (places[row] >= 0) rows[places[row] * stride + place] = column[row];
}

function gatherResults(
  results: Float64Array,
  width: number,
  output: number,
  places: Int32Array,
  values: Float64Array,
): Float64Array {
  for (let row = 0; row < places.length; row++)
    values[row] = places[row] < 0 ? Number.NaN : results[places[row] * width + output];
  return values;
}

function rangeOf(times: Float64Array): { earliest: number; latest: number } {
  const range = { earliest: Number.POSITIVE_INFINITY, latest: Number.NEGATIVE_INFINITY };
  for (let row = 0; row < times.length; row++) {
    if (times[row] < range.earliest) range.earliest = times[row];
    if (times[row] > range.latest) range.latest = times[row];
  }
  return range;
}
