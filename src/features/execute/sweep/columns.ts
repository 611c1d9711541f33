import type { AggregateState, Snapshot } from "../../../aggregates/state.ts";
import type { SweepStart } from "../../../aggregates/sweep/chunk.ts";
import { Dictionary } from "../../../base/dictionary.ts";
import { lookup } from "../../../expr/lookup.ts";
import type { Exprs } from "../../../expr/rewrite.ts";
import { columnsOf, type Expr, isTextual, type LookupTable, type Schema } from "../../../expr/tree.ts";
import { type HistorySpec, placeOf } from "../../nodes.ts";
import type { SweepInput } from "./start.ts";

/** One state's side of a sweep: the columns that go in, those that come out, and the dictionaries for their texts. */
export class SweepColumns {
  readonly sweepStart: SweepStart;
  /** By name, in the order that the sweep takes them. */
  readonly key: Exprs;
  readonly values: Exprs;
  readonly dictionaries: Record<string, Dictionary> = {};
  readonly results: Schema;
  readonly #readers: readonly Expr[];

  constructor({ slot, key, values, readers, spec, start }: SweepInput) {
    const input = (name: string, expr: Expr, texts: readonly string[]): [string, Expr] => {
      if (isTextual(expr.kind)) this.dictionaries[name] = new Dictionary(texts);
      return [name, expr];
    };
    this.#readers = readers;
    this.key = Object.fromEntries([input(`_${slot}key`, key, start.keys)]);
    this.values = Object.fromEntries(
      values.map((value, place) => input(`_${slot}value${place}`, value, start.texts[place])),
    );
    this.results = Object.fromEntries(
      readers.map(({ kind }, place) => [`_${slot}result${place}`, isTextual(kind) ? "integer" : kind]),
    );
    const outputs = readers.map((expr) => ({
      aggregation: placeOf(expr).aggregation,
      field: (expr.param as HistorySpec).field,
    }));
    this.sweepStart = { spec, state: start.state, outputs };
  }

  /** After the sweep: what stands for each history node. Text comes out as codes, and is looked up. */
  columns(): [Expr, Expr][] {
    const decoders = this.#texts(this.values).map(
      (texts): LookupTable => ({
        schema: { key: "integer", text: "id" },
        rows: { length: texts.length, columns: { key: Float64Array.from(texts.keys()), text: texts } },
      }),
    );
    return Object.values(columnsOf(this.results)).map((result, place) => {
      const reader = this.#readers[place];
      return [reader, isTextual(reader.kind) ? lookup(decoders[placeOf(reader).column], "text", result) : result];
    });
  }

  snapshot(state: AggregateState): Omit<Snapshot, "rowsAtHorizon"> {
    return { state, keys: this.#texts(this.key)[0], texts: this.#texts(this.values) };
  }

  #texts(inputs: Exprs): string[][] {
    return Object.keys(inputs).map((name) => this.dictionaries[name]?.texts ?? []);
  }
}
