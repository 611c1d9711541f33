// Checks the docs' links, and runs their examples against the built package. CONTRIBUTING.md gives the rules.
// With the names of some pages, it runs only those and the tutorial.

import { spawnSync } from "node:child_process";
import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { simulateShop } from "../dist/index.js";
import { startRecipeServers } from "./recipes.js";
import { timed, work } from "./support.js";

const repo = dirname(import.meta.dirname);
const TUTORIAL = "docs/tutorial.md";
const docs = readdirSync(join(repo, "docs")).filter((name) => name.endsWith(".md"));
const pages = [...new Set([TUTORIAL, "README.md", "CONTRIBUTING.md", ...docs.map((name) => `docs/${name}`)])];
const FENCE = /^ *```(\w*)\n(.*?)^ *```$/gms;
const SKIPPED = /^\s*(#|\/\/) Needs /;

// A server runs beside the rest of its page, on a free port, and curl can reach only that one. A script gets its address as an argument.
const PRELUDE = `set -euo pipefail
exec 2>&1
npx() { "$@"; }
recsmith() {
  if [ "$1" != serve ]; then node "$CLI" "$@"; return; fi
  exec 3< <(exec node "$CLI" "$@" --port 0)
  servers="\${servers-} $!"
  trap 'kill $servers && wait $!' EXIT
  read -r _ _ _ url <&3
}
node() { command node "\${@/#http:\\/\\/localhost:8080/\${url-}}"; }
curl() { command curl -sS --fail-with-body --noproxy '*' "$url\${1#localhost:8080}" "\${@:2}"; }
set -v`;

const read = (page) => readFileSync(join(repo, page), "utf8");
const prose = (page) => read(page).replace(FENCE, "");
const folderOf = (page) => join(work, basename(page, ".md"));
const headingsOf = (page) => prose(page).match(/(?<=^#+ ).*/gm) ?? [];
const anchorOf = (heading) => heading.replace(/[^\w -]/g, "").replaceAll(" ", "-");
const anchorsOf = (page) => headingsOf(page).map((heading) => anchorOf(heading).toLowerCase());

function fail(message) {
  console.error(message);
  process.exitCode = 1;
}

function run(what, command, args, cwd, more = {}) {
  const env = { ...process.env, ...more, CLI: join(repo, "dist/cli/main.js") };
  const { status, stdout, stderr, error } = spawnSync(command, args, { cwd, env, timeout: 120_000 });
  if (status !== 0) fail(`${error ?? ""}${stdout}${stderr}\n${what} failed.`);
}

function checkLinks(page) {
  for (const [, path, anchor] of prose(page).matchAll(/\]\((?!\w+:)([^)#]*)(?:#([^)]*))?\)/g)) {
    const target = path ? join(dirname(page), path) : page;
    if (!existsSync(join(repo, target))) fail(`${page} links to ${path}, which does not exist.`);
    else if (anchor && !anchorsOf(target).includes(anchor))
      fail(`${page} links to #${anchor}, which ${target} does not have.`);
  }
}

function examplesOf(page) {
  return [...read(page).matchAll(FENCE)]
    .filter(([, language]) => ["sh", "ts", "js"].includes(language))
    .map(([, language, code]) => ({ page, language, code }));
}

/** Saves an example's source if it is a program or a named file, and gives the shell's lines for it. */
function stage({ page, language, code }, place) {
  if (language === "sh") return code;
  const [, named] = /^\/\/ (\S+\.\w+)\n/.exec(code) ?? [];
  writeFileSync(join(folderOf(page), named ?? `example-${place}.${language}`), code);
  return named ? "" : `node example-${place}.js`;
}

/** The reader's own files that the pages speak of, beyond those that the tutorial makes. */
function writeOtherFiles(folder) {
  const events = [...simulateShop({ users: 40, items: 40, sessions: 100 }).events];
  const users = [...new Set(events.map(({ user_id }) => user_id))];
  const people = users.map((user, row) => [user, 20 + row, row % 2 ? "Leeds" : "York"]);
  const ratings = events.map(({ user_id, item_id, price }) => [user_id, item_id, 1 + (Math.floor(price) % 5)]);
  writeFileSync(join(folder, "users.csv"), ["user_id,age,city", ...people].join("\n"));
  writeFileSync(join(folder, "ratings.csv"), ["user_id,item_id,rating", ...ratings].join("\n"));
}

pages.forEach(checkLinks);

mkdirSync(join(work, "node_modules"));
symlinkSync(repo, join(work, "node_modules/recsmith"));
writeFileSync(join(work, "package.json"), '{ "type": "module" }');
writeFileSync(join(work, "tsconfig.json"), '{ "compilerOptions": { "strict": true, "module": "nodenext" } }');
for (const page of pages) mkdirSync(folderOf(page));

const examples = pages.flatMap(examplesOf);
const runnable = examples.filter(({ code }) => !SKIPPED.test(code));
const scripts = new Map(runnable.map(({ page }) => [page, [PRELUDE]]));
for (const [place, example] of runnable.entries()) scripts.get(example.page).push(stage(example, place));
run("Compiling the examples", join(repo, "node_modules/.bin/tsc"), [], work);

const named = process.argv.slice(2);
for (const [page, lines] of scripts) {
  if (named.length > 0 && page !== TUTORIAL && !named.includes(page)) continue;
  if (process.exitCode) break;
  if (page !== TUTORIAL) {
    cpSync(folderOf(TUTORIAL), folderOf(page), { recursive: true });
    writeOtherFiles(folderOf(page));
  }
  const servers = page === "docs/recipes.md" ? await startRecipeServers(join(work, "kafka")) : undefined;
  const [, seconds] = await timed(() =>
    run(`An example in ${page}`, "bash", ["-c", lines.join("\n")], folderOf(page), servers?.env),
  );
  await servers?.stop();
  console.log(`${page}: ${seconds} s`);
}
if (!process.exitCode)
  console.log(`${runnable.length} examples ran, and ${examples.length - runnable.length} were skipped.`);
