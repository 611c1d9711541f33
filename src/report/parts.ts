// The pieces that a report is put together from.

import { type Content, Html, html } from "./html.ts";
import { STYLE } from "./style.ts";

export const whole = (count: number): string => count.toLocaleString("en-US");
export const decimal = (value: number | null | undefined): string => value?.toFixed(4) ?? "";
export const percent = (share: number): string => `${(100 * share).toFixed(share < 0.1 ? 1 : 0)}%`;

/** The page runs no script and fetches nothing, and its policy tells the browser to hold it to that. */
export function page(title: string, ...body: Content[]): string {
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${title}</title>
<style>${new Html(STYLE)}</style>
<main>${body}</main>
</html>
`.text;
}

export interface Verdict {
  readonly tone: "good" | "unsure" | "bad";
  readonly headline: string;
  readonly detail: Content;
}

export function opening(
  subject: string,
  { tone, headline, detail }: Verdict,
  figures: Readonly<Record<string, string>>,
): Html {
  const tiles = Object.entries(figures).map(([name, value]) => html`<div><dt>${name}</dt><dd>${value}</dd></div>`);
  return html`<header class="${tone}"><p class="subject">${subject}</p><h1>${headline}</h1><p>${detail}</p></header>
<dl class="tiles">${tiles}</dl>`;
}

export function section(title: string, lead: Content, ...body: Content[]): Html {
  return html`<section><h2>${title}</h2>${lead && html`<p class="lead">${lead}</p>`}${body}</section>`;
}

export const sideBySide = (...parts: Content[]): Html =>
  html`<div class="pair">${parts.map((part) => part && html`<div>${part}</div>`)}</div>`;

export const captioned = (caption: string, ...body: Content[]): Html => html`<h3>${caption}</h3>${body}`;

export const bullets = (lines: readonly Content[]): Html =>
  html`<ul>${lines.map((line) => html`<li>${line}</li>`)}</ul>`;

/** The rows' keys are the headings. A column whose cells all start with a digit is set to the right. */
export function table(rows: readonly Readonly<Record<string, string>>[]): Html {
  const names = Object.keys(rows[0] ?? {});
  const classOf = (name: string) => (rows.every((row) => /^(-?\d|$)/.test(row[name])) ? "number" : "words");
  const cells = (row: (typeof rows)[number]) =>
    names.map((name) => html`<td class="${classOf(name)}">${row[name]}</td>`);
  const head = names.map((name) => html`<th class="${classOf(name)}">${name}</th>`);
  return html`<div class="scroll"><table><thead><tr>${head}</tr></thead><tbody>${rows.map((row) => html`<tr>${cells(row)}</tr>`)}</tbody></table></div>`;
}

interface Bar {
  readonly label: Content;
  readonly value: number;
  readonly shown: string;
  readonly marked?: boolean;
}

/** Not a drawing, so that a long label wraps, in any script. With no bar marked, all are. */
export function bars(rows: readonly Bar[]): Html {
  const most = Math.max(...rows.map(({ value }) => value)) || 1;
  const anyMarked = rows.some(({ marked }) => marked);
  const row = ({ label, value, shown, marked }: Bar) =>
    html`<span>${label}</span><span><i class="${anyMarked && !marked ? "quiet" : ""}" style="width:${((100 * value) / most).toFixed(1)}%"></i></span><span class="number">${shown}</span>`;
  return html`<div class="bars">${rows.map(row)}</div>`;
}
