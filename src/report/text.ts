// Summaries and pages as text, for a terminal or a REPL.

import { mapValues } from "../base/grouping.ts";
import { cellText, type Page, type Section, type Summary } from "./summary.ts";
import { printable, tablePages } from "./table.ts";

const BAR_WIDTH = 30;

export function bar(value: number, most: number, width = BAR_WIDTH): string {
  const eighths = value > 0 ? Math.max(1, Math.round((8 * width * value) / most)) : 0;
  return "█".repeat(eighths >> 3) + ["", ..."▏▎▍▌▋▊▉"][eighths % 8];
}

export function sparkline(counts: readonly number[], most = Math.max(...counts)): string {
  return counts.map((count) => "·▁▂▃▄▅▆▇█"[Math.ceil(8 * (count / most))]).join("");
}

/** Each is a line or a table. */
export function sectionTexts({ intro, figures }: Section): string[] {
  const shown = figures.filter(({ rows, isDetail }) => rows.length > 0 && !isDetail);
  const hasIntro = intro && (shown.length > 0 || !figures.some(({ isDetail }) => isDetail));
  return [
    ...(hasIntro ? [intro].flat().map(printable) : []),
    ...shown.flatMap(({ caption, rows }) => [
      ...(caption ? [printable(`${caption}:`)] : []),
      ...tablePages(rows.map((row) => mapValues(row, (cell) => (typeof cell === "object" ? cellText(cell) : cell)))),
    ]),
  ];
}

export function summaryText({ model, trainedOn, training, evaluation, verdict }: Summary): string {
  return [
    printable(`Trained ${model} on ${trainedOn}.`),
    ...[...training, ...evaluation].flatMap(sectionTexts),
    printable(`${verdict.headline}.`),
  ].join("\n");
}

export function pageText({ sections, verdict }: Page): string {
  const parts = [...sections.map(sectionTexts), verdict ? [printable(`${verdict.headline}.`)] : []];
  return parts.flatMap((texts) => (texts.length > 0 ? texts.join("\n") : [])).join("\n\n");
}
