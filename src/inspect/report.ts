// What `inspect` finds.

import type { FoundRoles, Role } from "../dataset/roles.ts";
import type { Kind } from "../expr/tree.ts";
import type { Drift } from "../metrics/drift.ts";

export interface ColumnProfile {
  readonly name: string;
  readonly kind: Kind;
  readonly role?: Role;
  /** Rows with nothing, or a mark such as NA. */
  readonly missing: number;
  readonly distinct: number;
  /** Up to three of its first values. */
  readonly examples: readonly string[];
  /** For numbers and times. A time is ISO text, in UTC. */
  readonly spread?: Spread<number> | Spread<string>;
}

export interface Spread<Value> {
  readonly min: Value;
  readonly p25: Value;
  readonly median: Value;
  readonly p75: Value;
  readonly p99: Value;
  readonly max: Value;
  /** The rows in each of some equal steps from `min` to `max`. */
  readonly histogram: readonly number[];
}

export interface RoleChoice {
  readonly role: Role;
  readonly column: string;
  readonly reason: string;
  /** The column that would have had the role otherwise. */
  readonly runnerUp?: string;
}

/** An item that looks like postage or a fee. */
export interface Fee {
  readonly item: string;
  readonly title?: string;
  readonly rows: number;
}

/** How rows are spread over users, or over items. */
export interface LongTail {
  readonly count: number;
  readonly median: number;
  readonly most: number;
  /** The share of the rows that the busiest tenth have. */
  readonly topTenthShare: number;
  /** How many have from `from` to `to` rows, in ranges that double. */
  readonly histogram: readonly { readonly from: number; readonly to: number; readonly count: number }[];
}

export interface LabelRates {
  /** One column, or several that are crossed. */
  readonly by: readonly string[];
  /** The largest groups first. */
  readonly groups: readonly {
    readonly values: readonly (string | null)[];
    readonly rows: number;
    readonly rate: number;
  }[];
  /** The rows in the groups that are not listed. */
  readonly otherRows: number;
}

export interface Inspection {
  readonly rows: number;
  readonly columns: readonly ColumnProfile[];
  readonly roles: FoundRoles;
  readonly choices: readonly RoleChoice[];
  /** The commonest first. The next command denies them. */
  readonly fees: readonly Fee[];
  /** Of the rows with both a user and an item. `sparsity` is the share of all pairs that have no row. */
  readonly matrix?: {
    readonly users: number;
    readonly items: number;
    readonly pairs: number;
    readonly sparsity: number;
  };
  readonly users?: LongTail;
  readonly items?: LongTail;
  /** The share of those rows whose user has had that item, in that type of event, in another row. */
  readonly repeatRate?: number;
  /** Times are ISO, in UTC. */
  readonly activity?: {
    readonly first: string;
    readonly last: string;
    readonly step: string;
    readonly periods: readonly { readonly from: string; readonly rows: number }[];
  };
  /** From the least valuable type to the most. `reached` is the share of the step before's pairs that have this type too. */
  readonly funnel?: readonly {
    readonly event: string;
    readonly weight: number;
    readonly rows: number;
    readonly users: number;
    readonly reached: number | null;
  }[];
  /** For a log with ratings and no label, the rate is the mean rating. */
  readonly label?: { readonly column: string; readonly rate: number; readonly rates: readonly LabelRates[] };
  /** What would stop a training, or harm it. */
  readonly warnings: readonly string[];
  readonly notes: readonly string[];
  /** The command to run next. */
  readonly next: string;
}

export interface ColumnDrift extends Drift {
  /** Lists are compared by their lengths, and times only by how many are missing. */
  readonly kind: Kind;
  /** For ids and text: the share of the current rows whose value the reference lacks. */
  readonly unseen?: number;
}

export interface TableDrift {
  readonly current: { readonly label: string; readonly rows: number };
  readonly reference: { readonly label: string; readonly rows: number };
  /** Those that both tables have, the largest drift first. */
  readonly columns: readonly ColumnDrift[];
  /** The columns that only the current table has, and only the reference. */
  readonly added: readonly string[];
  readonly lost: readonly string[];
  /** Of each column that could not be read as the same kind in both. */
  readonly warnings: readonly string[];
  readonly notes: readonly string[];
}
