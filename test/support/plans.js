import { features } from "../../src/index.ts";

/** `table({ a: [1, 2], b: "xy" })` has the rows { a: 1, b: "x" } and { a: 2, b: "y" }. */
export function table(columns) {
  const named = Object.entries(columns);
  return Array.from(named[0][1], (_, row) => Object.fromEntries(named.map(([name, values]) => [name, values[row]])));
}

export async function columnsOf(transformed) {
  const rows = await transformed.toRows();
  return Object.fromEntries(Object.keys(rows[0]).map((name) => [name, rows.map((row) => row[name])]));
}

/** Fits on one table and gives the columns for another, by default the same. */
export async function outputs(schema, derive, training, rows = training) {
  const fitted = await features(schema).derive(derive).fit(table(training));
  return columnsOf(fitted.transform(table(rows)));
}

export function listening() {
  const notes = [];
  return { options: { onNote: (note) => notes.push(note) }, heard: () => notes.join("\n") };
}
