import type { TextOptions } from "../../base/run.ts";
import type { Kind, Textual } from "../../expr/tree.ts";

/** "semicolons" is delimited text from a place where the comma is taken, as it is by decimals. "read" cells have no formats left. */
export type FileFormat = "delimited" | "semicolons" | "workbook" | "json" | "parquet" | "read";

/** A way in which a column may be written that changes what its cells mean. The first that fits applies. */
export interface ColumnFormat {
  /** Models and plans store it, to read later values as their table was read. */
  readonly name: string;
  readonly kind: Kind;
  readonly formats: readonly FileFormat[];
  /** It shows in at least one cell. Those are the cells that are rewritten. */
  readonly some: RegExp;
  /** And every cell that is not missing allows it. */
  readonly all?: RegExp;
  /** Where the same cells could mean something else: the option that settles it, and what in any one cell would. */
  readonly settled?: {
    readonly by: "dates" | "decimal";
    readonly as: TextOptions["dates" | "decimal"];
    readonly proof?: RegExp;
    /** What it takes in JSON or a workbook even with the option, since their own numbers are written in one way only. */
    readonly typedProof?: RegExp;
    /** What the column's dates, each taken once and without its time of day, would show together. */
    readonly jointProof?: (dates: readonly string[]) => boolean;
  };
  /** For digits that are read as a date unless they are said to be Unix times. */
  readonly isPacked?: true;
  /** Once stored, it holds whatever later cells would show by themselves. */
  readonly isBinding?: true;
  /** How the column is then read or, without `rewrite`, why it is refused. */
  readonly meaning: string;
  readonly rewrite?: (text: Textual) => Textual;
}

export const DELIMITED = ["delimited", "semicolons", "workbook"] as const;
export const TEXT = [...DELIMITED, "json"] as const;
export const ANY = [...TEXT, "parquet"] as const;

export const wholly = (pattern: RegExp) => ({ some: pattern, all: pattern });
/** For a cell that is nothing but one of these. */
export const oneOf = (...sources: string[]): RegExp => new RegExp(`^(?:${sources.join("|")})$`);

export const unchanged = (text: Textual): Textual => text;
