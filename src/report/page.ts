// A page as HTML. Its charts take long to load, so this is imported only when one is drawn.

import { plotted } from "./charts.ts";
import { type Content, Html, html } from "./html.ts";
import { STYLE } from "./style.ts";
import {
  type Cell,
  type Chart,
  cellText,
  type Figure,
  type Page,
  pageOf,
  type Section,
  type Summary,
} from "./summary.ts";

export const reportPage = (summary: Summary): string => htmlPage(pageOf(summary));

/** The page runs no script and fetches nothing, and its policy tells the browser to hold it to that. */
export function htmlPage({ title, subject, verdict, headline = {}, sizes = {}, sections }: Page): string {
  const tiles = [
    ...Object.entries(headline).map(([name, value]) => [name, value.toFixed(3)]),
    ...Object.entries(sizes).map(([noun, count]) => [
      `${noun[0].toUpperCase()}${noun.slice(1)}s`,
      count.toLocaleString("en-US"),
    ]),
  ];
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>recsmith: ${title}</title>
<style>${new Html(STYLE)}</style>
<main>${verdict && html`<header class="${verdict.tone}"><p class="subject">recsmith report · ${title} · ${subject}</p><h1>${verdict.headline}</h1><p>${verdict.detail}</p></header>`}
<dl class="tiles">${tiles.map(([name, value]) => html`<div><dt>${name}</dt><dd>${value}</dd></div>`)}</dl>${sections.map(section)}</main>
</html>
`.text;
}

/** Plain tables take the notebook's own style. Charts need the page's, which a frame keeps from spreading to the notebook. */
export function notebookHtml(page: Page): string {
  const { title, verdict, sections } = page;
  if (verdict || sections.some(({ figures }) => figures.some(({ chart }) => chart)))
    return html`<iframe sandbox title="${title}" style="width:100%;height:640px;border:0" srcdoc="${htmlPage(page)}"></iframe>`
      .text;
  return html`${sections.map(section)}`.text;
}

function section({ title, intro = [], figures }: Section): Content {
  const drawn = figures
    .filter(({ rows }) => rows.length > 0)
    .map(
      (figure) =>
        html`<div class="${figure.chart ? "" : "wide"}">${figure.caption && html`<h3>${withCode(figure.caption)}</h3>`}${draw(figure)}</div>`,
    );
  const lines = [intro].flat().map((line) => html`<p class="intro">${withCode(line)}</p>`);
  // A title is for its figures, and goes when they do.
  return (
    (drawn.length > 0 || (!title && lines.length > 0)) &&
    html`<section>${title && html`<h2>${title}</h2>`}${lines}<div class="pair">${drawn}</div></section>`
  );
}

function draw({ caption = "", rows, chart }: Figure): Html {
  if (!chart) return table(rows);
  if (chart.type === "bars") return bars(rows, chart);
  if (chart.type !== "list") return plotted(caption, rows, chart);
  const entries = rows.map((row) => html`<li>${Object.values(row).map(shown)}</li>`);
  return chart.isOrdered ? html`<ol>${entries}</ol>` : html`<ul>${entries}</ul>`;
}

/** The options that a text names are in backticks. */
const withCode = (text: string): Content =>
  text.split(/`([^`]+)`/).map((part, place) => (place % 2 ? html`<code>${part}</code>` : part));

function shown(cell: Cell): Html {
  const aside = typeof cell === "object" && cell?.aside;
  return html`<bdi>${cellText(cell)}</bdi>${aside && html` <small><bdi>${aside}</bdi></small>`}`;
}

/** A column whose cells all start with a digit is set to the right. */
function table(rows: Figure["rows"]): Html {
  const names = Object.keys(rows[0]);
  const classOf = (name: string) => (rows.every((row) => /^(-?\d|$)/.test(cellText(row[name]))) ? "number" : "words");
  const cells = (row: (typeof rows)[number]) =>
    names.map((name) => html`<td class="${classOf(name)}">${shown(row[name])}</td>`);
  const head = names.map((name) => html`<th class="${classOf(name)}">${name}</th>`);
  return html`<div class="scroll"><table><thead><tr>${head}</tr></thead><tbody>${rows.map((row) => html`<tr>${cells(row)}</tr>`)}</tbody></table></div>`;
}

/** Not a drawing, so that a long label wraps, in any script. A row's further values are quiet bars below its first. */
function bars(rows: Figure["rows"], { values, marked }: Chart & { type: "bars" }): Html {
  const lengthOf = (cell: Cell) => Number(typeof cell === "object" ? cell?.value : cell) || 0;
  const most = Math.max(...rows.flatMap((row) => values.map((name) => lengthOf(row[name])))) || 1;
  const lines = rows.map((row, place) =>
    values.map((name, series) => {
      const label = series === 0 ? shown(Object.values(row)[0]) : html`<small>${name}</small>`;
      const tone = series > 0 || (marked ?? place) !== place ? "quiet" : "";
      const width = ((100 * lengthOf(row[name])) / most).toFixed(1);
      return html`<span>${label}</span><span><i class="${tone}" style="width:${width}%"></i></span><span class="number">${cellText(row[name])}</span>`;
    }),
  );
  return html`<div class="bars">${lines}</div>`;
}
