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
