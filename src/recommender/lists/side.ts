// The catalogue, or the table of users, as a model keeps it.

import { type Arrays, nest, unnest } from "../../base/arrays.ts";
import { RecsmithError } from "../../base/errors.ts";
import { indexIds } from "../../base/ids.ts";
import { lazy } from "../../base/lazy.ts";
import { listed, quoted, shortened } from "../../base/words.ts";
import { asText, readCell } from "../../data/attributes/cells.ts";
import { type Attribute, type Attributes, findAttribute } from "../../data/attributes/table.ts";
import { plainName } from "../../data/read/sheets.ts";
import { describer, fitLexicon, type Lexicon } from "../../embed/lexicon.ts";
import { pickRows, type Traits } from "../../embed/traits.ts";
import { withoutMarkup } from "../../expr/words.ts";

/** Beside these are the traits, which alone hold the vectors. */
export type SideArrays = Arrays & { ids: readonly string[]; columns: readonly Attribute[]; lexicon: Lexicon };

export function packSide({ ids, columns }: Attributes): SideArrays {
  const lexicon = fitLexicon(columns);
  const traits = describer(lexicon)(
    ids.length,
    columns.map(({ cells }) => cells),
  );
  const kept = columns.map((column) => (column.meaning === "vector" ? { ...column, cells: [] } : column));
  return { ids, columns: kept, lexicon, ...nest({ traits }) };
}

/** The columns that hold words, in the table's order. */
export const wordyColumns = (columns: readonly Attribute[]): Attribute[] =>
  columns.filter(({ meaning }) => ["text", "category", "list"].includes(meaning));

const LONGEST_TITLE = 100;

export class Side {
  readonly arrays: SideArrays;
  readonly traits: Traits;
  readonly #rows: ReadonlyMap<string, number>;
  /** The cells of the column that names each row: one with a usual name, or else the first of text. */
  readonly titles = lazy(() => {
    const wordy = wordyColumns(this.arrays.columns).filter(({ meaning }) => meaning !== "list");
    const named = wordy.find(({ name }) => /^(product|item|movie|book|track)?(title|name)$/.test(plainName(name)));
    const cells = (named ?? wordy.find(({ meaning }) => meaning === "text"))?.cells;
    return cells?.map((cell) => (cell && shortened(withoutMarkup(`${cell}`), LONGEST_TITLE)) || null);
  });
  #describe: ReturnType<typeof describer> | undefined;

  constructor(arrays: SideArrays) {
    this.arrays = arrays;
    this.traits = unnest(arrays, "traits");
    this.#rows = indexIds(arrays.ids);
  }

  /** -1 for an id that the table lacks. */
  rowOf(id: string): number {
    return this.#rows.get(id) ?? -1;
  }

  traitsOf(ids: readonly string[]): Traits {
    return pickRows(
      this.traits,
      ids.map((id) => this.rowOf(id)),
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

  /** The traits of one row: the table's for this id, if any, with the given attributes in place of its own. */
  describe(id: string | undefined, given: Readonly<Record<string, unknown>>): Traits {
    const row = id === undefined ? -1 : this.rowOf(id);
    const stored = pickRows(this.traits, [row]);
    if (Object.keys(given).length === 0) return stored;
    const cells = new Map(this.arrays.columns.map((column) => [column, column.cells[row] ?? null]));
    for (const [name, value] of Object.entries(given)) {
      const [column, text] = [this.column(name), asText(value)];
      cells.set(column, text === null ? null : readCell(column.meaning, text));
      if (text !== null && cells.get(column) === null)
        throw new RecsmithError(`Attribute ${quoted(name)}: ${quoted(text)} is not a ${column.meaning}.`);
    }
    this.#describe ??= describer(this.arrays.lexicon);
    const traits = this.#describe(
      1,
      [...cells.values()].map((cell) => [cell]),
    );
    return traits.vectors.some(Boolean) ? traits : { ...traits, vectors: stored.vectors };
  }
}
