// Makes some of a batch's lists. Each message is a share of the orders.

import { parentPort, workerData } from "node:worker_threads";
import { editedLists } from "./lists/catalogue.ts";
import { type Briefing, listMaker, type Order } from "./team.ts";

const { contents, edits, request, dismissed } = workerData as Briefing;
const make = listMaker(editedLists(contents, edits), request);
const isWanted = (): boolean => Atomics.load(dismissed, 0) === 0;

parentPort?.on("message", (orders: Order[]) => {
  const lists = orders.map((order) => isWanted() && make(order));
  if (isWanted()) parentPort?.postMessage(lists);
  else parentPort?.close();
});
