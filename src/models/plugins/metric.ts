import type { ListMetric, TestedList } from "../../metrics/lists.ts";

export type UserList = Pick<TestedList, "items" | "relevant" | "k">;

/** A metric of lists. It is averaged over the users. */
export interface MetricPlugin {
  /** Whether lower is better. Default false. */
  readonly isLoss?: boolean;
  ofUser(list: UserList): number;
}

export const asMetric = (name: string, plugin: MetricPlugin): ListMetric => ({
  isGiven: true,
  isLoss: plugin.isLoss,
  ofUser({ items, relevant, k }) {
    const value = plugin.ofUser({ items: [...items], relevant: new Map(relevant), k });
    if (Number.isFinite(value)) return value;
    throw new Error(`The metric ${name} gave ${value} for a list of ${items.length}. It must give a finite number.`);
  },
});
