/** A call that the server refused, or that had no answer. */
export class ClientError extends Error {
  override readonly name = "ClientError";
  /** The HTTP status. Undefined if there was no answer. */
  readonly status: number | undefined;
  /** In milliseconds, if the answer had a Retry-After header. */
  readonly retryAfter: number | undefined;

  constructor(message: string, details: { status?: number; retryAfter?: number; cause?: unknown } = {}) {
    super(message, "cause" in details ? { cause: details.cause } : undefined);
    this.status = details.status;
    this.retryAfter = details.retryAfter;
  }
}
