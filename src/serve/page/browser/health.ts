// The model, the server and the store, and what of them needs attention.

import { counted } from "../../../base/words.ts";
import type { Status } from "../../status/schema.ts";
import { type Child, card, code, element, notice, table } from "./dom.ts";
import { ago, date, whole } from "./format.ts";

function facts(all: Readonly<Record<string, Child>>): HTMLElement {
  const known = Object.entries(all).filter(([, fact]) => fact);
  return element("dl.facts", ...known.flatMap(([name, fact]) => [element("dt", name), element("dd", fact)]));
}

function modelCard({ id, task, name, trainedOn, savedAt, dataUntil, eventsSince, quality }: Status["model"]) {
  return card(
    task === "features" ? "Feature plan" : "Model",
    quality && element("small", "How it did in training, on data that it had not seen:"),
    quality && notice(quality.tone, quality.headline, element("small", quality.detail)),
    facts({
      Saved: `${ago(savedAt)}, on ${date(savedAt)}`,
      "Its data ends": dataUntil && `${ago(dataUntil)}, on ${date(dataUntil)}`,
      "Events since": whole(eventsSince),
      "Trained on": trainedOn,
      Quality: !quality && task !== "features" && "Not known: its folder has no report",
      Version: element("span", name && `${name} `, code(id)),
    }),
  );
}

function serverCard({ latency, store }: Status): HTMLElement {
  const within = (ms: number | null) => (ms === null ? "over 5 s" : `${ms.toLocaleString("en-US")} ms`);
  const rows = latency.map(({ route, requests, failed, p50, p95 }) => [
    route,
    whole(requests),
    whole(failed),
    within(p50),
    within(p95),
  ]);
  return card(
    "Server and store",
    store.outage
      ? notice("bad", "The store is down", element("small", store.outage))
      : notice("good", "The store is up", element("small", `Entries written to it: ${whole(store.position)}.`)),
    rows.length > 0
      ? table("Latency", ["Route", "Requests", "Failed", "Half within", "95% within"], rows)
      : element("p", "Response times will appear with your shop's first request."),
    rows.length > 0 && element("small", "Response times are this server's, since it started."),
  );
}

export const health = (status: Status): Child[] => [modelCard(status.model), serverCard(status)];

export function alertsOf({ store, model, lists }: Status): HTMLElement[] {
  const alerts = [
    store.outage &&
      notice(
        "bad",
        "The store is down",
        "Requests are still answered, without users' latest events, and new events are refused. This ends by itself when the store is back.",
      ),
    model.refused && notice("unsure", "A new model could not be loaded, so the old one still serves", model.refused),
    lists?.lost &&
      notice("unsure", `The figures lack ${counted(lists.lost, "list")}`, "The store was down for too long."),
  ];
  return alerts.filter((alert) => alert instanceof HTMLElement);
}
