// A database's URL may hold a password, which only its client is given.

import { UsageError } from "./errors.ts";

export const isPostgresUrl = (text: string): boolean => /^postgres(ql)?:\/\//i.test(text);

/** The `label` has neither the user nor the password. */
export function parsePostgresUrl(text: string, subject: string): { url: URL; label: string } {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  // A bare / ? or # in a password ends the host early, and the password would be shown as the port and the path.
  if (!url?.hostname || `${url.pathname}${url.hash}${url.username ? "" : url.search}`.includes("@"))
    throw new UsageError(
      `Write ${subject} as postgres://USER:PASSWORD@HOST:PORT/DATABASE, with the password percent-encoded.`,
    );
  return { url, label: `${url.protocol}//${url.host}${url.pathname}` };
}

/** One argument of a command, with no password in it. A URL that had one still works with PGPASSWORD. */
export const withoutPassword = (word: string): string =>
  word
    .replace(/(?<=[?& ])(ssl)?password=[^&]*&?/gi, "")
    .replace(/(?<=^|;\s*)(password|pwd)=[^;]*;?/gi, "")
    .replace(/(:\/\/[^:/]*|^[\w.-]{2,}(?=:[^/\\])):.*@/s, "$1@");
