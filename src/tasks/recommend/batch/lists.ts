// One user's list in a batch.

import type { Scores } from "../../../models/retrieval/scores/scores.ts";
import type { ParsedListOptions } from "../../../pipeline/options.ts";
import type { Pipeline, Recommendation } from "../../../pipeline/pipeline.ts";
import { type ListRequest, requestBuilder } from "../../../pipeline/request.ts";
import { userContextOf } from "../../../pipeline/user.ts";

/** A user, and the items that they alone must not get. */
export type BatchUser = readonly [user: string, exclude?: readonly string[]];

export function requestMaker(
  { context, dataset }: Pipeline,
  options: ParsedListOptions,
): (user: BatchUser) => ListRequest {
  const requestFor = requestBuilder(context, options);
  return ([user, exclude]) => requestFor(userContextOf(dataset, { user }), exclude && dataset.indicesOf(exclude));
}

export const listFor = (pipeline: Pipeline, request: ListRequest, scores?: Scores): Recommendation[] =>
  pipeline.recommend(request, scores).map((entry) => ({ user: request.userContext.user, ...entry }));

export function listMaker(pipeline: Pipeline, options: ParsedListOptions): (user: BatchUser) => Recommendation[] {
  const requestOf = requestMaker(pipeline, options);
  return (user) => listFor(pipeline, requestOf(user));
}
