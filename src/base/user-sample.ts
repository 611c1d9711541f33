/** Sums over users' totals of one measure, which grow as their events come. */
export interface UserSample {
  sum: number;
  squares: number;
  /** The users whose total is not 0, and the events that made the totals. */
  active: number;
  events: number;
}

export const emptySample = (): UserSample => ({ sum: 0, squares: 0, active: 0, events: 0 });

/** One user's total grows by this amount. */
export function addToSample(sample: UserSample, total: number, amount: number): void {
  if (amount === 0) return;
  sample.sum += amount;
  sample.squares += amount * (2 * total + amount);
  sample.active += Number(total === 0);
  sample.events++;
}
