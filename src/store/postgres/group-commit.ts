// Writers take turns, and each turn waits for the disk. So the writes that come during one commit share the next.

/** Bounds the size of one statement. */
const MOST_WRITES = 64;

interface Waiting<Write, Result> {
  readonly write: Write;
  resolve(result: Result): void;
  reject(error: unknown): void;
}

/** `commit` gives a result for each write, in their order. */
export function groupCommit<Write, Result>(
  commit: (writes: Write[]) => Promise<readonly Result[]>,
): (write: Write) => Promise<Result> {
  const queue: Waiting<Write, Result>[] = [];
  async function drain(): Promise<void> {
    while (queue.length > 0) {
      const group = queue.slice(0, MOST_WRITES);
      try {
        const results = await commit(group.map(({ write }) => write));
        for (const [place, { resolve }] of queue.splice(0, group.length).entries()) resolve(results[place]);
      } catch (error) {
        // Those behind fail too, or each group would wait out the same outage in turn.
        for (const { reject } of queue.splice(0)) reject(error);
      }
    }
  }
  return (write) =>
    new Promise((resolve, reject) => {
      if (queue.push({ write, resolve, reject }) === 1) void drain();
    });
}
