import { type ColumnRef, type InputFile, isOwnName } from "./input-files.ts";

/** The library's own columns start with an underscore and a digit. */
export const isReserved = (name: string): boolean => /^$|^_(\d|ordinal$|element$|also$|_proto__$)/i.test(name);

/** Gives each name back, with a number added if it is reserved or, ignoring case, has been given before. */
export function nameGiver(taken: readonly string[] = []): (wanted: string) => string {
  const given = new Set(taken.map((name) => name.toLowerCase()));
  return (wanted) => {
    const stem = isReserved(wanted) ? `column${wanted}` : wanted;
    let name = stem;
    for (let copy = 2; given.has(name.toLowerCase()); copy++) name = `${stem}_${copy}`;
    given.add(name.toLowerCase());
    return name;
  };
}

/** A usable name for each of the first file's columns, in order, and how to find that column in any file. */
export function usableColumns([file]: readonly InputFile[]): { name: string; from: ColumnRef }[] {
  const give = nameGiver();
  return file.names.map((own, place) => ({
    name: give(own),
    from: isOwnName(file, own) ? own : place + 1,
  }));
}
