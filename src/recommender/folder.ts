// How each task's model lies in a folder.

import { nest, unnest } from "../base/arrays.ts";
import { type Format, readFolder, type Stored, writeFolder } from "../base/folder.ts";
import { type PackedState, packState, unpackState } from "../features/state.ts";
import type { ClickContents } from "./click/contents.ts";
import type { ListContents } from "./lists/contents.ts";

export const MODEL_FORMAT: Format = { holds: "model", version: 2 };

export type Contents = ListContents | ClickContents;

type Described<Own extends Contents> = Pick<Own, "task" | "settings" | "report">;
type Content = Described<ListContents> | (Described<ClickContents> & { readonly plan: PackedState });

function pack(contents: Contents): Stored<Content> {
  if (contents.task === "recommend") {
    const { task, settings, report, ...arrays } = contents;
    return { content: { task, settings, report }, arrays: nest(arrays) };
  }
  const { plan, rankers, ...described } = contents;
  const { content, arrays } = packState(plan);
  const members = rankers.map((own, place) => [`ranker${place}`, own]);
  return { content: { ...described, plan: content }, arrays: nest({ plan: arrays, ...Object.fromEntries(members) }) };
}

function unpack({ content, arrays }: Stored<Content>): Contents {
  if (content.task === "recommend") {
    const [retriever, fallback] = [unnest(arrays, "retriever"), unnest(arrays, "fallback")];
    return { ...content, histories: unnest(arrays, "histories"), retriever, fallback };
  }
  return {
    ...content,
    plan: unpackState({ content: content.plan, arrays: unnest(arrays, "plan") }),
    rankers: content.settings.members.map((_, place) => unnest(arrays, `ranker${place}`)),
  };
}

/** Version 1 had one task, and did not name it. */
function fromVersion1({ content, arrays }: Stored<Content>): Stored<Content> {
  const { settings, report } = content as Required<Described<ListContents>>;
  const task = "recommend";
  return { content: { task, settings, report: { ...report, task, test: { ...report.test, task } } }, arrays };
}

export const writeContents = (folder: string, contents: Contents): Promise<void> =>
  writeFolder(folder, MODEL_FORMAT, pack(contents));

export async function readContents(folder: string): Promise<Contents> {
  const stored = await readFolder<Content>(folder, MODEL_FORMAT);
  return unpack(stored.version === 1 ? fromVersion1(stored) : stored);
}
