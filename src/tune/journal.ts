// The trials of an unfinished search, one to a line. A search is the same every time, so to resume is only to run it
// again, and to look each trial up before doing its work.

import { hash } from "node:crypto";
import { appendFile, mkdir, readFile, rm } from "node:fs/promises";
import { dirname } from "node:path";
import { z } from "zod";
import { explainFull, isSystemError, messageOf, RecsmithError } from "../base/errors.ts";
import type { Run } from "../base/run.ts";

const LINE_START = '\n{"key":';
const readText = (path: string): Promise<string> => readFile(path, "utf8").catch(() => "");
const isJournal = (text: string): boolean => LINE_START.startsWith(text.slice(0, LINE_START.length));

const entry = z.object({ key: z.string(), estimates: z.array(z.number()), pruned: z.boolean() });
export type Outcome = Omit<z.output<typeof entry>, "key">;

export interface Journal {
  /** The outcome noted under this identity, or else that of doing the work. */
  recall(identity: unknown, work: () => Promise<Outcome>): Promise<Outcome>;
}

export const NO_JOURNAL: Journal = { recall: (_, work) => work() };

function outcomesIn(text: string): Map<string, Outcome> {
  const outcomes = new Map<string, Outcome>();
  for (const line of text.split("\n")) {
    try {
      const { key, ...outcome } = entry.parse(JSON.parse(line));
      outcomes.set(key, outcome);
    } catch {
      // A line that an interruption cut short is a trial to run again.
    }
  }
  return outcomes;
}

/** `context` is all that an outcome depends on besides its own identity, such as a digest of the data. */
export async function openJournal(path: string | undefined, context: () => unknown, run: Run): Promise<Journal> {
  if (path === undefined) return NO_JOURNAL;
  const text = await readText(path);
  if (!isJournal(text))
    throw new RecsmithError(`${path} is not a journal of trials, so it was left alone. Move it, or use another name.`);
  const known = outcomesIn(text);
  const shared = JSON.stringify(context());
  let resumed = false;
  return {
    async recall(identity, work) {
      const key = hash("sha256", shared + JSON.stringify(identity));
      const earlier = known.get(key);
      if (earlier && !resumed) run.onNote(`Resuming the search from the trials in ${path}.`);
      resumed ||= earlier !== undefined;
      if (earlier) return earlier;
      const outcome = await work();
      try {
        await mkdir(dirname(path), { recursive: true });
        await appendFile(path, `\n${JSON.stringify({ key, ...outcome })}`);
      } catch (error) {
        if (!isSystemError(error)) throw error;
        run.onNote(
          `This search cannot be resumed if it is interrupted. ${messageOf(explainFull(error, dirname(path)))}`,
        );
      }
      return outcome;
    },
  };
}

/** After a failure or a cancellation: says that the journal stays, unless it holds nothing to resume from. */
export async function leaveJournal(path: string | undefined, run: Run): Promise<void> {
  if (path === undefined || outcomesIn(await readText(path)).size === 0) return removeJournal(path);
  run.onNote(`The trials so far are kept in ${path}. Train again to resume from them, or delete it.`);
}

export async function removeJournal(path: string | undefined): Promise<void> {
  if (path !== undefined && isJournal(await readText(path))) await rm(path, { force: true }).catch(() => {});
}
