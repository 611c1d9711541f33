// A model's retrievers, loaded from their arrays as scorers of every item, the new ones too.

import { lazy, newMemo } from "../../base/lazy.ts";
import type { Sparse } from "../../compute/sparse.ts";
import { inMemory } from "../../dataset/held-histories.ts";
import { interactionMatrix } from "../../dataset/interactions.ts";
import type { CatalogueScorer } from "../../models/model.ts";
import type { Registry } from "../../models/registry.ts";
import { peerScorer } from "../../models/retrieval/content/peers.ts";
import type { Dataset } from "../dataset.ts";
import type { FittedRetriever } from "./fitted.ts";
import { fittedRetrievers } from "./fitted.ts";
import { withNewItems } from "./new-items.ts";

export interface RetrieverLoader {
  /** `name` is that of its arrays. Each is loaded once. */
  load(name: string): CatalogueScorer;
  /** What users with similar attributes have had. Undefined without a table of users. */
  peers(): CatalogueScorer | undefined;
}

export function trainedLoader(dataset: Dataset, registry: Registry): RetrieverLoader {
  const {
    contents: { newItems, histories, settings },
    userTable,
  } = dataset;
  const fitted = fittedRetrievers(dataset.contents, registry);
  const once = newMemo();
  return {
    load: (name) =>
      once(name, () => {
        const { retriever, arrays, options } = fitted.get(name) as FittedRetriever;
        if (retriever.reads) return retriever.load(arrays, options, dataset.itemFeatures());
        const scorer = retriever.load(arrays, options);
        return newItems ? withNewItems(scorer, dataset.logged, newItems, settings.follows) : scorer;
      }),
    peers: lazy(() => {
      if (!userTable) return undefined;
      const peers = inMemory(histories);
      return peerScorer(interactionMatrix(peers), userTable.featuresOf(peers.users));
    }),
  };
}

/** The same scorers, for the items too that were added after the first `trainedItems`. Each has a row of `lookalikes`. */
export function extendedLoader(trained: RetrieverLoader, trainedItems: number, lookalikes: Sparse): RetrieverLoader {
  const extended = (scorer: CatalogueScorer) => withNewItems(scorer, trainedItems, lookalikes);
  const once = newMemo();
  return {
    load: (name) => once(name, () => extended(trained.load(name))),
    peers: lazy(() => {
      const scorer = trained.peers();
      return scorer && extended(scorer);
    }),
  };
}
