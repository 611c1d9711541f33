#!/usr/bin/env bash
# Generates types from /openapi.json with openapi-typescript, and compiles the docs' JSON bodies against them. Needs a build.
set -euo pipefail
repo=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

echo '{ "type": "module", "private": true }' > package.json
# The generator is built on the API of TypeScript 5.
npm install --silent --no-audit --no-fund openapi-typescript@7.13.0 typescript@5.9.3
node "$repo/checks/openapi.js" .
npx --no openapi-typescript openapi.json --output api.ts
"$repo/node_modules/.bin/tsc" --strict --noEmit --module nodenext --pretty bodies.ts
echo "The generated types accept them all."
