import { resolve } from "node:path";
import { UsageError } from "../base/errors.ts";
import { option } from "../base/option-names.ts";
import type { Store } from "./store.ts";

/** Beside the model and not inside it, so that replacing the whole folder loses no event. */
export const usualStore = (folder: string): string => `${resolve(folder)}.store`;

/** With `create`, it makes the store if there is none. Otherwise it then throws a `RecsmithError`. */
export type StoreOpener = (address: string, options: { readonly create: boolean }) => Promise<Store>;
/** By scheme. */
export type StoreOpeners = Readonly<Record<string, StoreOpener>>;

export interface StorePlugins {
  readonly plugins?: { readonly stores?: StoreOpeners };
}

export const SCHEMES = ["postgres", "postgresql", "redis", "rediss"];

/** A folder, or the URL of PostgreSQL or Redis. Only a server may `create` one: for any other, a new store is a mistyped path. */
export async function openStore(
  address: string,
  { create, plugins }: StorePlugins & { readonly create: boolean },
): Promise<Store> {
  const scheme = /^([a-z][a-z\d+.-]+):\/\//i.exec(address)?.[1].toLowerCase();
  if (scheme === undefined) return (await import("./lmdb/store.ts")).openLmdb(address, create);
  if (/^postgres(ql)?$/.test(scheme)) return (await import("./postgres/store.ts")).openPostgres(address, create);
  if (/^rediss?$/.test(scheme)) return (await import("./redis.ts")).openRedis(address, create);
  const [, open] = Object.entries(plugins?.stores ?? {}).find(([name]) => name.toLowerCase() === scheme) ?? [];
  if (open) return open(address, { create });
  throw new UsageError(
    `A store is a folder, or a URL such as postgres://HOST/DATABASE or redis://HOST:PORT. Hand in one for ${scheme}:// with ${option("plugins")}.`,
  );
}

export async function withStore<Result>(
  address: string,
  work: (store: Store) => Promise<Result>,
  { plugins }: StorePlugins = {},
): Promise<Result> {
  const store = await openStore(address, { create: false, plugins });
  try {
    return await work(store);
  } finally {
    await store.close();
  }
}
