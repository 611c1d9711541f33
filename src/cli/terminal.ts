// Results go to stdout; progress, notes and errors to stderr.

import { fstatSync, writeFileSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import type { Progress, RunOptions } from "../base/run.ts";
import { printable, tablePages } from "../report/table.ts";

const CLEAR_LINE = "\r\x1b[K";
const live = process.stderr.isTTY;

const controller = new AbortController();
/** npx passes on a Ctrl-C that the terminal has sent too, so even a second signal gives the work a moment to stop. */
const LAST_WAIT_MS = 500;
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
  process.on(signal, () => {
    if (controller.signal.aborted) setTimeout(() => process.exit(cancelled()), LAST_WAIT_MS).unref();
    controller.abort();
  });
}
export const cancellation: AbortSignal = controller.signal;

/** Says so, and gives the exit status. */
export function cancelled(): number {
  say("Cancelled.");
  return 130;
}

// Progress that nobody can read is no reason to lose the work.
process.stderr.on("error", () => {});

export function say(line: string): void {
  process.stderr.write(`${live ? CLEAR_LINE : ""}${printable(withoutTokens(line))}\n`);
}

export function print(text: string): void {
  if (live) process.stderr.write(CLEAR_LINE);
  if (!fstatSync(1).isFile()) return void process.stdout.write(`${text}\n`);
  // Node's stream does not notice when a file takes only a part of the text.
  try {
    writeFileSync(1, `${text}\n`);
  } catch (error) {
    process.stdout.emit("error", error);
  }
}

export const printLine = (line: string): void => print(printable(line));
export const printJson = (value: unknown): void => print(JSON.stringify(value, null, 2));

let lastStage = "";
/** When the work's share last grew, and to what. */
let lastGain = { share: 0, at: 0 };
/** Earlier than this, in seconds or as a share, a guess would be wild. */
const TOO_EARLY = { seconds: 5, share: 0.05 };

function timeLeft(share: number | undefined): string {
  const now = process.uptime();
  if (share === undefined) return "";
  if (share > lastGain.share) lastGain = { share, at: now };
  if (now < TOO_EARLY.seconds || share < TOO_EARLY.share) return "";
  const seconds = Math.max(5, lastGain.at / lastGain.share - now);
  return ` (about ${seconds < 90 ? `${5 * Math.round(seconds / 5)} s` : `${Math.round(seconds / 60)} min`} left)`;
}

/** On a terminal one line is redrawn. In a log, each stage gets a line. */
function showProgress({ stage, step, done, total, share }: Progress): void {
  const left = timeLeft(share);
  const filled = Math.round((20 * (done ?? 0)) / (total ?? 1));
  const bar = total ? ` ${"█".repeat(filled)}${"░".repeat(20 - filled)} ${done}/${total}` : "";
  if (live)
    process.stderr.write(
      CLEAR_LINE + `${stage}${step ? `: ${step}` : ""}…${left}${bar}`.slice(0, (process.stderr.columns || 80) - 1),
    );
  else if (stage !== lastStage) say(`${stage}…${left}`);
  lastStage = stage;
}

export const terminalRun: RunOptions = { signal: cancellation, onProgress: showProgress, onNote: say };

export function printTable(rows: readonly object[]): void {
  for (const page of tablePages(rows)) print(page);
}

/** As `printTable`, for as many rows as the user's data has: Ctrl-C is heard between pages. */
export async function printLongTable(rows: readonly object[]): Promise<void> {
  for (const page of tablePages(rows)) {
    print(page);
    await setImmediate();
    cancellation.throwIfAborted();
  }
}

/** An engine's or a database's address may be given where none is taken, and then come back in a message. */
export const withoutTokens = (text: string): string =>
  text
    .replace(/(;(?:token|authorization)=)(?!TOKEN\b)[^;\s'"]+/gi, "$1…")
    .replace(/(:\/\/[^\s:/]*:)(?!PASSWORD@)\S*@/g, "$1…@")
    .replace(/([?&]password=)[^\s&']+/gi, "$1…");
