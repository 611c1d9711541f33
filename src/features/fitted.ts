import { z } from "zod";
import { Draft } from "../base/atomic.ts";
import { UsageError } from "../base/errors.ts";
import { draftFolder, readFolder } from "../base/folder.ts";
import { mapValues } from "../base/grouping.ts";
import type { Id } from "../base/ids.ts";
import { parseOptions } from "../base/options.ts";
import { checkpoint, type EngineOptions, engineFields, type RunOptions, runFields } from "../base/run.ts";
import { quoted } from "../base/words.ts";
import type { EventSchema } from "../dataset/event-schema.ts";
import { type Changes, draftChanges, hiddenUsers, NO_CHANGES, readFolderChanges } from "../dataset/intake/changes.ts";
import { unheeded } from "../dataset/intake/deleted.ts";
import type { Role } from "../dataset/roles.ts";
import { openEngine, withEngine } from "../engine/open.ts";
import { rowsOf } from "../engine/query.ts";
import { nodesOf } from "../expr/rewrite.ts";
import type { Kind, Schema, Value } from "../expr/tree.ts";
import { sqlField, withQueries } from "../io/queries.ts";
import { type PendingTable, pendingTable, type Source } from "../io/source.ts";
import { displayed, displayedRows } from "../report/display.ts";
import type { Cells } from "../store/entries.ts";
import { fittedPage, transformPage } from "./describe.ts";
import { LivePlan } from "./execute/live.ts";
import { type Applying, transformSource } from "./execute/transform.ts";
import { columnsIn, tableFields } from "./inputs.ts";
import { type Masked, maskedPlan } from "./masking.ts";
import { isHistory } from "./nodes.ts";
import {
  checkOutputPath,
  draftOutputs,
  type Layout,
  type OutputColumn,
  termsOf,
  type VocabularyEntry,
  vocabularyOf,
} from "./outputs.ts";
import { eventSchemaOf } from "./roles.ts";
import { FEATURES_FORMAT, layoutOf, type PlanState, packState, unpackState } from "./state.ts";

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

/** A transform that runs when it is asked for its rows. Iterating over it gives them in batches, in the source's order. It is itself a source. */
export interface Transformed<Out extends Schema> extends AsyncIterable<OutputBatch<Out>> {
  /** Writes .parquet, .arrow, .csv or .jsonl, and NAME.schema.json beside it. Gives the number of rows. */
  toFile(path: string): Promise<number>;
  toRows(): Promise<OutputRow<Out>[]>;
  /** The bytes of an Arrow IPC file, for `tableFromIPC` in Apache Arrow or Flechette. */
  toArrow(): Promise<Uint8Array>;
}

const transformOptions = z.strictObject({
  ...runFields,
  ...engineFields,
  ...tableFields,
  history: z.custom<Source>().optional(),
  historySql: sqlField,
  newRows: z.boolean().optional(),
});

/** A plan with its statistics and histories. Get one from `plan.fit` or `loadFeatures`. */
export class FittedPlan<In extends Schema = Schema, Out extends Schema = Schema> {
  readonly #stored: PlanState;
  readonly #changes: Changes;
  readonly #eventSchema: EventSchema;
  readonly #masked: Masked;
  readonly #layout: readonly Layout[];
  readonly #vocabularies = new Map<string, readonly VocabularyEntry[] | undefined>();
  readonly #observed: Record<string, Value[]>;
  #live: LivePlan | undefined;

  constructor(state: PlanState, changes: Changes = NO_CHANGES) {
    const { settings, exprs, observed } = state;
    this.#stored = state;
    this.#changes = changes;
    this.#eventSchema = eventSchemaOf(state);
    this.#masked = maskedPlan(
      state,
      this.#eventSchema,
      unheeded(changes.deleted, settings.intake?.deleted),
      hiddenUsers(changes),
    );
    this.#layout = layoutOf(state);
    this.#observed = mapValues(columnsIn(settings.inputs, nodesOf(exprs).filter(isHistory)), (_, name) => [
      ...(observed?.[name] ?? []),
    ]);
    displayed(this, () => fittedPage(settings.inputs, this.schema));
  }

  /** The output columns, in order. */
  get schema(): OutputColumn[] {
    return this.#layout.map(({ column }) => column);
  }

  /** As many rows as the source has, in its order. The plan does not change. */
  transform(input: Source, given: TransformOptions = {}): Transformed<Out> {
    const { source, options } = withQueries(input, parseOptions(transformOptions, given, "options"));
    const state = this.#current(this.#masked.state);
    const layout = this.#layout;
    const { schema } = this;
    async function* batches(): AsyncGenerator<OutputBatch<Out>> {
      const engine = await openEngine(options);
      try {
        const { relation, exprs } = await transformSource(engine, state, layout, source, options, options);
        yield* relation.batches(exprs) as AsyncIterable<OutputBatch<Out>>;
      } finally {
        await engine.close();
      }
    }
    const sources = [source, options.history, ...Object.values(options.tables)];
    const write = (path: string, run: typeof options) =>
      withEngine(run, async (engine) => {
        const { rows, ...features } = await transformSource(engine, state, layout, source, options, run);
        await checkpoint(run, { stage: "Writing" });
        await Draft.with((draft) => draftOutputs(draft, features, layout, path), run.signal);
        return rows;
      });
    const transformed: Transformed<Out> & { [pendingTable]: PendingTable } = {
      [Symbol.asyncIterator]: batches,
      [pendingTable]: {
        label: "the earlier transform",
        sources,
        writeParquet: (path, signal) => write(path, { ...options, signal: AbortSignal.any([options.signal, signal]) }),
      },
      async toFile(path) {
        checkOutputPath(path, sources, options);
        return write(path, options);
      },
      async toArrow() {
        const kinds = Object.fromEntries(schema.map(({ name, kind }) => [name, kind]));
        return (await import("../io/arrow-writer.ts")).arrowFile(kinds, batches());
      },
      async toRows() {
        const rows: object[] = [];
        for await (const batch of batches()) rows.push(...rowsOf(batch));
        const times = schema.flatMap(({ name, kind }) => (kind === "time" ? name : []));
        return displayedRows(rows as OutputRow<Out>[], times);
      },
    };
    return displayed(transformed, () => transformPage(schema));
  }

  /** One new row's features, just as a table would get them. The plan does not change. */
  transformRow(row: InputRow<In>): OutputRow<Out> {
    return this.#rows().transform(this.#named(row)) as OutputRow<Out>;
  }

  /** Adds an event to the histories, for later rows to see. Events may come in any order. */
  observe(event: InputRow<In>): void {
    const row = this.#rows().observe(this.#named(event));
    for (const name in this.#observed) this.#observed[name].push(row[name] ?? null);
  }

  /** Every index of an output that `categorify` made, in order, with its value and its count in training. */
  vocabulary(output: string): readonly VocabularyEntry[] {
    const { exprs } = this.#stored;
    const { names } = this.#masked;
    const isOfUsers = () =>
      ["user", "session"].some((role) =>
        Object.hasOwn(
          columnsIn(this.#stored.settings.inputs, [exprs[output]]),
          `${this.#eventSchema.inputOf(role as Role)}`,
        ),
      );
    if (Object.hasOwn(exprs, output) && !this.#vocabularies.has(output)) {
      const all = vocabularyOf(exprs[output])?.map((entry) =>
        entry.value !== null && names(entry.value) && isOfUsers() ? { ...entry, value: null, count: 0 } : entry,
      );
      this.#vocabularies.set(output, all && displayedRows(all));
    }
    const entries = this.#vocabularies.get(output);
    if (!entries)
      throw new UsageError(`${quoted(output)} is not an output that categorify made, so it has no vocabulary.`);
    return entries;
  }

  /** The word at each place of an output that `bagOfWords`, `termFrequency`, `tfIdf` or `bm25` made. */
  terms(output: string): readonly string[] {
    const { exprs } = this.#stored;
    const terms = Object.hasOwn(exprs, output) && termsOf(exprs[output]);
    if (!terms)
      throw new UsageError(`${quoted(output)} is not an output that counts or weighs words, so it has no terms.`);
    return terms;
  }

  /** The value that an index stands for, or null for a reserved index or none of this output's. */
  decode(output: string, index: number): string | null {
    const entries = this.vocabulary(output);
    return entries[index - entries[0].index]?.value ?? null;
  }

  /** Writes a folder, with the events observed so far. It replaces an earlier fitted plan but nothing else. */
  save(folder: string): Promise<void> {
    return Draft.with(async (draft) => {
      await draftFolder(draft, folder, FEATURES_FORMAT, packState(this.#current(this.#stored)));
      await draftChanges(draft, folder, this.#changes);
    });
  }

  /** A row may name its user, item and time so, as a request may. Most use the inputs' own names, and are left alone. */
  #named(row: object): object {
    const { inputs } = this.#stored.settings;
    if (typeof row === "object")
      for (const name in row) if (!(name in inputs)) return this.#eventSchema.inputsOf(row as Cells);
    return row;
  }

  #rows(): LivePlan {
    this.#live ??= new LivePlan(this.#masked.state, this.#layout);
    return this.#live;
  }

  #current(state: PlanState): PlanState {
    const hasObserved = Object.values(this.#observed).some(({ length }) => length > 0);
    const observed = hasObserved ? mapValues(this.#observed, (cells) => [...cells]) : undefined;
    return { ...state, snapshots: this.#live?.snapshots() ?? state.snapshots, observed };
  }
}

/** Loading runs none of the code that defined the plan. To get typed rows, pass its type: `loadFeatures<typeof plan>(dir)`. */
export async function loadFeatures<
  P extends { fit(source: never): Promise<unknown> } = { fit(source: Source): Promise<FittedPlan> },
>(folder: string): Promise<Awaited<ReturnType<P["fit"]>>> {
  return new FittedPlan(
    unpackState(await readFolder(folder, FEATURES_FORMAT)),
    await readFolderChanges(folder),
  ) as Awaited<ReturnType<P["fit"]>>;
}
