export { abs, add, divide, exp, floor, modulo, multiply, subtract } from "../../expr/arithmetic.ts";
export {
  and,
  asInteger,
  asNumber,
  atLeast,
  atMost,
  equal,
  greater,
  isNull,
  less,
  log,
  not,
  or,
  sqrt,
  when,
} from "../../expr/conditions.ts";

export { tokenize } from "../../expr/words.ts";
export { isIn, mapping, pathPart, split } from "./basics.ts";
export { cycleCos, cycleSin, day, hour, minute, month, startOfDay, weekday, year } from "./calendar.ts";
export { categorify, countEncode, fieldwise, hashed, multiHot, oneHot, sharedVocabulary } from "./categories.ts";
export {
  count,
  decayedCount,
  deviation,
  difference,
  distinctCount,
  lag,
  lastValues,
  max,
  mean,
  min,
  percentChange,
  rate,
  sessionNumber,
  sum,
  timeSinceFirst,
  timeSinceLast,
} from "./history.ts";
export { cross } from "./keys.ts";
export { fillByModel, fillMean, fillMedian, fillMissing, wasMissing } from "./missing.ts";
export { bins, clip, cutOff, gaussRank, log1p, minMax, quantileBins, standardize, winsorize } from "./numbers.ts";
export { stats } from "./stats.ts";
export { targetEncode } from "./target.ts";
export { bagOfWords, bm25, idf, termFrequency, tfIdf, word2vec } from "./text.ts";
export { cosine, dot, idEmbeddings, item2vec, pageRank, pooled } from "./vectors.ts";
