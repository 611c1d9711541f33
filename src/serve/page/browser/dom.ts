// The parts that every section is made of. Text only ever becomes a text node, so no id or title can be markup.

export type Child = Node | string | false | undefined;
export type Tone = "good" | "unsure" | "bad" | "plain";

export const byId = <Kind extends HTMLElement = HTMLElement>(id: string): Kind => document.getElementById(id) as Kind;

const present = (children: readonly Child[]) => children.filter((child) => child !== false && child !== undefined);

/** `element("p.soft", "Hello")`: a tag, any classes, and the children. */
export function element(selector: string, ...children: Child[]): HTMLElement {
  const [tag, ...classes] = selector.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  made.append(...present(children));
  return made;
}

export function withAttributes(made: HTMLElement, attributes: Readonly<Record<string, string>>): HTMLElement {
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

/** The page's policy refuses a style attribute, and allows this. */
export function styled(made: HTMLElement, style: Partial<CSSStyleDeclaration>): HTMLElement {
  Object.assign(made.style, style);
  return made;
}

export const code = (text: string) => element("code", text);
export const card = (title: string, ...children: Child[]) => element("div.card", element("h3", title), ...children);
export const empty = (title: string, ...advice: Child[]) =>
  element("div.card.empty", element("h3", title), element("p", ...advice));
export const notice = (tone: Tone, title: string, ...detail: Child[]) =>
  element(`p.notice.${tone}`, element("strong", title), ...detail);
export const disclosure = (title: string, ...children: Child[]) =>
  element("details", element("summary", title), ...children);

/** Each row's first cell heads it. On a phone the others wrap under their labels. A long one scrolls, by keyboard too. */
export function table(label: string, head: readonly string[], rows: readonly (readonly Child[])[]): HTMLElement {
  const heading = (scope: string, cell: Child) => withAttributes(element("th", cell), { scope });
  const lines = rows.map(([first, ...rest]) =>
    element(
      "tr",
      heading("row", first),
      ...rest.map((cell, place) => withAttributes(element("td", cell), { "data-label": head[place + 1] })),
    ),
  );
  const whole = element(
    "table",
    element("thead", element("tr", ...head.map((cell) => heading("col", cell)))),
    element("tbody", ...lines),
  );
  return withAttributes(element("div.scroll", whole), { tabindex: "0", role: "group", "aria-label": label });
}

const drawn = new WeakMap<HTMLElement, string>();

/** Replaces the contents if they have changed, and keeps what is open, scrolled to and in focus. */
export function redraw(parent: HTMLElement, ...children: Child[]): void {
  const fresh = element("div", ...children);
  if (drawn.get(parent) === fresh.innerHTML) return;
  drawn.set(parent, fresh.innerHTML);
  const parts = () => [...parent.querySelectorAll<HTMLElement>("details, summary, .scroll")];
  const before = parts().map((part) => ({
    isOpen: part.hasAttribute("open"),
    hasFocus: part === document.activeElement,
    scroll: { left: part.scrollLeft, top: part.scrollTop },
  }));
  parent.replaceChildren(...fresh.childNodes);
  for (const [place, part] of parts().slice(0, before.length).entries()) {
    const { isOpen, hasFocus, scroll } = before[place];
    part.toggleAttribute("open", isOpen);
    part.scrollTo(scroll);
    if (hasFocus) part.focus({ preventScroll: true });
  }
}
