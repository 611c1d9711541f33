// A model folder of format 3, as format 4 has it.

import type { Stored } from "../base/folder.ts";
import { renamed } from "../base/grouping.ts";
import { fromPlainIds } from "../dataset/intake/deleted.ts";

const ARRAY_NAMES = {
  worth: "eventWeight",
  amount: "quantity",
  likes: "interactions",
  likers: "userCounts",
  traits: "features",
  lexicon: "vocabulary",
};

interface Version3 {
  readonly settings: {
    /** It listed the users whom it left out by their ids. */
    readonly intake?: { readonly deleted: [string, number][] };
    readonly ranking?: object;
    readonly rules?: { readonly labelling?: object };
  };
}

export function fromVersion3<Description extends object>({
  content,
  arrays,
}: Stored<Description>): Stored<Description> {
  const { settings } = content as Version3;
  const { intake, rules, ranking } = settings;
  const upgraded = {
    ...renamed(settings, { aim: "targetWeight", feeds: "featureColumns" }),
    ...(intake && { intake: { ...intake, deleted: fromPlainIds(intake.deleted) } }),
    ...(ranking && { ranking: { ...ranking, model: "gbdt" } }),
    ...(rules?.labelling && { rules: { ...rules, labelling: renamed(rules.labelling, { likes: "labelRules" }) } }),
  };
  const entries = Object.entries(arrays).map(([name, array]) => [
    name
      .replace(/^ranker\.forest\./, "ranker.scorer.")
      .replace(/\w+/g, (part) => ARRAY_NAMES[part as keyof typeof ARRAY_NAMES] ?? part),
    /^(items|users)\.columns$/.test(name)
      ? (array as object[]).map((column) => renamed(column, { habit: "columnFormat" }))
      : array,
  ]);
  return { content: { ...content, settings: upgraded }, arrays: Object.fromEntries(entries) };
}
