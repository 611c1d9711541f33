// A request's candidates. Training makes its examples with this very class.

import { rememberingLast } from "../../base/lazy.ts";
import type { CatalogueScorer } from "../../models/model.ts";
import { ranked } from "../../models/retrieval/scores/scores.ts";
import { eitherOf } from "../../models/retrieval/scores/top.ts";
import type { ModelContext } from "../context.ts";
import type { Dataset } from "../dataset.ts";
import type { Ranking } from "../model.ts";
import type { ListRequest } from "../request.ts";
import type { Retrieved } from "./generator.ts";
import { candidateGenerator } from "./generator.ts";
import type { CandidateSource } from "./sources.ts";
import { loadSources } from "./sources.ts";

/** Valid until the next gathering. */
interface Gathered {
  readonly items: readonly number[];
  /** For each source. */
  readonly retrieved: readonly Retrieved[];
}

export class Candidates {
  readonly #dataset: Dataset;
  readonly #ranking: Ranking;
  readonly #sources: readonly CandidateSource[];
  readonly #generators: readonly ReturnType<typeof candidateGenerator>[];

  constructor(model: ModelContext, ranking: Ranking) {
    this.#dataset = model.dataset;
    this.#ranking = ranking;
    this.#sources = loadSources(model, ranking);
    this.#generators = this.#sources.map((source) => candidateGenerator(source, ranking.depth, model.dataset));
  }

  get impersonal(): CatalogueScorer | undefined {
    return this.#sources.find(({ impersonal }) => impersonal)?.impersonal;
  }

  /** A list, its reasons and its logged features all come from one gathering. */
  readonly gather = rememberingLast((request: ListRequest): Gathered => {
    const { blocked, among, rules } = request;
    const { boosts } = rules;
    const retrieved = this.#generators.map((generate) => generate(request));
    const unboosted = eitherOf(blocked, { has: (item) => !boosts || boosts.of(item) <= 1 });
    const boosted = boosts ? ranked(retrieved[0].scores, this.#ranking.depth, unboosted, this.#dataset.popular) : [];
    const items = among ?? [...new Set(([] as number[]).concat(...retrieved.map(({ offered }) => offered), boosted))];
    return { items, retrieved };
  });
}
