// An experiment's sums. A user takes part from their first list on, and all that they do from then counts, whether or not a list
// is credited with it: a list that only claims what would have been bought anyway has gained nothing.

import { addToSample, emptySample, type UserSample } from "../../base/user-sample.ts";
import type { Outcome } from "../entries.ts";
import { keys, type LoggedList } from "./list.ts";
import type { Transaction } from "./transaction.ts";

export const MEASURES = ["clicks", "purchases", "revenue"] as const;
export type Measure = (typeof MEASURES)[number];

export type Arm = { users: number } & Record<Measure, UserSample>;

export interface ExperimentSums {
  /** The times of its first and last list. */
  from: number;
  to: number;
  readonly arms: Record<string, Arm>;
}

export interface Participant extends Record<Measure, number> {
  readonly variant: string;
  /** The time of their first list, and how far the log had been read for it. */
  since: number;
  first: number;
  /**
   * The stretches of the log whose events are yet to be counted. There is one with no end, and one more for each list that was
   * filed late and turned out to be their first.
   */
  readonly uncounted: { after: number; readonly until?: number }[];
}

export const emptyArm = (): Arm => ({
  users: 0,
  clicks: emptySample(),
  purchases: emptySample(),
  revenue: emptySample(),
});

/** The experiment's row and the participant's must have been loaded. */
export function enrol(transaction: Transaction, experiment: string, list: LoggedList): void {
  const { owner, time, until, variant, position } = list;
  const { experiments } = transaction.progress;
  const sums = transaction.get<ExperimentSums>(keys.experiment(experiment)) ?? { from: time, to: time, arms: {} };
  transaction.set(keys.experiment(experiment), sums).to = Math.max(sums.to, time);
  experiments[experiment] = Math.max(experiments[experiment] ?? 0, until);
  const key = keys.participant(experiment, owner);
  const known = transaction.get<Participant>(key);
  if (known) {
    if (time < known.since) transaction.set(key, known).since = time;
    if (position >= known.first) return;
    transaction.set(key, known).uncounted.push({ after: position, until: known.first });
    known.first = position;
    return;
  }
  const totals = { clicks: 0, purchases: 0, revenue: 0 };
  transaction.set<Participant>(key, {
    variant,
    since: time,
    first: position,
    uncounted: [{ after: position }],
    ...totals,
  });
  if (!Object.hasOwn(sums.arms, variant)) sums.arms[variant] = emptyArm();
  sums.arms[variant].users++;
}

/** For whichever of the `owners`, who are one person, took part first: one who signs in at the checkout stays in the group that they shopped in. The rows must have been loaded. */
export function countOutcome(
  transaction: Transaction,
  experiment: string,
  owners: readonly string[],
  { kind, revenue = 0 }: Outcome,
  event: { readonly position: number; readonly time: number },
): void {
  const [{ key, participant } = {}] = owners
    .map((owner) => keys.participant(experiment, owner))
    .flatMap((own) => {
      const found = transaction.get<Participant>(own);
      return found ? { key: own, participant: found } : [];
    })
    .sort((a, b) => a.participant.since - b.participant.since);
  const stretch = participant?.uncounted.find(
    ({ after, until = event.position }) => after < event.position && event.position <= until,
  );
  if (!key || !participant || !stretch || event.time < participant.since) return;
  stretch.after = event.position;
  transaction.set(key, participant);
  const sums = transaction.get(keys.experiment(experiment)) as ExperimentSums;
  const arm = transaction.set(keys.experiment(experiment), sums).arms[participant.variant];
  const amounts = { clicks: Number(kind === "click"), purchases: Number(kind === "purchase"), revenue };
  for (const measure of MEASURES) {
    addToSample(arm[measure], participant[measure], amounts[measure]);
    participant[measure] += amounts[measure];
  }
}
