// What comes back. The build fails if these part from the server's schemas: see serve/client-contract.ts.

import type { Row } from "./requests.ts";

export interface Reply {
  /** The start of the model folder's checksum. */
  model: string;
  /** How far the store had been read. */
  position: number;
  /** There while the store is down: why, and that live events may be missing. */
  degraded?: string;
}

export interface NamedItem {
  item: string;
  title?: string;
}

export interface Recommendation extends NamedItem {
  rank: number;
  score: number;
  /** Whether it is only there for being popular. */
  fallback: boolean;
  /** The columns that the request's `fields` named. */
  fields?: Row;
  /** There if slots explore. */
  probability?: number;
  because?: NamedItem[];
  features?: { feature: string; value: number | null; effect: number }[];
  rule?: "pinned" | "boosted";
}

export interface List {
  /** For the `recommendation` of an event that it leads to. */
  id: string;
  shelf: string;
  items: Recommendation[];
}

interface Served extends Reply {
  id: string;
  variant: string;
  /** Unknown items, and pins that a rule took away. */
  notes?: string[];
}

export interface ListReply extends List, Served {}

export interface Shelf extends List {
  kind: string;
}

export interface PageReply extends Served {
  shelves: Shelf[];
}

export interface PredictReply extends Reply {
  predictions: number[];
}

export interface FeaturesReply extends Reply {
  rows: Row[];
}

export interface Receipt {
  stored: number;
  duplicates: number;
  position: number;
  /** Whatever the model cannot use. */
  notes?: string[];
}

interface Profile extends Reply {
  hidden: boolean;
  attributes: Row;
}

export interface ItemReply extends Profile {
  item: string;
}

export interface UserReply extends Profile {
  user: string;
  /** Of all their events. */
  count: number;
  /** The latest first. */
  events: (NamedItem & { time: string | null; event?: string; amount: number; live: boolean })[];
}

export interface UsersReply extends Reply {
  users: string[];
}

export interface UserExport extends Profile {
  user: string;
  /** All that count for a list model, or a rating model's ratings. */
  events: Row[];
  /** Every event in the store, with every field that was sent. */
  stored: Row[];
  edits: Row[];
  /** The guests and users whose events have joined theirs. */
  joined: string[];
  lists: Row[];
  /** What a plan gives for the user now. */
  features?: Row;
  /** Their requests whose features were logged. */
  logged: Row[];
}

export interface Health extends Reply {
  status: "ok" | "degraded";
  task: string;
  /** Why the folder's present contents are not being served. */
  refusedModel?: string;
}

interface Earnings {
  variant: string;
  clicks: number;
  purchases: number;
  revenue: number;
}

export interface StatsRow extends Earnings {
  shelf: string;
  lists: number;
  /** The lists that were credited with any event. */
  engaged: number;
  /** Clicks for each list. */
  clickRate: number;
}

export interface Lift {
  lift: number | null;
  interval: [number, number | null] | null;
}

export interface Comparison {
  variant: string;
  against: string;
  clicks: Lift;
  purchases: Lift;
  revenue: Lift;
  winner: string | null;
  verdict: string;
}

export interface Experiment {
  from: string;
  to: string;
  variants: (Earnings & { share: number; users: number })[];
  comparisons: Comparison[];
  warning?: string;
}

export interface Stats {
  /** By shelf and variant. */
  rows: StatsRow[];
  series?: (StatsRow & { time: string })[];
  /** The latest first. */
  experiments: Experiment[];
}
