// What is sent. The build fails if these part from the server's schemas: see serve/client-contract.ts.

/** Ids are text. A whole number stands for its digits, so 7 is "7" and never "007". */
export type Id = string | number;
/** ISO 8601, or Unix seconds or milliseconds. */
export type Moment = string | number | Date;
/** Values by column. */
export type Row = Readonly<Record<string, unknown>>;
export type OneOrSeveral<One> = One | readonly One[];

type Scalar = string | number | boolean;

/** All must hold. `min` and `max` are themselves inside. */
export interface Bounds {
  readonly not?: OneOrSeveral<Scalar>;
  readonly min?: number | string;
  readonly max?: number | string;
  readonly above?: number | string;
  readonly below?: number | string;
}

/** By the catalogue's columns, all of which must hold: `{ category: ["mugs", "pots"], price: { max: 20 } }`. */
export type Where = Readonly<Record<string, OneOrSeveral<Scalar> | Bounds>>;

export interface ListRules {
  /** Only these items. */
  readonly allow?: readonly Id[];
  /** Never these. */
  readonly deny?: readonly Id[];
  /** Only the items that match. */
  readonly where?: OneOrSeveral<Where>;
  /** The score of the items that match is multiplied by `by`. */
  readonly boost?: readonly { readonly where: Where; readonly by: number }[];
  /** These come first, in this order, wherever they are eligible. */
  readonly pin?: readonly Id[];
  /** At most so many items with one value of a column: `{ brand: 2 }`. */
  readonly atMost?: Readonly<Record<string, number>>;
  /** From 0 to 1: how much an item loses for being like one above it. */
  readonly diversity?: number;
  /** From 0 to 1: how much it loses for being popular. */
  readonly novelty?: number;
}

export interface Visitor {
  readonly user?: Id;
  /** A guest's session. The guest is the user `session:ID`. */
  readonly session?: Id;
}

interface WithHistory extends Visitor {
  /** Items that the visitor has just had, the latest last. */
  readonly history?: readonly Id[];
}

interface ModelInputs extends WithHistory {
  /** The user's values in the columns of the table of users. */
  readonly attributes?: Row;
  /** When the list is for. */
  readonly at?: Moment;
  /** Values for those inputs of the config's plan that are not the user, the item or the time. */
  readonly context?: Row;
}

interface Display {
  /** Default 10. */
  readonly n?: number;
  /** The catalogue's columns to give with each item. */
  readonly fields?: readonly string[];
}

interface Listing extends ListRules, Display {
  /** What its figures go under. A shelf of the config adds its rules. */
  readonly shelf?: string;
  /** How many items came on earlier pages. */
  readonly offset?: number;
}

export interface Previewable {
  /** The list is not logged, and counts in no figure. */
  readonly preview?: boolean;
}

export interface RecommendRequest extends ModelInputs, Listing, Previewable {
  /** Only items whose text matches this. */
  readonly query?: string;
  /** Leaves out seen items, even if the model was trained with `repeats`. */
  readonly newOnly?: boolean;
  /** Adds `because` and `features` to each item. */
  readonly explain?: boolean;
}

export interface RankRequest extends Omit<RecommendRequest, "query"> {
  readonly items: readonly Id[];
}

export interface SimilarRequest extends WithHistory, Listing, Previewable {
  readonly item: OneOrSeveral<Id>;
  /** Items that are `alike`, which is the default, or that go `together` with these in a cart. */
  readonly kind?: "alike" | "together";
}

export type ShelfKind = "for-you" | "similar" | "together" | "trending" | "recently-viewed" | "buy-again";

export interface ShelfRequest extends Listing {
  /** Default: the kind that it is named after, or else "for-you". */
  readonly kind?: ShelfKind;
  readonly item?: OneOrSeveral<Id>;
  readonly newOnly?: boolean;
}

export interface PageRequest extends ModelInputs, Display, Previewable {
  /** From the top down. A name by itself is a shelf with nothing more said. */
  readonly shelves: readonly (string | ShelfRequest)[];
  /** What the "similar" and "together" shelves are about. */
  readonly item?: OneOrSeveral<Id>;
  readonly explain?: boolean;
}

export interface RowsRequest {
  readonly rows: readonly Row[];
}

export interface RankerFeaturesRequest extends ModelInputs {
  readonly items: readonly Id[];
}

export interface MergeRequest {
  /** A guest, as "session:ID", or a user. */
  readonly from: Id;
  readonly into: Id;
}

export interface StatsQuery {
  readonly from?: Moment;
  readonly to?: Moment;
  /** Adds a series, by the UTC hour or day. */
  readonly every?: "hour" | "day";
}

/** Other fields are stored for plans to read. */
export interface UserEvent extends Visitor, Row {
  readonly item?: Id;
  /** Its type. Default: the most valuable. */
  readonly event?: string;
  /** Default: when the client was given it. */
  readonly time?: Moment;
  /** An event whose id has been stored before is passed over. Default: a random one. */
  readonly id?: Id;
  readonly weight?: number;
  readonly rating?: number;
  /** The `id` of the list that led to it. */
  readonly recommendation?: string;
  /** What it brought in, in all. */
  readonly revenue?: number;
}

/** Other fields are the cells of the catalogue that change. */
export interface ItemEdit extends Row {
  readonly item?: Id;
  readonly hidden?: boolean;
}

/** Other fields are the cells of the table of users that change. */
export interface UserEdit extends Row {
  readonly user?: Id;
  readonly hidden?: boolean;
}
