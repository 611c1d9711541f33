import { startPostgres } from "./postgres.js";
import { startRedis } from "./processes.js";

export const STORE_KINDS = ["LMDB", "PostgreSQL", "Redis"];

/** Gives the address of a new store. */
export async function startStore(kind, folder) {
  if (kind === "LMDB") return folder;
  return (kind === "Redis" ? await startRedis(folder) : await startPostgres()).url;
}
