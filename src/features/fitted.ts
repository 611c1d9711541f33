import { z } from "zod";
import { Draft } from "../base/atomic.ts";
import { UsageError } from "../base/errors.ts";
import { readFolder, writeFolder } from "../base/folder.ts";
import type { Id } from "../base/ids.ts";
import { parseOptions } from "../base/options.ts";
import { checkpoint, type EngineOptions, engineFields, type RunOptions, runFields } from "../base/run.ts";
import { quoted } from "../base/words.ts";
import type { Source } from "../data/read/source.ts";
import { openEngine, withEngine } from "../engine/open.ts";
import { inOrder, rowsOf } from "../engine/query.ts";
import type { Kind, Schema } from "../expr/tree.ts";
import { tableFields } from "./inputs.ts";
import { LivePlan } from "./live.ts";
import {
  checkOutputPath,
  draftOutputs,
  type Layout,
  type OutputColumn,
  type VocabularyEntry,
  vocabularyOf,
} from "./outputs.ts";
import { FEATURES_FORMAT, layoutOf, packState, type State, unpackState } from "./state.ts";
import { type Applying, transformSource } from "./transform.ts";

interface Given {
  id: Id;
  text: string;
  number: number;
  integer: number | bigint;
  /** ISO text, a Date, or Unix seconds or milliseconds. */
  time: string | number | Date;
  boolean: boolean;
  "id[]": readonly Id[];
  "number[]": ArrayLike<number>;
  "integer[]": ArrayLike<number>;
}

type ValueOf<K extends Kind> = K extends "id" | "text"
  ? string
  : K extends "boolean"
    ? boolean
    : K extends "id[]"
      ? (string | null)[]
      : K extends `${string}[]`
        ? (number | null)[]
        : number;

export type InputRow<In extends Schema> = { readonly [Name in keyof In]?: Given[In[Name]] | null };
/** Times are milliseconds since 1970. */
export type OutputRow<Out extends Schema> = { [Name in keyof Out]: ValueOf<Out[Name]> | null };

export interface OutputBatch<Out extends Schema> {
  readonly length: number;
  /** In a Float64Array, NaN stands for null. */
  readonly columns: {
    readonly [Name in keyof Out]: Out[Name] extends "number" | "integer" | "time"
      ? Float64Array
      : readonly OutputRow<Out>[Name][];
  };
}

export interface TransformOptions extends Applying, EngineOptions, Omit<RunOptions, "seed"> {}

/** A transform that runs when it is asked for its rows. Iterating over it gives them in batches, in the source's order. */
export interface Transformed<Out extends Schema> extends AsyncIterable<OutputBatch<Out>> {
  /** Writes .parquet, .csv or .jsonl, and NAME.schema.json beside it. Gives the number of rows. */
  toFile(path: string): Promise<number>;
  toRows(): Promise<OutputRow<Out>[]>;
}

const transformOptions = z.strictObject({
  ...runFields,
  ...engineFields,
  ...tableFields,
  history: z.custom<Source>().optional(),
  newRows: z.boolean().optional(),
});

/** A plan with its statistics and histories. Get one from `plan.fit` or `loadFeatures`. */
export class FittedPlan<In extends Schema = Schema, Out extends Schema = Schema> {
  readonly #state: State;
  readonly #layout: readonly Layout[];
  readonly #vocabularies = new Map<string, readonly VocabularyEntry[] | undefined>();
  #live: LivePlan | undefined;

  constructor(state: State) {
    this.#state = state;
    this.#layout = layoutOf(state);
  }

  /** The output columns, in order. */
  get schema(): OutputColumn[] {
    return this.#layout.map(({ column }) => column);
  }

  /** As many rows as the source has, in its order. The plan does not change. */
  transform(source: Source, given: TransformOptions = {}): Transformed<Out> {
    const options = parseOptions(transformOptions, given, "options");
    const [state, layout] = [this.#current(), this.#layout];
    async function* batches(): AsyncGenerator<OutputBatch<Out>> {
      const engine = await openEngine(options);
      try {
        const { table } = await transformSource(engine, state, layout, source, options, options);
        yield* engine.stream(inOrder(table, Object.keys(table.schema).map(engine.dialect.name))) as AsyncIterable<
          OutputBatch<Out>
        >;
      } finally {
        await engine.close();
      }
    }
    return {
      [Symbol.asyncIterator]: batches,
      async toFile(path) {
        checkOutputPath(path, [source, options.history, ...Object.values(options.tables)], options);
        return withEngine(options, async (engine) => {
          const { table, rows } = await transformSource(engine, state, layout, source, options, options);
          await checkpoint(options, { stage: "Writing" });
          await Draft.with((draft) => draftOutputs(draft, engine, table, layout, path), options.signal);
          return rows;
        });
      },
      async toRows() {
        const rows: object[] = [];
        for await (const batch of batches()) rows.push(...rowsOf(batch));
        return rows as OutputRow<Out>[];
      },
    };
  }

  /** One new row's features, just as a table would get them. The plan does not change. */
  transformRow(row: InputRow<In>): OutputRow<Out> {
    return this.#rows().transform(row) as OutputRow<Out>;
  }

  /** Adds an event to the histories, for later rows to see. Events may come in any order. */
  observe(event: InputRow<In>): void {
    this.#rows().observe(event);
  }

  /** Every index of an output that `categorify` made, in order, with its value and its count in training. */
  vocabulary(output: string): readonly VocabularyEntry[] {
    const { exprs } = this.#state;
    if (Object.hasOwn(exprs, output) && !this.#vocabularies.has(output))
      this.#vocabularies.set(output, vocabularyOf(exprs[output]));
    const entries = this.#vocabularies.get(output);
    if (!entries)
      throw new UsageError(`${quoted(output)} is not an output that categorify made, so it has no vocabulary.`);
    return entries;
  }

  /** The value that an index stands for, or null for a reserved index or none of this output's. */
  decode(output: string, index: number): string | null {
    const entries = this.vocabulary(output);
    return entries[index - entries[0].index]?.value ?? null;
  }

  /** Writes a folder, with the events observed so far. It replaces an earlier fitted plan but nothing else. */
  save(folder: string): Promise<void> {
    return writeFolder(folder, FEATURES_FORMAT, packState(this.#current()));
  }

  #rows(): LivePlan {
    this.#live ??= new LivePlan(this.#state, this.#layout);
    return this.#live;
  }

  #current(): State {
    return { ...this.#state, snapshots: this.#live?.snapshots() ?? this.#state.snapshots };
  }
}

/** Loading runs none of the code that defined the plan. To get typed rows, pass its type: `loadFeatures<typeof plan>(dir)`. */
export async function loadFeatures<
  P extends { fit(source: never): Promise<unknown> } = { fit(source: never): Promise<FittedPlan> },
>(folder: string): Promise<Awaited<ReturnType<P["fit"]>>> {
  return new FittedPlan(unpackState(await readFolder(folder, FEATURES_FORMAT))) as Awaited<ReturnType<P["fit"]>>;
}
