import { z } from "zod";
import { DRIFT_LEVELS } from "../../metrics/drift.ts";

const text = (description: string) => z.string().describe(description);
const bound = (share: string) =>
  z.number().nullable().describe(`${share} of the requests took at most so many milliseconds. Null past 5 seconds.`);

export const statusReply = z.object({
  simulated: z.boolean(),
  model: z.object({
    id: text("The start of the folder's checksum."),
    task: z.string(),
    name: z.string().optional(),
    trainedOn: z.string().optional(),
    savedAt: text("When its folder was written, or copied here."),
    dataUntil: text("The time of the last row that it was trained on.").optional(),
    eventsSince: z.int().describe("The stored events that its training did not have."),
    quality: z
      .object({
        tone: z.enum(["good", "unsure", "bad"]),
        headline: z.string(),
        detail: z.string(),
        figures: z.record(z.string(), z.number()),
      })
      .describe("On held-out data, as in its report.")
      .optional(),
    refused: text("Why the folder's present contents are not being served.").optional(),
  }),
  lists: z
    .object({
      logged: z.boolean(),
      attributionWindow: z.number().describe("In milliseconds."),
      lost: z.int().describe("Not logged, since the store was down for too long."),
    })
    .describe("There if the model makes lists.")
    .optional(),
  variants: z
    .array(z.object({ variant: z.string(), share: z.number(), model: text("A holdout has none.").optional() }))
    .describe("Empty without an experiment."),
  latency: z
    .array(z.object({ route: z.string(), requests: z.int(), failed: z.int(), p50: bound("Half"), p95: bound("95%") }))
    .describe("Of this server's POST routes since it started, without previews."),
  features: z
    .object({
      requests: z.int().describe("The latest that were scored, without previews. One row of each is counted."),
      drift: z
        .array(
          z.object({
            name: z.string(),
            psi: z.number().describe("The population stability index."),
            level: z.enum(DRIFT_LEVELS),
            bins: z
              .array(z.object({ label: z.string(), reference: z.number(), current: z.number() }))
              .describe("Each bin's share of training's rows, and of the served ones."),
          }),
        )
        .describe("The largest first."),
    })
    .describe("There if the model's folder has its features' distributions in training.")
    .optional(),
  store: z.object({ position: z.int(), outage: text("There while it is down: why.").optional() }),
  catalogue: z.object({
    image: text("The column of pictures.").optional(),
    price: text("The column of prices.").optional(),
    imageHosts: z.array(z.string()),
  }),
});

export type Status = z.output<typeof statusReply>;
