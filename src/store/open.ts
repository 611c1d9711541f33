import { resolve } from "node:path";
import { UsageError } from "../base/errors.ts";
import type { Store } from "./store.ts";

/** Beside the model and not inside it, so that replacing the whole folder loses no event. */
export const usualStore = (folder: string): string => `${resolve(folder)}.store`;

/** A folder, or the URL of PostgreSQL or Redis. Only a server may `create` one: for any other, a new store is a mistyped path. */
export async function openStore(address: string, { create }: { readonly create: boolean }): Promise<Store> {
  const scheme = /^([a-z][a-z\d+.-]+):\/\//i.exec(address)?.[1].toLowerCase();
  if (scheme === undefined) return (await import("./lmdb/store.ts")).openLmdb(address, create);
  if (/^postgres(ql)?$/.test(scheme)) return (await import("./postgres/store.ts")).openPostgres(address, create);
  if (/^rediss?$/.test(scheme)) return (await import("./redis.ts")).openRedis(address, create);
  throw new UsageError("A store is a folder, or a URL such as postgres://HOST/DATABASE or redis://HOST:PORT.");
}

export async function withStore<Result>(address: string, work: (store: Store) => Promise<Result>): Promise<Result> {
  const store = await openStore(address, { create: false });
  try {
    return await work(store);
  } finally {
    await store.close();
  }
}
