import { isIPv4 } from "node:net";
import { totalmem } from "node:os";

/** In bytes: the machine's, or less if the process is confined to less. */
export const machineMemory = (): number =>
  Math.min(totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);

export function isLoopback(host: string): boolean {
  const bare = host.replace(/^\[(.*)\]$/, "$1").replace(/^::ffff:/, "");
  return bare === "localhost" || bare === "::1" || (isIPv4(bare) && bare.startsWith("127."));
}

export const isUri = (path: string): boolean => /^[a-z][a-z\d+.-]+:\//i.test(path);
