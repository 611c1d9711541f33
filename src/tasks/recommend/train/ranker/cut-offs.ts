// The cut-offs at which the second stage learns.

import { during, quiet, type Run, within } from "../../../../base/run.ts";
import type { Events, EventTable } from "../../../../dataset/events.ts";
import { loadHistories } from "../../../../dataset/histories.ts";
import { type Holdout, type ParsedSplit, type SplitParts, splitEvents } from "../../../../dataset/splits.ts";
import type { RetrieverData } from "../../../../models/model.ts";
import { trainedContext } from "../../../../pipeline/context.ts";
import type { ListContents } from "../../../../pipeline/model.ts";
import type { ListTraining } from "../context.ts";
import { type Design, fitFirstStage, prepare } from "../fit.ts";
import { makeExamples, type RankingExamples } from "./examples.ts";

/** Without order, more parts of the training rows are held out until they have this many events, or there are MOST_EARLIER. */
const ENOUGH_EVENTS = 100_000;
const MOST_EARLIER = 4;
const MOST_LAST_EVENTS = 8;

/** Whether what is held out comes after what is known. */
export const hasOrder = ({ roles }: Pick<ListTraining["settings"], "roles">, { by }: ParsedSplit): boolean =>
  "time" in roles && (by === "time" || by === "last");

/** Each is split from the training rows as the test was from them all: one before another in time, or drawn afresh. */
export async function earlierHoldouts(
  { engine, settings, budget }: ListTraining,
  events: Events,
  { split, validation: [{ known }] }: SplitParts<EventTable>,
  { heldEvents, users }: { heldEvents: number; users: number },
  run: Run,
): Promise<Holdout<EventTable>[]> {
  const holdouts: Holdout<EventTable>[] = [];
  const isOrdered = hasOrder(settings, split);
  const count = isOrdered
    ? Math.ceil(budget.cutOffs / (split.by === "last" ? 2 : 1))
    : Math.min(MOST_EARLIER, Math.ceil(ENOUGH_EVENTS / heldEvents));
  // Several of each user's last events give as many requests for one fit.
  const size =
    isOrdered && split.size === 1
      ? Math.max(1, Math.min(MOST_LAST_EVENTS, Math.floor(heldEvents / users)))
      : split.size;
  for (let turn = 1; turn <= count; turn++) {
    const table = split.by === "random" ? known : (holdouts[0]?.known ?? known);
    const options = { split: { by: split.by, size }, repeats: settings.repeats };
    const parts = await splitEvents(engine, { ...events, table }, options, { ...quiet(run), seed: run.seed + turn });
    holdouts.unshift(parts.test);
  }
  return holdouts;
}

/** What all the fits at those cut-offs may cost: some three minutes. */
const EARLIER_WORK = 1.6e12;

/** The latest of them, as many as the first stage can be fitted for. */
export function affordable<Earlier>(
  { registry: { retrievers }, budget }: ListTraining,
  holdouts: readonly Earlier[],
  design: Design,
  interactions: RetrieverData,
): Earlier[] {
  const sources = [design, ...(design.ranking?.others ?? [])];
  const work = sources.reduce((sum, { model, options }) => {
    const own = retrievers[model].cost(interactions, options).work;
    // A transformer that the CPU could not afford is there because a GPU makes it cheap.
    return model === "sasrec" && own > budget.transformerWork.cpu ? sum : sum + own;
  }, 0);
  return holdouts.slice(-Math.max(1, Math.floor(EARLIER_WORK / work)));
}

/** Makes each holdout's examples once, for all the fits that may learn from them. */
export class ExampleCache {
  readonly #context: ListTraining;
  readonly #design: Design;
  readonly #split: ParsedSplit;
  readonly #made = new Map<Holdout<EventTable>, RankingExamples>();

  constructor(context: ListTraining, design: Design, split: ParsedSplit) {
    this.#context = context;
    this.#design = design;
    this.#split = split;
  }

  /** `fitted` is the first stage on the holdout's known rows, if that is at hand. */
  async at(holdout: Holdout<EventTable>, run: Run, fitted?: ListContents): Promise<RankingExamples> {
    const { engine, registry, config, sample, budget, choices } = this.#context;
    const known = this.#made.get(holdout);
    if (known) return known;
    const contents =
      fitted ??
      (await fitFirstStage(this.#context, await prepare(this.#context, holdout.known, run), this.#design, run));
    const rows = this.#split.by === "time" ? await config?.rowsOf(holdout.unseen) : undefined;
    const made = await makeExamples(
      trainedContext(contents, registry),
      { later: await loadHistories(engine, sample(holdout.unseen)), split: this.#split, rows, choices },
      budget,
      run,
    );
    this.#made.set(holdout, made);
    return made;
  }

  async atEach(holdouts: readonly Holdout<EventTable>[], run: Run): Promise<RankingExamples[]> {
    const all: RankingExamples[] = [];
    for (const [turn, holdout] of holdouts.entries())
      all.push(
        await this.at(
          holdout,
          this.#made.has(holdout)
            ? run
            : during(
                within(run, `Cut-off ${turn + 1} for the ranker`),
                turn / holdouts.length,
                (turn + 1) / holdouts.length,
              ),
        ),
      );
    return all.filter(({ examples }) => examples.length > 0);
  }
}
