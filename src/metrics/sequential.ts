// Intervals that stay valid however often one looks. In place of 1.96 standard errors, they take Robbins's normal mixture boundary
// (as in Waudby-Smith and others, 2024), which widens slowly as observations come:
//
//   z = √((1 + ρ / n) × ln((n + ρ) / (ρ α²)))

import type { UserSample } from "../base/user-sample.ts";

/** ρ. The boundary is tightest at about ten times so many observations. */
const TUNING = 500;
/** With fewer active users to be expected in the smaller group, a mean is too far from normal. */
const LEAST_ACTIVE = 20;

const boundary = (observations: number, alpha: number): number =>
  Math.sqrt((1 + TUNING / observations) * Math.log((observations + TUNING) / (TUNING * alpha ** 2)));

export interface Group extends UserSample {
  readonly users: number;
}

export interface Lift {
  /** The share by which the mean for a user is higher. Null while the control has none. */
  readonly lift: number | null;
  /** Null while there is too little to tell. The upper end is null if the control's mean may be 0. */
  readonly interval: readonly [low: number, high: number | null] | null;
}

const varianceOf = (sum: number, squares: number, users: number): number => (squares - sum ** 2 / users) / (users - 1);

export function liftOver(control: Group, treated: Group, alpha: number): Lift {
  const [before, after] = [control, treated].map(({ sum, users }) => sum / users || 0);
  const lift = before > 0 && treated.users > 0 ? after / before - 1 : null;
  const users = control.users + treated.users;
  const expectedActive = ((control.active + treated.active) * Math.min(control.users, treated.users)) / users;
  if (!(expectedActive >= LEAST_ACTIVE)) return { lift, interval: null };

  // Users who are already counted go on acting, so it is their events that tell how long one has been looking.
  const z = boundary(control.events + treated.events, alpha);
  // A small group that has missed the rare large totals by chance would understate its own variance.
  const pooled = varianceOf(control.sum + treated.sum, control.squares + treated.squares, users);
  const [beforeMargin, afterMargin] = [control, treated].map(
    (group) => (z ** 2 * Math.max(pooled, varianceOf(group.sum, group.squares, group.users))) / group.users,
  );
  // Fieller's interval: the ratios r for which (after − r × before)² ≤ afterMargin + r² × beforeMargin.
  const a = before ** 2 - beforeMargin;
  const c = after ** 2 - afterMargin;
  const far = before * after + Math.sqrt(Math.max(0, (before * after) ** 2 - a * c));
  return { lift, interval: [(c > 0 ? c / far : 0) - 1, a > 0 ? far / a - 1 : null] };
}

/** Whether so many of all the users are too far from their share to be chance. */
export function isShareOff(users: number, all: number, share: number, alpha: number): boolean {
  const variance = all * share * (1 - share);
  return variance >= LEAST_ACTIVE && Math.abs(users - all * share) > boundary(all, alpha) * Math.sqrt(variance);
}
