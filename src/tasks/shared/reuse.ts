import type { Source, Sql } from "../../io/source.ts";
import { databasesOf } from "../../io/source.ts";
import type { Contents } from "../task.ts";
import type { TrainingOptions } from "./options.ts";

/** These decide what the test measures. Figures are comparable only where they are the same. */
const MEASURING = ["split", "k", "sample", "repeats", "seen", "events", "minRating", "funnel", "negatives"] as const;
const REMEMBERED = [
  ...MEASURING,
  "columns",
  "header",
  "encoding",
  "dates",
  "decimal",
  "keepBots",
  "kinds",
  "metric",
  "effort",
  "textModel",
  "imageModel",
  "images",
] as const;

type DataOptions = Partial<Pick<TrainingOptions, (typeof REMEMBERED)[number]>>;

/** A split's dates are left out, since they would not move on with the log. */
export function dataOptionsOf(options: TrainingOptions): DataOptions {
  const dataOptions = { ...options, split: options.split?.dates ? { by: "time" } : options.split };
  return Object.fromEntries(
    REMEMBERED.flatMap((name) => (dataOptions[name] === undefined ? [] : [[name, dataOptions[name]]])),
  );
}

export const measureAlike = (one: DataOptions = {}, other: DataOptions = {}): boolean =>
  MEASURING.every((name) => JSON.stringify(one[name] || null) === JSON.stringify(other[name] || null));

type QueryOption = "sql" | "itemsSql" | "usersSql";
type Queries = { readonly [Name in QueryOption]?: { readonly sql: Sql; readonly isForDatabase: boolean } };

const sourcesOf = (source: Source, { tables }: TrainingOptions): [QueryOption, Source | undefined][] => [
  ["sql", source],
  ["itemsSql", tables.items],
  ["usersSql", tables.users],
];

const hasDatabase = (source: Source): boolean => databasesOf(source).length > 0;

/** No URL is kept, since it may hold a password. */
export function queriesOf(source: Source, options: TrainingOptions): Queries {
  return Object.fromEntries(
    sourcesOf(source, options).flatMap(([name, from]) =>
      from && options[name] ? [[name, { sql: options[name], isForDatabase: hasDatabase(from) }]] : [],
    ),
  );
}

/** A database's query is not for its export, nor the reverse. A table that is not given is sought in the events' database. */
function reusedQueries(
  source: Source,
  options: TrainingOptions,
  queries: Queries = {},
): Pick<TrainingOptions, QueryOption> {
  return Object.fromEntries(
    sourcesOf(source, options).flatMap(([name, from]) => {
      const earlier = queries[name];
      const fits = from ? earlier?.isForDatabase === hasDatabase(from) : earlier?.isForDatabase && hasDatabase(source);
      return earlier && fits ? [[name, earlier.sql]] : [];
    }),
  );
}

/** The options over those of the model that they reuse, if any. */
export function withReused(source: Source, options: TrainingOptions, reused: Contents | undefined): TrainingOptions {
  if (!reused) return options;
  const { queries, ...dataOptions }: DataOptions & { queries?: Queries } = reused.report?.told ?? {};
  const merged = (name: "columns" | "kinds" | "events") =>
    (dataOptions[name] ?? options[name]) && { ...dataOptions[name], ...options[name] };
  const given = Object.entries(options).filter(([, value]) => value !== undefined);
  const both = {
    ...dataOptions,
    ...reusedQueries(source, options, queries),
    ...Object.fromEntries(given),
    columns: merged("columns"),
    kinds: merged("kinds"),
    events: merged("events"),
  };
  return both as TrainingOptions;
}
