// Writes a simulated shop's log and catalogue, in place of your own exports, and some new carts to ask about.
import { writeFileSync } from "node:fs";
import { simulateShop } from "recsmith";

const { events, catalogue } = simulateShop({ users: 2000, items: 400, sessions: 20_000 });
const write = (path, rows) => writeFileSync(path, Array.from(rows, (row) => `${JSON.stringify(row)}\n`).join(""));

// As in a real log, some prices are missing.
const log = Array.from(events, (event, row) => (row % 11 === 0 ? { ...event, price: null } : event));
write("events.jsonl", log);
write("items.jsonl", catalogue);

// One in ten is of an item that the catalogue lacks.
const carts = log.slice(-200).map(({ user_id, item_id, price }, row) => ({
  user_id,
  item_id: row % 10 === 0 ? "new" : item_id,
  price,
  event_time: "2025-03-06 12:00:00",
}));
write("carts.jsonl", carts);
