import { createWriteStream, existsSync, renameSync } from "node:fs";
import { pipeline } from "node:stream/promises";
import { simulateShop } from "../../dist/index.js";
import { workFile } from "../harness.js";

/** A simulated shop's export, as CSV: views, carts and purchases over 90 days, with sessions and prices. */
export async function shopLog({ events, users, items }) {
  const path = workFile(`shop-${events}-${users}-${items}.csv`);
  if (existsSync(path)) return path;
  function* lines() {
    let text = "event_time,event_type,user_id,item_id,session_id,price\n";
    let count = 0;
    for (const { event_time, ...rest } of simulateShop({ users, items, sessions: Math.ceil(events / 5.7) }).events) {
      text += `${new Date(event_time).toISOString()},${Object.values(rest)}\n`;
      if (++count === events) break;
      if (count % 1000 > 0) continue;
      yield text;
      text = "";
    }
    yield text;
  }
  await pipeline(lines, createWriteStream(`${path}.partial`));
  renameSync(`${path}.partial`, path);
  return path;
}
