// A file goes to the engine as it is if it can, and else as a plain copy.

import { RecsmithError } from "../base/errors.ts";
import type { Run } from "../base/run.ts";
import type { Engine, FileLayout, Scan } from "../engine/engine.ts";
import type { LocatedFile } from "./located.ts";
import { plainText } from "./text.ts";
import { checkTidy, type Tidy } from "./tidy.ts";
import { checkTidyJson } from "./tidy-json.ts";

export async function scanOf(
  engine: Engine,
  file: LocatedFile,
  layout: FileLayout,
  run: Run,
): Promise<{ scan: Scan } & Partial<Tidy>> {
  const isReadInPlace = engine.locate !== undefined || layout.format === "parquet" || layout.format === "typed";
  const tidy = isReadInPlace ? undefined : await scanTidy(engine, file, layout, run);
  if (tidy) return tidy;
  const plain = isReadInPlace ? { path: file.path, layout } : await plainText(file, layout, engine.scratch, run);
  const scan = await engine.scan(plain.path, plain.layout).catch((error) => {
    throw error instanceof RecsmithError ? unreadable(error, file.label, plain.path, layout) : error;
  });
  return { scan, hasBareCells: plain.hasBareCells };
}

/** The layout to read the file in place by, if it needs no tidying. */
async function tidyLayout(
  file: LocatedFile,
  layout: FileLayout,
  run: Run,
): Promise<({ layout: FileLayout } & Partial<Tidy>) | undefined> {
  if (layout.format === "delimited") {
    const tidy = await checkTidy(file, layout, run);
    // A quote may come after the bytes that the layout was judged by.
    return tidy && { ...tidy, layout: { ...layout, isQuoted: layout.delimiter !== "::" } };
  }
  if (layout.format !== "json" || layout.isArray) return undefined;
  const names = await checkTidyJson(file, run);
  return names && { layout: { ...layout, names } };
}

async function scanTidy(
  engine: Engine,
  file: LocatedFile,
  layout: FileLayout,
  run: Run,
): Promise<({ scan: Scan } & Partial<Tidy>) | undefined> {
  const tidy = await tidyLayout(file, layout, run);
  if (!tidy) return undefined;
  try {
    return { hasBareCells: tidy.hasBareCells, scan: await engine.scan(file.path, tidy.layout) };
  } catch (error) {
    // The copy has the last word, so that a fault is told in one way.
    if (error instanceof RecsmithError) return undefined;
    throw error;
  }
}

/** The engine's error, about the user's file and its lines in place of the copy's. */
function unreadable(error: RecsmithError, label: string, path: string, layout: FileLayout): RecsmithError {
  const skipped = layout.format === "delimited" ? layout.headLines : 0;
  const cause = error.message
    .replaceAll(path, label)
    .replace(/(?<=Error on Line: )\d+/, (line) => `${Number(line) + skipped}`);
  const advice = layout.format === "json" ? " JSON must be an array of objects, or one object on each line." : "";
  return new RecsmithError(`${label} cannot be read. ${cause.replace(/[^.]$/, "$&.")}${advice}`, { cause: error });
}
