// A request and an event, as the ranker's plan reads them.

import { Floats, Ints } from "../../base/floats.ts";
import { madeOnce } from "../../base/lazy.ts";
import type { History } from "../../dataset/histories.ts";
import { positivesOf } from "../../dataset/interactions.ts";
import type { Label } from "../../dataset/labels.ts";
import type { Chunk, ChunkColumn } from "../../expr/columns/chunk.ts";
import type { Row, Schema } from "../../expr/tree.ts";
import type { RequestChunks } from "../../features/execute/request/fold.ts";
import { lastItemInput, sourceInputs } from "../../features/ranking.ts";
import type { Dataset } from "../dataset.ts";
import type { ListRequest } from "../request.ts";
import type { Retrieved } from "../retrieve/generator.ts";

/** Without times, a request comes at 1, and so all its events at 0. */
const UNTIMED = 1;

/** Undefined for an event that is no positive, and so joins no history. */
export function eventInputs(
  { topWeight }: Dataset,
  { user, item, time, eventWeight, quantity }: Label & { user: string | null; item: string; time: number },
): Row | undefined {
  if (Math.fround(quantity) <= 0) return undefined;
  return {
    user,
    item,
    time: Number.isNaN(time) ? UNTIMED - 1 : time,
    weight: Math.fround(eventWeight) / topWeight,
    quantity,
  };
}

export class RequestTables {
  readonly #dataset: Dataset;
  /** The inputs that the plan reads. A table that lacks one has it as nulls. */
  readonly #names: readonly string[];
  readonly #strengths: Float32Array;
  readonly #numbers = new Map<string, Floats>();
  readonly #nulls = new Floats();
  readonly #items = { rows: new Ints(), events: new Ints() };

  constructor(dataset: Dataset, inputs: Schema) {
    this.#dataset = dataset;
    this.#names = Object.keys(inputs);
    this.#strengths = new Float32Array(dataset.itemCount);
  }

  /** Valid until the next call. */
  of(
    { userContext, at, date, isLive }: ListRequest,
    retrieved: readonly Retrieved[],
    items: readonly number[],
  ): RequestChunks {
    const time = Number.isNaN(at) ? UNTIMED : at;
    const positives = positivesOf(userContext.history);
    for (let entry = 0; entry < positives.items.length; entry++)
      this.#strengths[positives.items[entry]] = positives.weights[entry];

    const shared: Record<string, ChunkColumn> = { user: [userContext.user ?? null] };
    const share = (name: string, value: number) => {
      shared[name] = this.#room(`shared ${name}`, 1).fill(value);
    };
    share("time", time);
    share("date", date);
    share("live", Number(isLive));
    const codes = this.#items.rows.first(items.length);
    codes.set(items);
    const rows = this.#itemColumns("rows", codes);
    for (const source of retrieved) {
      const names = namesOf(source.name);
      const ranks = this.#room(names.rank, codes.length);
      const scores = this.#room(names.score, codes.length);
      source.describe(codes, ranks, scores);
      rows[names.rank] = ranks;
      rows[names.score] = scores;
      share(names.best, source.best);
      for (const [place, fill] of source.byLastItems.entries()) {
        const name = lastItemInput(source.name, place + 1);
        const column = this.#room(name, codes.length);
        fill(codes, column);
        rows[name] = column;
      }
    }
    const events = this.#events(userContext.history, time);

    for (let entry = 0; entry < positives.items.length; entry++) this.#strengths[positives.items[entry]] = 0;
    return { shared: this.#filled(1, shared), rows: this.#filled(codes.length, rows), events };
  }

  /** An event with no time, as a request adds them, is just before the request. */
  #events({ item, time, eventWeight, quantity }: History, at: number): Chunk {
    const codes = this.#items.events.first(item.length);
    const [times, weights, quantities] = ["time", "weight", "quantity"].map((name) =>
      this.#room(`events ${name}`, item.length),
    );
    let count = 0;
    for (let event = 0; event < item.length; event++) {
      if (quantity[event] <= 0) continue;
      codes[count] = item[event];
      times[count] = time[event] < at ? time[event] : at - 1;
      weights[count] = eventWeight[event] / this.#dataset.topWeight;
      quantities[count++] = quantity[event];
    }
    const own = {
      time: times.subarray(0, count),
      weight: weights.subarray(0, count),
      quantity: quantities.subarray(0, count),
    };
    return this.#filled(count, Object.assign(this.#itemColumns("events", codes.subarray(0, count)), own));
  }

  #itemColumns(table: string, codes: Int32Array): Record<string, ChunkColumn> {
    const strength = this.#room(`${table} strength`, codes.length);
    for (let row = 0; row < codes.length; row++) strength[row] = this.#strengths[codes[row]];
    return { item: { codes, entries: this.#dataset.contents.histories.items as string[] }, strength };
  }

  #filled(length: number, columns: Record<string, ChunkColumn>): Chunk {
    if (this.#nulls.length < length) this.#nulls.resize(length).fill(Number.NaN);
    const nulls = this.#nulls.data.subarray(0, length);
    for (const name of this.#names) columns[name] ??= nulls;
    return { length, columns };
  }

  #room(name: string, length: number): Float64Array {
    return madeOnce(this.#numbers, name, () => new Floats()).first(length);
  }
}

const sourceNames = new Map<string, ReturnType<typeof sourceInputs>>();
const namesOf = (source: string) => madeOnce(sourceNames, source, () => sourceInputs(source));
