/** A fault in the user's data, folder or run. The message gives the thing, the reason and the next step. */
export class RecsmithError extends Error {
  override name = "RecsmithError";
}

/** A call that is wrong whatever the data holds: an unknown option, or a value out of range. */
export class UsageError extends RecsmithError {
  override name = "UsageError";
}

/** Whether the operating system refused something, such as a missing file or a full disk. */
export function isSystemError(error: unknown): error is Error & { code?: string } {
  return error instanceof Error && "syscall" in error;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Each code for a lack of room, with the C library's words for it, which are all that DuckDB gives. */
const NO_ROOM = [
  { code: "ENOSPC", words: "No space left on device", reason: "its disk is full" },
  { code: "EDQUOT", words: "quota exceeded", reason: "your disk quota is used up" },
  { code: "EFBIG", words: "File too large", reason: "a file has reached the largest size allowed" },
];

/**
 * Puts a lack of room into plain words, and gives any other error back. It stays a system error, since a `RecsmithError`
 * may be taken for the fault of one trial or one file, and the work would go on without it.
 */
export function explainFull(error: unknown, place: string, otherwise = "write to another disk"): unknown {
  if (!(error instanceof Error) || "place" in error) return error;
  const lack = NO_ROOM.find(({ code, words }) =>
    isSystemError(error) ? error.code === code : error.message.endsWith(words),
  );
  if (!lack) return error;
  const message = `There is no room in ${place}: ${lack.reason}. Free some space, or ${otherwise}.`;
  return Object.assign(new Error(message, { cause: error }), { code: lack.code, syscall: "write", place });
}
