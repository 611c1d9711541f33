// What a top-N model is made of, and what its training reports.

import type { Arrays } from "../../base/arrays.ts";
import type { Histories } from "../../data/histories.ts";
import type { LabelRules } from "../../data/labels.ts";
import type { FoundRoles } from "../../data/roles.ts";
import type { ParsedSplit } from "../../data/splits.ts";
import type { RankingMetrics } from "../../metrics/ranking.ts";
import type { RetrieverName } from "../../models/retrievers.ts";

export interface ListSettings {
  readonly model: RetrieverName;
  /** With every default filled in, so that a later change of defaults changes no stored model. */
  readonly options: object;
  readonly repeats: boolean;
  readonly roles: FoundRoles;
  readonly rules: LabelRules;
}

/** How well lists of k matched likes that the model had not seen. */
export interface ListEvaluation {
  readonly task: "recommend";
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

export interface ListReport {
  readonly task: "recommend";
  readonly model: RetrieverName;
  readonly users: number;
  readonly items: number;
  readonly events: number;
  readonly seed: number;
  readonly split: ParsedSplit;
  /** The candidates, best first. Empty if the model was given. */
  readonly validation: readonly (ListEvaluation & { readonly model: RetrieverName })[];
  readonly test: ListEvaluation;
  /** Everything that was inferred or skipped. */
  readonly notes: readonly string[];
}

export interface ListContents {
  readonly task: "recommend";
  readonly settings: ListSettings;
  /** Absent while the model is a candidate under test. */
  readonly report?: ListReport;
  readonly histories: Histories;
  readonly retriever: Arrays;
  readonly fallback: Arrays;
}
