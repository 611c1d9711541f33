import type { Arrays } from "../../../base/arrays.ts";
import type { Run } from "../../../base/run.ts";
import type { TableName } from "../../../dataset/attributes/key.ts";
import type { Attribute } from "../../../dataset/attributes/table.ts";
import type { EventTable } from "../../../dataset/events.ts";
import type { Histories } from "../../../dataset/histories.ts";
import type { VectorLookup } from "../../../dataset/item-vectors.ts";
import type { Engine } from "../../../engine/engine.ts";
import type { RankerConfig } from "../../../features/plan.ts";
import type { RetrieverData } from "../../../models/model.ts";
import type { Registry, RetrieverName } from "../../../models/registry.ts";
import type { AttributeTable } from "../../../pipeline/attribute-table.ts";
import type { ListSettings } from "../../../pipeline/model.ts";
import type { NewItems } from "../../../pipeline/retrieve/new-items.ts";
import type { ClusterEvents } from "./cluster/cluster.ts";
import type { UserPlan } from "./config.ts";
import type { Budget } from "./effort.ts";
import type { Choices } from "./ranker/shown.ts";
import type { UserSampler } from "./sample.ts";

/** What every fit of one training shares. */
export interface ListTraining {
  readonly engine: Engine;
  readonly registry: Registry;
  readonly budget: Budget;
  readonly settings: Pick<
    ListSettings,
    "repeats" | "roles" | "rules" | "listRules" | "shelves" | "recency" | "seen" | "follows"
  >;
  readonly attributeTables: { readonly [Name in TableName]?: AttributeTable };
  readonly vectorsOf?: VectorLookup;
  /** What the log's own columns say of each item, as of some events. */
  readonly facts?: (events: PreparedEvents, run: Run) => Promise<readonly Attribute[]>;
  readonly config?: UserPlan;
  readonly ranker?: RankerConfig;
  /** What users took from the lists that a server logged. */
  readonly choices?: Choices;
  /** The most work in matching new items with known ones, for any fit but the last. Default: as for that. */
  readonly matching?: number;
  /** The part of some events that comes into memory. */
  readonly sample: UserSampler;
  /** Whether the engine works out what it can from all the events, whichever part comes into memory. */
  readonly usesCluster: boolean;
}

export interface PreparedEvents {
  readonly rows: EventTable;
  /** Those that the engine counts for a ranker: all with a `cluster`, and otherwise those in memory. */
  readonly counted: EventTable;
  readonly cluster?: ClusterEvents;
  readonly histories: Histories;
  readonly interactions: RetrieverData;
  readonly newItems?: NewItems;
  /** The first fit of each retriever, which a ranker's source is likely to ask for again. */
  readonly fits: Map<RetrieverName, { readonly options: string; readonly arrays: Arrays }>;
}
