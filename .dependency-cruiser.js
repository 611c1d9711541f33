// The layers of src/, from the top. A folder imports only from rows below its own. Imports of types count too.

const LAYERS = [
  ["cli"],
  ["index.ts"],
  ["runtime.ts", "serve", "inspect", "testing"],
  ["online"],
  ["tasks"],
  ["pipeline", "artifact", "tune"],
  ["features"],
  ["models"],
  ["dataset", "aggregates", "embed", "metrics"],
  ["io", "store"],
  ["engine", "compute", "report"],
  ["expr"],
  ["base"],
  ["client"],
];

const within = (names) => `^src/(${names.join("|")})(/|$)`;
const rule = (name, from, to) => ({ name, severity: "error", from, to });

export default {
  forbidden: [
    ...LAYERS.flatMap((row, place) =>
      row.map((name) => {
        const notBelow = LAYERS.slice(0, place + 1).flat();
        return rule(
          `${name}-imports-downwards`,
          { path: within([name]) },
          { path: within(notBelow), pathNot: within([name]) },
        );
      }),
    ),
    rule("every-folder-has-a-layer", { pathNot: within(LAYERS.flat()) }, {}),
    rule("no-cycles", {}, { circular: true }),
    rule("the-client-stands-alone", { path: within(["client"]) }, { pathNot: within(["client"]) }),
    rule("duckdb-stays-in-its-engine", { pathNot: "^src/engine/duckdb/" }, { path: "@duckdb" }),
    rule(
      "tasks-stay-apart",
      { path: "^src/tasks/([^/]+)/" },
      { path: "^src/tasks/(?!shared/)[^/]+/", pathNot: "^src/tasks/$1/" },
    ),
  ],
  options: { parser: "swc", tsPreCompilationDeps: true, doNotFollow: { path: "node_modules" } },
};
