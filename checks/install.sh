#!/usr/bin/env bash
# Installs the package in empty folders, from a tarball and from a git URL, and runs examples/ there. docs.js runs the docs,
# and own-model.js the example that needs Python.
set -euo pipefail
repo=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# As it was last built, since other checks may be running it. The git URL is built as it installs.
tarball=$(cd "$repo" && npm pack --silent --ignore-scripts --pack-destination "$work" | tail -n 1)
for source in "$work/$tarball" "git+file://$repo"; do
  echo "Installing from $source"
  cd "$(mktemp -d -p "$work")"
  echo '{ "type": "module", "private": true }' > package.json
  npm install --silent "$source"

  printf 'user_id,item_id\nann,mug\nann,pot\nbob,mug\nbob,pot\nbob,tea\n' > events.csv
  npx --no recsmith train events.csv --out tiny > /dev/null
  npx --no recsmith recommend tiny --user ann --json | grep '"item": "tea"'

  # The clients are not installed with it, and each is asked for by name.
  refused() { ! npx --no recsmith "$@" 2>&1; }
  refused serve tiny --port 0 --store postgres://127.0.0.1:1/shop | grep 'Run: npm install pg$'
  refused serve tiny --port 0 --store redis://127.0.0.1:1 | grep 'Run: npm install @redis/client$'
  refused serve tiny --port 0 --kafka 127.0.0.1:1/events | grep 'Run: npm install @platformatic/kafka@1$'
  refused train events.csv --model als --engine sc://127.0.0.1:1 --out far | grep 'Run: npm install @grpc/grpc-js protobufjs$'

  # With only the package's own dependencies in reach, so that its types must stand alone.
  cp -r "$repo"/examples/* "$repo/checks/types.ts" .
  "$repo/node_modules/.bin/tsc" --strict --module nodenext --target es2022 features/run.ts own-model/recsmith.config.ts types.ts
  node -e 'import("recsmith/serve").then(async ({ serve }) => {
    const { url, close } = await serve("tiny", { port: 0, logLevel: "error" });
    console.log(await (await fetch(`${url}/health`)).text());
    await close();
  })' | grep '"status":"ok"'
  node features/run.js | grep -E 'had ([0-9]+) views online and \1 offline'
done
