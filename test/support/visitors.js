// Simulated visitors with known tastes, who look at the top of a list more than at its end, and a count of what they did.

import { normal, seededRandom } from "../../src/base/random.ts";

/** The chance that a place is looked at. */
export const attentionAt = (rank) => 1 / rank ** 0.7;

/** `appealOf(user, item)` is the chance of a click on an item that is looked at. */
export function actionsOn(items, user, appealOf, random) {
  return items.flatMap(({ item, rank }) => {
    if (random() >= attentionAt(rank) * appealOf(user, item)) return [];
    const revenue = Math.round(100 * Math.exp(3 + 0.6 * normal(random))) / 100;
    return [{ item, event: "view" }, ...(random() < 0.2 ? [{ item, event: "purchase", revenue }] : [])];
  });
}

/** The figures by shelf and variant, as the visitors themselves count them. */
export class OwnCount {
  #rows = new Map();

  add({ shelf, variant }, actions) {
    const key = `${shelf} ${variant}`;
    const row = this.#rows.get(key) ?? { shelf, variant, lists: 0, engaged: 0, clicks: 0, purchases: 0, cents: 0 };
    this.#rows.set(key, row);
    row.lists++;
    row.engaged += Number(actions.length > 0);
    for (const { event, revenue = 0 } of actions) {
      row[event === "view" ? "clicks" : "purchases"]++;
      row.cents += Math.round(100 * revenue);
    }
  }

  get rows() {
    return [...this.#rows]
      .sort(([a], [b]) => (a < b ? -1 : 1))
      .map(([, { cents, ...row }]) => ({ ...row, revenue: cents / 100, clickRate: row.clicks / row.lists }));
  }
}

/**
 * Visits to pages of two shelves. Each call goes to `anyServer()`. Half the events name their list, a third of the batches are
 * sent twice, and a quarter of the visitors are guests. Gives the count, and by variant what the users did.
 */
export async function visit(anyServer, { visits, users, seed = 1, between = () => {} }) {
  const random = seededRandom(seed);
  const count = new OwnCount();
  const variants = new Map();
  const appealOf = (user, item) => ((user + Number(item.slice(1))) % 3 === 0 ? 0.6 : 0.05);
  for (let turn = 0; turn < visits; turn++) {
    const user = Math.floor(random() * users);
    const who = user % 4 === 0 ? { session: `g${user}` } : { user: `v${user}` };
    const page = await anyServer().post("/v1/page", { ...who, n: 4, shelves: ["home", "trending"] });
    if (page.status !== 200) throw new Error(page.error);
    const own = variants.get(page.variant) ?? { users: new Set(), clicks: 0, purchases: 0 };
    variants.set(page.variant, own);
    own.users.add(user);
    const events = page.shelves.flatMap(({ shelf, id, items }) => {
      const actions = actionsOn(items, user, appealOf, random);
      if (items.length > 0) count.add({ shelf, variant: page.variant }, actions);
      return actions.map((action) => ({ ...action, ...who, recommendation: [id, page.id][Math.floor(4 * random())] }));
    });
    for (const { event } of events) own[event === "view" ? "clicks" : "purchases"]++;
    const body = { events: events.map((event, place) => ({ ...event, id: `${seed} ${turn} ${place}` })) };
    for (let tries = random() < 1 / 3 ? 2 : 1; tries > 0 && events.length > 0; tries--)
      await anyServer().post("/v1/events", body);
    await between(turn);
  }
  const totals = [...variants].map(([variant, { users, ...rest }]) => ({ variant, users: users.size, ...rest }));
  return { rows: count.rows, variants: totals };
}
