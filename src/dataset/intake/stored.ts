// The events of a store that the files lack, as one more file with the same columns.

import { checkpoint, type Run } from "../../base/run.ts";
import { counted, listed, quoted } from "../../base/words.ts";
import type { Engine } from "../../engine/engine.ts";
import { batchOf } from "../../engine/query.ts";
import { type Batch, isTextual, type Kind, type Row, type Schema, type Value } from "../../expr/tree.ts";
import { withFields } from "../../io/flat-row.ts";
import { type InputFile, plainName } from "../../io/input-files.ts";
import { guessKinds } from "../../io/kinds.ts";
import { Unreadable, valueReader } from "../../io/value.ts";
import type { Link, Logged } from "../../store/entries.ts";
import { type Cells, type EventEntry, isEvent, isGuests } from "../../store/entries.ts";
import { firstLinks, isLink } from "../../store/links.ts";
import { pagesOf, type Store } from "../../store/store.ts";
import { orMissing } from "../attributes/cells.ts";
import { EventSchema } from "../event-schema.ts";
import { type FoundRoles, ROLE_KINDS, ROLES } from "../roles.ts";
import type { Deduplicator } from "./deduplicator.ts";

/** What a store's events have, up to where its log ends now. */
export interface Survey {
  readonly earliest: number;
  readonly types: ReadonlySet<string>;
  readonly hasGuests: boolean;
}

export async function survey(store: Store, run: Run): Promise<Survey> {
  const found = { earliest: Number.POSITIVE_INFINITY, types: new Set<string>(), hasGuests: false };
  for await (const { entries, until, head } of pagesOf(store, 0)) {
    await checkpoint(run, { stage: "Reading the store", done: until, total: head });
    for (const event of entries.filter(isEvent)) {
      found.earliest = Math.min(found.earliest, event.time);
      found.hasGuests ||= isGuests(event) && event.row.session !== undefined;
      if (typeof event.row.event === "string") found.types.add(event.row.event);
    }
  }
  return found;
}

export interface StoredColumns {
  readonly roles: FoundRoles;
  /** The cells that stand for those that an event lacks. */
  readonly usual: Cells;
  /** By column: its kind and how it is written, where that is known, and another name that an event may give it. */
  readonly columns: Readonly<
    Record<string, { readonly kind: Kind; readonly columnFormat?: string; readonly name?: string }>
  >;
  isDeleted(event: EventEntry): boolean;
}

/** The events that the deduplicator admits, in the first file's columns, and the position up to which the store was read. */
export async function storedEvents(
  engine: Engine,
  store: Store,
  files: readonly InputFile[],
  deduplicator: Deduplicator,
  { roles, usual, columns: declared, isDeleted }: StoredColumns,
  run: Run,
): Promise<{ file: InputFile; position: number; links: Map<string, Link> }> {
  const { names } = files[0];
  const eventSchema = new EventSchema(roles);
  const guesses = await guessKinds(engine, files);
  const columns = names.map((name, place) => {
    const own = ROLES.filter((role) => roles[role] === name);
    const known = Object.hasOwn(declared, name) ? declared[name] : undefined;
    const guessed = guesses.find(({ from }) => from === name || from === place + 1)?.kind;
    const kind = known?.kind ?? (own.length > 0 ? ROLE_KINDS[own[0]] : (guessed ?? "text"));
    return {
      name,
      own,
      kind,
      fields: [name, known?.name ?? name].map(plainName),
      read: valueReader(kind, known?.columnFormat),
    };
  });
  // Cells are read here, one by one, since each event may write its own in another way.
  const schema: Schema = Object.fromEntries(
    columns.map(({ kind }, place) => [`c${place}`, isTextual(kind) ? "text" : kind]),
  );
  // An earlier model took these fields unread, and nobody can mend a stored event.
  const unreadable = new Map<string, number>();

  function cellsOf({ row, time, id }: EventEntry): Row {
    const named: Cells = { ...eventSchema.named(row), id, time: new Date(time) };
    const others = new Map(Object.entries(withFields(row, () => true)).map(([name, cell]) => [plainName(name), cell]));
    const cells = columns.map(({ name, own, fields, read }) => {
      const given = [...own.map((role) => named[role]), ...fields.map((field) => others.get(field))];
      const cell = read(given.find((one) => one !== undefined));
      if (cell instanceof Unreadable) unreadable.set(name, (unreadable.get(name) ?? 0) + 1);
      return orMissing(cell) ?? (usual[own[0]] as Value | undefined) ?? null;
    });
    return Object.fromEntries(cells.map((cell, place) => [`c${place}`, cell]));
  }

  const links: Logged<Link>[] = [];
  let position = 0;
  let rows = 0;
  async function* batches(): AsyncGenerator<Batch> {
    for await (const { entries, until } of pagesOf(store, 0)) {
      run.signal.throwIfAborted();
      const events = entries.filter(isEvent).filter((event) => !isDeleted(event) && deduplicator.admit(event));
      links.push(...entries.filter(isLink));
      [position, rows] = [until, rows + events.length];
      yield batchOf(events.map(cellsOf), schema);
    }
  }
  const table = await engine.load(schema, batches());
  run.onNote(
    `Kept ${counted(rows, "event")} of the store at ${store.label}, and matched ${deduplicator.matched.toLocaleString("en-US")} more with copies in the files.`,
  );
  const faults = [...unreadable.values()].reduce((sum, count) => sum + count, 0);
  if (faults > 0)
    run.onNote(
      `Taken as missing, since the files have another kind of value there: ${counted(faults, "stored cell")} of ${listed([...unreadable.keys()].map(quoted))}.`,
    );
  return {
    file: { label: "the store", format: "read", layout: { format: "json" }, names, rows, table },
    position,
    links: firstLinks(links),
  };
}
