// What a top-N model is made of.

import type { Arrays } from "../base/arrays.ts";
import type { HeldHistories } from "../dataset/histories.ts";
import type { Intake } from "../dataset/intake/intake.ts";
import type { LabelRules } from "../dataset/labels.ts";
import type { FoundRoles } from "../dataset/roles.ts";
import type { SignIns } from "../dataset/sign-ins.ts";
import type { RankerName, RetrieverName } from "../models/registry.ts";
import type { AttributeArrays } from "./attribute-table.ts";
import type { NewItems } from "./retrieve/new-items.ts";
import type { ParsedRules } from "./rules/rules.ts";
import type { ParsedShelves } from "./shelves.ts";

export const TWO_STAGE = "two-stage";

export interface Source {
  readonly name: string;
  readonly model: RetrieverName;
  readonly options: object;
  /** The ranker also gets its score of a candidate for each of so many of the user's last items alone. */
  readonly lastItems?: number;
}

/** The second stage. */
export interface Ranking {
  /** The retrievers that offer candidates besides the model's own. */
  readonly others: readonly Source[];
  /** How many candidates each offers. */
  readonly depth: number;
  /** Of the automatic features, in milliseconds. None if the log has no times. */
  readonly halfLives: readonly number[];
  /** What scores the candidates. */
  readonly model: RankerName;
  readonly options: { readonly iterations: number };
  /** There if a config's own plan replaced the automatic features. */
  readonly hasOwnFeatures?: true;
}

export interface ListSettings {
  /** With a ranker, its first source. */
  readonly model: RetrieverName;
  /** With every default filled in, so that a later change of defaults changes no stored model. */
  readonly options: object;
  readonly repeats: boolean;
  readonly roles: FoundRoles;
  readonly rules: LabelRules;
  readonly listRules?: ParsedRules;
  readonly shelves?: ParsedShelves;
  /** The least event weight of an event that counts as a hit. Without it, every positive does. */
  readonly targetWeight?: number;
  /** What each item of a request's history weighs beside the next. Without it, their order does not matter. */
  readonly recency?: number;
  /** The weights of the events that make an item seen. Without it, only the most valuable does. */
  readonly seen?: readonly number[];
  readonly ranking?: Ranking;
  /** There if those of its retrievers that can follow the log do, and an event may add an item. */
  readonly follows?: true;
  readonly intake?: Intake;
}

export interface ListContents {
  readonly settings: ListSettings;

  /** Its items go on past the log's, with those that only the catalogue has. */
  readonly histories: HeldHistories;
  readonly items?: AttributeArrays;
  readonly users?: AttributeArrays;
  /** There if the catalogue is. */
  readonly newItems?: NewItems;
  readonly retriever: Arrays;
  readonly fallback: Arrays;
  /** With a ranking: the other sources, the facts about items, the ranker's plan and any config's, the blend and the scorer. */
  readonly ranker?: Arrays;
  /** There if the log has sessions besides its users. */
  readonly signIns?: SignIns;
  /** What completes a cart, if the log has sessions or orders. */
  readonly together?: Arrays;
}
