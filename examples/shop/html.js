// Templates that escape whatever is put into them, except other templates.

class Html {
  constructor(text) {
    this.text = text;
  }
}

function textOf(value) {
  if (value instanceof Html) return value.text;
  if (Array.isArray(value)) return value.map(textOf).join("");
  if (value === false || value === null || value === undefined) return "";
  return `${value}`.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}

export const html = (parts, ...values) => new Html(String.raw({ raw: parts }, ...values.map(textOf)));
