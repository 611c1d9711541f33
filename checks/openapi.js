// For openapi.sh: writes the OpenAPI document, and the bodies of the docs' `curl … --json` lines as typed values.

import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { openApiDocument } from "../dist/serve/openapi.js";

const [folder] = process.argv.slice(2);
const repo = dirname(import.meta.dirname);
const docs = readdirSync(join(repo, "docs")).filter((name) => name.endsWith(".md"));
const pages = ["README.md", ...docs.map((name) => `docs/${name}`)];

/** A command goes on past a line's end within quotes, or after a backslash. */
const CURL = /(?:^ *|\$\(|\| *)curl (?:\\.|'[^']*'|"(?:\\.|[^"\\])*"|[^\n|)'"\\])*/gms;
const JSON_WORD = /--json[\s\\]+((?:'[^']*'|"(?:\\.|[^"\\])*"|\$\w+)+)/s;
const VARIABLE = /\$\w+|\$\{\w+\}/g;

/** The text that the shell would pass. A variable is given as 1, which suits a string and a number alike. */
const unquoted = (word) =>
  word.replace(
    /'([^']*)'|"((?:\\.|[^"\\])*)"|\$\w+/gs,
    (_, single, double = "1") => single ?? double.replace(VARIABLE, "1").replace(/\\(["\\])/g, "$1"),
  );

function bodiesOf(page) {
  const text = readFileSync(join(repo, page), "utf8");
  return [...text.matchAll(CURL)]
    .filter(([command]) => command.includes("--json"))
    .map(({ 0: command, index }) => {
      const place = `${page}:${text.slice(0, index).split("\n").length}`;
      try {
        const [path] = /\/v1\/[\w/]+/.exec(command);
        return { place, path, body: JSON.parse(unquoted(JSON_WORD.exec(command)[1])) };
      } catch (cause) {
        throw new Error(`${place} has no route under /v1 with quoted JSON after --json.`, { cause });
      }
    });
}

/** Types that accepted anything would pass too, so these must not compile. */
const WRONG = [
  ["/v1/recommend", { usr: "u1" }],
  ["/v1/recommend", { user: true }],
  ["/v1/recommend", { where: { price: { under: 30 } } }],
  ["/v1/similar", { n: 3 }],
  ["/v1/page", { shelves: [{ kind: "newest" }] }],
  ["/v1/events", { user: "u1", item: "p1", revenue: "a lot" }],
  ["/v1/items", { item: "p1", hidden: "yes" }],
];

const bodies = pages.flatMap(bodiesOf);
if (bodies.length === 0) throw new Error("The docs have no curl with --json.");
const typed = (path, body) => `post("${path}", ${JSON.stringify(body)});`;
const source = [
  'import type { paths } from "./api.js";',
  'type Body<Route> = Route extends { post: { requestBody: { content: { "application/json": infer Json } } } } ? Json : never;',
  "declare function post<Path extends keyof paths>(path: Path, body: Body<paths[Path]>): void;",
  ...bodies.map(({ place, path, body }) => `${typed(path, body)} // ${place}`),
  ...WRONG.map(([path, body]) => `// @ts-expect-error\n${typed(path, body)}`),
];
writeFileSync(join(folder, "bodies.ts"), source.join("\n"));
writeFileSync(join(folder, "openapi.json"), JSON.stringify(openApiDocument()));
console.log(`The docs have ${bodies.length} JSON bodies.`);
