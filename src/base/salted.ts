import { hash } from "node:crypto";

/** Tells an id again when it is met, and cannot be read back or matched with another salt's. */
export const saltedHash = (salt: string, id: string): string =>
  hash("sha256", `${salt} ${id}`, "base64url").slice(0, 22);
