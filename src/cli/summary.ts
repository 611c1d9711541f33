// A model's summary in the terminal.

import { mapValues } from "../base/grouping.ts";
import { cellText, type Section, type Summary } from "../report/summary.ts";
import { printLine, printTable } from "./terminal.ts";

export function printSections(sections: readonly Section[]): void {
  for (const { intro, figures } of sections) {
    const shown = figures.filter(({ rows, isDetail }) => rows.length > 0 && !isDetail);
    if (intro && (shown.length > 0 || !figures.some(({ isDetail }) => isDetail))) printLine(intro);
    for (const { caption, rows } of shown) {
      if (caption) printLine(`${caption}:`);
      printTable(rows.map((row) => mapValues(row, (cell) => (typeof cell === "object" ? cellText(cell) : cell))));
    }
  }
}

export function printSummary({ model, trainedOn, training, evaluation, verdict }: Summary): void {
  printLine(`Trained ${model} on ${trainedOn}.`);
  printSections([...training, ...evaluation]);
  printLine(`${verdict.headline}.`);
}
