// The features that the model is being given, beside those that it was trained on.

import { counted } from "../../../base/words.ts";
import { type Drift, hasDrifted } from "../../../metrics/drift.ts";
import type { Status } from "../../status/schema.ts";
import { swatch } from "./chart.ts";
import { type Child, card, disclosure, element, empty, styled, type Tone, table } from "./dom.ts";
import { percent } from "./format.ts";

const DRAWN = 6;
const COLOURS = { reference: "var(--series5)", current: "var(--series0)" };
const LEVELS: Readonly<Record<Drift["level"], readonly [Tone, string]>> = {
  large: ["bad", "Large"],
  moderate: ["unsure", "Moderate"],
  unsure: ["plain", "Too few to tell"],
  small: ["good", "Small"],
};

const pill = ({ level }: Drift) => element(`span.pill.${LEVELS[level][0]}`, LEVELS[level][1]);

function picture(drift: Drift): HTMLElement {
  const most = Math.max(...drift.bins.flatMap(({ reference, current }) => [reference, current]));
  const bar = (share: number, background: string) =>
    styled(element("i"), { width: `${(100 * share) / most}%`, background });
  const lines = drift.bins.flatMap(({ label, reference, current }) => [
    element("bdi", label),
    element("span.lengths", bar(reference, COLOURS.reference), bar(current, COLOURS.current)),
    element("span.soft", `${percent(reference)} → ${percent(current)}`),
  ]);
  return card(drift.name, element("p", pill(drift), ` PSI ${drift.psi.toFixed(2)}`), element("div.bins", ...lines));
}

export function features({ requests, drift }: Required<Status>["features"]): Child[] {
  if (requests === 0)
    return [empty("No request has been scored yet", "Features will appear with your shop's first request.")];
  const moved = drift.filter(hasDrifted).length;
  const rows = drift.map((one) => [one.name, one.psi.toFixed(2), pill(one)]);
  return [
    card(
      `${moved} of ${counted(drift.length, "feature")} ${moved === 1 ? "has" : "have"} drifted`,
      element(
        "p.soft",
        `One row from each of the latest ${counted(requests, "request")}, against training's rows. Some always differ: counts and ages grow with the log, and a ranker is trained on batches as well as live requests. A feature that has become missing or constant usually means that a column is no longer sent.`,
      ),
      element(
        "ul.legend",
        element("li", swatch(COLOURS.reference), "Training"),
        element("li", swatch(COLOURS.current), "Served"),
      ),
      disclosure("Show every feature", table("Drift of each feature", ["Feature", "PSI", "Drift"], rows)),
    ),
    element("div.pair", ...drift.slice(0, DRAWN).map(picture)),
  ];
}
