// A stored folder is manifest.json plus one file per array, named after its checksum. New arrays are written beside
// the old ones and the manifest is renamed into place last, so the folder is whole at every moment.

import { createHash } from "node:crypto";
import { readdir, readFile, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { ARRAY_TYPES, type Arrays, decodeArray, encodeArray, type StoredArray } from "./arrays.ts";
import { Draft, PARTIAL_SUFFIX } from "./atomic.ts";
import { isSystemError, RecsmithError, UsageError } from "./errors.ts";
import { bytesOf, type FileArray, isFileArray, openFileArray } from "./file-array.ts";
import { LOCK_FILE } from "./lock.ts";
import { isUri } from "./machine.ts";

export interface FolderFormat {
  /** What such a folder holds, as messages name it: "model". */
  readonly holds: string;
  readonly version: number;
  /** Files that may lie beside the arrays, outside the checksum. */
  readonly extras?: readonly string[];
}

export interface Stored<Content> {
  /** Plain JSON. */
  readonly content: Content;
  /** An owner may put a `FileArray` among them, and gets one back when the folder is read. */
  readonly arrays: Arrays;
}

/** The version is the format's or an earlier one, which the caller migrates. */
type Found<Content> = Stored<Content> & Pick<FolderFormat, "version">;

export const MANIFEST = "manifest.json";
const OWN_FILE = /^([\w.]+-[0-9a-f]{16}\.array|manifest\.json)$/;

const stamp = z.looseObject({ recsmith: z.string(), version: z.int() });
const arrayIndex = z.record(
  z.string().regex(/^[\w.]+$/),
  z.object({ type: z.enum(ARRAY_TYPES), sha256: z.hash("sha256"), onDemand: z.literal(true).optional() }),
);

const sha256 = (bytes: Uint8Array | string): string => createHash("sha256").update(bytes).digest("hex");
const arrayFile = (name: string, checksum: string): string => `${name}-${checksum.slice(0, 16)}.array`;
const isArrayOrPartial = (file: string): boolean =>
  file !== MANIFEST && OWN_FILE.test(file.replace(PARTIAL_SUFFIX, ""));

const isExtra = (file: string, { extras = [] }: FolderFormat): boolean =>
  extras.includes(file.replace(PARTIAL_SUFFIX, ""));

/** Refuses a path that holds anything but an earlier folder of this format, or the remains of one. */
export async function checkReplaceable(folder: string, format: FolderFormat): Promise<void> {
  if (isUri(folder))
    throw new UsageError(`A ${format.holds} is saved in a folder of this machine, and not at ${folder}.`);
  const files = (await listFiles(folder)).filter((file) => !LOCK_FILE.test(file));
  const found = await readStamp(folder, files);
  const remains =
    files.some(isArrayOrPartial) &&
    files.every((file) => file === MANIFEST || isExtra(file, format) || isArrayOrPartial(file));
  if (found ? found.recsmith === format.holds : files.length === 0 || remains) return;
  throw new RecsmithError(
    `${folder} holds other files and is not a ${format.holds}, so it was left alone. Choose a new or empty folder.`,
  );
}

/** Waits for any other save into the folder. */
export async function lockFolder(draft: Draft, folder: string, format: FolderFormat): Promise<void> {
  await checkReplaceable(folder, format);
  await draft.lock(folder);
}

/** Of the arrays that the folder has, only the `spared` files stay. */
export async function draftFolder<Content>(
  draft: Draft,
  folder: string,
  format: FolderFormat,
  stored: Stored<Content>,
  spared: readonly string[] = [],
): Promise<void> {
  await lockFolder(draft, folder, format);
  const obsolete = new Set(
    (await listFiles(folder)).filter((file) => isArrayOrPartial(file) && !spared.includes(file)),
  );
  const index: z.infer<typeof arrayIndex> = {};
  for (const [name, array] of Object.entries(stored.arrays)) {
    const { type, chunks } = chunksOf(array);
    index[name] = { type, sha256: await checksumOf(chunks()), ...(isFileArray(array) && { onDemand: true }) };
    const file = arrayFile(name, index[name].sha256);
    obsolete.delete(file);
    await draft.write(join(folder, file), (partial) => writeFile(partial, chunks()));
  }
  const body = { recsmith: format.holds, version: format.version, content: stored.content, arrays: index };
  const manifest = JSON.stringify({ ...body, sha256: sha256(JSON.stringify(body)) }, null, 2);
  await draft.write(join(folder, MANIFEST), `${manifest}\n`);
  for (const file of obsolete) draft.remove(join(folder, file));
}

export const writeFolder = <Content>(folder: string, format: FolderFormat, stored: Stored<Content>): Promise<void> =>
  Draft.with((draft) => draftFolder(draft, folder, format, stored));

async function checksumOf(chunks: AsyncIterable<Uint8Array> | Iterable<Uint8Array>): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of chunks) hash.update(chunk);
  return hash.digest("hex");
}

function chunksOf(array: StoredArray | FileArray) {
  if (isFileArray(array)) return { type: array.type, chunks: () => bytesOf(array) };
  const { type, bytes } = encodeArray(array);
  return { type, chunks: () => [bytes] };
}

/** Arrays that are not wanted are neither read nor verified. */
export async function readFolder<Content>(
  folder: string,
  format: FolderFormat,
  isWanted = (_name: string) => true,
  manifestFile = MANIFEST,
): Promise<Found<Content>> {
  if (typeof folder !== "string") throw new UsageError(`Expected the path of a folder, not ${folder}.`);
  const manifestText = () => readFile(join(folder, manifestFile), "utf8").catch(() => "");
  const before = await manifestText();
  try {
    return await readOnce(folder, format, isWanted, manifestFile);
  } catch (error) {
    // A save that finished meanwhile has removed the arrays that the earlier manifest named.
    if ((await manifestText()) === before) throw error;
    return readFolder(folder, format, isWanted, manifestFile);
  }
}

async function readOnce<Content>(
  folder: string,
  format: FolderFormat,
  isWanted: (name: string) => boolean,
  manifestFile: string,
): Promise<Found<Content>> {
  const damaged = (reason: string) =>
    new RecsmithError(
      `The ${format.holds} in ${folder} is damaged: ${reason}. Restore it from a copy, or make it again.`,
    );
  const files = await listFiles(folder);
  const manifest = await readStamp(folder, files, manifestFile);
  if (!manifest && files.some(isArrayOrPartial)) throw damaged(`${manifestFile} is missing or unreadable`);
  if (manifest?.recsmith !== format.holds) {
    throw new RecsmithError(
      `There is no ${format.holds} in ${folder}${manifest ? `: it holds a ${manifest.recsmith}` : ""}.`,
    );
  }
  if (manifest.version > format.version) {
    throw new RecsmithError(
      `The ${format.holds} in ${folder} has format version ${manifest.version}, newer than the ${format.version} that this recsmith reads. Upgrade recsmith.`,
    );
  }
  const { sha256: checksum, ...body } = manifest;
  const index = arrayIndex.safeParse(body.arrays).data;
  if (!index || checksum !== sha256(JSON.stringify(body))) throw damaged(`${manifestFile} does not match its checksum`);

  const arrays = Object.entries(index)
    .filter(([name]) => isWanted(name))
    .map(async ([name, entry]) => {
      const file = arrayFile(name, entry.sha256);
      if (!files.includes(file)) throw damaged(`${file} is missing`);
      const array = await readArray(join(folder, file), entry);
      if (!array) throw damaged(`${file} does not match its checksum`);
      return [name, array as StoredArray] as const;
    });
  return {
    version: manifest.version,
    content: body.content as Content,
    arrays: Object.fromEntries(await Promise.all(arrays)),
  };
}

/** Undefined if it does not match its checksum. */
async function readArray(
  path: string,
  { type, sha256: checksum, onDemand }: z.infer<typeof arrayIndex>[string],
): Promise<StoredArray | FileArray | undefined> {
  if (onDemand && type !== "json") {
    const array = openFileArray(path, type);
    return (await checksumOf(bytesOf(array))) === checksum ? array : undefined;
  }
  const bytes = await readFile(path);
  return sha256(bytes) === checksum ? decodeArray(type, bytes) : undefined;
}

/** The files that a manifest names. Nothing is verified. */
export async function arrayFilesOf(folder: string, manifestFile: string): Promise<string[]> {
  const manifest = await readStamp(folder, await listFiles(folder), manifestFile);
  return Object.entries(arrayIndex.parse(manifest?.arrays)).map(([name, entry]) => arrayFile(name, entry.sha256));
}

/** None if there is no such folder. */
export async function listFiles(folder: string): Promise<string[]> {
  try {
    return await readdir(folder);
  } catch (error) {
    const code = isSystemError(error) ? error.code : undefined;
    if (code === "ENOENT") return [];
    throw code === "ENOTDIR"
      ? new RecsmithError(`${folder} is a file or lies inside one, where a folder is needed.`)
      : error;
  }
}

/** What the folder says that it holds, and the checksum of that. Nothing is verified. */
export async function readHeading(folder: string): Promise<{ holds: string; checksum: string } | undefined> {
  const manifest = await readStamp(folder, await listFiles(folder));
  return manifest && { holds: manifest.recsmith, checksum: `${manifest.sha256}` };
}

export const savedAt = async (folder: string): Promise<number> => (await stat(join(folder, MANIFEST))).ctimeMs;

/** The manifest, if the folder has one that recsmith wrote. */
async function readStamp(
  folder: string,
  files: readonly string[],
  manifestFile = MANIFEST,
): Promise<z.infer<typeof stamp> | undefined> {
  if (!files.includes(manifestFile)) return undefined;
  const text = await readFile(join(folder, manifestFile), "utf8");
  try {
    return stamp.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}
