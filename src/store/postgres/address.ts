import { UsageError } from "../../base/errors.ts";
import { parsePostgresUrl } from "../../base/urls.ts";

/** PostgreSQL cuts a longer name short, which would give two shops one store. */
const NAME_BYTES = 63;

export interface Address {
  /** With the password, so only for the client. */
  readonly url: string;
  readonly label: string;
  /** The subject of a message. */
  readonly name: string;
  readonly schema: string;
  readonly quotedSchema: string;
  readonly isTrusted: boolean;
}

export function parseAddress(text: string): Address {
  const { url, label: database } = parsePostgresUrl(text, "a PostgreSQL store");
  const named = url.searchParams.get("schema");
  const schema = named ?? "recsmith";
  // In a search path, "$user" stands for another name.
  if (schema === "" || schema === "$user" || schema.includes("\0") || Buffer.byteLength(schema) > NAME_BYTES)
    throw new UsageError(`A store's schema needs a name of 1 to ${NAME_BYTES} bytes, other than $user.`);
  const label = `${database}${named ? `?schema=${encodeURIComponent(named)}` : ""}`;
  return {
    url: url.href,
    label,
    name: `PostgreSQL at ${label}`,
    schema,
    quotedSchema: `"${schema.replaceAll('"', '""')}"`,
    isTrusted: url.searchParams.get("durable") === "trusted",
  };
}
