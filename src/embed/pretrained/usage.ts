// How a sentence model is meant to be run, as the files that sentence-transformers saves beside it say.

import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { z } from "zod";
import { Draft } from "../../base/atomic.ts";
import { messageOf, RecsmithError } from "../../base/errors.ts";
import type { Run } from "../../base/run.ts";
import { quoted } from "../../base/words.ts";
import { cacheFolder, fetchFromHub, PLAIN_USAGE, type TextUsage } from "./transformers.ts";

const POOLING_FILE = "1_Pooling/config.json";
const PROMPTS_FILE = "config_sentence_transformers.json";

const poolingFile = z.looseObject({ pooling_mode: z.union([z.string(), z.array(z.string())]).optional() });
const promptsFile = z.looseObject({
  prompts: z.record(z.string(), z.string()).default({}),
  default_prompt_name: z.string().nullish(),
});

/** E5's prefixes are in its model card, and in no config. */
const E5_NAME = /(^|[/\\-])e5-(small|base|large)(-v2)?$/i;
const E5_PROMPTS: Record<string, string> = { query: "query: ", passage: "passage: " };

/** Undefined if a plain mean with no prefix is right, which is how every model without a stored usage is run. */
export async function usageOf(model: string, run: Run): Promise<TextUsage | undefined> {
  async function read<Config>(file: string, schema: z.ZodType<Config>): Promise<Config> {
    const text = await (existsSync(model) ? readLocal(join(model, file)) : readFromHub(model, file, run));
    try {
      return schema.parse(JSON.parse(text ?? "{}"));
    } catch {
      throw new RecsmithError(`The ${file} of the model ${model} is damaged. Mend it, or choose another model.`);
    }
  }
  const pooling = poolingOf(model, await read(POOLING_FILE, poolingFile));
  const config = await read(PROMPTS_FILE, promptsFile);
  const prompts = Object.keys(config.prompts).length === 0 && E5_NAME.test(model) ? E5_PROMPTS : config.prompts;
  const usual = prompts[config.default_prompt_name ?? ""] ?? "";
  const queryPrefix = prompts.query || usual;
  const documentPrefix = prompts.document || prompts.passage || prompts.corpus || usual;
  if (pooling === PLAIN_USAGE.pooling && !queryPrefix && !documentPrefix) return undefined;
  run.onNote(
    `${model} is run with ${pooling} pooling, ${quoted(documentPrefix)} before an item's text and ${quoted(queryPrefix)} before a query. Change with ${POOLING_FILE} and ${PROMPTS_FILE} in a folder of the model.`,
  );
  return { pooling, queryPrefix, documentPrefix };
}

function poolingOf(model: string, config: z.infer<typeof poolingFile>): TextUsage["pooling"] {
  const flagged = Object.keys(config).flatMap((key) =>
    config[key] === true ? (/^pooling_mode_(.+?)(?:_tokens?)?$/.exec(key)?.[1] ?? []) : [],
  );
  const mode = [config.pooling_mode ?? flagged].flat().join(" and ") || PLAIN_USAGE.pooling;
  if (mode === "mean" || mode === "cls") return mode;
  throw new RecsmithError(`The model ${model} needs ${mode} pooling. Choose one with mean or CLS pooling.`);
}

const readLocal = async (path: string): Promise<string | undefined> =>
  existsSync(path) ? readFile(path, "utf8") : undefined;

/** It is cached, and so is its absence, so that a training whose vectors are cached needs no network. */
async function readFromHub(model: string, file: string, run: Run): Promise<string | undefined> {
  const path = join(cacheFolder(), "configs", hash("sha256", `${model}/${file}`).slice(0, 32));
  const cached = await readLocal(path);
  if (cached !== undefined) return cached;
  let text: string;
  try {
    text = (await fetchFromHub(model, file, run.signal)) ?? "{}";
  } catch (error) {
    run.signal.throwIfAborted();
    if (error instanceof RecsmithError) throw error;
    run.onNote(`The ${file} of ${model} could not be fetched, so it is taken to have none: ${messageOf(error)}.`);
    return undefined;
  }
  await Draft.with(async (draft) => {
    await draft.makeFolder(dirname(path));
    await draft.write(path, text);
  });
  return text;
}
