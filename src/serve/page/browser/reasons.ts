// Why an item is in a list, in a shopkeeper's words.

import type { Recommendation } from "../../../pipeline/pipeline.ts";

/**
 * From the labels of the ranker's automatic features to what each is about. The first match counts. A feature can help by
 * being low as well as high, so these name the subject and claim no direction.
 */
const SUBJECTS: readonly (readonly [RegExp, string])[] = [
  [/^user's (?:share of likes|recent share) in the item's (.+)$/, "their interest in its $1"],
  [/^days from the user's last event in the item's (.+) to their last of all$/, "when they last looked at its $1"],
  [/^(rank|score) by trending|^item's .*(trend|share of events)/, "how much interest it has had lately"],
  [/^(rank|score) by transitions/, "what people look at next"],
  [/^(rank|score) by together/, "what people buy together"],
  [/^(rank|score) by content/, "its likeness to items they chose"],
  [/^(rank|score) by latest items|^score by .*, for the .*last item$/, "what they looked at last"],
  [/^(rank|score) by popular|^item's popularity$/, "how popular it is"],
  [/^(rank|score) by own /, "their own history with it"],
  [/^(rank|score) by /, "what similar users choose"],
  [/^agreement of the sources$/, "how well it fits their taste overall"],
  [/^price$/, "its price"],
  [/^price (against|within) /, "its price, beside what they usually choose"],
  [/^popularity against /, "how mainstream it is, for their taste"],
  [/^how overdue the item is|usual days between .*visits( with the item)?$/, "when they are due to need it again"],
  [/^item's events for each|users who return to it$/, "how often people come back to it"],
  [/^item's rate of the most valuable event$/, "how often interest in it pays off"],
  [/^item's age in days$/, "how new it is"],
  [/^days since the item's last event$/, "how much interest it has had lately"],
  [/ the item's users( are)?$/, "the kind of user that it attracts"],
  [/user.* the item\b|^strength of the user's like$/, "their own history with it"],
  [/^(user's|days since the user's|popularity of the user's|how overdue the user) /, "how they usually shop"],
  [/ live request$|^whether the request is live$/, "the time of the visit"],
];

/** A config's own feature keeps its name. */
function subjectOf(feature: string): string {
  for (const [pattern, subject] of SUBJECTS) {
    const match = pattern.exec(feature);
    if (match) return subject.replace("$1", () => match[1]);
  }
  return `“${feature.replaceAll("_", " ")}”`;
}

const inWords = (parts: readonly string[]) => new Intl.ListFormat("en-GB").format(parts.slice(0, 2));

/** In sentences. Only what raised the item is a reason for it. */
export function reasonsFor({ item, fallback, rule, because = [], features = [] }: Recommendation): string[] {
  if (rule === "pinned") return ["Pinned here by your rules."];
  const others = because.filter((other) => other.item !== item).map((other) => other.title ?? other.item);
  const helping = features.filter(({ effect }) => effect > 0).map(({ feature }) => subjectOf(feature));
  const sentences = [
    fallback && "Popular with other users.",
    others.length < because.length && "They have shown interest in it before.",
    others.length > 0 && `Because of their interest in ${inWords([...new Set(others)])}.`,
    helping.length > 0 && `Helped by ${inWords([...new Set(helping)])}.`,
    rule === "boosted" && "Boosted by your rules.",
  ];
  return sentences.filter((sentence) => sentence !== false);
}
