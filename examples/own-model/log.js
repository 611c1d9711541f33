// Writes a simulated shop's log and catalogue, in place of your own exports.
import { writeFileSync } from "node:fs";
import { simulateShop } from "recsmith";

const { events, catalogue } = simulateShop({ users: 2000, items: 400, sessions: 20_000 });
const jsonLines = (rows) => Array.from(rows, (row) => `${JSON.stringify(row)}\n`).join("");
writeFileSync("events.jsonl", jsonLines(events));
writeFileSync("items.jsonl", jsonLines(catalogue));
