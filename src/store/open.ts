import { resolve } from "node:path";
import type { Store } from "./store.ts";

/** Beside the model and not inside it, so that replacing the whole folder loses no event. */
export const usualStore = (folder: string): string => `${resolve(folder)}.store`;

/** A folder, or a redis:// or rediss:// URL. Only a server may `create` one: for any other, a new store is a mistyped path. */
export async function openStore(address: string, { create }: { readonly create: boolean }): Promise<Store> {
  return /^[a-z][a-z\d+.-]+:\/\//i.test(address)
    ? (await import("./redis.ts")).openRedis(address, create)
    : (await import("./lmdb/store.ts")).openLmdb(address, create);
}

export async function withStore<Result>(address: string, work: (store: Store) => Promise<Result>): Promise<Result> {
  const store = await openStore(address, { create: false });
  try {
    return await work(store);
  } finally {
    await store.close();
  }
}
