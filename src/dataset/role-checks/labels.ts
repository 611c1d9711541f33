// Whether a column that says what an event meant has gone unread, or is read as what it is not.

import { columnOption } from "../../base/option-names.ts";
import { listed, quoted } from "../../base/words.ts";
import { plainName } from "../../io/input-files.ts";
import { wordsOf } from "../../io/kinds.ts";
import { valueReader } from "../../io/value.ts";
import { CHECKOUT, knownEventWeight } from "../event-types.ts";
import { type Checking, cellsOf, type Finding, isAttribute, TELLING_ROWS } from "./evidence.ts";

const anyOf = (words: string): RegExp => new RegExp(`(^|[^a-z])(${words.replaceAll(" ", "|")})s?([^a-z]|$)`);

/** A shop has pages that are called "cart" and "wishlist". */
const PLACE_NAME = anyOf("page screen placement location referrer widget shelf");
const TYPE_NAME = /(^|[^a-z])(event|action|interaction|activity|behaviou?r|feedback|verb)s?([^a-z]|$)|^(type|kind)$/;
/** Whether a field of this name holds the event's type, if its values are types. */
export const isTypeName = (name: string): boolean => TYPE_NAME.test(wordsOf(name));

export function checkEvent(checking: Checking): Finding {
  if (checking.roles.event !== undefined) return undefined;
  const typed = checking.unused.filter((name) => {
    const values = [...new Set(cellsOf(checking.sample, name))].filter((cell) => cell !== null);
    const weights = values.flatMap((value) => (value.length <= 40 ? (knownEventWeight(value) ?? []) : []));
    // An order that is paid, refunded or cancelled was placed all the same.
    const isOrdersState =
      /status|state/i.test(name) && weights.every((weight) => weight === 0 || Math.abs(weight) >= CHECKOUT);
    return (
      !isOrdersState &&
      values.length <= 20 &&
      weights.length >= values.length / 2 &&
      new Set(weights).size > 1 &&
      (isTypeName(name) || !PLACE_NAME.test(wordsOf(name))) &&
      !isAttribute(checking, name, "item", "user")
    );
  });
  const name = typed.find(isTypeName) ?? typed[0];
  if (name === undefined) return undefined;
  const values = listed(
    [...new Set(cellsOf(checking.sample, name))].flatMap((cell) => (cell === null ? [] : quoted(cell))),
  );
  return isTypeName(name)
    ? { column: name, reason: `Column ${quoted(name)} has ${values}, so it is the event's type.` }
    : {
        column: name,
        isOpen: true,
        reason: `Column ${quoted(name)} has ${values}, which look like types of event. If they are, say ${columnOption("event", name)}, and if not, turn it off with ${columnOption("event", null)}`,
      };
}

const RATED = anyOf("rating star rated? review(ed)? bewertung valoracion calificacion puntuacion");
const VALUED = anyOf("score value grade vote note nota feedback liked thumb");
const UNRATED = anyOf(
  "hour day weekday week month year position rank count size price age id quantity qty avg average mean total num has seller vendor shop store credit risk content",
);
/** A name with any other word may be a rating of something else. */
const PLAINLY_RATED =
  /^(user|customer|item|product|book|movie|overall|event)?(ratings?|stars?(rating)?|review(score|rating|stars)?|bewertung)(value|score)?$/;

const readNumber = valueReader("number");

/** Whether a column has a short scale, and says or looks as if it held ratings. */
function asRating(checking: Checking, name: string): Finding {
  const cells = cellsOf(checking.sample, name);
  const types = cellsOf(checking.sample, checking.roles.event);
  const words = wordsOf(name);
  const filled = [...cells.keys()].filter((row) => cells[row] !== null);
  const ofRatings = filled.filter((row) => RATED.test(wordsOf(types[row] ?? "")));
  const values = (ofRatings.length > 0 ? ofRatings : filled)
    .map((row) => cells[row])
    .map((cell) => readNumber(cell)) as number[];
  const scale = [...new Set(values)];
  const most = RATED.test(words) || /score|grade/.test(words) ? 100 : 10;
  const isStep = (value: unknown) =>
    typeof value === "number" && value >= -1 && value <= most && Number.isInteger(2 * value);
  if (scale.length < 2 || !scale.every(isStep) || UNRATED.test(words)) return undefined;
  const top = Math.max(...scale);
  // Ratings lean to the top of their scale, where counts and places lean to the bottom.
  const looksRated =
    values.length >= TELLING_ROWS &&
    scale.length >= 4 &&
    (top === 5 || top === 10) &&
    values.filter((value) => value > 0.6 * top).length > values.length / 2 &&
    !isAttribute(checking, name, "item", "user");
  const isPlain = PLAINLY_RATED.test(plainName(name));
  const isNamed = isPlain || ((RATED.test(words) || VALUED.test(words)) && !isAttribute(checking, name, "user"));
  if (!isNamed && !looksRated) return undefined;
  const seen = `Column ${quoted(name)} runs from ${Math.min(...scale)} to ${top}`;
  // One that never changes for an item may be the shop's own mean.
  if (ofRatings.length === filled.length || (isPlain && !isAttribute(checking, name, "item")))
    return { column: name, reason: `${seen}, and is the rating.` };
  return {
    column: name,
    isOpen: true,
    reason: `${seen}, as a rating would. If it is one, say ${columnOption("rating", name)}, and if not, turn it off with ${columnOption("rating", null)}`,
  };
}

/** If ratings went unread, what everyone rated worst would count as positive. */
export function checkRating(checking: Checking): Finding {
  if (checking.roles.rating !== undefined) return undefined;
  const findings = checking.unused.flatMap((name) => asRating(checking, name) ?? []);
  const sure = findings.filter(({ isOpen }) => !isOpen);
  if (sure.length < 2) return sure[0] ?? findings[0];
  const names = listed(sure.map(({ column }) => quoted(`${column}`)));
  return {
    column: null,
    isOpen: true,
    reason: `Any of ${names} could be the rating. Choose with ${columnOption("rating")}.`,
  };
}

/** In a shop, "weight" is often what the item weighs. */
export function checkWeight(checking: Checking): Finding {
  const { weight } = checking.roles;
  const isOwn =
    weight !== undefined &&
    plainName(weight) === "weight" &&
    new Set(cellsOf(checking.sample, weight)).size > 1 &&
    isAttribute(checking, weight, "item");
  return isOwn
    ? { column: null, reason: `Column ${quoted(weight)} is the same on all of an item's rows, so it is no quantity.` }
    : undefined;
}

/** Nobody scrolls further. */
const LAST_POSITION = 1000;

/** A "position" may be a job, and a "rank" the item's place among the best sellers. */
export function checkPosition({ roles: { position }, sample }: Checking): Finding {
  const isPlace = (cell: string) => /^-?\d+(\.0+)?$/.test(cell) && Number(cell) <= LAST_POSITION;
  const cells = cellsOf(sample, position).filter((cell) => cell !== null);
  return cells.filter(isPlace).length >= 0.95 * cells.length
    ? undefined
    : { column: null, reason: `Column ${quoted(`${position}`)} does not hold places in a list, so it is no position.` };
}
