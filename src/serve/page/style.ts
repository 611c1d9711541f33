/** Neighbouring series differ in lightness as well as in hue, for those who confuse hues. */
export const STYLE = `
:root {
  color-scheme: light dark;
  --page: #f5f6f8; --card: #fff; --ink: #171c24; --soft: #566070; --line: #e1e4ea; --edge: #8b94a3;
  --accent: #2458c6; --on-accent: #fff; --good: #157040; --unsure: #8a5700; --bad: #b92d26;
  --series0: #2f63d2; --series1: #e59a2b; --series2: #128a76; --series3: #bd86dd; --series4: #b8402f; --series5: #8b94a3;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #101318; --card: #191d24; --ink: #e9ebef; --soft: #a2abb9; --line: #2c323c; --edge: #6b7585;
    --accent: #86aefc; --on-accent: #0d1524; --good: #5fce8f; --unsure: #e8b757; --bad: #f58a82;
    --series0: #5c8ff0; --series1: #f0b357; --series2: #27a891; --series3: #d0a4ea; --series4: #e06a58; --series5: #7d8796;
  }
}
* { box-sizing: border-box; margin: 0; }
[hidden] { display: none !important; }
body { background: var(--page); color: var(--ink); font: 15px/1.45 system-ui, sans-serif; overflow-wrap: anywhere; }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px; }
h1 { display: flex; align-items: center; gap: 8px; font-size: 18px; } h1 svg { width: 22px; fill: var(--accent); }
h2 { font-size: 21px; letter-spacing: -.01em; } h3 { font-size: 16px; } h4 { font-size: 14px; }
code { font: 13px ui-monospace, monospace; background: var(--page); border: 1px solid var(--line); border-radius: 4px; padding: 1px 5px; }
ol, ul { list-style: none; padding: 0; }
.good { --tone: var(--good); } .unsure { --tone: var(--unsure); } .bad { --tone: var(--bad); } .plain { --tone: var(--soft); }
.soft, small, dt, thead th { color: var(--soft); } small { display: block; font-size: 13px; font-weight: 400; } .fault { color: var(--bad); }
.unseen { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); }

#simulated { position: sticky; top: 0; z-index: 2; padding: 6px 16px; text-align: center; font-size: 14px; background: #ffe3a1; color: #402c00; }
header, main { padding-inline: max(16px, 50% - 570px); }
header { display: flex; flex-wrap: wrap; align-items: center; gap: 4px 28px; padding-block: 10px; background: var(--card); border-bottom: 1px solid var(--line); }
nav { display: flex; flex-wrap: wrap; gap: 0 20px; } nav a { padding: 6px 0; color: var(--soft); text-decoration: none; } nav a:hover { color: var(--ink); }
main { padding-bottom: 56px; } section { margin-top: 28px; scroll-margin-top: 64px; } section + section { margin-top: 40px; }
#state { margin-left: auto; }
.pill { padding: 3px 11px; border-radius: 99px; font-size: 13px; font-weight: 600; color: var(--tone); background: color-mix(in srgb, var(--tone) 11%, transparent); }
.heading { display: flex; flex-wrap: wrap; align-items: center; justify-content: space-between; gap: 10px 20px; margin-bottom: 14px; }
.stack, .card { display: grid; grid-template-columns: minmax(0, 1fr); align-content: start; gap: 14px; }
.card { gap: 12px; padding: 18px 20px; background: var(--card); border: 1px solid var(--line); border-radius: 12px; }
.pair { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(100%, 400px), 1fr)); gap: 14px; }
.empty { padding: 32px 20px; text-align: center; gap: 6px; } .empty p { max-width: 44em; margin-inline: auto; color: var(--soft); }
.notice { padding: 10px 14px; border-left: 4px solid var(--tone); border-radius: 6px; background: color-mix(in srgb, var(--tone) 9%, var(--card)); }
.notice strong { display: block; } #alerts .notice { margin-top: 16px; }
#unlock { max-width: 440px; margin: 12vh auto 0; }

.controls { display: flex; flex-wrap: wrap; align-items: center; gap: 8px; }
input, select, button { font: inherit; color: inherit; min-height: 38px; padding: 6px 12px; background: var(--card); border: 1px solid var(--edge); border-radius: 8px; }
#id, #key { flex: 1; width: 9em; font-size: 16px; }
button, summary, select, .check { cursor: pointer; } button:hover { border-color: var(--accent); }
.primary { background: var(--accent); border-color: var(--accent); color: var(--on-accent); font-weight: 600; }
.check { display: flex; align-items: center; gap: 6px; margin-right: 8px; font-size: 14px; color: var(--soft); } .check input { accent-color: var(--accent); }
summary { width: fit-content; padding: 3px 0; font-size: 13px; color: var(--accent); }

.tiles { display: grid; grid-template-columns: repeat(4, 1fr); gap: 14px; } .tiles .card { gap: 0; padding-block: 14px; }
.tiles dt { font-size: 14px; } .figure { font-size: 28px; font-weight: 650; letter-spacing: -.02em; }
.facts { display: grid; grid-template-columns: auto minmax(0, 1fr); gap: 6px 20px; font-size: 14px; } .facts dt { white-space: nowrap; }
.scroll { overflow: auto; max-height: 420px; }
table { width: 100%; border-collapse: collapse; font-size: 14px; font-variant-numeric: tabular-nums; overflow-wrap: normal; }
th, td { padding: 7px 0 7px 16px; text-align: right; font-weight: 400; border-top: 1px solid var(--line); } td { white-space: nowrap; }
thead th { border: 0; font-size: 13px; vertical-align: bottom; } th:first-child { min-width: 6.5em; padding-left: 0; text-align: left; overflow-wrap: anywhere; }
.swatch { display: inline-block; width: 10px; height: 10px; margin-right: 7px; border-radius: 3px; }

.legend { display: flex; flex-wrap: wrap; gap: 2px 16px; font-size: 13px; }
.chart { display: grid; grid-template-columns: auto auto minmax(0, 1fr); grid-template-rows: 170px auto auto; gap: 4px 6px; margin-top: 8px; font-size: 12px; color: var(--soft); white-space: nowrap; }
.y-title { writing-mode: vertical-rl; rotate: 180deg; text-align: center; }
.y-ticks { display: flex; flex-direction: column-reverse; justify-content: space-between; text-align: right; line-height: 0; }
.plot { position: relative; display: flex; }
.rules { position: absolute; inset: 0; display: flex; flex-direction: column; justify-content: space-between; } .rules i { border-top: 1px solid var(--line); }
.bar { position: relative; flex: 1; display: flex; flex-direction: column-reverse; align-items: center; } .bar:hover { background: color-mix(in srgb, var(--ink) 6%, transparent); }
.bar i { width: 72%; forced-color-adjust: none; } .bar:last-child i { mask: repeating-linear-gradient(135deg, #000 0 3px, #0007 3px 6px); }
.x-ticks, .x-title { grid-column: 3; display: flex; justify-content: center; } .x-ticks span { flex: 1; min-width: 0; display: flex; justify-content: center; }

.lift { display: grid; grid-template-columns: 11em minmax(0, 1fr) 10em; align-items: center; gap: 2px 36px; font-size: 14px; }
.lift b { font-size: 15px; color: var(--tone); }
.range { position: relative; height: 50px; } .range i { position: absolute; top: 50%; translate: 0 -50%; forced-color-adjust: none; }
.range .zero { height: 100%; border-left: 1px dashed var(--edge); }
.range .span { height: 8px; border-radius: 4px; background: color-mix(in srgb, var(--tone) 40%, transparent); }
.range .open { mask: linear-gradient(to left, #0000, #000 48px); }
.range .point { width: 12px; height: 12px; margin-left: -6px; border-radius: 50%; background: var(--tone); }
.scale { position: relative; height: 18px; grid-column: 2; font-size: 12px; color: var(--soft); white-space: nowrap; } .scale span { position: absolute; translate: -50%; }

.bins { display: grid; grid-template-columns: fit-content(40%) minmax(0, 1fr) auto; align-items: center; gap: 5px 12px; font-size: 13px; font-variant-numeric: tabular-nums; }
.bins .soft { text-align: right; } .lengths { display: grid; gap: 1px; } .lengths i { height: 7px; border-radius: 2px; forced-color-adjust: none; }

.with-aside { display: grid; grid-template-columns: minmax(0, 1fr) 270px; align-items: start; gap: 14px; }
.leading { grid-template-columns: 270px minmax(0, 1fr); }
.products { display: grid; grid-template-columns: repeat(auto-fill, minmax(170px, 1fr)); gap: 20px 16px; }
.product { display: grid; grid-template-columns: minmax(0, 1fr); align-content: start; gap: 3px; font-size: 14px; }
.product button { display: flex; min-height: 24px; padding: 0; border: 0; border-radius: 2px; background: none; text-align: left; font-weight: 600; } .product button:hover { color: var(--accent); text-decoration: underline; }
.picture { position: relative; display: grid; place-items: center; aspect-ratio: 4 / 3; margin-bottom: 4px; overflow: hidden; border-radius: 8px; background: var(--page); color: var(--edge); font-size: 34px; font-weight: 600; }
.picture img { position: absolute; width: 100%; height: 100%; object-fit: contain; background: var(--page); }
.rank { position: absolute; top: 6px; left: 6px; min-width: 22px; border-radius: 11px; background: var(--card); color: var(--ink); font-size: 12px; line-height: 22px; text-align: center; }
.history li { padding: 6px 0; border-top: 1px solid var(--line); font-size: 14px; }

@media (max-width: 760px) {
  nav { order: 1; width: 100%; justify-content: space-between; gap: 0 10px; }
  .card { padding-inline: 14px; } .tiles { grid-template-columns: 1fr 1fr; gap: 10px; } .figure { font-size: 22px; }
  .with-aside { grid-template-columns: minmax(0, 1fr); } .products { grid-template-columns: repeat(2, minmax(0, 1fr)); }
  .lift { grid-template-columns: 1fr auto; column-gap: 8px; margin-top: 6px; } .range, .scale { grid-column: 1 / -1; order: 1; margin-inline: 16px; } .range { height: 24px; } .lift .size { text-align: right; }
  #ask { width: 100%; } #id { flex-basis: 55%; } #ask button { flex: 1 0 40%; } #simulated { position: static; }
  thead { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); } .scroll { position: relative; max-height: none; } details .scroll { max-height: 420px; }
  tbody tr { display: grid; grid-template-columns: repeat(3, minmax(0, 1fr)); align-items: end; gap: 4px 10px; padding: 8px 0; border-top: 1px solid var(--line); }
  tbody th, td { padding: 0; border: 0; text-align: left; white-space: normal; overflow-wrap: anywhere; } tbody th { grid-column: 1 / -1; font-weight: 600; }
  td:nth-child(6):last-child { grid-column: span 2; }
  td::before { content: attr(data-label) / ""; display: block; font-size: 12px; color: var(--soft); }
}
`;
