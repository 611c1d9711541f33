// Someone else's lists, from a table of users and items with a rank or a score.

import { z } from "zod";
import { RecsmithError } from "../../../base/errors.ts";
import { groupBy, range } from "../../../base/grouping.ts";
import { option } from "../../../base/option-names.ts";
import { seededRandom, shuffle } from "../../../base/random.ts";
import type { Run } from "../../../base/run.ts";
import { counted, quoted } from "../../../base/words.ts";
import { withRowForEachItem } from "../../../dataset/item-lists.ts";
import { type FoundRoles, findRoles, openWithRoles } from "../../../dataset/roles.ts";
import type { Engine } from "../../../engine/engine.ts";
import { fetchBatch, inOrder } from "../../../engine/query.ts";
import type { Schema } from "../../../expr/tree.ts";
import { readColumns } from "../../../io/columns.ts";
import { type InputFile, isHeaderless, labelOf, plainName, scalarNames } from "../../../io/input-files.ts";
import { guessKinds } from "../../../io/kinds.ts";
import { leafOf } from "../../../io/nested.ts";
import type { Source } from "../../../io/source.ts";

export interface GivenLists {
  readonly label: string;
  /** Each user's items, the best first. */
  readonly byUser: ReadonlyMap<string, readonly string[]>;
  /** Whether they are in order of score. No list has then been made of them yet, so seen items are still to be left out. */
  readonly areScores: boolean;
}

export const listColumnsField = z
  .partialRecord(z.enum(["user", "item", "rank", "score"]), z.string().nullable())
  .optional();
export type ListColumns = NonNullable<z.output<typeof listColumnsField>>;

const ITEM_LIST = "items";
const RANKS = ["rank", "position"];
const SCORES = ["score", "prediction"];

/** `trained` are the roles of the training events, whose names the table may share. */
export async function readLists(
  engine: Engine,
  source: Source,
  trained: FoundRoles,
  given: ListColumns,
  run: Run,
): Promise<GivenLists> {
  const expected = [...Object.values({ ...trained, ...given }).filter((name) => name !== null), ...RANKS, ...SCORES];
  const files: InputFile[] = [];
  // A row may have a user's whole list, as an API's answer has. A list of objects has given its rows already.
  for (const file of await openWithRoles(engine, source, {}, run, expected))
    files.push(file.nesting?.arrays.has(ITEM_LIST) ? await withRowForEachItem(engine, file, ITEM_LIST, run) : file);
  const label = labelOf(files);
  const [first] = files;
  if (isHeaderless(first))
    throw new RecsmithError(`${label} has no header. Name its columns: user, item, and rank or score.`);
  const named = (names: readonly (string | undefined)[]) =>
    names
      .flatMap((name) => scalarNames(first).filter((own) => name && plainName(leafOf(own)) === plainName(leafOf(name))))
      .at(0);
  const ids = {
    user: given.user ?? named([trained.user, "user"]),
    item: given.item ?? named([trained.item, "item", ITEM_LIST]),
  };
  const roles = await findRoles(engine, files, ids, { needed: ["user", "item"], optional: [], givenBy: "listColumns" });
  const isOrderGiven = given.rank !== undefined || given.score !== undefined;
  const rank = isOrderGiven ? (given.rank ?? undefined) : named(RANKS);
  const order = rank ?? (isOrderGiven ? (given.score ?? undefined) : named(SCORES));
  if (!order && !isOrderGiven) await checkNoNumbers(engine, files, roles);
  run.onNote(
    `Lists: user=${roles.user}, item=${roles.item}, ${order ? `by ${rank ? "rising" : "falling"} ${quoted(order)}` : "in the order of their rows"}. Change with ${option("listColumns")}.`,
  );

  const schema: Schema = { user: "id", item: "id", ...(order && { order: "number" }) };
  const table = await readColumns(engine, files, schema, { ...roles, ...(order && { order }) }, run);
  const query = inOrder(table, Object.keys(schema).map(engine.dialect.name));
  const { length, columns } = await fetchBatch(engine, query, schema);
  const users = columns.user as readonly string[];
  const items = columns.item as readonly string[];
  const values = (columns.order as Float64Array | undefined) ?? range(length);
  const areScores = order !== undefined && rank === undefined;

  // Equal scores go in a random order, since that of the rows could give the answer away.
  const rows = areScores ? shuffle(range(length), seededRandom(run.seed)) : range(length);
  const complete = rows.filter((row) => users[row] && items[row] && !Number.isNaN(values[row]));
  if (complete.length < length)
    run.onNote(`Skipped ${counted(length - complete.length, "row")} of ${label} with an empty cell.`);
  const byUser = new Map<string, string[]>();
  for (const [user, own] of groupBy(complete, (row) => users[row])) {
    own.sort((a, b) => (areScores ? values[b] - values[a] : values[a] - values[b]));
    const tied = areScores ? undefined : own.find((row, place) => values[row] === values[own[place + 1]]);
    if (tied !== undefined)
      throw new RecsmithError(
        `In ${label}, user ${quoted(user)} has two items at ${rank} ${values[tied]}. Give one list for each user.`,
      );
    byUser.set(
      user,
      own.map((row) => items[row]),
    );
  }
  return { label, byUser, areScores };
}

/** To go by the order of the rows would pass over a rank or a score of another name. */
async function checkNoNumbers(engine: Engine, files: readonly InputFile[], { user, item }: FoundRoles): Promise<void> {
  const guesses = await guessKinds(engine, files);
  const name = guesses.find(({ name, kind }) => kind === "number" && name !== user && name !== item)?.name;
  if (name !== undefined)
    throw new RecsmithError(
      `Column ${quoted(name)} of ${labelOf(files)} may give the lists' order. Say ${option("listColumns", { score: name })} or ${option("listColumns", { rank: name })} or, for the order of the rows, ${option("listColumns", { rank: null })}.`,
    );
}
