// A store of your own, in the memory of one process. It shows what each method must do, and loses everything at exit.
import { filingsOf, loggedOf, RECORDS, RecsmithError, type Store, type StoreOpener } from "recsmith";

interface Filed {
  readonly text: string;
  readonly topics: readonly string[];
  readonly id?: string;
}

function memoryStore(label: string): Store {
  const store = crypto.randomUUID();
  const log = new Map<number, Filed>();
  const ids = new Set<string>();
  const table = new Map<string, string>();
  let records: { text: string; keys: string[] }[] = [];
  let head = 0;
  let expired = 0;
  const entries = (isWanted: (position: number, filed: Filed) => boolean) =>
    [...log].filter((pair) => isWanted(...pair)).map(([position, { text }]) => loggedOf(position, text));

  return {
    label,
    async append(given) {
      const fresh = filingsOf(given).filter(({ id }) => id === undefined || !ids.has(id));
      for (const { erases, ...filed } of fresh) {
        if (erases) {
          for (const [position, { topics }] of log)
            if (topics.some((topic) => erases.topics.includes(topic))) log.delete(position);
          records = records.filter(({ keys }) => !keys.includes(erases.key));
        }
        log.set(++head, filed);
        if (filed.id !== undefined) ids.add(filed.id);
      }
      return { stored: fresh.length, position: head };
    },
    async since(after, most) {
      const until = Math.min(head, after + most);
      return { store, until, head, entries: entries((position) => position > after && position <= until) };
    },
    about: async (wanted, after) =>
      [wanted].flat().flatMap((topic) => entries((position, { topics }) => position > after && topics.includes(topic))),
    expired: async () => expired,
    async expire(until) {
      for (const { position, type } of entries((position) => position > expired && position <= until)) {
        if (type !== "event") continue;
        ids.delete(log.get(position)?.id ?? "");
        log.delete(position);
      }
      expired = Math.max(expired, until);
    },
    lists: {
      get: async (keys) => keys.map((key) => table.get(key) ?? null),
      async range({ from, to, most, isReversed }) {
        const found = [...table].filter(([key]) => key >= from && key < to).sort(([a], [b]) => (a < b ? -1 : 1));
        return (isReversed ? found.reverse() : found).slice(0, most);
      },
      async write({ changes, expected }) {
        if (expected && (table.get(expected[0]) ?? null) !== expected[1]) return false;
        for (const [key, value] of changes)
          if (value === null) table.delete(key);
          else table.set(key, value);
        return true;
      },
    },
    async record(text, users) {
      if (records.push({ text, keys: users.map((user) => JSON.stringify(user)) }) > RECORDS) records.shift();
    },
    records: async () => records.map(({ text }) => text),
    async scrub() {},
    async close() {},
  };
}

const stores = new Map<string, Store>();

/** Hand it in as `plugins: { stores: { memory } }`, and name it as `store: "memory://NAME"`. */
export const memory: StoreOpener = async (address, { create }) => {
  const store = stores.get(address) ?? (create ? memoryStore(address) : undefined);
  if (!store) throw new RecsmithError(`There is no store at ${address}.`);
  stores.set(address, store);
  return store;
};
