// An item as a shop would show it.

import type { Recommendation } from "../../../pipeline/pipeline.ts";
import type { Status } from "../../status/schema.ts";
import { type Child, code, element, withAttributes } from "./dom.ts";
import { money } from "./format.ts";

type Catalogue = Status["catalogue"];
export type Product = Pick<Recommendation, "item" | "title" | "fields"> & { readonly rank?: number };

/** Undefined for a file's path, which only the machine that trained could open. */
function addressOf({ fields }: Product, { image }: Catalogue): URL | undefined {
  const cell = `${image && fields?.[image]}`;
  return /^(https?:\/\/|data:image\/)/i.test(cell) && URL.canParse(cell) ? new URL(cell) : undefined;
}

/** The page's policy is what keeps other hosts out. This spares it the attempts. */
function isAllowed({ protocol, host }: URL, { imageHosts }: Catalogue): boolean {
  const withPort = `${host}:${protocol === "https:" ? 443 : 80}`;
  return protocol === "data:" || imageHosts.includes(host) || imageHosts.includes(withPort);
}

/** The title's initial stands in for a picture that is missing, is not allowed or fails to load. */
function picture(product: Product, catalogue: Catalogue): HTMLElement {
  const address = addressOf(product, catalogue);
  const image =
    address && isAllowed(address, catalogue)
      ? withAttributes(element("img"), { alt: "", src: address.href })
      : undefined;
  image?.addEventListener("error", () => image.remove());
  const [initial = ""] = product.title ?? product.item;
  const rank = product.rank !== undefined && element("span.rank", `${product.rank}`);
  return withAttributes(element("div.picture", initial.toUpperCase(), image, rank), { "aria-hidden": "true" });
}

export function productCard(product: Product, catalogue: Catalogue, notes: readonly string[], onOpen?: () => void) {
  const { item, title, fields } = product;
  const price = catalogue.price && fields?.[catalogue.price];
  const name = element(onOpen ? "button" : "strong", title ?? item);
  if (onOpen) withAttributes(name, { title: "Preview this item's page" }).addEventListener("click", onOpen);
  return element(
    "li.product",
    picture(product, catalogue),
    name,
    element(
      "p",
      typeof price === "number" && `${money(price)} `,
      title !== undefined && element("span.soft", `#${item}`),
    ),
    ...notes.map((note) => element("small", note)),
  );
}

/** Says how to see the pictures that were left out. */
export function hostsHint(products: readonly Product[], catalogue: Catalogue): Child {
  const addresses = products.flatMap((product) => addressOf(product, catalogue) ?? []);
  const hosts = new Set(addresses.filter((address) => !isAllowed(address, catalogue)).map(({ host }) => host));
  return (
    hosts.size > 0 &&
    element(
      "small",
      `Pictures from ${[...hosts].join(", ")} are not loaded. If you trust that source, name it in `,
      code("--image-hosts"),
      ".",
    )
  );
}
