// Another library's trees, as its file describes them.

import { RecsmithError } from "../../../../base/errors.ts";

export type ForeignSplit = { readonly feature: number; readonly missingGoesLeft: boolean } & (
  | {
      /** A value up to and including it goes left. */
      readonly threshold: number;
      readonly zeroIsMissing?: boolean;
    }
  | {
      /** These go one way, and all other codes the other. */
      readonly codes: readonly number[];
      readonly codesGoLeft: boolean;
    }
);

export interface ForeignNode {
  /** Of a leaf. */
  readonly value: number;
  /** How many training rows reached a leaf, or what they weighed. */
  readonly cover: number;
  /** The children are places in the tree's nodes. */
  readonly branch?: {
    readonly split: ForeignSplit;
    readonly gain: number;
    readonly left: number;
    readonly right: number;
  };
}

/** Its root is first. */
export type ForeignTree = readonly ForeignNode[];

/** A value of a pandas category. */
export type Level = string | number | boolean;

export interface ForeignFeature {
  readonly name: string;
  readonly isCategory: boolean;
  /** Whether it may have been true and false in the training table. */
  readonly mayBeBoolean: boolean;
  /** For a pandas category, the value of each code. */
  readonly levels?: readonly Level[];
}

export interface ForeignModel {
  readonly library: "LightGBM" | "XGBoost";
  readonly objective: string;
  /** Whether the sigmoid of its score is the library's own prediction. */
  readonly givesLogOdds: boolean;
  /** Whether the library compares values, and adds up leaves, as doubles. */
  readonly isDouble: boolean;
  readonly features: readonly ForeignFeature[];
  readonly start: number;
  readonly trees: readonly ForeignTree[];
}

export interface Reading {
  /** What messages call the file. */
  readonly label: string;
  /** The features that were pandas categories, where the file leaves that open. */
  readonly categories?: readonly string[];
  onNote(note: string): void;
}

/** LightGBM takes the values above the first, up to and including the second, as zero. */
export const ZERO = [-Math.fround(1e-35) * (1 + Number.EPSILON), Math.fround(1e-35)] as const;

/** Codes travel as 32-bit floats. */
const MOST_CODES = 2 ** 24;

export const damaged = ({ label }: Reading, reason: string): RecsmithError =>
  new RecsmithError(`The model in ${label} is damaged: ${reason}. Save it again, or copy it again.`);

export const unsupported = ({ label }: Reading, what: string, remedy: string): RecsmithError =>
  new RecsmithError(`The model in ${label} ${what}, which cannot be imported. ${remedy}`);

/** Refuses trees that could not be walked, or whose numbers make no sense. */
export function checkTrees({ trees, features, start }: ForeignModel, reading: Reading): void {
  if (trees.length === 0) throw unsupported(reading, "has no trees", "Train it for at least one round.");
  if (!Number.isFinite(start)) throw damaged(reading, "its base score is out of range");
  for (const [place, tree] of trees.entries()) {
    const fault = (what: string) => damaged(reading, `tree ${place} ${what}`);
    // A set's iterator takes in what is added on the way.
    const reached = new Set([0]);
    for (const node of reached) {
      if (!tree[node]) throw fault("leads to a node that it lacks");
      const { value, cover, branch } = tree[node];
      if (!branch) {
        if (!(Number.isFinite(Math.fround(value)) && Number.isFinite(cover) && cover >= 0))
          throw fault("has a leaf whose value or count is out of range");
        continue;
      }
      const { split, left, right } = branch;
      for (const child of [left, right])
        if (reached.size === reached.add(child).size) throw fault("leads to one node twice");
      if (!features[split.feature]) throw fault("splits on a feature that the model lacks");
      if ("threshold" in split && Number.isNaN(split.threshold)) throw fault("has a threshold that is no number");
      if ("codes" in split && split.codes.some((code) => code >= MOST_CODES))
        throw unsupported(reading, "has a category's code of over 16 million", "Number the categories from 0.");
    }
  }
}
