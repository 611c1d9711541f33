// The page at "/". It is the same for everyone, and gets all that it shows from the routes.

import { createHash } from "node:crypto";
import { STYLE } from "../../report/style.ts";
import { runPage } from "./script.ts";

const SCRIPT = `(${runPage})();`;

const OWN_STYLE = `${STYLE}
form { display: flex; flex-wrap: wrap; gap: 8px; margin-top: 18px; }
input, button { font: inherit; color: inherit; background: var(--card); border: 1px solid var(--line); border-radius: 6px; padding: 6px 12px; }
input { flex: 1; min-width: 8em; }
button { cursor: pointer; } button:hover, button:focus-visible { border-color: var(--accent); }
ol { list-style: none; padding: 0; }
#list button { width: 100%; text-align: left; margin: 2px 0; }
#history li { padding: 5px 0; border-bottom: 1px solid var(--line); }
li small { display: block; }
#list .fresh button { border-left: 4px solid var(--third); }
#history .fresh { color: var(--third); }
#status { margin-top: 12px; color: var(--bad); }
.pair { gap: 0 16px; align-items: start; }
[hidden] { display: none; }
`;

const hashOf = (text: string): string => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;

/** No other script runs, and no other site can frame it to have its buttons clicked. */
export const PAGE_POLICY = `default-src 'none'; script-src ${hashOf(SCRIPT)}; style-src ${hashOf(OWN_STYLE)}; img-src data:; connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'`;

export const PAGE = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>recsmith</title>
<link rel="icon" href="data:,">
<style>${OWN_STYLE}</style>
<main>
<header class="good">
<h1>recsmith, live</h1>
<p class="lead">Pick a user, or make one up. A click on an item stores a real event for that user, and the list follows.</p>
</header>
<form>
<input id="key" type="password" aria-label="API key" placeholder="API key" autocomplete="off" hidden>
<input id="user" list="users" aria-label="User" placeholder="User" autocomplete="off">
<datalist id="users"></datalist>
<button>Show</button>
<button id="next" type="button">Another user</button>
</form>
<p id="status" role="status"></p>
<div class="pair">
<section><h2>Recommendations</h2><ol id="list"></ol></section>
<section><h2>History</h2><p id="count" class="lead"></p><ol id="history"></ol></section>
</div>
</main>
<script>${SCRIPT}</script>
</html>
`;
