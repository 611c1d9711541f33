// The click task: a calibrated probability for each row.

import { z } from "zod";
import { UsageError } from "../../base/errors.ts";
import { option } from "../../base/option-names.ts";
import { runFields } from "../../base/run.ts";
import { namedTypes } from "../../dataset/examples/rows.ts";
import { hasColumn } from "../../io/input-files.ts";
import { laterFields } from "../shared/later-options.ts";
import { maskPlan } from "../shared/masks.ts";
import { givenOptions } from "../shared/options.ts";
import type { Task } from "../task.ts";
import { type ClickContents, packClicks, unpackClicks } from "./contents.ts";
import { ClickPredictor } from "./predictor.ts";
import { clickSummary } from "./summary.ts";

export const click: Task<ClickContents, { predictor: ClickPredictor }> = {
  models: ({ rankers }) => rankers,
  ownOptions: (options) => [
    ...(Object.keys(options.tables).length === 0 ? givenOptions(options, ["kinds"]) : []),
    ...(options.columns?.label ? [option("columns", { label: options.columns.label })] : []),
    ...givenOptions(options, ["funnel", "negatives"]),
  ],
  recognizes: (file, { columns }) =>
    columns?.label !== null && hasColumn(file, "label") ? "There is a label column" : undefined,
  checkOptions({ reuse }, reused) {
    if (reused?.report?.imported)
      throw new UsageError(
        `The model in ${reuse} was trained by ${reused.report.imported.library}, so ${option("reuse")} has no choices to keep. Train it there, and import it again.`,
      );
  },

  read: async (...given) => (await import("./read.ts")).readExamples(...given),
  train: async (...given) => (await import("./train/train.ts")).trainClicks(...given),
  needs: ({ settings }) => ({ rankers: settings.members.map(({ model }) => model) }),
  load: (contents, registry) => ({ predictor: new ClickPredictor(contents, registry) }),
  evaluate: async (engine, { predictor }, ...given) =>
    (await import("./later-files.ts")).evaluateClicks(engine, predictor, ...given),
  summary: clickSummary,

  predict: async (engine, { predictor }, ...given) =>
    (await import("./later-files.ts")).predictClicks(engine, predictor, ...given),
  heldOut: async (engine, { predictor }, ...given) =>
    (await import("./held-out.ts")).heldOutClicks(engine, predictor, ...given),
  laterOptions: z.strictObject({ ...laterFields, ...runFields }),
  events({ predictor: { eventSchema, contents } }) {
    const { labelling, label, known } = contents.settings.rules;
    // A label that training derives from a whole session, or from rows that it draws, cannot be sent.
    const withheld = { column: [], funnel: [label, known], negatives: Object.keys(contents.plan.settings.inputs) };
    return { eventSchema, types: namedTypes(labelling), plan: contents.plan, withheld: withheld[labelling.by] };
  },
  mask: (contents, masks) => ({ ...contents, plan: maskPlan(masks, contents.plan, contents.settings.rules.roles) }),
  pack: packClicks,
  unpack: unpackClicks,
};
