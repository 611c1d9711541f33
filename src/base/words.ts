const LONGEST_QUOTE = 60;
const LONGEST_LIST = 12;

/** `counted(1200, "row")` is "1,200 rows". */
export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en-US")} ${noun}${count === 1 ? "" : "s"}`;
}

/** Never between the two halves of an emoji. */
export function shortened(text: string, longest: number): string {
  return text.length > longest ? `${text.slice(0, longest).replace(/[\ud800-\udbff]$/, "")}…` : text;
}

/** A user's text as it appears in a message: quoted, escaped and cut short. */
export function quoted(text: string): string {
  return JSON.stringify(shortened(text, LONGEST_QUOTE));
}

export function listed(parts: readonly string[]): string {
  const shown = parts.slice(0, LONGEST_LIST).join(", ");
  return parts.length > LONGEST_LIST ? `${shown} and ${parts.length - LONGEST_LIST} more` : shown;
}
