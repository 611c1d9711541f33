/** The retrievers that a cluster fits. Any other is fitted on the users who are in memory. */
export const CLUSTER_RETRIEVERS = ["als", "popular", "transitions", "trending"] as const;
export type ClusterRetriever = (typeof CLUSTER_RETRIEVERS)[number];

export const isFittedOnCluster = (model: string): boolean => CLUSTER_RETRIEVERS.some((name) => name === model);
