const LONGEST_QUOTE = 60;
const LONGEST_LIST = 12;

/** `counted(1200, "row")` is "1,200 rows". */
export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;
}

/** A user's text as it appears in a message: quoted, escaped and cut short. */
export function quoted(text: string): string {
  return JSON.stringify(text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text);
}

export function listed(parts: readonly string[]): string {
  const shown = parts.slice(0, LONGEST_LIST).join(", ");
  return parts.length > LONGEST_LIST ? `${shown} and ${parts.length - LONGEST_LIST} more` : shown;
}
