// Reading the files that a column names. The column is data, so it reaches nothing but pictures inside one folder.

import { readFile, realpath, stat } from "node:fs/promises";
import { isAbsolute, relative, resolve, sep } from "node:path";

export const IMAGE_FAULTS = {
  address: "an address, which is never fetched",
  outside: "outside the image folder",
  missing: "not found",
  large: "over 50 MB",
  corrupt: "not a readable JPEG, PNG, WebP, GIF, AVIF or TIFF",
} as const;
export type ImageFault = keyof typeof IMAGE_FAULTS;

const MOST_BYTES = 50e6;
const SCHEME = /^([a-z][a-z0-9+.-]+:|\/\/)/i;
/** SVG is not among these, since it can name other files. */
const SIGNATURE = /^(\xff\xd8\xff|\x89PNG|GIF8|RIFF.{4}WEBP|.{4}ftypavif|II\*\0|MM\0\*)/s;

function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}

export async function readImage(folder: string, cell: string): Promise<Uint8Array | ImageFault> {
  if (SCHEME.test(cell)) return "address";
  const named = resolve(folder, cell.replaceAll("\\", "/"));
  if (!isInside(folder, named)) return "outside";
  try {
    // A link inside the folder may lead out of it.
    const path = await realpath(named);
    if (!isInside(await realpath(folder), path)) return "outside";
    const file = await stat(path);
    if (!file.isFile()) return "missing";
    if (file.size > MOST_BYTES) return "large";
    const bytes = await readFile(path);
    return SIGNATURE.test(bytes.toString("latin1", 0, 12)) ? bytes : "corrupt";
  } catch {
    return "missing";
  }
}
