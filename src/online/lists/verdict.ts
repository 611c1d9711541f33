// What an experiment's sums say.

import { isShareOff, type Lift, liftOver } from "../../metrics/sequential.ts";
import { type Arm, type ExperimentSums, emptyArm, MEASURES, type Measure } from "../../store/lists/participants.ts";
import { DEFAULT_VARIANT, Experiment } from "./experiment.ts";

export interface VariantComparison extends Record<Measure, Lift> {
  readonly variant: string;
  /** The default is compared with a holdout, and any other variant with the default. */
  readonly against: string;
  /** Null unless some measure is clearly better for one of them, and none clearly worse. */
  readonly winner: string | null;
  readonly verdict: string;
}

export interface ExperimentResult {
  /** The times of its first and last list. */
  readonly from: string;
  readonly to: string;
  /** With all that their users did from their first list on. */
  readonly variants: readonly ({ readonly variant: string; readonly share: number; readonly users: number } & Record<
    Measure,
    number
  >)[];
  readonly comparisons: readonly VariantComparison[];
  readonly warning?: string;
}

/** The chance that any interval of an experiment ever misses, and that its shares are ever wrongly called off. */
const ALPHA = 0.05;
const SHARES_ALPHA = 0.001;

export const roundedMoney = (amount: number): number => Number(amount.toFixed(6));
const percent = (share: number): string => `${share < 0 ? "−" : "+"}${Math.abs(100 * share).toFixed(1)}%`;
const signOf = ({ interval }: Lift): number =>
  interval ? Number(interval[0] > 0) - Number((interval[1] ?? 0) < 0) : 0;

export function resultOf(key: string, { from, to, arms }: ExperimentSums): ExperimentResult {
  const { variants } = Experiment.of(key);
  const armOf = (name: string): Arm => (Object.hasOwn(arms, name) ? arms[name] : emptyArm());
  const others = variants.slice(0, -1);
  const users = variants.reduce((sum, { name }) => sum + armOf(name).users, 0);
  const off = variants.find(({ name, share }) =>
    isShareOff(armOf(name).users, users, share, SHARES_ALPHA / variants.length),
  );
  const comparisons = others.map(({ name, isHoldout }) => {
    const [against, variant] = isHoldout ? [name, DEFAULT_VARIANT] : [DEFAULT_VARIANT, name];
    const groupOf = (own: string, measure: Measure) => ({ ...armOf(own)[measure], users: armOf(own).users });
    const alpha = ALPHA / (MEASURES.length * others.length);
    const lifts = Object.fromEntries(
      MEASURES.map((measure) => [measure, liftOver(groupOf(against, measure), groupOf(variant, measure), alpha)]),
    ) as Record<Measure, Lift>;
    return { variant, against, ...lifts, ...judge(variant, against, lifts, Boolean(off)) };
  });
  return {
    from: new Date(from).toISOString(),
    to: new Date(to).toISOString(),
    variants: variants.map(({ name, share }) => {
      const { users, clicks, purchases, revenue } = armOf(name);
      return {
        variant: name,
        share,
        users,
        clicks: clicks.sum,
        purchases: purchases.sum,
        revenue: roundedMoney(revenue.sum),
      };
    }),
    comparisons,
    ...(off && {
      warning: `The shares are off: "${off.name}" has ${((100 * armOf(off.name).users) / users).toFixed(1)}% of the users, and should have ${Number((100 * off.share).toFixed(6))}%. Check that every server has the same variants, and that none of them fails requests.`,
    }),
  };
}

function judge(
  variant: string,
  against: string,
  lifts: Readonly<Record<Measure, Lift>>,
  isSuspect: boolean,
): Pick<VariantComparison, "winner" | "verdict"> {
  if (isSuspect) return { winner: null, verdict: "No verdict, since the users are not shared out as they should be." };
  const measured = MEASURES.filter((measure) => lifts[measure].interval);
  if (measured.length === 0)
    return { winner: null, verdict: "Too early to tell: too few users have clicked or bought." };
  const signs = new Set(measured.map((measure) => signOf(lifts[measure])).filter(Boolean));
  const winner = signs.size === 1 ? (signs.has(1) ? variant : against) : null;
  const findings = measured.map((measure) => {
    const { lift, interval } = lifts[measure];
    const [low, high] = interval as NonNullable<typeof interval>;
    const range = high === null ? `at least ${percent(low)}` : `${percent(low)} to ${percent(high)}`;
    const size = lift === null ? "higher" : percent(lift);
    return signOf(lifts[measure]) === 0
      ? `no clear difference in ${measure} (${range})`
      : `${measure} ${size} (${range})`;
  });
  const opening = winner ? `"${winner}" is better.` : signs.size > 1 ? "The results are mixed." : "No winner so far.";
  return { winner, verdict: `${opening} For each user, "${variant}" against "${against}": ${findings.join("; ")}.` };
}
