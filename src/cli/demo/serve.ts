// `demo --serve`: a simulated shop with a past, served from a temporary folder until Ctrl-C.

import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { DAY } from "../../base/durations.ts";
import { Experiment } from "../../online/lists/experiment.ts";
import { createHandler, serve } from "../../serve/index.ts";
import { HOLDOUT, type ServiceOptions } from "../../serve/options.ts";
import { usualStore, withStore } from "../../store/open.ts";
import { library } from "../library.ts";
import { cancellation, printJson, printLine, say, terminalRun } from "../terminal.ts";
import { demoShop } from "./shop.ts";
import { Traffic } from "./traffic.ts";

const PAST_DAYS = 14;
const HELD_OUT = { name: "holdout", share: 0.3, isHoldout: true };
const OPTIONS: ServiceOptions = {
  variants: { [HELD_OUT.name]: { model: HOLDOUT, share: HELD_OUT.share } },
  simulated: true,
  logLevel: "error",
};

async function fillPast(model: string, traffic: Traffic, from: number): Promise<void> {
  const handler = await createHandler(model, OPTIONS);
  const send = (path: string, request: RequestInit) => handler.fetch(new Request(`http://localhost${path}`, request));
  const { key } = new Experiment([HELD_OUT]);
  await withStore(usualStore(model), (store) => traffic.fillPast(send, store, key, from)).finally(handler.close);
}

export async function serveDemo({ port, json }: { port?: number; json?: boolean }): Promise<void> {
  const folder = await mkdtemp(join(tmpdir(), "recsmith-demo-"));
  try {
    const model = join(folder, "model");
    const from = (Math.floor(Date.now() / DAY) - PAST_DAYS + 1) * DAY;
    const shop = demoShop(from);
    const { train } = await library();
    await train(shop.events, {
      ...terminalRun,
      onNote() {},
      out: model,
      items: [...shop.catalogue.values()],
      model: "als",
      trials: 1,
      seen: ["view", "cart", "purchase"],
    });
    say(`Simulating ${PAST_DAYS} days of visitors…`);
    const traffic = new Traffic(shop, cancellation);
    await fillPast(model, traffic, from);

    const { url, close } = await serve(model, { ...OPTIONS, port });
    if (json) printJson({ simulated: true, url });
    else printLine(`The dashboard of a simulated shop is at ${url}`);
    say("Its visitors, clicks and revenue are all simulated. Ctrl-C stops it, and removes its files.");
    await traffic.run((path, request) => fetch(url + path, request)).finally(close);
  } finally {
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}
