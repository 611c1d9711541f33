// A message names an option as its caller would write it: as a property in the library, and as a flag on the command line.

/** Null turns a role off. */
export type OptionValue = string | number | boolean | Readonly<Record<string, string | number | null>>;
type Spelling = (name: string, value?: OptionValue) => string;

function asProperty(name: string, value?: OptionValue | null): string {
  const key = /^\w+$/.test(name) ? name : JSON.stringify(name);
  if (value === undefined) return key;
  // A placeholder for a number has no quotes.
  if (value === "N") return `${key}: N`;
  if (typeof value !== "object" || value === null) return `${key}: ${JSON.stringify(value)}`;
  return `${key}: { ${Object.entries(value)
    .map((entry) => asProperty(...entry))
    .join(", ")} }`;
}

let spelling: Spelling = (name, value) => `\`${asProperty(name, value)}\``;

type Retry = (added: Readonly<Record<string, string | boolean>>) => string;

let retry: Retry = (added) =>
  `Read it with ${Object.entries(added)
    .map((entry) => spelling(...entry))
    .join(" and ")}.`;

/** For a program, such as the command line, whose users write options otherwise. It holds for the whole process. */
export function spellOptionsAs(own: Spelling, ownRetry = retry): void {
  spelling = own;
  retry = ownRetry;
}

export const option: Spelling = (name, value) => spelling(name, value);

/** The last sentence of a message: how to do the same again with more options. */
export const retryWith: Retry = (added) => retry(added);

/** The option that says which column has a role. */
export const columnOption = (role: string, column: string | null = "NAME"): string =>
  option("columns", { [role]: column });
