// Why each role has its column.

import { byNames, type FoundRoles, ROLES, type Roles } from "../dataset/roles.ts";
import { type InputFile, isHeaderless } from "../io/input-files.ts";
import type { RoleChoice } from "./report.ts";

/** `reasons` are those for which the data corrected a guess. */
export function choicesOf(
  files: readonly InputFile[],
  roles: FoundRoles,
  given: Roles,
  reasons: Readonly<Record<string, string>>,
): RoleChoice[] {
  const candidates = byNames(files, roles.label === undefined);
  return ROLES.flatMap((role) => {
    const column = roles[role];
    if (column === undefined) return [];
    const others = candidates(role).flat();
    const byGuess = isHeaderless(files[0])
      ? "Its place and its values."
      : role === "user" && column === roles.session
        ? "There is no user column, so each session is a user."
        : "Its name.";
    return {
      role,
      column,
      reason: given[role] === undefined ? (reasons[role] ?? byGuess) : "You named it.",
      runnerUp: others.find((name) => !Object.values(roles).includes(name)),
    };
  });
}
