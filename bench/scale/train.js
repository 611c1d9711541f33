import { trainFolder } from "../../dist/index.js";
import { input, timed } from "../side.js";

const { log, ...options } = input;
let last;
function onProgress({ stage, step }) {
  const label = [stage.replace(/,.*/, ""), step].filter(Boolean).join(": ");
  if (label !== last) console.error(`${process.uptime().toFixed(0).padStart(6)} s  ${label}`);
  last = label;
}

await timed(
  () => trainFolder(log, { ...options, force: true, onProgress }),
  ({ model, events, users, items, test }) => ({
    model,
    events,
    users,
    items,
    "ndcg@10": test.metrics.ndcg,
    popular: test.baseline.ndcg,
  }),
);
