// What a user would be shown, or an item's page would have. Every request here is marked as a preview.

import { counted } from "../../../base/words.ts";
import type { itemProfile, userProfile } from "../../../online/profiles.ts";
import type { Recommendation } from "../../../pipeline/pipeline.ts";
import type { Status } from "../../status/schema.ts";
import { call } from "./api.ts";
import { byId, type Child, card, element, notice } from "./dom.ts";
import { date } from "./format.ts";
import { hostsHint, productCard } from "./product.ts";
import { reasonsFor } from "./reasons.ts";

export type Subject = "user" | "item";

interface Page {
  readonly shelves: readonly { readonly items: readonly Recommendation[] }[];
  readonly variant: string;
  readonly degraded?: string;
}

export interface Preview {
  readonly children: readonly Child[];
  readonly items: readonly string[];
}

const SHOWN_EVENTS = 9;
const IMPERSONAL = ["popular", "trending"];

function pageFor(request: object, { catalogue: { image, price } }: Status): Promise<Page> {
  const fields = [image, price].filter(Boolean);
  return call<Page>("v1/page", { ...request, ...(fields.length > 0 && { fields }), preview: true });
}

const profileOf = <Profile>(subject: Subject, id: string) =>
  call<Profile>(`v1/${subject}s/${encodeURIComponent(id)}?preview=true`);

function shelf(
  items: readonly Recommendation[],
  { catalogue }: Status,
  notesOf: (entry: Recommendation) => string[],
): Child[] {
  function open(item: string): void {
    byId<HTMLSelectElement>("subject").value = "item";
    byId<HTMLInputElement>("id").value = item;
    byId<HTMLFormElement>("ask").requestSubmit();
    // The button is about to go, and the keyboard's place would go with it.
    byId("another").focus();
  }
  if (items.length === 0) return [element("p.soft", "No item is left to show here.")];
  const cards = items.map((entry) => productCard(entry, catalogue, notesOf(entry), () => open(entry.item)));
  return [element("ol.products", ...cards), hostsHint(items, catalogue)];
}

function historyCard({ count, events }: ReturnType<typeof userProfile>): HTMLElement {
  const lines = events
    .slice(0, SHOWN_EVENTS)
    .map(({ item, title, event, time }: (typeof events)[number] & { title?: string }) =>
      element("li", title ?? item, element("small", [event, time && date(time)].filter(Boolean).join(" · "))),
    );
  const summary =
    count > 0 ? `${counted(count, "event")}, the latest first.` : "No events, so they get what any new visitor does.";
  return card("Their history", element("small", summary), element("ol.history", ...lines));
}

export async function previewUser(user: string, status: Status): Promise<Preview> {
  const [page, profile] = await Promise.all([
    pageFor({ user, shelves: ["for-you"], n: 8, explain: true }, status),
    profileOf<ReturnType<typeof userProfile>>("user", user),
  ]);
  const [{ items }] = page.shelves;
  const variant = status.variants.find((one) => one.variant === page.variant);
  const isHoldout = variant !== undefined && variant.model === undefined;
  // Such a list owes nothing to the user's items, even where its explanation names some.
  const isImpersonal = isHoldout || (page.variant === "default" && IMPERSONAL.includes(status.model.name ?? ""));
  const group = isHoldout ? ", so they get the most popular items." : ".";
  const list = card(
    `Recommended for ${user}`,
    variant && element("small", `In the experiment, this user is in “${page.variant}”${group}`),
    profile.hidden && notice("unsure", "This user is hidden", "They are treated as a new visitor."),
    page.degraded && notice("unsure", "Their latest events are missing", "The store is down."),
    ...shelf(items, status, (entry) => reasonsFor(isImpersonal ? { ...entry, fallback: true, because: [] } : entry)),
  );
  return { children: [element("div.with-aside", list, historyCard(profile))], items: items.map(({ item }) => item) };
}

export async function previewItem(item: string, status: Status): Promise<Preview> {
  const [page, { attributes, hidden }, ranked] = await Promise.all([
    pageFor({ item, shelves: ["similar", "together"], n: 4 }, status),
    profileOf<NonNullable<ReturnType<typeof itemProfile>>>("item", item),
    // Only a list says which column is the title.
    call<Page["shelves"][number]>("v1/rank", { items: [item], preview: true }),
  ]);
  const title = ranked.items.find((entry) => entry.item === item)?.title;
  const [similar, together] = page.shelves.map(({ items }) => items);
  const noting = (usual: string) => (entry: Recommendation) => (entry.fallback ? reasonsFor(entry) : [usual]);
  const { image, price } = status.catalogue;
  const cells = Object.entries(attributes).filter(([name, cell]) => name !== image && name !== price && cell !== title);
  const described = productCard(
    { item, title, fields: attributes },
    status.catalogue,
    cells.map(([name, cell]) => `${name}: ${cell}`),
  );
  const lists = element(
    "div.stack",
    card(`Similar to ${title ?? item}`, ...shelf(similar, status, noting("Resembles this item."))),
    card(`Goes with ${title ?? item}`, ...shelf(together, status, noting("Chosen along with this item."))),
  );
  const aside = card(
    "This item",
    hidden && notice("unsure", "It is hidden", "It is in no list."),
    element("ul", described),
  );
  return {
    children: [element("div.with-aside.leading", aside, lists)],
    items: [...similar, ...together].map((one) => one.item),
  };
}
