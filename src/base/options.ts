import type { z } from "zod";
import { UsageError } from "./errors.ts";

/** Checks what a caller passed and fills in the defaults. */
export function parseOptions<Schema extends z.ZodType>(
  schema: Schema,
  given: unknown,
  subject: string,
): z.output<Schema> {
  const parsed = schema.safeParse(given);
  if (parsed.success) return parsed.data;
  const faults = parsed.error.issues.map(({ path, message }) => [...path.map(String), message].join(": "));
  throw new UsageError(`Wrong ${subject}. ${faults.join("; ")}.`);
}
