// Makes some of a batch's lists. Each message is a share of the orders, or null to end.

import { parentPort, workerData } from "node:worker_threads";
import { Lists } from "./lists/lists.ts";
import { type Briefing, listMaker, type Order } from "./team.ts";

const { contents, request } = workerData as Briefing;
const make = listMaker(new Lists(contents), request);

parentPort?.on("message", (orders: Order[] | null) =>
  orders ? parentPort?.postMessage(orders.map(make)) : parentPort?.close(),
);
