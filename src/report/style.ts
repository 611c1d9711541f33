export const STYLE = `
:root {
  color-scheme: light dark;
  --page: #fbfaf8; --card: #fff; --ink: #1d2228; --soft: #59626d; --line: #e2e0db;
  --accent: #2563c9; --quiet: #a9b1bb; --second: #c2620a; --third: #0d8a72;
  --good: #1a7f45; --unsure: #a86a00; --bad: #c0322b;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #14171b; --card: #1c2026; --ink: #e7e9ec; --soft: #a0a9b4; --line: #30363e;
    --accent: #6ea3f7; --quiet: #66707c; --second: #f0a050; --third: #4cc9ad;
    --good: #55c585; --unsure: #e5b04c; --bad: #f27a72;
  }
}
* { box-sizing: border-box; }
body { margin: 0; background: var(--page); color: var(--ink); font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere; }
main { max-width: 1040px; margin: auto; padding: 36px 20px 64px; }
header { border-left: 5px solid var(--tone); padding-left: 18px; }
.good { --tone: var(--good); } .unsure { --tone: var(--unsure); } .bad { --tone: var(--bad); }
h1 { margin: 2px 0 8px; font-size: 28px; line-height: 1.2; }
h2 { margin: 0 0 4px; font-size: 20px; }
h3 { margin: 14px 0 8px; font-size: 14px; }
p { margin: 0; max-width: 52em; }
.subject, .intro, dt, small, th { color: var(--soft); }
.tiles { display: grid; grid-template-columns: repeat(auto-fit, minmax(140px, 1fr)); gap: 12px; margin: 24px 0 12px; }
.tiles div, section { background: var(--card); border: 1px solid var(--line); border-radius: 8px; padding: 12px 16px; }
section { margin-top: 16px; padding: 18px 20px; }
dt { font-size: 13px; } dd { margin: 0; font-size: 22px; font-weight: 600; }
.pair { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(100%, 400px), 1fr)); gap: 0 36px; }
.wide, .wide + div:last-child { grid-column: 1 / -1; min-width: 0; }
.scroll { overflow-x: auto; margin-top: 10px; }
table { width: 100%; border-collapse: collapse; font-size: 14px; overflow-wrap: break-word; }
th, td { padding: 4px 12px 4px 0; border-bottom: 1px solid var(--line); text-align: left; vertical-align: top; }
th { font-weight: 500; }
.number { text-align: right; font-variant-numeric: tabular-nums; }
td.number, span.number { white-space: nowrap; }
.bars { display: grid; grid-template-columns: fit-content(58%) 1fr auto; gap: 4px 10px; align-items: center; font-size: 14px; }
.bars i { display: block; height: 12px; min-width: 1px; border-radius: 2px; background: var(--accent); }
.bars .quiet { background: var(--quiet); }
ul, ol { margin: 6px 0; padding-left: 22px; font-size: 14px; } li { margin: 2px 0; }
svg { margin-top: 6px; font-size: 12px; width: 100%; height: auto; max-width: 480px; }
.key { font-size: 13px; margin-right: 14px; } .key::before { content: "● "; color: var(--colour); }
`;
