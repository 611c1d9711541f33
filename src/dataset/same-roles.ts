// Files with different columns, such as orders and clicks, make one log: each gets the first one's name for every role.

import { RecsmithError } from "../base/errors.ts";
import { groupBy } from "../base/grouping.ts";
import { columnOption } from "../base/option-names.ts";
import type { Run } from "../base/run.ts";
import { listed, quoted } from "../base/words.ts";
import type { Engine } from "../engine/engine.ts";
import { type Expr, literal } from "../expr/tree.ts";
import {
  type ColumnRef,
  cellOf,
  hasColumn,
  type InputFile,
  isHeaderless,
  labelOf,
  scalarNames,
  withColumns,
} from "../io/input-files.ts";
import { anonymousAmong, tiersAmong } from "./role-names.ts";

const ROLES = ["user", "item", "time", "event", "rating", "weight", "session"] as const;
type Role = (typeof ROLES)[number];

/** Each role's column in a file: the given one if it has that, and otherwise by its name. */
function rolesIn(
  file: InputFile,
  given: Partial<Record<Role, ColumnRef | null>>,
  shared: ReadonlyMap<Role, string>,
): Map<Role, string> {
  const roles = new Map<Role, string>();
  const names = scalarNames(file);
  for (const role of ROLES.filter((one) => given[one] !== null)) {
    const named = [given[role], shared.get(role)].find((name) => typeof name === "string" && hasColumn(file, name));
    const taken = new Set([...roles.values(), ...(role === "user" ? anonymousAmong(names) : [])]);
    const tiers = tiersAmong(names, role).map((tier) => tier.filter((name) => !taken.has(name)));
    const found = named === undefined ? (tiers.find(({ length }) => length > 0) ?? []) : [`${named}`];
    if (found.length > 1 && shared.has(role))
      throw new RecsmithError(
        `Any of ${listed(found.map(quoted))} in ${file.label} could be the ${role}, which other files have as ${quoted(`${shared.get(role)}`)}. Choose with ${columnOption(role)}.`,
      );
    if (found.length === 1) roles.set(role, found[0]);
  }
  return roles;
}

export function withSameRoles(
  engine: Engine,
  files: readonly InputFile[],
  given: Partial<Record<Role, ColumnRef | null>>,
  run: Run,
): InputFile[] {
  const layouts = [...groupBy(files, ({ names }) => JSON.stringify(names)).values()];
  if (layouts.length < 2 || files.some(isHeaderless)) return [...files];
  // A name that the user gave is that of whichever file has it.
  const shared = new Map<Role, string>(
    ROLES.flatMap((role) => {
      const name = given[role];
      return typeof name === "string" && files.some((file) => hasColumn(file, name)) ? [[role, name] as const] : [];
    }),
  );
  const found = layouts.map(([file]) => {
    const roles = rolesIn(file, given, shared);
    for (const [role, name] of roles) if (!shared.has(role)) shared.set(role, name);
    return roles;
  });
  if (!shared.has("item")) return [...files];
  const anonymous = layouts.map(([file]) => anonymousAmong(scalarNames(file))[0]);
  const sharedAnonymous = anonymous.find((name) => name !== undefined);

  const aligned = new Map<InputFile, InputFile>();
  for (const [place, group] of layouts.entries()) {
    const lacking = [...shared].filter(([, name]) => !hasColumn(group[0], name));
    // A tracker's file for one day may have nothing but page views, and so only some of the other files' fields.
    const own = group[0].names.filter((name) => !group[0].nesting?.fields.has(name));
    const isPart =
      group[0].layout.format === "json" &&
      layouts.some(([other], at) => found[at].has("item") && own.every((name) => hasColumn(other, name)));
    const needed = isPart && !found[place].has("item") ? [] : lacking;
    for (const [role, name] of needed) checkCanLack(group, role, name, found[place], anonymous[place] !== undefined);
    const renamed = lacking.flatMap(([role, name]) =>
      found[place].has(role) ? `${quoted(`${found[place].get(role)}`)} as ${quoted(name)}` : [],
    );
    if (renamed.length > 0) run.onNote(`In ${labelOf(group)}, read ${renamed.join(", ")}.`);
    const sources = new Map(lacking.map(([role, name]) => [name, found[place].get(role)]));
    if (sharedAnonymous !== undefined && !hasColumn(group[0], sharedAnonymous))
      sources.set(sharedAnonymous, anonymous[place]);
    for (const file of group) {
      const cell = (name?: string): Expr => (name === undefined ? literal(null, "text") : cellOf(file, name));
      aligned.set(file, withColumns(engine, file, new Map([...sources].map(([name, from]) => [name, cell(from)]))));
    }
  }
  return files.map((file) => aligned.get(file) as InputFile);
}

/** A missing quantity is 1, and a missing session is none. Without the rest, a file's rows would all be skipped, or misread. */
function checkCanLack(
  files: readonly InputFile[],
  role: Role,
  name: string,
  own: ReadonlyMap<Role, string>,
  hasAnonymous: boolean,
): void {
  const isGuests = role === "user" && (hasAnonymous || own.has("session"));
  const isRatedByType = role === "rating" && own.has("event");
  if (own.has(role) || isGuests || isRatedByType || role === "weight" || role === "session") return;
  const advice = role === "event" ? "Give its type, as in purchase=FILE" : `Name it with ${columnOption(role)}`;
  throw new RecsmithError(
    `${labelOf(files)} has no column ${quoted(name)}, nor another for the ${role}. Its columns are ${listed(files[0].names.map(quoted))}. ${advice}.`,
  );
}
