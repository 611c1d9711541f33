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
