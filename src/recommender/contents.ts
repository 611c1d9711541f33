// What a recommender is made of, and how that lies in a model folder.

import { type Arrays, nest, unnest } from "../base/arrays.ts";
import { type Format, readFolder, writeFolder } from "../base/folder.ts";
import type { Histories } from "../data/histories.ts";
import type { LabelRules } from "../data/labels.ts";
import type { FoundRoles } from "../data/roles.ts";
import type { Split } from "../data/splits.ts";
import type { RankingMetrics } from "../metrics/ranking.ts";
import type { RetrieverName } from "../models/retrievers.ts";

export const MODEL_FORMAT: Format = { holds: "model", version: 1 };

export interface Settings {
  readonly model: RetrieverName;
  /** With every default filled in, so that a later change of defaults changes no stored model. */
  readonly options: object;
  readonly repeats: boolean;
  readonly roles: FoundRoles;
  readonly rules: LabelRules;
}

/** How well lists of k matched likes that the model had not seen. */
export interface Evaluation {
  readonly k: number;
  /** The users that the means are over: known to the model, with a held-out like that it may recommend. */
  readonly users: number;
  /** Users left out because the model has no event of theirs. */
  readonly coldUsers: number;
  /** Null if no user could be evaluated. */
  readonly metrics: RankingMetrics | null;
  /** The same for the most popular items. */
  readonly baseline: RankingMetrics | null;
}

export interface TrainingReport {
  readonly model: RetrieverName;
  readonly users: number;
  readonly items: number;
  readonly events: number;
  readonly seed: number;
  readonly split: Required<Split>;
  /** The candidates, best first. Empty if the model was given. */
  readonly validation: readonly (Evaluation & { readonly model: RetrieverName })[];
  readonly test: Evaluation;
  /** Everything that was inferred or skipped. */
  readonly notes: readonly string[];
}

export interface Contents {
  readonly settings: Settings;
  /** Absent while the model is a candidate under test. */
  readonly report?: TrainingReport;
  readonly histories: Histories;
  readonly retriever: Arrays;
  readonly fallback: Arrays;
}

export function writeContents(folder: string, { settings, report, ...arrays }: Contents): Promise<void> {
  return writeFolder(folder, MODEL_FORMAT, { content: { settings, report }, arrays: nest(arrays) });
}

export async function readContents(folder: string): Promise<Contents> {
  const { content, arrays } = await readFolder<Pick<Contents, "settings" | "report">>(folder, MODEL_FORMAT);
  return {
    ...content,
    histories: unnest(arrays, "histories"),
    retriever: unnest(arrays, "retriever"),
    fallback: unnest(arrays, "fallback"),
  };
}
