// A model's summary in the terminal.

import type { Section, Summary } from "../report/summary.ts";
import { sectionTexts, summaryText } from "../report/text.ts";
import { print } from "./terminal.ts";

export function printSections(sections: readonly Section[]): void {
  for (const text of sections.flatMap(sectionTexts)) print(text);
}

export const printSummary = (summary: Summary): void => print(summaryText(summary));
