// Every kernel is (from, to, thread, ...arguments) and handles the rows from `from` up to `to`. Arrays are addresses.
// All threads share one memory, so kernels allocate nothing and keep no state: src/compute/ hands them what they need.

export { solveRows } from "./als";
export { foldInPairs, stepPairs } from "./bpr";
export { addRows, dotRows, gramian, multiply, rotateRows, transposeRows } from "./dense";
export { diagonalize } from "./eigen";
export { gatherPanel, mirrorLower, scatterPanel, subtractLower } from "./inverse";
export { correlatedRows, nearestRows } from "./neighbours/nearest";
export { stepIndices, stepRows } from "./network/adagrad";
export { addColumn, copyColumn, fillValues, sumColumns } from "./network/columns";
export { addPairGradients, addPairs, embedRows, spreadGradients } from "./network/embeddings";
export { rectify, unrectify } from "./network/layers";
export { logisticGradients } from "./network/logistic";
export { softmaxRows } from "./network/softmax";
export { addOthers, normalizeRows, unnormalizeRows } from "./network/towers";
export { stepRatings } from "./ratings";
export { dotRow, encodeRows, encodeVector, measureRows, searchTiles } from "./search";
export { addSparseProduct, multiplySparse, spreadRows } from "./sparse";
export { findLargest, packTriangle, scaleByRoots, scaleEach, spreadShortRows } from "./symmetric";
export { averageWeights, stepAdam } from "./transformer/adam";
export { attend, keyGradients, queryGradients } from "./transformer/attention";
export { addParts, multiplyParts } from "./transformer/gradients";
export { addDropped, standardizeRows, unstandardizeRows } from "./transformer/rows";
export { sampledSoftmax } from "./transformer/softmax";
export { binValues, pickBins } from "./trees/bins";
export { scoreForest } from "./trees/forest";
export { pairGradients, pointGradients, sumGradients } from "./trees/gradients";
export { addToHistogram, collectHistogram } from "./trees/histograms";
export { addToScores, drawRows, joinRows, separateRows } from "./trees/rows";
export { findSplits } from "./trees/splits";
export { stepTokens } from "./word2vec";

/** Where the compiler's own data ends. */
export const heapBase: usize = __heap_base;
