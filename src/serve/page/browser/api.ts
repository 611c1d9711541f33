// Calls to the server that gave the page, which may be mounted under any path.

const PATIENCE = 20_000;

let key = "";

export function useKey(given: string): void {
  key = given;
}

/** Its message is for people. The status is 0 if there was no answer. */
export class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export async function call<Reply>(path: string, body?: object): Promise<Reply> {
  const reply = await fetch(location.pathname.replace(/\/*$/, "/").replace(/^\/+/, "/") + path, {
    method: body ? "POST" : "GET",
    headers: { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) },
    body: JSON.stringify(body),
    signal: AbortSignal.timeout(PATIENCE),
  }).catch(() => {
    throw new Refusal(0, "The server is not answering. Check that it is running.");
  });
  // A proxy's own errors are not JSON.
  const answer = await reply.json().catch(() => undefined);
  if (reply.ok && answer) return answer;
  throw new Refusal(reply.status, answer?.error ?? `The server's answer could not be read (status ${reply.status}).`);
}

/** For `catch`, where a refusal is shown in place of the reply. */
export function asRefusal(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  throw error;
}
