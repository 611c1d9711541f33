// Features for a log of impressions. What was shown is known at once, even in a file that has no labels, so it tells what
// is new, what is in fashion and what a user has passed over.

import type { ClassifiedColumn } from "./classify.ts";
import { call, constant, input, type Named, options, type Term } from "./recipe.ts";
import type { Terms } from "./terms.ts";

const HALF_LIVES = ["3m", "30m", "4h", "2d"];
/** The half-life of what is said about an item's showings, such as the share of them on a phone. */
const RECENT = "3h";
/** The time that an item took for its last so many showings is a rate that suits busy and quiet logs alike. */
const SHOWINGS = [5, 50];
const MOST_CONTEXTS = 3;
/** Whole numbers with at most so many values may stand for a category. A column with more may name items. */
const MOST_LEVELS = 8;

const known = ({ values }: ClassifiedColumn): unknown[] =>
  Array.from<unknown>(values).filter((value) => value !== null && !Number.isNaN(value));

/** The other columns that name an item, such as the one whose page showed the list, each with whether that is the row's own. */
function anchors(terms: Terms): { name: string; isOwn: Term }[] {
  const item = terms.columnOf("item");
  if (!item) return [];
  const ids = new Set(known(item));
  const asText = (name: string) => call("cross", terms.key([name]));
  return terms.columns.flatMap((column) => {
    const { name, role, joinedOn, meaning, kind } = column;
    if (role || joinedOn || meaning === "useless" || !["id", "number"].includes(kind)) return [];
    const given = known(column);
    const named = given.filter((value) => ids.has(`${value}`));
    if (named.length < given.length / 2 || new Set(named).size <= MOST_LEVELS) return [];
    return { name, isOwn: call("equal", asText(name), asText(item.name)) };
  });
}

export const anchorFeatures = (terms: Terms): Named[] =>
  anchors(terms).map(({ name, isOwn }) => [`${name}_is_own`, isOwn]);

function isContext(column: ClassifiedColumn): boolean {
  if (column.meaning !== "number") return column.meaning === "category";
  const levels = [...new Set(known(column))];
  return levels.length <= MOST_LEVELS && levels.every((level) => Number.isInteger(Number(level)));
}

const past = (at: Term, names: readonly string[], more: Readonly<Record<string, Term>> = {}): Term =>
  options({ by: names.length > 1 ? names.map(input) : input(names[0]), at, ...more });

/** How often and how lately the item was shown: to anyone, to this user, and in this session. */
export function exposureFeatures(terms: Terms, at: Term): Named[] {
  const [user, item, session] = (["user", "item", "session"] as const).map((role) => terms.columnOf(role)?.name);
  const shown = (...names: string[]) => call("count", past(at, names));
  const idle = (...names: string[]) => call("timeSinceLast", past(at, names));
  const age = (...names: string[]) => call("timeSinceFirst", past(at, names));
  const visitors = [user, session].flatMap((name) => name ?? []);
  const activity = visitors.flatMap((name): Named[] => [
    [`${name}_shown`, shown(name)],
    [`${name}_idle`, idle(name)],
  ]);
  if (!item) return activity;

  const showings = constant("showings", call("decayedCount", past(at, [item], { halfLife: RECENT })));
  const shareOfShowings = (test: Term) =>
    call(
      "divide",
      call("decayedCount", past(at, [item], { halfLife: RECENT, weight: call("asNumber", test) })),
      showings,
    );
  const ofItem: Named[] = [
    [`${item}_shown`, shown(item)],
    [`${item}_idle`, idle(item)],
    [`${item}_age`, age(item)],
    ...HALF_LIVES.map((halfLife): Named => {
      const all = call("decayedCount", options({ at, halfLife }));
      return [`${item}_share_${halfLife}`, call("divide", call("decayedCount", past(at, [item], { halfLife })), all)];
    }),
    ...SHOWINGS.map(
      (steps): Named => [`${item}_time_for_${steps}`, call("difference", at, past(at, [item], { steps }))],
    ),
  ];

  // An item that is shown mostly on other devices, or to other kinds of user, is out of place here.
  const contexts = [
    ...anchors(terms).map(({ name }) => ({ name, key: call("isNull", input(name)) })),
    ...terms.columns
      .filter((column) => column.joinedOn !== item && isContext(column))
      .map(({ name }) => ({ name, key: terms.key([name]) })),
  ];
  const inContext = contexts.slice(0, MOST_CONTEXTS).map(({ name, key }): Named => {
    const alike = call("decayedCount", options({ by: [input(item), key], at, halfLife: RECENT }));
    return [`${item}_share_in_${name}`, call("divide", alike, showings)];
  });
  const anchored = anchors(terms).flatMap(({ name, isOwn }): Named[] => [
    [`${item}_share_as_${name}`, shareOfShowings(isOwn)],
    ...(user ? [[`${user}_x_${item}_as_${name}`, call("sum", isOwn, past(at, [user, item]))] as const] : []),
  ]);

  const toVisitors = visitors.flatMap((name): Named[] => [
    [`${name}_x_${item}_shown`, shown(name, item)],
    [`${item}_share_new_to_${name}`, shareOfShowings(call("equal", shown(name, item), 0))],
  ]);
  const toUser: Named[] = user
    ? [
        [`${user}_x_${item}_idle`, idle(user, item)],
        [`${user}_x_${item}_age`, age(user, item)],
        // Below 0 if the item has appeared since the user's last request, and 0 if that request showed it.
        [`${item}_age_at_last_request`, call("subtract", age(item), idle(user))],
        [`${item}_idle_at_last_request`, call("subtract", idle(user, item), idle(user))],
      ]
    : [];
  return [...activity, ...ofItem, ...inContext, ...anchored, ...toVisitors, ...toUser];
}
