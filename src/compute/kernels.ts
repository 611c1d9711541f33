type F32 = Float32Array;
type F64 = Float64Array;
type I32 = Int32Array;
type Bytes = Uint8Array;

/** What `embedRows` and `spreadGradients` both start with. */
export type Embedding = [
  batch: I32,
  offsets: I32,
  indices: I32,
  weights: F32,
  columns: I32,
  embedded: number,
  size: number,
  seed: number,
  dropout: number,
];
export type Compressed = [offsets: I32, indices: I32, values: F32];
/** Where kernels put each item's k nearest. */
export type Best = [items: number, k: number, heaps: F64, indices: I32, values: F32];
type Encoded = [matrix: F32, width: number, order: I32, codes: Int8Array, steps: F32, slacks: F32];
type Attention = [projected: F32, size: number, heads: number, starts: I32, length: number, shares: F32];
type Adagrad = [weights: F32, gradients: F32, squares: F32];

/** The arguments of each function in kernels/, after the (from, to, thread) that all take. Arrays must be a workspace's. */
export interface KernelArguments {
  dotRows: [matrix: F32, width: number, vector: F32, out: F32];
  dotRow: [row: number, matrix: F32, width: number, vector: F32, scores: F32];
  measureRows: [matrix: F32, width: number, norms: F32];
  encodeRows: Encoded;
  encodeVector: [vector: F32, width: number, shorts: Int16Array, sizes: F32];
  searchTiles: [
    first: number,
    bar: number,
    ...Encoded,
    vector: F32,
    shorts: Int16Array,
    sizes: F32,
    scores: F32,
    found: I32,
  ];
  addRows: [matrix: F32, width: number, weights: F32, out: F32];
  gramian: [matrix: F32, width: number, groups: number, blockSize: number, partials: F32];
  rotateRows: [matrix: F32, width: number, rotation: F32, scratch: F32];
  solveRows: [
    offsets: I32,
    neighbours: I32,
    boosts: F32,
    targets: F32 | 0,
    fixed: F32,
    diagonal: F32,
    solved: F32,
    width: number,
    steps: number,
    relaxation: number,
    scratch: F32,
  ];
  multiply: [
    left: F32,
    rowStep: number,
    innerStep: number,
    inner: number,
    right: F32,
    columns: number,
    out: F32,
    outWidth: number,
  ];
  diagonalize: [matrix: F64, width: number, vectors: F64, values: F64, room: F64];
  transposeRows: [matrix: F32, width: number, height: number, out: F32];
  gatherPanel: [matrix: F32, width: number, first: number, size: number, panel: F32, strips: F32];
  scatterPanel: [matrix: F32, width: number, first: number, size: number, panel: F32];
  subtractLower: [matrix: F32, width: number, size: number, left: F32, strips: F32, scratch: F32];
  mirrorLower: [matrix: F32, width: number];
  findLargest: [matrix: F32, width: number, scales: F32, out: F32];
  packTriangle: [matrix: F32, width: number, scales: F32, unit: number, triangle: Int16Array];
  scaleEach: [vector: F32, scales: F32];
  scaleByRoots: [vector: F32, roots: F32, sums: F32, unit: number];
  spreadShortRows: [matrix: Int16Array, width: number, vector: F32, out: F32];

  spreadRows: [...Compressed, vector: F32, out: F32];
  addSparseProduct: [...left: Compressed, ...right: Compressed, out: F32, width: number];
  multiplySparse: [...Compressed, dense: F32, width: number, out: F32];
  nearestRows: [...left: Compressed, ...right: Compressed, sums: F32, stride: number, scales: F32, ...Best];
  correlatedRows: [...left: Compressed, ...right: Compressed, sums: F32, shrinkage: number, ...Best];
  stepPairs: [
    ...Compressed,
    tasks: number,
    stage: number,
    pairing: I32,
    partSize: number,
    itemCount: number,
    userCount: number,
    users: F32,
    items: F32,
    width: number,
    rate: number,
    penalty: number,
    seed: number,
  ];
  foldInPairs: [...Compressed, itemCount: number, user: F32, items: F32, width: number, rate: number, penalty: number];
  stepRatings: [
    order: I32,
    ...Compressed,
    userBiases: F32,
    itemBiases: F32,
    users: F32,
    items: F32,
    implicit: F32 | 0,
    width: number,
    rate: number,
    penalty: number,
    biasPenalty: number,
    scratch: F32,
  ];
  stepTokens: [
    tokens: I32,
    sequences: I32,
    length: number,
    noise: I32,
    vectors: F32,
    contexts: F32,
    width: number,
    window: number,
    negatives: number,
    rate: number,
    seed: number,
    change: F32,
  ];

  embedRows: [
    ...Embedding,
    activations: F32,
    width: number,
    margins: F32,
    wide: F32,
    table: F32,
    dense: F32,
    denseWidth: number,
  ];
  spreadGradients: [
    ...Embedding,
    activations: F32,
    width: number,
    margins: F32,
    wide: F32,
    table: F32,
    rows: number,
    parts: number,
  ];
  addPairs: [vectors: F32, width: number, count: number, size: number, margins: F32];
  addPairGradients: [vectors: F32, width: number, count: number, size: number, margins: F32, gradients: F32];
  softmaxRows: [logits: F32, width: number, scale: number, offsets: F32, owners: I32, items: I32, weights: F32];
  logisticGradients: [batch: I32, labels: F32, weights: F32 | 0, margins: F32];
  normalizeRows: [values: F32, width: number, scales: F32];
  unnormalizeRows: [values: F32, width: number, scales: F32, gradients: F32];
  addOthers: [offsets: I32, shares: F32, rows: F32, width: number, out: F32];
  fillValues: [out: F32, value: number];
  copyColumn: [source: F32, sourceStep: number, out: F32, outStep: number];
  addColumn: [source: F32, sourceStep: number, out: F32];
  sumColumns: [matrix: F32, width: number, height: number, out: F32];
  rectify: [units: F32, width: number, seed: number, dropout: number];
  unrectify: [units: F32, width: number, dropout: number, gradients: F32];
  stepRows: [...Adagrad, width: number, rate: number];
  stepIndices: [
    batch: I32,
    rows: number,
    parts: number,
    offsets: I32,
    indices: I32,
    embedded: number,
    size: number,
    decays: F32,
    ...wide: Adagrad,
    wideRate: number,
    widePenalty: number,
    ...table: Adagrad,
    tableRate: number,
    tablePenalty: number,
  ];

  attend: [...Attention, slopes: F32, out: F32];
  queryGradients: [...Attention, outGradients: F32, dotGradients: F32, gradients: F32];
  keyGradients: [...Attention, outGradients: F32, dotGradients: F32, gradients: F32, ends: I32];
  standardizeRows: [rows: F32, width: number, out: F32, scales: F32];
  unstandardizeRows: [out: F32, width: number, scales: F32, outGradients: F32, base: F32 | 0, gradients: F32];
  addDropped: [rows: F32, width: number, seed: number, dropout: number, base: F32 | 0, out: F32];
  multiplyParts: [tokens: number, left: F32, leftWidth: number, right: F32, width: number, parts: F32];
  addParts: [parts: F32, count: number, length: number, out: F32];
  sampledSoftmax: [
    logits: F32,
    width: number,
    offsets: F32,
    barredOffsets: I32,
    barred: I32,
    weights: F32,
    vectors: F32,
    positives: F32,
    size: number,
    logitGradients: F32,
    vectorGradients: F32,
    positiveGradients: F32,
  ];
  stepAdam: [
    places: I32 | 0,
    gradients: F32,
    width: number,
    weights: F32,
    means: F32,
    squares: F32,
    meanShare: number,
    squareShare: number,
    rate: number,
    decay: number,
  ];
  averageWeights: [weights: F32, share: number, averages: F32];

  binValues: [
    values: F32,
    chunk: number,
    edges: F32,
    features: number,
    first: number,
    byRow: Bytes,
    width: number,
    byFeature: Bytes,
    height: number,
  ];
  pointGradients: [scores: F32, labels: F32, logistic: number, gradients: F32];
  pairGradients: [offsets: I32, members: I32, scores: F32, gains: F32, depth: number, discounts: F32, gradients: F32];

  sumGradients: [gradients: F32, blockSize: number, sums: F64];
  pickBins: [byRow: Bytes, width: number, moves: I32, count: number, picked: Bytes, stride: number];
  addToHistogram: [
    order: I32,
    byRow: Bytes,
    stride: number,
    width: number,
    gradients: F32,
    gScale: number,
    hScale: number,
    blockSize: number,
    scratch: Bytes,
    partials: Bytes,
  ];
  collectHistogram: [partials: Bytes, threads: number, width: number, binCounts: I32, child: Bytes, parent: Bytes | 0];
  findSplits: [
    histogram: Bytes,
    kinds: I32,
    binCounts: I32,
    gScale: number,
    hScale: number,
    penalty: number,
    leafRows: number,
    scratch: Bytes,
    splits: F64,
  ];
  drawRows: [order: I32, seed: number, share: number, bins: Bytes];
  separateRows: [order: I32, bins: Bytes, set: I32, lefts: I32, rights: I32, blockSize: number, leftCounts: I32];
  joinRows: [order: I32, lefts: I32, rights: I32, blockSize: number, leftsBefore: I32, allLefts: number];
  addToScores: [order: I32, value: number, scores: F32];
  scoreForest: [
    rows: number,
    byFeature: Bytes,
    height: number,
    ends: I32,
    splits: I32,
    places: I32,
    nodes: I32,
    values: F32 | F64,
    leaves: Bytes,
    scores: F32 | F64,
    isDouble: number,
  ];
}

export type Kernel = (from: number, to: number, thread: number, ...addressesAndNumbers: number[]) => void;

interface Instance {
  /** In the same order in every thread, so that a job can name one by its place. */
  readonly places: ReadonlyMap<string, number>;
  readonly kernels: readonly Kernel[];
  readonly heapBase: number;
}

export function instantiate(module: WebAssembly.Module, memory: WebAssembly.Memory): Instance {
  const { exports } = new WebAssembly.Instance(module, { env: { memory } });
  const names = Object.keys(exports).filter((name) => typeof exports[name] === "function");
  return {
    places: new Map(names.map((name, place) => [name, place])),
    kernels: names.map((name) => exports[name] as Kernel),
    heapBase: (exports.heapBase as WebAssembly.Global).value,
  };
}
