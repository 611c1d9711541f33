// The catalogue, or the table of users, as a model keeps it.

import { type Arrays, nest, unnest } from "../base/arrays.ts";
import { RecsmithError } from "../base/errors.ts";
import { indexIds, NOBODY } from "../base/ids.ts";
import { lazy } from "../base/lazy.ts";
import { listed, quoted, shortened } from "../base/words.ts";
import { attributeReader } from "../dataset/attributes/cells.ts";
import { type Attribute, type Attributes, findAttribute } from "../dataset/attributes/table.ts";
import { type ContentFeatures, pickRows } from "../embed/content-features.ts";
import { type ContentVocabulary, describer, fitVocabulary } from "../embed/vocabulary.ts";
import type { Value } from "../expr/tree.ts";
import { plainName } from "../io/input-files.ts";
import { Unreadable } from "../io/value.ts";

/** Beside these are the content features, which alone hold the vectors. */
export type AttributeArrays = Arrays & {
  ids: readonly string[];
  columns: readonly Attribute[];
  vocabulary: ContentVocabulary;
};

export function packAttributes({ ids, columns }: Attributes): AttributeArrays {
  const vocabulary = fitVocabulary(columns.map((column) => (column.isHindsight ? { ...column, cells: [] } : column)));
  const features = describer(vocabulary)(
    ids.length,
    columns.map(({ cells }) => cells),
  );
  const kept = columns.map((column) => (column.meaning === "vector" ? { ...column, cells: [] } : column));
  return { ids, columns: kept, vocabulary, ...nest({ features }) };
}

/** The columns that hold words, in the table's order. */
export const wordyColumns = (columns: readonly Attribute[]): Attribute[] =>
  columns.filter(({ meaning }) => ["text", "category", "list"].includes(meaning));

const LONGEST_TITLE = 100;

type Given = Readonly<Record<string, unknown>>;

export class AttributeTable {
  readonly arrays: AttributeArrays;
  readonly #features: () => ContentFeatures;
  readonly #rows: ReadonlyMap<string, number>;
  /** The column that names each row: one with a usual name, or else the first of text. */
  readonly #titles = lazy(() => {
    const wordy = wordyColumns(this.arrays.columns).filter(({ meaning }) => meaning !== "list");
    const named = wordy.find(({ name }) => /^(product|item|movie|book|track)?(title|name)$/.test(plainName(name)));
    return named ?? wordy.find(({ meaning }) => meaning === "text");
  });
  readonly #readers = new Map<Attribute, ReturnType<typeof attributeReader>>();
  readonly #describe = lazy(() => describer(this.arrays.vocabulary));

  constructor(arrays: AttributeArrays, features = (): ContentFeatures => unnest(arrays, "features")) {
    this.arrays = arrays;
    this.#features = lazy(features);
    this.#rows = indexIds(arrays.ids);
  }

  get features(): ContentFeatures {
    return this.#features();
  }

  /** -1 for an id that the table lacks. */
  rowOf(id: string): number {
    return id === NOBODY ? -1 : (this.#rows.get(id) ?? -1);
  }

  titleOf(row: number): string | undefined {
    const cell = this.#titles()?.cells[row];
    return (cell && shortened(`${cell}`, LONGEST_TITLE)) || undefined;
  }

  featuresOf(ids: readonly string[]): ContentFeatures {
    return pickRows(
      this.features,
      ids.map((id) => this.rowOf(id)),
    );
  }

  /** With a cell for each of the ids. */
  columnsOf(ids: readonly string[]): Attribute[] {
    const rows = ids.map((id) => this.rowOf(id));
    return this.arrays.columns.map((column) => ({ ...column, cells: rows.map((row) => column.cells[row] ?? null) }));
  }

  /** The table with these attributes in place of its own. Ids that it lacks are added. */
  edited(edits: ReadonlyMap<string, Given>): AttributeTable {
    if (edits.size === 0) return this;
    const ids = [...this.arrays.ids, ...[...edits.keys()].filter((id) => !this.#rows.has(id))];
    const columns = this.columnsOf(ids);
    const givens = ids.map((id) => edits.get(id));
    for (const [row, given] of givens.entries())
      if (given)
        for (const [place, cell] of this.cellsOf(ids[row], given).entries())
          (columns[place].cells as Value[])[row] = cell;
    const replacement = (row: number) => givens[row] && this.describe(ids[row], givens[row]);
    return new AttributeTable({ ...this.arrays, ids, columns }, () =>
      pickRows(
        this.features,
        ids.map((id) => this.rowOf(id)),
        replacement,
      ),
    );
  }

  has(name: string): boolean {
    return findAttribute(this.arrays.columns, name) !== undefined;
  }

  column(name: string): Attribute {
    const { columns } = this.arrays;
    const found = findAttribute(columns, name);
    if (found) return found;
    throw new RecsmithError(
      `The model knows no attribute ${quoted(name)}. It knows ${listed(columns.map((own) => quoted(own.name))) || "none"}.`,
    );
  }

  /** A value for a column, as its cells were read. */
  read(name: string, given: unknown): Value | Unreadable {
    const column = this.column(name);
    const read = this.#readers.get(column) ?? attributeReader(column);
    this.#readers.set(column, read);
    return read(given);
  }

  /** One row, by column: the table's for this id, if any, with the given attributes in place of its own. */
  cellsOf(id: string | undefined, given: Given): Value[] {
    const cells = new Map(
      this.arrays.columns.map((column) => [column, column.cells[this.rowOf(id ?? NOBODY)] ?? null]),
    );
    for (const [name, value] of Object.entries(given)) {
      const column = this.column(name);
      const cell = this.read(name, value);
      if (cell instanceof Unreadable) throw cell.error(`Attribute ${quoted(name)}`);
      cells.set(column, cell);
    }
    return [...cells.values()];
  }

  /** The same by name, without the missing cells. */
  attributesOf(id: string, given: Given): Record<string, Value> {
    const named = this.cellsOf(id, given).map((cell, place) => [this.arrays.columns[place].name, cell]);
    return Object.fromEntries(named.filter(([, cell]) => cell !== null));
  }

  /** The same as content features. */
  describe(id: string | undefined, given: Given): ContentFeatures {
    const stored = this.featuresOf([id ?? NOBODY]);
    if (Object.keys(given).length === 0) return stored;
    const features = this.#describe()(
      1,
      this.cellsOf(id, given).map((cell) => [cell]),
    );
    return features.vectors.some(Boolean) ? features : { ...features, vectors: stored.vectors };
  }
}
