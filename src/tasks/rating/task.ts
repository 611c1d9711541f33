// The rating task: the rating that a user would give an item.

import { z } from "zod";
import { UsageError } from "../../base/errors.ts";
import { option } from "../../base/option-names.ts";
import { runFields } from "../../base/run.ts";
import { EventSchema } from "../../dataset/event-schema.ts";
import { readFields } from "../../dataset/events.ts";
import { plausibleFor } from "../../dataset/ratings.ts";
import { maskIds } from "../shared/masks.ts";
import { notOnSpark } from "../shared/options.ts";
import type { Task } from "../task.ts";
import type { RatingContents } from "./contents.ts";
import { RatingPredictor } from "./predictor.ts";
import { ratingSummary } from "./summary.ts";

export const rating: Task<RatingContents, { predictor: RatingPredictor }> = {
  models: ({ raters }) => raters,
  ownOptions: () => [],
  checkOptions({ features, engine }) {
    if (features) throw new UsageError(`Rating models take no ${option("features")}.`);
    if (engine !== undefined) throw notOnSpark('The task "rating"', `Train without ${option("engine")}.`);
  },

  read: async (...given) => (await import("./train.ts")).readRatingLog(...given),
  train: async (...given) => (await import("./train.ts")).trainRatings(...given),
  load: (contents, registry) => ({ predictor: new RatingPredictor(contents, registry) }),
  evaluate: async (engine, { predictor }, ...given) =>
    (await import("./later-files.ts")).evaluateRatings(engine, predictor, ...given),
  summary: ratingSummary,

  predict: async (engine, { predictor }, ...given) =>
    (await import("./later-files.ts")).predictRatings(engine, predictor, ...given),
  laterOptions: z.strictObject({
    columns: readFields.columns,
    header: readFields.header,
    sql: readFields.sql,
    ...runFields,
  }),
  events: ({
    predictor: {
      contents: { settings },
    },
  }) => ({
    eventSchema: new EventSchema(settings.roles),
    required: ["user", "item", "rating"],
    check(row) {
      const { low, high } = settings.scale;
      const plausible = plausibleFor({ low, high });
      if (Number(row.rating) < plausible.low || Number(row.rating) > plausible.high)
        throw new UsageError(`Its rating is ${row.rating}, and the model's run from ${low} to ${high}.`);
    },
    frozen: ["Predicted ratings stay as trained. Events are stored for the next training."],
  }),
  mask(contents, masks) {
    const { histories, settings } = contents;
    return { ...contents, histories: { ...histories, users: maskIds(masks, histories.users, settings.roles) } };
  },
};
