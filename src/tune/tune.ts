import { z } from "zod";
import { RecsmithError } from "../base/errors.ts";
import { parseOptions } from "../base/options.ts";
import { checkpoint, type RunOptions, runFields } from "../base/run.ts";
import { type SettingsOf, type Space, spaceField } from "../base/space.ts";
import { openJournal, removeJournal } from "./journal.ts";
import { SEARCHES, type SearchName } from "./samplers.ts";
import { type Objective, type Trial, TrialSearch } from "./search.ts";

export interface TuneOptions extends Omit<RunOptions, "threads" | "memory" | "device" | "gpuMemory"> {
  /** Default 30. */
  readonly trials?: number;
  /** Default "tpe". */
  readonly search?: SearchName;
  /** Whether a lower score is better. Default false. */
  readonly minimize?: boolean;
  /** A file that keeps the trials until the search ends, so that the same call can resume it. */
  readonly journal?: string;
}

interface Tuned<Given> {
  readonly best: Trial<Given>;
  readonly trials: Trial<Given>[];
}

export const searchField = z.enum(SEARCHES).default("tpe");
export const trialsField = z.int().min(0).max(100_000);

const tuneOptions = z.strictObject({
  ...runFields,
  trials: trialsField.min(1).default(30),
  search: searchField,
  minimize: z.boolean().default(false),
  journal: z.string().min(1).optional(),
});

export const bestSoFar = (score: number | null | undefined): string =>
  typeof score === "number" ? `best so far ${Number(score.toPrecision(4))}` : "nothing scored yet";

/** Searches a space for the settings that an objective of your own scores best. */
export async function tune<const Given extends Space>(
  space: Given,
  objective: Objective<SettingsOf<Given>>,
  given: TuneOptions = {},
): Promise<Tuned<SettingsOf<Given>>> {
  const options = parseOptions(tuneOptions, given, "options");
  const journal = await openJournal(options.journal, () => [space, options.minimize, `${objective}`], options);
  const search = new TrialSearch(parseOptions(spaceField, space, "space"), objective as Objective, {
    ...options,
    journal,
  });
  let failure: RecsmithError | undefined;
  for (let done = 0; done < options.trials; done++) {
    await checkpoint(options, { stage: "Tuning", step: bestSoFar(search.best?.score), done, total: options.trials });
    const settings = search.propose();
    if (!settings) break;
    failure = (await search.run(settings)) ?? failure;
  }
  await removeJournal(options.journal);
  const { best, trials } = search;
  if (!best) throw failure ?? new RecsmithError("No trial gave a finite score.");
  return { best: { settings: best.settings, score: best.score, pruned: false }, trials } as Tuned<SettingsOf<Given>>;
}
