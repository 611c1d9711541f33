// Whether a table is the one that the plan was fitted on, judged by the columns that feed its folds and histories.

import { RecsmithError } from "../../base/errors.ts";
import { option } from "../../base/option-names.ts";
import { listed, quoted } from "../../base/words.ts";
import type { Input } from "../inputs.ts";
import { fingerprints } from "./fingerprint.ts";

export interface Print {
  readonly columns: readonly string[];
  readonly fingerprint: string;
}

export interface TrainingTable {
  readonly rows: number;
  readonly whole: Print;
  /** Without the columns that new rows may lack, such as the label. */
  readonly partial: Print;
}

/** With fewer rows than this, new rows can match the training table's keys by chance. */
const TELLING_ROWS = 1000;

export async function describeTraining(
  input: Input,
  feeding: readonly string[],
  needed: readonly string[],
): Promise<TrainingTable> {
  const sets = [feeding, feeding.filter((name) => needed.includes(name))];
  const [whole, partial] = (await fingerprints(input.relation, input.rows, sets)).map((fingerprint, place) => ({
    columns: sets[place],
    fingerprint,
  }));
  return { rows: input.rows, whole, partial };
}

/**
 * `forFolds` are the columns without which a training row cannot be kept out of its own encoding. A training table
 * that lacks one is refused, since the full statistics would leak its labels.
 */
export async function isTrainingTable(
  training: TrainingTable | undefined,
  input: Input,
  forFolds: readonly string[],
): Promise<boolean> {
  if (training?.rows !== input.rows) return false;
  const complete = !training.whole.columns.some((name) => input.absent.includes(name));
  const { columns, fingerprint } = complete ? training.whole : training.partial;
  if ((await fingerprints(input.relation, input.rows, [columns]))[0] !== fingerprint) return false;
  const lacking = forFolds.filter((name) => input.absent.includes(name));
  if (lacking.length === 0 || (!complete && input.rows < TELLING_ROWS)) return complete;
  throw new RecsmithError(
    `${input.label} looks like the training table without ${listed(lacking.map(quoted))}, and its own labels would leak into its encodings. Add what it lacks or, if these are new rows, say ${option("newRows", true)}.`,
  );
}
