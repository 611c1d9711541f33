// A column's name is only a guess at its role. Here each guess meets the data.

import { columnOption } from "../../base/option-names.ts";
import type { Run } from "../../base/run.ts";
import type { Engine } from "../../engine/engine.ts";
import { fetchSample } from "../../engine/query.ts";
import { hasColumn, type InputFile, isOwnName, plainName, scalarNames } from "../../io/input-files.ts";
import { textOf } from "../../io/value.ts";
import type { FoundRoles, Role, Roles, Sought } from "../roles.ts";
import type { Checking, Finding } from "./evidence.ts";
import { checkItem, checkScalar, checkSession, checkUser } from "./ids.ts";
import { checkEvent, checkPosition, checkRating, checkWeight } from "./labels.ts";

const SAMPLE_CELLS = 200_000;

/** In this order, since each goes by those before it. */
const CHECKS: Record<
  "item" | "user" | "session" | "event" | "rating" | "weight" | "position",
  (checking: Checking) => Finding | Promise<Finding>
> = {
  item: checkItem,
  user: checkUser,
  session: checkSession,
  event: checkEvent,
  rating: checkRating,
  weight: checkWeight,
  position: checkPosition,
};

export interface Doubts {
  /** What the user has said, which is not checked. */
  readonly given: Roles;
  readonly sought: Sought;
  /** Hears each question. The guess then stands. */
  onDoubt(doubt: string): void;
  /** Hears why a guess was corrected. */
  onReason?(role: Role, reason: string): void;
}

/** Gives the roles that the data corrects. A list as an id is refused whoever chose it. */
export async function checkRoles(
  engine: Engine,
  files: readonly InputFile[],
  found: FoundRoles,
  { given, sought, onDoubt, onReason }: Doubts,
  run: Run,
): Promise<Roles> {
  const file = files.reduce((longest, one) => (one.rows > longest.rows ? one : longest));
  const { columns } = await fetchSample(
    engine,
    file.table,
    Math.min(5000, Math.max(200, SAMPLE_CELLS / file.names.length)),
  );
  const sample = new Map(
    file.names.map((name, place) => [
      name,
      Array.from(columns[`c${place}`], (cell) => (cell === null ? null : textOf(cell).trim())),
    ]),
  );
  for (const role of ["user", "item"] as const) checkScalar(file, role, found[role], sample);
  const corrections: { [R in Role]?: string | null } = {};
  for (const [role, check] of Object.entries(CHECKS) as [Role, (typeof CHECKS)["item"]][]) {
    if (given[role] !== undefined || ![...sought.needed, ...sought.optional].includes(role)) continue;
    const roles: FoundRoles = Object.fromEntries(
      Object.entries({ ...found, ...corrections }).filter(([, name]) => name !== null),
    );
    const used = new Set(Object.values(roles).map(plainName));
    // A tracker's nested fields are full of small numbers and of words such as "click".
    const considered = scalarNames(file).filter(
      (name) => !file.nesting?.fields.has(name) || ["item", "user", "session"].includes(role),
    );
    const unused = considered.filter(
      (name) => isOwnName(file, name) && !used.has(plainName(name)) && files.every((one) => hasColumn(one, name)),
    );
    const finding = await check({ engine, file, files, sample, roles, unused });
    if (finding?.isOpen) onDoubt(finding.reason);
    if (!finding || finding.isOpen) continue;
    run.onNote(`${finding.reason} Change with ${columnOption(role)}.`);
    onReason?.(role, finding.reason);
    corrections[role] = finding.column;
  }
  return corrections;
}
