// The events of a store that the files lack, as one more file with the same columns.

import { RecsmithError } from "../base/errors.ts";
import type { Run } from "../base/run.ts";
import { counted, listed, quoted } from "../base/words.ts";
import { asText } from "../data/attributes/cells.ts";
import { guessKinds } from "../data/read/kinds.ts";
import { rowReader } from "../data/read/row.ts";
import { plainName, type Sheet } from "../data/read/sheets.ts";
import { type FoundRoles, ROLE_KINDS, ROLES } from "../data/roles.ts";
import type { Engine } from "../engine/engine.ts";
import { batchOf } from "../engine/query.ts";
import type { Batch, Kind, Row, Schema } from "../expr/tree.ts";
import { Form } from "../live/form.ts";
import { type Files, Seam } from "../live/seam.ts";
import { type Cells, type EventEntry, isEvent } from "../store/entries.ts";
import { pagesOf, type Store } from "../store/store.ts";

/** What a server would know of the files, and the cells that stand for those that an event may lack. */
export interface Described {
  readonly roles: FoundRoles;
  readonly files: Files;
  readonly usual?: Cells;
}

function readableAs(kind: Kind): (text: string) => boolean {
  const read = rowReader(
    { cell: kind },
    { columns: {}, habits: { cell: kind === "number" ? "money" : "" }, required: [] },
  );
  return (cell) => {
    try {
      return read({ cell }) !== undefined;
    } catch (error) {
      if (error instanceof RecsmithError) return false;
      throw error;
    }
  };
}

export async function storedSheet(
  engine: Engine,
  store: Store,
  sheets: readonly Sheet[],
  { roles, files, usual }: Described,
  run: Run,
) {
  const [{ names }, form, guesses] = [sheets[0], new Form(roles), await guessKinds(engine, sheets)];
  const { store: id } = await store.since(0, 0);
  const seam = new Seam(files, undefined, id);
  const columns = names.map((name, place) => {
    const role = ROLES.find((one) => roles[one] === name);
    const kind = role ? ROLE_KINDS[role] : guesses.find(({ from }) => from === name || from === place + 1)?.kind;
    return { name, role, plain: plainName(name), isReadable: readableAs(kind ?? "text") };
  });
  const schema: Schema = Object.fromEntries(
    columns.map(({ role }, place) => [`c${place}`, role === "time" ? "time" : "text"]),
  );

  // An earlier model took these fields unread, and nobody can mend a stored event.
  const unreadable: string[] = [];
  function cellsOf({ row, time }: EventEntry): Row {
    const named = form.named(row);
    const others = new Map(Object.entries(row).map(([name, cell]) => [plainName(name), cell]));
    const cells = columns.map(({ name, role, plain, isReadable }) => {
      if (role === "time") return time;
      const cell = role ? named[role] : others.get(plain);
      const text = role && typeof cell === "string" ? cell : asText(cell);
      if (text !== null && isReadable(text)) return text;
      if (text !== null) unreadable.push(name);
      return asText(role && usual?.[role]);
    });
    return Object.fromEntries(cells.map((cell, place) => [`c${place}`, cell]));
  }

  let [position, rows] = [await seam.start(store), 0];
  async function* batches(): AsyncGenerator<Batch> {
    for await (const { entries, until } of pagesOf(store, position)) {
      run.signal.throwIfAborted();
      const events = entries.filter(isEvent).filter((event) => seam.admit(event));
      [position, rows] = [until, rows + events.length];
      yield batchOf(events.map(cellsOf), schema);
    }
  }
  const table = await engine.load(schema, batches());
  const owned = Number.isNaN(seam.until)
    ? "the pairs that they have"
    : `the time up to ${new Date(seam.until).toISOString()}`;
  run.onNote(`The files own ${owned}. The store at ${store.label} adds ${counted(rows, "event")}.`);
  if (unreadable.length > 0)
    run.onNote(
      `Taken as missing, since the files have another kind of value there: ${counted(unreadable.length, "stored cell")} of ${listed([...new Set(unreadable)].map(quoted))}.`,
    );
  const sheet: Sheet = { label: "the store", format: "json", layout: { format: "json" }, names, rows, table };
  return { sheet, read: { id, position } };
}
