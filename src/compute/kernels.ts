type F32 = Float32Array;
type I32 = Int32Array;

/** The arguments of each function in kernels/, after the (from, to, thread) that all take. Arrays must be a workspace's. */
export interface KernelArguments {
  dotRows: [matrix: F32, width: number, vector: F32, out: F32];
  gramian: [matrix: F32, width: number, blockSize: number, partials: F32];
  rotateRows: [matrix: F32, width: number, rotation: F32, scratch: F32];
  solveRows: [
    offsets: I32,
    neighbours: I32,
    boosts: F32,
    fixed: F32,
    diagonal: F32,
    solved: F32,
    width: number,
    steps: number,
    scratch: F32,
  ];
}

export type Kernel = (from: number, to: number, thread: number, ...addressesAndNumbers: number[]) => void;

export interface Instance {
  /** In the same order in every thread, so that a job can name one by its place. */
  readonly names: readonly string[];
  readonly kernels: readonly Kernel[];
  readonly heapBase: number;
}

export function instantiate(module: WebAssembly.Module, memory: WebAssembly.Memory): Instance {
  const { exports } = new WebAssembly.Instance(module, { env: { memory } });
  const names = Object.keys(exports).filter((name) => typeof exports[name] === "function");
  return {
    names,
    kernels: names.map((name) => exports[name] as Kernel),
    heapBase: (exports.heapBase as WebAssembly.Global).value,
  };
}
