import type { Chunk } from "../expr/columns/chunk.ts";
import type { Dialect } from "../expr/dialect.ts";
import type { Batch, Schema } from "../expr/tree.ts";
import type { Blocks } from "./blocks.ts";

/** Every table has this column: a row's place among its source's rows, from 0. It orders output and breaks ties. */
export const ORDINAL = "_ordinal";

export const MOST_COLUMNS = 5000;

/** Rows inside an engine. */
export interface Table<S extends Schema = Schema> {
  /** What may follow FROM: a name, or a query in parentheses. */
  readonly sql: string;
  readonly schema: S;
  /** Whether it already gives its rows in the order of their ordinals, which saves sorting them. */
  readonly ordered?: boolean;
}

export type TypedKind = "text" | "integer" | "number" | "boolean" | "time";

export type FileLayout =
  | { readonly format: "parquet" }
  /** CSV with no header, written here from a source that has types. */
  | { readonly format: "typed"; readonly columns: readonly { readonly name: string; readonly kind: TypedKind }[] }
  /** The `names` are there if all its fields are known. If it is indented, an object takes several lines. */
  | {
      readonly format: "json";
      readonly isArray?: boolean;
      readonly isIndented?: boolean;
      readonly names?: readonly string[];
    }
  | {
      readonly format: "delimited";
      readonly delimiter: string;
      readonly header: boolean;
      readonly names: readonly string[];
      /** The lines before its first row: a title, and the header. */
      readonly headLines: number;
      /** Whether cells may be in quotes, and whether a space follows each delimiter. */
      readonly isQuoted: boolean;
      readonly isPadded: boolean;
    };

/** A file as a table. Its columns are c0, c1, … since the file's own names may be empty or repeat. */
export interface Scan {
  readonly table: Table;
  readonly names: readonly string[];
  readonly rows: number;
  /** The places of the columns that their file has typed as nested. They are JSON text here. */
  readonly structs?: readonly number[];
}

export interface Nesting {
  /** The columns that were found inside others. */
  readonly fields: ReadonlySet<string>;
  /** The columns whose contents are all in others. */
  readonly containers: ReadonlySet<string>;
  /** For a column of lists, the outermost list that it is from. */
  readonly lists: ReadonlyMap<string, string>;
  /** The columns that have lists of plain values. */
  readonly arrays: ReadonlySet<string>;
  /** For a column with objects that some program has printed in its own notation, one such cell. */
  readonly printed: ReadonlyMap<string, string>;
  /** By column, how many cells start as JSON does and are none. */
  readonly damaged: ReadonlyMap<string, number>;
  /** A row for each element of a list, in those rows where the column `unless` is empty. An empty list leaves its row as it is. */
  explode(list: string, unless?: string): Promise<NestedScan>;
}

export interface NestedScan extends Scan {
  readonly nesting?: Nesting;
  /** There if a list has given rows: a table of each row's ordinal, and its `origin` among the file's rows. */
  readonly origins?: string;
}

export type OutputFormat = "csv" | "json" | "parquet";

/** What an engine in this process gives the column executor. */
export interface Scanner {
  /** The query's rows in chunks of `rows`, but for the last. Text is coded, and the codes of the `lasting` columns hold to the end. */
  scan(query: string, schema: Schema, how: { rows: number; lasting: readonly string[] }): AsyncIterable<Chunk>;
  /** What may follow FROM, to give each row of one query beside the same row of another. */
  sideBySide(left: string, right: string): string;
  /** Room for one table's columns, with no more than `mostBytes` of them in memory. */
  blocks(mostBytes?: number): Blocks;
  /** For what else the executor keeps for as long as the engine is open. */
  onClose(release: () => Promise<void>): void;
}

/** A file, or several that are read as one. */
export interface Located {
  /** What messages call it. */
  readonly label: string;
  readonly path: string;
  /** Its first bytes. */
  readonly head: Uint8Array;
}

/** A Parquet file that a user's query may read. */
export interface QueryFile {
  readonly path: string;
  /** Its columns' names, if not those in the file. */
  readonly names?: readonly string[];
  /** More columns, each with one text in all its rows. */
  readonly constants: readonly (readonly [name: string, text: string | null])[];
}

/** From a query's `user`, `item` and `boost` to a table of each `item` and its `vector`. A row's penalty goes by its number of interactions. */
export type Factorize = (
  interactions: string,
  options: Readonly<Record<"factors" | "iterations" | "penaltyPerInteraction" | "blocks", number>>,
) => Promise<string>;

/** Something that runs SQL over tables. Everything above this layer is handed one and writes SQL common to all. */
export interface Engine {
  readonly dialect: Dialect;
  /** About how many rows may come into this process at once. Infinite for an engine that runs in it. */
  readonly fetchLimit: number;
  /** Whether a stored table gives its rows back in the order in which they were stored. */
  readonly keepsOrder: boolean;
  /** How many joins one query may have before its result is stored. */
  readonly mostJoins: number;
  /** A folder for temporary files, removed on `close`. */
  readonly scratch: string;
  /** Text files give text: nothing is converted before its meaning is known. */
  scan(path: string, layout: FileLayout): Promise<Scan>;
  /** There if it can read JSON in cells: the scan with its nested fields as further columns. With `isSampled`, only the first rows are searched for JSON. */
  withNestedFields?(scan: Scan, isSampled: boolean): Promise<NestedScan>;
  /** Runs a query once and keeps its rows. Gives the name of the table. */
  store(query: string): Promise<string>;
  stream(query: string): AsyncIterable<Batch>;
  /** Makes a table of the batches, in their order. */
  load<S extends Schema>(schema: S, batches: AsyncIterable<Batch> | Iterable<Batch>): Promise<Table<S>>;
  /** Writes the table's columns, in the order of its ordinals. */
  write(table: Table, path: string, format: OutputFormat): Promise<void>;
  /** There if it runs in this process. Features are then worked out on columns, and otherwise in SQL. */
  readonly scanner?: Scanner;
  /** There if it reads files where they lie, as they are: a path, a glob, a folder or a URI. Otherwise it is given plain local copies. */
  locate?(pattern: string): Promise<Located>;
  /** There if it runs a user's own SELECT, which reaches only these tables. Gives a Parquet file, and the places of its columns of text. */
  queryFiles?(
    sql: string,
    tables: Readonly<Record<string, readonly QueryFile[]>>,
  ): Promise<{ path: string; texts: number[] }>;
  /** There if it can write to a URI: a new folder of Parquet files, whose names give their order. */
  writeFolder?(table: Table, uri: string): Promise<void>;
  /** There if it has an implicit ALS of its own. */
  readonly factorize?: Factorize;
  close(): Promise<void>;
}
