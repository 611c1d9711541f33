// What every stage of the pipeline reads of a model. No request changes it.

import { type Memo, newMemo } from "../base/lazy.ts";
import type { CatalogueScorer } from "../models/model.ts";
import type { Registry } from "../models/registry.ts";
import type { Cells } from "../store/entries.ts";
import { Dataset } from "./dataset.ts";
import type { ListContents } from "./model.ts";
import { LiveRetrievers } from "./retrieve/live.ts";
import { type RetrieverLoader, trainedLoader } from "./retrieve/loader.ts";
import { NO_RULES, narrowed, type ResolvedRules } from "./rules/resolve.ts";

export interface ModelContext {
  readonly dataset: Dataset;
  readonly registry: Registry;
  readonly loader: RetrieverLoader;
  readonly live: LiveRetrievers;
  /** For what no edit of the catalogue changes, such as the trees. The trained model and its edited versions share it. */
  readonly once: Memo;
  /** The attributes that stand in place of the catalogue's, for each item that was added or changed. */
  readonly edited: ReadonlyMap<string, Cells>;
  /** The ids that the model's rules deny, and the hidden ones. */
  readonly denied: ReadonlySet<string>;
  /** The model's own rules. */
  rules(): ResolvedRules;
}

export function withRules(parts: Omit<ModelContext, "denied" | "rules">, hidden: Iterable<string> = []): ModelContext {
  const { listRules } = parts.dataset.contents.settings;
  const denied = new Set([...(listRules?.deny ?? []), ...hidden]);
  const deny = denied.size > 0 ? [...denied] : undefined;
  const { dataset } = parts;
  let resolved: { items: number; rules: ResolvedRules } | undefined;
  function rules(): ResolvedRules {
    const items = dataset.itemIndex.size;
    if (resolved?.items !== items) resolved = { items, rules: narrowed(dataset, NO_RULES, { ...listRules, deny }) };
    return resolved.rules;
  }
  return { ...parts, denied, rules };
}

export function trainedContext(contents: ListContents, registry: Registry): ModelContext {
  const dataset = new Dataset(contents);
  return withRules({
    dataset,
    registry,
    loader: trainedLoader(dataset, registry),
    live: new LiveRetrievers(dataset, registry),
    once: newMemo(),
    edited: new Map(),
  });
}

/** The retriever of this name, as the log has left it. */
export const scorerOf = ({ dataset, loader, live }: ModelContext, name: string): CatalogueScorer =>
  live.get(name)?.scorer(dataset.itemCount) ?? loader.load(name);
