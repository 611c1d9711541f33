// Every kernel is (from, to, thread, ...arguments) and handles the rows from `from` up to `to`. Arrays are addresses.
// All threads share one memory, so kernels allocate nothing and keep no state: src/compute/ hands them what they need.

export { solveRows } from "./als";
export { dotRows, gramian, rotateRows } from "./dense";

/** Where the compiler's own data ends. */
export const heapBase: usize = __heap_base;
