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
  /** The time of their first list. */
  readonly since: number;
  /** Their events up to this position have been counted, or came too early. */
  position: number;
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
  if (transaction.get(key)) return;
  transaction.set<Participant>(key, { variant, since: time, position, clicks: 0, purchases: 0, revenue: 0 });
  if (!Object.hasOwn(sums.arms, variant)) sums.arms[variant] = emptyArm();
  sums.arms[variant].users++;
}

/** For the first of the `owners` who takes part. The rows must have been loaded. */
export function countOutcome(
  transaction: Transaction,
  experiment: string,
  owners: readonly string[],
  { kind, revenue = 0 }: Outcome,
  event: { readonly position: number; readonly time: number },
): void {
  const key = owners.map((owner) => keys.participant(experiment, owner)).find((own) => transaction.get(own));
  const participant = key === undefined ? undefined : transaction.get<Participant>(key);
  if (!key || !participant || event.position <= participant.position || event.time < participant.since) return;
  transaction.set(key, participant).position = event.position;
  const sums = transaction.get(keys.experiment(experiment)) as ExperimentSums;
  const arm = transaction.set(keys.experiment(experiment), sums).arms[participant.variant];
  const amounts = { clicks: Number(kind === "click"), purchases: Number(kind === "purchase"), revenue };
  for (const measure of MEASURES) {
    addToSample(arm[measure], participant[measure], amounts[measure]);
    participant[measure] += amounts[measure];
  }
}
