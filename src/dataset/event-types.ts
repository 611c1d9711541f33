const VIEW = 1;
const WISH = 2;
const CART = 3;
export const CHECKOUT = 4;
export const PURCHASE = 6;

/** The weight of a type that is not known: it shows interest, as a view does. */
export const UNKNOWN_EVENT_WEIGHT = VIEW;

const CONSUMING = /\b(play|watch|listen|read)/;

/**
 * The first pattern found in the type's words gives its weight. 0 is no sign of interest, and a negative weight
 * cancels an earlier event of the same positive weight. Undoing comes first: "remove from cart" holds "cart".
 */
const PATTERNS: readonly (readonly [RegExp, number])[] = [
  [
    /\b(impression|impr|shown|displayed|exposure|served|skip|dismiss|hid(e|den)|block(ed)?\b|ignore|abandon|fail|(not|un)interest|don ?t\b|not?\b)|\b(item|product) list\b/,
    0,
  ],
  [
    /\b(un|dis)(like|fav|save|follow|bookmark)|\b(down ?vote|thumbs? ?down)|^(down|negative)$|\b(remov|delet).*(wish|fav|bookmark)|(wish|fav|bookmark).*\b(remov|delet)/,
    -WISH,
  ],
  [/\b(remov|delet|uncart)/, -CART],
  [/\b(refund|return(?!ing)|cancel|chargeback)/, -PURCHASE],
  [/\badd.*(cart|basket|bag)/, CART],
  [/\b(view|pageview|pv\b|click|detail|visit|open)/, VIEW],
  [
    /\b(purchas|buy|bought|order|transaction|sale\b|sold|paid|conversion)|\bcheckout complet|\bcomplet\w* checkout/,
    PURCHASE,
  ],
  [/\b(checkout|payment)/, CHECKOUT],
  [/cart|basket|\bbag\b|\batc\b|\bproduct added$/, CART],
  [/\b(like|fav|save|follow|bookmark|share|upvote|thumbs? up)|wish|^(up|positive)$/, WISH],
  [CONSUMING, VIEW],
];

const wordsIn = (type: string): string =>
  type
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .replace(/[\W_]+/g, " ")
    .toLowerCase();

export function knownEventWeight(type: string): number | undefined {
  const words = wordsIn(type);
  return PATTERNS.find(([pattern]) => pattern.test(words))?.[1];
}

const REJECTION =
  /\b(dislik|down ?vote|thumbs? ?down|not ?interest|uninterest|not for me|(do not|don ?t) (show|recommend)|hid(e|den)\b|dismiss|block(ed)?\b)/;

/** Whether the user asks not to be shown the item. To take a like back, or to skip, says less. */
export const isRejection = (type: string): boolean =>
  REJECTION.test(wordsIn(type)) && !/\b(un|undo|remov\w*|delet\w*)\b/.test(wordsIn(type));

/** Whether it is what a service with nothing to sell would log in place of a purchase. */
export const isConsumption = (type: string): boolean => CONSUMING.test(wordsIn(type));
