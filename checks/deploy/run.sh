#!/usr/bin/env bash
# The packed product in a temporary install: the examples of docs/deploying.md, and a smoke test on the newest Node LTS.
set -euo pipefail
NEWEST_LTS=26
repo=$(cd "$(dirname "$0")/../.." && pwd)
work=$(mktemp -d)
trap 'wait; rm -rf "$work"' EXIT
export NEXT_TELEMETRY_DISABLED=1

micromamba create --quiet --yes --prefix "$work/node" --channel conda-forge "nodejs=$NEWEST_LTS" > /dev/null &
fetching=$!
tarball=$(cd "$repo" && npm pack --silent --ignore-scripts --pack-destination "$work" | tail -n 1)
mkdir "$work/app"
cd "$work/app"
echo '{ "type": "module", "private": true }' > package.json
npm install --silent "../$tarball" express@5 @hono/node-server@2 next@16 react react-dom esbuild
cp "$repo"/checks/deploy/*.js .

wait "$fetching"
"$work/node/bin/node" smoke.js
node examples.js
