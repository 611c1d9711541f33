// What the dashboard has before any data. The script fills the elements that have ids.

export const MARKUP = `<p id="simulated" hidden><strong>Simulated data.</strong> This shop, its visitors and every figure here are made up.</p>
<header>
<h1><svg viewBox="0 0 24 24" aria-hidden="true"><path d="M3 4h18v4H3zM3 10h13v4H3zM3 16h8v4H3z"/></svg>recsmith</h1>
<nav aria-label="Sections" hidden><a href="#results">Results</a><a href="#experiments">Experiments</a><a href="#preview">Preview</a><a href="#features">Features</a><a href="#health">Health</a></nav>
<p id="state" class="pill" hidden></p>
</header>
<main>
<noscript><p class="notice bad">The dashboard needs JavaScript.</p></noscript>
<div id="alerts" role="alert"></div>
<form id="unlock" class="card" hidden>
<h2>Enter the API key</h2>
<p class="soft">It is the key that the server was started with. This page forgets it when you leave.</p>
<div class="controls"><input id="key" type="password" aria-label="API key" aria-describedby="key-fault" autocomplete="current-password" required><button class="primary">Open</button></div>
<p id="key-fault" class="fault" role="alert"></p>
</form>
<div id="sections" hidden>
<section id="results" aria-labelledby="results-title">
<div class="heading"><h2 id="results-title">What your lists earn</h2>
<div id="period-controls" class="controls">
<label class="check"><input id="live" type="checkbox" checked>Keep updating</label>
<select id="period" aria-label="Period"><option value="24 hour">Last 24 hours</option><option value="7 day">Last 7 days</option><option value="14 day" selected>Last 14 days</option><option value="30 day">Last 30 days</option><option value="90 day">Last 90 days</option></select>
</div></div>
<div id="results-body" class="stack"></div>
</section>
<section id="experiments" aria-labelledby="experiments-title">
<div class="heading"><h2 id="experiments-title">Experiments</h2></div>
<div id="experiments-body" class="stack"></div>
</section>
<section id="preview" aria-labelledby="preview-title">
<div class="heading"><div><h2 id="preview-title">Preview</h2><p class="soft">See what anyone would be shown. A preview is not stored, and counts in no figure.</p></div>
<form id="ask" class="controls">
<select id="subject" aria-label="Preview for"><option value="user">User</option><option value="item">Item</option></select>
<input id="id" list="suggestions" aria-label="Id" placeholder="Any id" autocomplete="off" autocapitalize="off" spellcheck="false" required><datalist id="suggestions"></datalist>
<button class="primary">Show</button><button id="another" type="button">Another</button>
</form></div>
<p id="preview-said" class="unseen" role="status"></p>
<div id="preview-body" class="stack"></div>
</section>
<section id="features" aria-labelledby="features-title">
<div class="heading"><h2 id="features-title">Features, served and in training</h2></div>
<div id="features-body" class="stack"></div>
</section>
<section id="health" aria-labelledby="health-title">
<div class="heading"><h2 id="health-title">Health</h2></div>
<div id="health-body" class="pair"></div>
</section>
</div>
</main>`;
