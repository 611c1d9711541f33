// Markup in which everything that is put in is text, unless it is itself markup.

export class Html {
  readonly text: string;

  constructor(text: string) {
    this.text = text;
  }
}

export type Content = Html | string | number | false | null | undefined | readonly Content[];

function render(content: Content): string {
  if (content instanceof Html) return content.text;
  if (Array.isArray(content)) return content.map(render).join("");
  if (content === false || content === null || content === undefined) return "";
  return `${content}`.replace(/[&<>"']/g, (special) => `&#${special.charCodeAt(0)};`);
}

export function html(strings: TemplateStringsArray, ...contents: Content[]): Html {
  return new Html(strings.map((markup, place) => markup + render(contents[place])).join(""));
}
