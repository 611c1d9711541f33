// Choosing among models. Each is tried with its defaults. Half the trials are then shared among the leaders, and the rest
// go to whichever is ahead.

import { checkpoint, during, type Run, within } from "../base/run.ts";
import type { Settings, Space } from "../base/space.ts";
import { type Journal, NO_JOURNAL } from "./journal.ts";
import type { SearchName } from "./samplers.ts";
import { type Trial, TrialSearch } from "./search.ts";
import { bestSoFar } from "./tune.ts";

interface ModelOnTrial<Name extends string> {
  readonly model: Name;
  /** Its defaults, with what the user gave. */
  readonly options: Settings;
  /** Without what the user gave. */
  readonly space: Space;
  /** Whether its code may have changed since an interrupted search, whose scores then say nothing. */
  readonly mayHaveChanged?: boolean;
  /** As in a model's `Cost`. */
  work(options: Settings): number;
  estimate(options: Settings, run: Run): AsyncIterable<number>;
}

interface Searching {
  /** By default, as many of DEFAULT_TRIALS as a fixed amount of work allows. */
  readonly trials?: number;
  /** A share of that work. The trials shrink by its root. */
  readonly share?: number;
  /** How many of the best are tuned. */
  readonly leaders?: number;
  readonly search: SearchName;
  readonly metric: string;
  readonly minimize: boolean;
  readonly journal: Journal;
}

export interface LeaderboardEntry<Name extends string> {
  readonly model: Name;
  /** The best that were tried, with every default filled in. */
  readonly options: Settings;
  readonly score: number;
  /** Its defaults first. Each has only the options that were searched. */
  readonly trials: readonly Trial[];
}

/** The options that tuning changed, each as name=value. */
export function tunedOptions({ options, trials: [untuned, ...trials] }: LeaderboardEntry<string>): string[] {
  return Object.entries(options)
    .filter(([name, value]) => trials.some(({ settings }) => name in settings) && value !== untuned.settings[name])
    .map((pair) => pair.join("="));
}

export const DEFAULT_TRIALS = 24;
/** About two minutes on two cores. */
const DEFAULT_WORK = 1e12;
const LEADERS = 3;
/** While others wait, a model gets no more trials than this for each option that is searched. */
const TRIALS_AN_OPTION = 5;

/** Best first. A model that cannot be fitted is left out with a note, unless none can. */
export async function rankModels<Name extends string>(
  contenders: readonly ModelOnTrial<Name>[],
  effort: Searching,
  run: Run,
): Promise<LeaderboardEntry<Name>[]> {
  const {
    share = 1,
    trials = Math.round(Math.sqrt(share) * DEFAULT_TRIALS),
    minimize,
    leaders: tuned = LEADERS,
  } = effort;
  let stage = run;
  // The share of the work that goes on the defaults.
  const screened = contenders.length / (contenders.length + trials);
  const entries: (ModelOnTrial<Name> & { search: TrialSearch; open: boolean })[] = [];
  for (const [place, contender] of contenders.entries()) {
    const { model, options, space } = contender;
    const journal: Journal = contender.mayHaveChanged
      ? NO_JOURNAL
      : { recall: (settings, work) => effort.journal.recall([model, options, settings], work) };
    const searching = {
      ...effort,
      trials: Math.floor(trials / Math.min(tuned, contenders.length)),
      seed: run.seed,
      journal,
    };
    const search = new TrialSearch(
      space,
      (settings) => contender.estimate({ ...options, ...settings }, stage),
      searching,
    );
    stage = during(within(run, `Validating ${model}`), (screened * place) / contenders.length, 1);
    const failure = await search.run(Object.fromEntries(Object.entries(options).filter(([name]) => name in space)));
    if (failure && entries.length === 0 && place === contenders.length - 1) throw failure;
    if (failure) run.onNote(`Left out ${model}. ${failure.message}`);
    else entries.push({ ...contender, search, open: Object.keys(space).length > 0 });
  }
  const scoreOf = ({ search }: (typeof entries)[number]) => search.best?.score ?? 0;
  const ranked = () => entries.toSorted((a, b) => (minimize ? -1 : 1) * (scoreOf(b) - scoreOf(a)));

  const leaders = ranked()
    .filter(({ open }) => open)
    .slice(0, tuned);
  let workLeft = effort.trials === undefined ? share * DEFAULT_WORK : Number.POSITIVE_INFINITY;
  for (let done = 0; done < trials; ) {
    const open = ranked().filter((entry) => entry.open && leaders.includes(entry));
    const hungry = open.filter(
      ({ search, space }) => search.trials.length <= TRIALS_AN_OPTION * Object.keys(space).length,
    );
    const waiting = hungry.length > 0 || effort.trials === undefined ? hungry : open;
    const [entry] =
      done < trials / 2 ? waiting.toSorted((a, b) => a.search.trials.length - b.search.trials.length) : waiting;
    if (!entry) break;
    const settings = entry.search.propose();
    const work = settings ? entry.work({ ...entry.options, ...settings }) : 0;
    entry.open = settings !== undefined && work <= workLeft;
    if (!settings || !entry.open) continue;

    const [first] = ranked();
    const progress = {
      stage: `Tuning, ${bestSoFar(scoreOf(first))} (${effort.metric}, ${first.model})`,
      step: entry.model,
      share: screened + ((1 - screened) * done) / trials,
      done: done++,
      total: trials,
    };
    await checkpoint(run, progress);
    stage = { ...run, onProgress: () => run.onProgress(progress) };
    workLeft -= work;
    await entry.search.run(settings);
  }
  return ranked().map((entry) => ({
    model: entry.model,
    options: { ...entry.options, ...entry.search.best?.settings },
    score: scoreOf(entry),
    trials: entry.search.trials,
  }));
}
