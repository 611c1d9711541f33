// One shelf's list, from one moment of the log.

import { UsageError } from "../../base/errors.ts";
import { quoted } from "../../base/words.ts";
import type { Recommendation } from "../../pipeline/pipeline.ts";
import type { RequestOptions } from "../../pipeline/request.ts";
import type { Exploration } from "../../pipeline/rules/arrange.ts";
import type { ShelfKind } from "../../pipeline/shelves.ts";
import type { View } from "../follower.ts";
import { type Answer, liveRequest, sampled } from "../reads.ts";

export interface ShelfRequest {
  readonly shelf: string;
  /** Beside a page's kinds, a query's matches, and given items in order. */
  readonly kind: ShelfKind | "search" | "rank";
  readonly options: RequestOptions & { readonly query?: string; readonly item?: readonly string[] };
}

/** What is known of the person, and of the page, besides their events. */
export interface Circumstances {
  readonly isHoldout: boolean;
  readonly isPreview?: boolean;
  /** By item, as `fatigueOf` gives it. */
  readonly fatigue: ReadonlyMap<string, number>;
  readonly exploration?: Exploration;
  /** The items of this shelf's earlier pages, if they are known, and those of the shelves above it. */
  readonly earlier?: readonly string[];
  readonly taken: readonly string[];
}

/** The kinds in which the model chooses the items, and the user has not. */
const CHOSEN: readonly ShelfRequest["kind"][] = ["for-you", "similar", "together", "trending"];

export function listFor(
  view: View,
  { shelf, kind, options }: ShelfRequest,
  { isHoldout, isPreview, fatigue, exploration, earlier, taken }: Circumstances,
  now: number,
): Answer<Recommendation[] | Promise<Recommendation[]>> {
  const { pipeline, request: open } = liveRequest(view, options, now);
  const { dataset } = pipeline;
  const isChosen = CHOSEN.includes(kind) && !isHoldout;
  const factors = new Map<number, number>();
  for (const [id, factor] of isChosen ? fatigue : [])
    for (const item of dataset.indicesOf([id])) factors.set(item, factor);
  for (const item of dataset.indicesOf(taken)) factors.set(item, 0);
  const request = {
    ...open,
    factors,
    onCandidates: isPreview ? undefined : view.state.served.features?.addCandidates,
    earlier: earlier && dataset.indicesOf(earlier),
    exploration: isChosen && kind === "for-you" ? exploration : undefined,
  };
  if (kind === "search") return { result: pipeline.search(options.query as string, request) };
  if (kind === "recently-viewed" || kind === "buy-again") return { result: pipeline.ownItems(kind, request) };
  if (kind === "similar" || kind === "together") {
    if (!options.item) throw new UsageError(`The shelf ${quoted(shelf)} needs an "item".`);
    if (isHoldout) return { result: pipeline.popular(request, options.item) };
    return { result: pipeline.similar(kind === "similar" ? "alike" : kind, options.item, request) };
  }
  if (isHoldout) return { result: pipeline.popular(request) };
  if (kind === "trending") return { result: pipeline.list(undefined, request) };
  const list = pipeline.recommend(request);
  return sampled(
    view,
    list,
    pipeline,
    request,
    options,
    list.map(({ item }) => item),
  );
}
