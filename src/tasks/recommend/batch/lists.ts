// What any thread of a batch can do for one user.

import type { Seeker } from "../../../models/retrieval/factors/shortlists.ts";
import type { Shortlist } from "../../../models/retrieval/scores/scores.ts";
import type { ParsedListOptions } from "../../../pipeline/options.ts";
import type { Pipeline, Recommendation } from "../../../pipeline/pipeline.ts";
import { type ListRequest, requestBuilder } from "../../../pipeline/request.ts";
import { userContextOf } from "../../../pipeline/user.ts";

export interface BatchUser {
  readonly user: string;
  /** The items that this user alone must not get. */
  readonly exclude?: readonly string[];
  /** These are there once a GPU has searched for the user. */
  readonly vector?: Float32Array;
  readonly shortlist?: Shortlist;
}

export interface StepResults {
  /** Undefined if the user's scores are no dot products. */
  readonly seeker: Seeker | undefined;
  readonly list: Recommendation[];
}

export type Steps = { readonly [Step in keyof StepResults]: (user: BatchUser) => StepResults[Step] };

export function requestMaker(
  { context, dataset }: Pipeline,
  options: ParsedListOptions,
): (user: BatchUser) => ListRequest {
  const requestFor = requestBuilder(context, options);
  return ({ user, exclude }) => requestFor(userContextOf(dataset, { user }), exclude && dataset.indicesOf(exclude));
}

export function stepsOf(pipeline: Pipeline, options: ParsedListOptions): Steps {
  const { dataset, products } = pipeline;
  const requestOf = requestMaker(pipeline, options);
  return {
    seeker(user) {
      const request = requestOf(user);
      const vector = pipeline.vectorOf(request);
      if (!vector || !products) return undefined;
      const met = new Set([...request.userContext.history.item, ...dataset.indicesOf(user.exclude ?? [])]);
      return { vector, unwanted: [...met].filter((item) => item < products.items.rows && request.blocked.has(item)) };
    },
    list: (user) =>
      pipeline
        .recommend(requestOf(user), user.vector && products?.scoresOf(user.vector, user.shortlist))
        .map((entry) => ({ user: user.user, ...entry })),
  };
}
