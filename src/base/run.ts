import { setImmediate } from "node:timers/promises";
import { z } from "zod";
import { machineCores } from "./machine.ts";

/** How far a stage of the work has come. */
export interface Progress {
  readonly stage: string;
  /** The part of the stage that `done` and `total` count. */
  readonly step?: string;
  readonly done?: number;
  readonly total?: number;
  /** About what share of the whole work is done, where that can be told. */
  readonly share?: number;
}

/** How the files of one piece of work are written, where they do not show it. */
export interface TextOptions {
  /** Of all its text files, by its WHATWG name, such as "windows-1252". Default "utf-8". */
  readonly encoding?: string;
  /** Whether 01/02/24 has the day, the month or the year first, and whether 45000 is a spreadsheet's day or a Unix second. */
  readonly dates?: "dmy" | "mdy" | "ymd" | "serial" | "unix";
  /** Which mark in 1,234 or 1.234 is the decimal one. */
  readonly decimal?: "comma" | "point";
}

const DEVICES = ["auto", "cpu", "gpu"] as const;

export interface RunOptions extends TextOptions {
  /** Seeds every random choice. Default 0. */
  readonly seed?: number;
  /** Default: every core, within a container's CPU quota. The result does not depend on it. */
  readonly threads?: number;
  /** Gigabytes that tables may take before they spill to the temporary folder. Default 0.5, plus 0.125 for each thread, and 1.5 for a plan's columns. */
  readonly memory?: number;
  /** Where heavy work runs. The default, "auto", takes a real GPU where the work is large enough to gain. */
  readonly device?: (typeof DEVICES)[number];
  /** Gigabytes that may be taken on the GPU. Default: what the work needs, with large inputs in tiles of up to 1. */
  readonly gpuMemory?: number;
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: Progress) => void;
  /** Hears, in plain words, each thing that was inferred or skipped. */
  readonly onNote?: (note: string) => void;
}

export interface EngineOptions {
  /** A Spark Connect server, as `sc://HOST:PORT`, to do the work on tables. Default: DuckDB, in this process. */
  readonly engine?: string;
}

export const engineFields = { engine: z.string().optional() };

/** What every stage of one piece of work shares. */
export type Run = Required<Omit<RunOptions, "memory" | "gpuMemory" | keyof TextOptions>> & RunOptions & EngineOptions;

const listener = <Heard>() =>
  z
    .custom<(heard: Heard) => void>((given) => typeof given === "function", "expected a function")
    .default(() => () => {});

function isEncoding(name: string): boolean {
  try {
    return Boolean(new TextDecoder(name));
  } catch {
    return false;
  }
}

/** The fields of `RunOptions`, to spread into the options of any entry point. */
export const runFields = {
  encoding: z
    .string()
    .refine(isEncoding, "expected a name such as utf-8, windows-1252, latin1, utf-16le or shift_jis")
    .optional(),
  dates: z.enum(["dmy", "mdy", "ymd", "serial", "unix"]).optional(),
  decimal: z.enum(["comma", "point"]).optional(),
  seed: z.uint32().default(0),
  threads: z.int().min(1).max(256).default(machineCores),
  memory: z.number().min(0.25).max(1e4).optional(),
  device: z.enum(DEVICES).default("auto"),
  gpuMemory: z.number().min(1e-5).max(1e4).optional(),
  signal: z.instanceof(AbortSignal).default(() => new AbortController().signal),
  onProgress: listener<Progress>(),
  onNote: listener<string>(),
};

/** Reports progress and lets the event loop turn, which is when a cancellation can arrive. */
export async function checkpoint(run: Run, progress: Progress): Promise<void> {
  run.onProgress(progress);
  await setImmediate();
  run.signal.throwIfAborted();
}

export type NotingRun = Run & { readonly notes: readonly string[] };

/** The same run, keeping its notes. A note that comes again is heard once. */
export function noting(run: Run): NotingRun {
  const notes: string[] = [];
  const onNote = (note: string) => {
    if (notes.includes(note)) return;
    notes.push(note);
    run.onNote(note);
  };
  return { ...run, notes, onNote };
}

/** The same run without notes, for a step whose notes would be about a part of the data that the user never named. */
export const quiet = (run: Run): Run => ({ ...run, onNote() {} });

/** The same run, with its progress shown as part of a larger stage. */
export function within(run: Run, stage: string): Run {
  return { ...run, onProgress: (progress) => run.onProgress({ ...progress, stage, step: progress.stage }) };
}

/** The same run, for the part of the work that lies between two shares of it. */
export function during(run: Run, from: number, to: number): Run {
  return {
    ...run,
    onProgress: (progress) => run.onProgress({ ...progress, share: from + (to - from) * (progress.share ?? 0) }),
  };
}
