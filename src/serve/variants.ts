// The models in service. Each folder has a state of its own on the one store, and is watched for a new model.

import type { Registry } from "../models/registry.ts";
import { Follower } from "../online/follower.ts";
import { DEFAULT_VARIANT } from "../online/lists/experiment.ts";
import type { Served } from "../online/served.ts";
import type { Store } from "../store/store.ts";
import { HOLDOUT, type ParsedVariants } from "./options.ts";
import { readyToServe } from "./watcher.ts";

export interface LoadedFolder {
  readonly variant: string;
  readonly folder: string;
  readonly served: Served;
}

/** The default's first. */
export async function loadFolders(
  folder: string,
  variants: ParsedVariants,
  registry: Registry,
  check: (served: Served) => void,
): Promise<LoadedFolder[]> {
  const others = Object.entries(variants).filter(([, { model }]) => model !== HOLDOUT);
  const loaded: LoadedFolder[] = [];
  for (const [variant, own] of [[DEFAULT_VARIANT, folder], ...others.map(([name, { model }]) => [name, model])]) {
    const served = await readyToServe(own, registry);
    check(served);
    loaded.push({ variant, folder: own, served });
  }
  return loaded;
}

/** Closes the store if any cannot start. */
export async function followAll(folders: readonly LoadedFolder[], store: Store): Promise<Follower[]> {
  const followers: Follower[] = [];
  try {
    for (const { served } of folders) followers.push(await Follower.start(served, store));
    return followers;
  } catch (error) {
    await store.close();
    throw error;
  }
}
