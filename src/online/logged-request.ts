// The features that one request was served, with all that it takes to work them out again.

import type { Row, Value } from "../expr/tree.ts";
import type { Cells } from "../store/entries.ts";
import type { Owner } from "./owner.ts";

/** By name, a value for each item or row. */
export type LoggedFeatures = Readonly<Record<string, readonly Value[]>>;

export interface LoggedRequest {
  readonly model: string;
  /** The store's position, and the server's time. */
  readonly position: number;
  readonly time: number;
  /** Deleting any of them deletes it. */
  readonly users: readonly string[];
  /** For the ranker's own features: the request, with the time that it was for, and the items. */
  readonly list?: Owner & {
    readonly at: number | null;
    readonly history?: readonly string[];
    readonly attributes?: Cells;
    readonly items: readonly string[];
  };
  /** For a plan's features: its inputs. */
  readonly rows?: readonly Row[];
  readonly features: LoggedFeatures;
}
