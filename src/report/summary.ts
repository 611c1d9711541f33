// What is shown of a model, a table or a plan, as data. `page.ts` draws it as HTML, and `text.ts` as text.

export interface Summary {
  readonly title: string;
  readonly model: string;
  /** How much it was trained on: in words, and as counts by a noun in the singular. */
  readonly trainedOn: string;
  readonly sizes: Readonly<Record<string, number>>;
  readonly verdict: Verdict;
  /** The few figures that matter most. */
  readonly headline?: Readonly<Record<string, number>>;
  /** How far it was ahead of its baseline, and how far chance alone could move that. Absent if nothing was measured. */
  readonly lead?: { readonly metric: string; readonly value: number; readonly margin: number };
  readonly evaluation: readonly Section[];
  readonly training: readonly Section[];
}

export interface Page extends Partial<Pick<Summary, "verdict" | "headline" | "sizes">> {
  readonly title: string;
  readonly subject?: string;
  readonly sections: readonly Section[];
}

export const pageOf = ({ title, model, verdict, headline, sizes, evaluation, training }: Summary): Page => ({
  title,
  subject: model,
  verdict,
  headline,
  sizes,
  sections: [...evaluation, ...training],
});

export interface Verdict {
  readonly tone: "good" | "unsure" | "bad";
  readonly headline: string;
  readonly detail: string;
}

export interface Section {
  /** For HTML alone. */
  readonly title?: string;
  /** One line, or several. */
  readonly intro?: string | readonly string[];
  readonly figures: readonly Figure[];
}

/** A table, which a page may draw as a chart. One with no rows is left out. */
export interface Figure {
  readonly caption?: string;
  /** Their keys are the headings. */
  readonly rows: readonly Readonly<Record<string, Cell>>[];
  readonly chart?: Chart;
  /** Whether the terminal, which has less room, leaves it out. */
  readonly isDetail?: boolean;
}

/** An `aside` is for the page alone. `value` is the number that the text stands for. */
export type Cell = string | number | null | { readonly text: string; readonly aside?: string; readonly value?: number };

/** Each names the columns that it draws. Bars and lists are labelled by the first. */
export type Chart =
  | { readonly type: "bars"; readonly values: readonly string[]; readonly marked?: number }
  | { readonly type: "list"; readonly isOrdered?: boolean }
  | { readonly type: "curve"; readonly x: string; readonly y: string; readonly withDots?: boolean }
  | { readonly type: "scatter"; readonly x: string; readonly y: string; readonly series: string }
  | { readonly type: "histogram"; readonly x: string; readonly y: string };

export const decimal = (value: number): string => value.toFixed(4);
export const percent = (share: number, places = share < 0.1 ? 1 : 0): string => `${(100 * share).toFixed(places)}%`;
export const asShare = (value: number): Cell => ({ text: percent(value), value });

/** Fractions have four places. */
export function cellText(cell: Cell): string {
  if (typeof cell === "number") return Number.isInteger(cell) ? `${cell}` : decimal(cell);
  return typeof cell === "string" ? cell : (cell?.text ?? "");
}
