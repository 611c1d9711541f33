// A file's nested fields as columns.

import type { Run } from "../base/run.ts";
import { counted, quoted } from "../base/words.ts";
import { type Engine, type NestedScan, ORDINAL, type Scan } from "../engine/engine.ts";
import type { HeaderHints } from "./layout.ts";

type Labelled = Scan & { readonly label: string };

/** With `isSampled`, only the first rows are searched for JSON. */
export async function openNested(engine: Engine, scan: Labelled, isSampled: boolean, run: Run): Promise<NestedScan> {
  const nested: NestedScan = (await engine.withNestedFields?.(scan, isSampled)) ?? scan;
  for (const [name, count] of nested.nesting?.damaged ?? [])
    if (nested.nesting?.containers.has(name))
      run.onNote(
        `Taken as empty, since they are not whole JSON: ${counted(count, "cell")} of ${quoted(name)} in ${scan.label}.`,
      );
  return nested;
}

/** For a file that is one object. */
export async function withoutWrapper(
  engine: Engine,
  scan: Labelled,
  { isExpected }: HeaderHints,
  run: Run,
): Promise<Scan> {
  const { names, nesting }: NestedScan = (await engine.withNestedFields?.(scan, false)) ?? scan;
  const list = nesting && wrappedList(names, nesting.lists, isExpected);
  if (!nesting || list === undefined) return scan;
  run.onNote(`The rows of ${scan.label} are those of its list ${quoted(list)}.`);
  return unwrapped(await nesting.explode(list), list);
}

/** An API's answer, such as { "orders": […], "page": 1 }, is a list of rows with nothing else of use around it. */
export function wrappedList(
  names: readonly string[],
  lists: ReadonlyMap<string, string>,
  isExpected: (name: string) => boolean,
): string | undefined {
  const outer = names.filter((name) => !lists.has(name));
  const inner = (list: string) => names.filter((name) => lists.get(name) === list);
  const filled = [...new Set(lists.values())].filter((list) => inner(list).some((name) => isExpected(leafOf(name))));
  const isBare = outer.every((name) => filled.includes(name) || !isExpected(name) || /^(count|id)$/i.test(name));
  return filled.length === 1 && isBare ? filled[0] : undefined;
}

export const leafOf = (name: string): string => name.slice(name.lastIndexOf(".") + 1);

/** Only the list's own fields, under their own names. */
function unwrapped({ names, table, rows, nesting }: NestedScan, list: string): Scan {
  const own = names.filter((name) => name.startsWith(`${list}.`) && !nesting?.lists.has(name));
  const direct = own.filter((name) => !own.some((other) => name.startsWith(`${other}.`)));
  const cells = direct.map((name, place) => `c${names.indexOf(name)} AS c${place}`);
  return {
    names: direct.map((name) => name.slice(list.length + 1)),
    rows,
    table: {
      sql: `(SELECT ${ORDINAL}, ${cells} FROM ${table.sql})`,
      schema: Object.fromEntries(direct.map((_, place) => [`c${place}`, "text"])),
      ordered: true,
    },
  };
}
