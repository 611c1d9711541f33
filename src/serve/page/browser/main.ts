// The dashboard's entry point: asks for the key if the server wants one, and keeps the sections up to date.

import type { Stats } from "../../../online/lists/stats.ts";
import type { Status } from "../../status/schema.ts";
import { asRefusal, call, Refusal, useKey } from "./api.ts";
import { byId, code, empty, notice, redraw, type Tone } from "./dom.ts";
import { experiments } from "./experiments.ts";
import { features } from "./features.ts";
import { alertsOf, health } from "./health.ts";
import { startPreview } from "./preview-form.ts";
import { periodOf, results } from "./results.ts";

const REFRESH_MS = 5000;
const WRONG_KEY = "That is not this server's key.";

let status: Status;
let hasPreview = false;
let latest = 0;
let pending = 0;

function showState(tone: Tone, text: string): void {
  Object.assign(byId("state"), { hidden: false, className: `pill ${tone}`, textContent: text });
}

function showLocked(isLocked: boolean): void {
  const hasChanged = byId("unlock").hidden === isLocked;
  byId("unlock").hidden = !isLocked;
  for (const part of [byId("sections"), byId("state"), ...document.querySelectorAll("nav")]) part.hidden = isLocked;
  if (hasChanged) (isLocked ? byId("key") : document.querySelector<HTMLElement>("nav a"))?.focus();
}

function showRefusal({ status: refused, message }: Refusal): void {
  if (refused === 401) {
    redraw(byId("alerts"));
    showLocked(true);
    byId("key-fault").textContent = byId<HTMLInputElement>("key").value && WRONG_KEY;
    return;
  }
  showState("bad", "Not connected");
  redraw(byId("alerts"), notice("bad", "This page is not up to date", message));
}

function showStatus(): void {
  const alerts = alertsOf(status);
  showLocked(false);
  byId("simulated").hidden = !status.simulated;
  document.title = status.simulated ? "recsmith (simulated data)" : "recsmith";
  if (alerts.length > 0) showState(status.store.outage ? "bad" : "unsure", "Needs attention");
  else showState("good", "Serving");
  redraw(byId("alerts"), ...alerts);
  redraw(byId("health-body"), ...health(status));
  if (status.features) redraw(byId("features-body"), ...features(status.features));
  const { lists } = status;
  for (const [id, isShown] of Object.entries({ experiments: lists?.logged, preview: lists, features: status.features }))
    for (const part of document.querySelectorAll<HTMLElement>(`#${id}, [href="#${id}"]`)) part.hidden = !isShown;
  byId("period").hidden = !lists?.logged;
  if (lists && !hasPreview) startPreview(() => status);
  hasPreview ||= Boolean(lists);
}

function withoutFigures({ lists, model }: Status): HTMLElement {
  if (lists)
    return empty(
      "Lists are not being logged",
      "To see what they earn, start the server without ",
      code("--keep-lists 0"),
      ".",
    );
  const [what, route] = model.task === "features" ? ["features", "features"] : [`${model.task} predictions`, "predict"];
  return empty(
    "This server makes no lists",
    `It gives ${what}, at `,
    code(`POST /v1/${route}`),
    ", so it has no shelves, experiments or previews. Its health is below.",
  );
}

async function refresh(): Promise<void> {
  const turn = ++latest;
  const answer = await call<Status>("v1/status").catch(asRefusal);
  if (turn !== latest) return;
  if (answer instanceof Refusal) return showRefusal(answer);
  status = answer;
  showStatus();
  if (!status.lists?.logged) return redraw(byId("results-body"), withoutFigures(status));

  const period = periodOf(byId<HTMLSelectElement>("period").value, Date.now());
  const query = new URLSearchParams({ from: new Date(period.times[0]).toISOString(), every: period.every });
  const stats = await call<Stats>(`v1/stats?${query}`).catch(asRefusal);
  if (turn !== latest) return;
  if (stats instanceof Refusal) {
    const reason = stats.status === 503 ? "They are in the store, and will be back when it is." : stats.message;
    for (const id of ["results-body", "experiments-body"])
      redraw(byId(id), empty("The figures cannot be read", reason));
    return;
  }
  redraw(byId("results-body"), ...results(stats, period, status));
  redraw(byId("experiments-body"), ...experiments(stats.experiments, status));
}

function update(): void {
  pending++;
  refresh().finally(() => pending--);
}

byId("unlock").addEventListener("submit", (event) => {
  event.preventDefault();
  const key = byId<HTMLInputElement>("key").value.trim();
  // No key has other characters, and a header could not carry them.
  useKey(/^[!-~]+$/.test(key) ? key : "");
  update();
});
byId("period").addEventListener("change", update);
setInterval(() => {
  const isWatched = byId<HTMLInputElement>("live").checked && byId("unlock").hidden && !document.hidden;
  if (isWatched && pending === 0) update();
}, REFRESH_MS);
update();
