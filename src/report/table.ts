import stringWidth from "string-width";

/** Measuring is slow, and only needed where a character may take no cell of the terminal, or two. */
const widthOf = (text: string): number => (/^[ -~]*$/.test(text) ? text.length : stringWidth(text));

/** A line for each row, with every column as wide as its widest cell. */
export function alignedLines(rows: readonly (readonly string[])[], toTheRight: readonly boolean[]): string[] {
  const widths = rows.map((row) => row.map(widthOf));
  const widest = toTheRight.map((_, place) => Math.max(1, ...widths.map((row) => row[place] ?? 0)));
  return rows.map((cells, row) => {
    const padded = cells.map((cell, place) => {
      const padding = " ".repeat(widest[place] - widths[row][place]);
      return toTheRight[place] ? padding + cell : cell + padding;
    });
    return padded.join("  ").replace(/ +$/, "");
  });
}

/** Users' text must not move the cursor or recolour the terminal. */
export function printable(text: string): string {
  return text.replace(/\p{Cc}/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, "0")}`);
}

/** A long table repeats its head, and one long cell widens only its own page. */
const PAGE_ROWS = 200;

/** Rows under their keys, with numbers to the right and fractions to four places. */
export function* tablePages(rows: readonly object[]): Generator<string> {
  const head = Object.keys(rows[0] ?? {});
  const show = (value: unknown) =>
    typeof value === "number" && !Number.isInteger(value) ? value.toFixed(4) : printable(String(value ?? ""));
  const areNumbers = head.map((name) => rows.some((row) => typeof row[name as keyof object] === "number"));
  for (let from = 0; from < rows.length; from += PAGE_ROWS) {
    const cells = rows.slice(from, from + PAGE_ROWS).map((row) => Object.values(row).map(show));
    yield alignedLines([head.map(printable), ...cells], areNumbers).join("\n");
  }
}
