// Any task's model, to and from its folder.

import { readModel } from "../artifact/folder.ts";
import { type Saving, writeModel } from "../artifact/save.ts";
import { nest, unnest } from "../base/arrays.ts";
import { RecsmithError } from "../base/errors.ts";
import type { Stored } from "../base/folder.ts";
import { option } from "../base/option-names.ts";
import { quoted } from "../base/words.ts";
import { type Deleted, unheeded } from "../dataset/intake/deleted.ts";
import type { Registry } from "../models/registry.ts";
import { summaryOf, taskOf } from "./table.ts";
import type { Contents, Description } from "./task.ts";

function packFlat({ task, settings, report, ...owners }: Contents): Stored<Description> {
  return { content: { task, settings, report }, arrays: nest(owners) };
}

function unpackFlat({ content, arrays }: Stored<Description>): Contents {
  const owners = new Set(Object.keys(arrays).map((name) => name.split(".")[0]));
  return { ...content, ...Object.fromEntries([...owners].map((owner) => [owner, unnest(arrays, owner)])) };
}

export async function writeContents(
  folder: string,
  contents: Contents,
  saving: Omit<Saving, "page"> = {},
): Promise<void> {
  const page = contents.report && (await import("../report/page.ts")).reportPage(summaryOf(contents.report));
  await writeModel(folder, (taskOf(contents).pack ?? packFlat)(contents), { ...saving, page });
}

/** The models that the contents need and the registry lacks, each as a message would name it. */
export function missingFrom(registry: Registry, contents: Contents): string[] {
  const needs = taskOf(contents).needs?.(contents) ?? {};
  return (["retrievers", "rankers"] as const).flatMap((kind) =>
    [...new Set(needs[kind])]
      .filter((name) => !Object.hasOwn(registry[kind], name))
      .map((name) => `the ${kind.slice(0, -1)} ${quoted(name)}`),
  );
}

export async function readContents(
  folder: string,
  registry: Registry,
  isWanted?: (array: string) => boolean,
): Promise<Contents> {
  const stored = await readModel<Description>(folder, isWanted);
  const task = taskOf(stored.content);
  const contents = (task.unpack ?? unpackFlat)(stored);
  const missing = missingFrom(registry, contents);
  if (missing.length > 0)
    throw new RecsmithError(
      `The model in ${folder} needs ${missing.join(" and ")}, which this recsmith does not have. Hand in what it was trained with, by ${option("plugins")}.`,
    );
  return (await task.upgrade?.(contents, registry)) ?? contents;
}

/** Without the users who were deleted since its training, or are `hidden`. */
export function masked(contents: Contents, deleted: Deleted, hidden: ReadonlySet<string> = new Set()): Contents {
  const isDeleted = unheeded(deleted, contents.settings.intake?.deleted);
  return isDeleted || hidden.size > 0 ? taskOf(contents).mask(contents, { isDeleted, hidden }) : contents;
}
