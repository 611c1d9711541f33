// Commands that work when they are pasted.

/** Double quotes are the only ones that Windows has, and spare a query's own quotes from being escaped. */
export function forShell(word: string): string {
  if (/^[\w./,=:@+-]+$/.test(word)) return word;
  if (process.platform === "win32") return `"${word.replaceAll('"', '\\"')}"`;
  return word.includes("'") && !/["$`\\!]/.test(word) ? `"${word}"` : `'${word.replaceAll("'", "'\\''")}'`;
}

/** A query of several lines loses its comments, which would run on to the end. */
export const onOneLine = (sql: string): string =>
  !sql.includes("\n") ? sql : sql.replace(/('[^']*'|"[^"]*")|(?:--.*|\s)+/g, (_, inQuotes) => inQuotes ?? " ").trim();
