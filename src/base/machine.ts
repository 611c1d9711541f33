import { totalmem } from "node:os";

/** In bytes: the machine's, or less if the process is confined to less. */
export const machineMemory = (): number =>
  Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
