import { RecsmithError } from "../base/errors.ts";
import { seededRandom } from "../base/random.ts";
import { placeOf, type Settings, type Space, settingAt } from "../base/space.ts";
import { GpuError } from "../compute/gpu/adapter.ts";
import type { Journal, Outcome } from "./journal.ts";
import { type Sampler, type SearchName, samplers } from "./samplers.ts";

/** The score of some settings. It may come as a series of ever better estimates, so that a hopeless trial can be cut short. */
export type Objective<Given = Settings> = (settings: Given) => number | Promise<number> | AsyncIterable<number>;

export interface Trial<Given = Settings> {
  readonly settings: Given;
  /** The last estimate, or null if the trial failed. */
  readonly score: number | null;
  readonly pruned: boolean;
}

interface Searching {
  readonly search: SearchName;
  /** How many trials a grid has. */
  readonly trials: number;
  readonly seed: number;
  readonly minimize: boolean;
  readonly journal: Journal;
}

/** A trial is pruned once an estimate is worse than the median of at least this many earlier trials' at that point. */
const ENOUGH_TO_PRUNE = 4;

/** One objective's trials. The caller says when to run the next, so several searches can share a budget. */
export class TrialSearch {
  readonly #space: Space;
  readonly #objective: Objective;
  readonly #sample: Sampler;
  readonly #journal: Journal;
  /** Makes higher better. */
  readonly #sign: number;
  readonly #tried: (Trial & Outcome)[] = [];

  constructor(space: Space, objective: Objective, { search, trials, seed, minimize, journal }: Searching) {
    this.#space = space;
    this.#objective = objective;
    this.#sample = samplers[search](Object.values(space), seededRandom(seed), trials);
    this.#journal = journal;
    this.#sign = minimize ? -1 : 1;
  }

  get trials(): Trial[] {
    return this.#tried.map(({ settings, score, pruned }) => ({ settings, score, pruned }));
  }

  /** Of equal scores, the earlier trial. */
  get best(): Trial | undefined {
    const [first] = this.#ranked();
    return first && first.score !== null && !first.pruned ? first : undefined;
  }

  /** Settings that have not been tried, or undefined if none are left. */
  propose(): Settings | undefined {
    const axes = Object.entries(this.#space);
    const identity = (settings: Settings) => JSON.stringify(axes.map(([name]) => settings[name]));
    const tried = new Set(this.#tried.map(({ settings }) => identity(settings)));
    return this.#sample(
      this.#ranked().map(({ settings }) => axes.map(([name, dimension]) => placeOf(dimension, settings[name]))),
    )
      .map((point) =>
        Object.fromEntries(axes.map(([name, dimension], axis) => [name, settingAt(dimension, point[axis])])),
      )
      .find((settings) => !tried.has(identity(settings)));
  }

  /** A trial that fails for a reason that users can read is kept as the worst, and its error is given back. */
  async run(settings: Settings): Promise<RecsmithError | undefined> {
    let failure: RecsmithError | undefined;
    const outcome = await this.#journal
      .recall(settings, () => this.#estimate(settings))
      .catch((error) => {
        if (!(error instanceof RecsmithError) || error instanceof GpuError) throw error;
        failure = error;
        return { estimates: [], pruned: false };
      });
    this.#tried.push({ settings, score: outcome.estimates.at(-1) ?? null, ...outcome });
    return failure;
  }

  async #estimate(settings: Settings): Promise<Outcome> {
    const result = await this.#objective(settings);
    const estimates: number[] = [];
    for await (const estimate of Symbol.asyncIterator in Object(result)
      ? (result as AsyncIterable<number>)
      : [result as number]) {
      if (!Number.isFinite(estimate)) return { estimates: [], pruned: false };
      const step = estimates.push(estimate) - 1;
      // Only trials that went on from here count, so a last estimate is never pruned.
      const earlier = this.#tried.flatMap((trial) =>
        trial.estimates.length > step + Number(!trial.pruned) ? this.#sign * trial.estimates[step] : [],
      );
      const better = earlier.filter((other) => other > this.#sign * estimate).length;
      if (earlier.length >= ENOUGH_TO_PRUNE && better > earlier.length / 2) return { estimates, pruned: true };
    }
    return { estimates, pruned: false };
  }

  /** Finished trials, then pruned ones by how far they came, then failures. */
  #ranked(): (Trial & Outcome)[] {
    const reach = ({ estimates, pruned }: Outcome) =>
      pruned || estimates.length === 0 ? estimates.length : Number.MAX_SAFE_INTEGER;
    return this.#tried.toSorted((a, b) => reach(b) - reach(a) || this.#sign * ((b.score ?? 0) - (a.score ?? 0)));
  }
}
