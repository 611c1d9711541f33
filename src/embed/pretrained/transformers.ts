// Pretrained networks, through the optional package @huggingface/transformers. It is loaded only when one is named.

import { existsSync } from "node:fs";
import { readdir, stat } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { messageOf, RecsmithError } from "../../base/errors.ts";
import { importOptional } from "../../base/optional.ts";

/** Gives a vector for each input, or null for one that it cannot make sense of. */
export type Encoder<Input> = (inputs: readonly Input[]) => Promise<(Float32Array | null)[]>;

export interface Loading {
  /** A name on the Hugging Face hub, or a folder. */
  readonly model: string;
  readonly threads: number;
}

/** How a sentence model's tokens become one vector, and what it was trained to see before a text. */
export interface TextUsage {
  readonly pooling: "mean" | "cls";
  readonly queryPrefix: string;
  readonly documentPrefix: string;
}

export const PLAIN_USAGE: TextUsage = { pooling: "mean", queryPrefix: "", documentPrefix: "" };

// The little that is used of the two packages, which may not be there for the compiler to see.
interface Tensor {
  readonly dims: readonly number[];
  readonly data: Float32Array;
}
interface Pipeline {
  (texts: readonly string[], options: object): Promise<Tensor>;
  processor(images: readonly object[]): Promise<{ pixel_values: Tensor }>;
  model(
    inputs: object,
  ): Promise<Partial<Record<"image_embeds" | "pooler_output" | "last_hidden_state" | "logits", Tensor>>>;
}
interface Transformers {
  env: { allowRemoteModels: boolean; remoteHost: string; remotePathTemplate: string };
  pipeline(task: string, model: string, options: object): Promise<Pipeline>;
  RawImage: new (pixels: Uint8Array, width: number, height: number, channels: 3) => object;
}
interface Picture {
  rotate(): Picture;
  resize(width: number, height: number): Picture;
  flatten(options: object): Picture;
  toColourspace(name: string): Picture;
  raw(): Picture;
  toBuffer(): Promise<Uint8Array>;
}

const PACKAGE = "@huggingface/transformers";
const HUB_NAME = /^\w[\w.-]*\/\w[\w.-]*$/;
/** Pictures are cut to a square of this side, as networks would do, before a long thin one can fill the memory. */
const SIDE = 384;

/** Where downloaded models, and the vectors that they gave, are kept. */
export const cacheFolder = (): string => join(process.env.XDG_CACHE_HOME || join(homedir(), ".cache"), "recsmith");

function optional<Exports>(name: string): Promise<Exports> {
  process.env.ORT_DISABLE_TELEMETRY ??= "1";
  return importOptional(name, {
    by: "A pretrained model",
    install: `ONNXRUNTIME_NODE_INSTALL=skip npm install ${PACKAGE}`,
  });
}

/** A folder's full path, or a hub name as it is. Anything else is refused, so that a mistyped path is not sent to the hub. */
export function locate(model: string): string {
  if (existsSync(join(model, "config.json"))) return resolve(model);
  if (HUB_NAME.test(model) && !existsSync(model.split("/")[0])) return model;
  throw new RecsmithError(
    `${model} is not a folder with a model's config.json, nor a hub name such as Xenova/all-MiniLM-L6-v2.`,
  );
}

/** A model's file, from where the package gets its weights. Undefined if the model has none. */
export async function fetchFromHub(model: string, file: string, signal: AbortSignal): Promise<string | undefined> {
  const { env } = await optional<Transformers>(PACKAGE);
  if (!env.allowRemoteModels) throw new Error("remote models are turned off");
  const folder = env.remotePathTemplate.replaceAll("{model}", model).replaceAll("{revision}", "main");
  const url = new URL([env.remoteHost, folder, file].map((part) => part.replace(/^\/|\/$/g, "")).join("/"));
  const token = url.hostname === "huggingface.co" && process.env.HF_TOKEN;
  const reply = await fetch(url, { signal, headers: token ? { Authorization: `Bearer ${token}` } : {} });
  if (reply.status === 404) return undefined;
  if (!reply.ok) throw new Error(`status ${reply.status}`);
  return reply.text();
}

/** Changes when a folder's files do, so that one network's vectors are never taken for another's. */
export async function identityOf(model: string): Promise<string> {
  if (!existsSync(model)) return model;
  const files = (await readdir(model, { recursive: true })).sort();
  const stats = await Promise.all(files.map((file) => stat(join(model, file))));
  return JSON.stringify([model, files, stats.map(({ size, mtimeMs }) => [size, mtimeMs])]);
}

async function open(task: string, { model, threads }: Loading): Promise<Pipeline> {
  const { pipeline } = await optional<Transformers>(PACKAGE);
  const options = {
    dtype: "fp32",
    cache_dir: join(cacheFolder(), "models"),
    local_files_only: existsSync(model),
    session_options: { intraOpNumThreads: threads },
  };
  return pipeline(task, model, options).catch(unsuited(model));
}

const unsuited =
  (model: string) =>
  (error: unknown): never => {
    throw new RecsmithError(
      `The model ${model} cannot be used: ${messageOf(error).split("\n")[0]} Name one for this kind of input that has onnx/model.onnx.`,
    );
  };

const rowsOf = ({ dims: [rows], data }: Tensor): Float32Array[] =>
  Array.from({ length: rows }, (_, row) => data.slice((row * data.length) / rows, ((row + 1) * data.length) / rows));

export async function textEncoder(loading: Loading, pooling: TextUsage["pooling"]): Promise<Encoder<string>> {
  const encode = await open("feature-extraction", loading);
  return async (texts) => rowsOf(await encode(texts, { pooling, normalize: true }).catch(unsuited(loading.model)));
}

/** Takes the bytes of files. Gives the network's own summary of a picture or, where it has none, its class token. */
export async function imageEncoder(loading: Loading): Promise<Encoder<Uint8Array>> {
  const network = await open("image-feature-extraction", loading);
  const { RawImage } = await optional<Transformers>(PACKAGE);
  const { default: sharp } = await optional<{ default(bytes: Uint8Array): Picture }>("sharp");
  const decode = (bytes: Uint8Array) =>
    sharp(bytes)
      .rotate()
      .resize(SIDE, SIDE)
      .flatten({ background: "white" })
      .toColourspace("srgb")
      .raw()
      .toBuffer()
      .then(
        (pixels) => new RawImage(pixels, SIDE, SIDE, 3),
        () => null,
      );
  const see = async (images: object[]) =>
    network.model({ pixel_values: (await network.processor(images)).pixel_values });
  return async (files) => {
    const images = await Promise.all(files.map(decode));
    const sound = images.filter((image) => image !== null);
    if (sound.length === 0) return images.map(() => null);
    const outputs = await see(sound).catch(unsuited(loading.model));
    const output = outputs.image_embeds ?? outputs.pooler_output ?? outputs.last_hidden_state ?? outputs.logits;
    if (!output) throw new RecsmithError(`The model ${loading.model} gives no vector for a picture. Choose another.`);
    const vectors = rowsOf(output).map((row) => (output.dims.length === 3 ? row.slice(0, output.dims[2]) : row));
    return images.map((image) => (image ? vectors[sound.indexOf(image)] : null));
  };
}
