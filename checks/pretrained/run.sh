#!/usr/bin/env bash
# run.sh [SHARED]: real pretrained networks, in a temporary install that has the optional package.
set -euo pipefail
repo=$(cd "$(dirname "$0")/../.." && pwd)
shared=${1:+$(cd "$1" && pwd)}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export XDG_CACHE_HOME="$work/cache"

tarball=$(cd "$repo" && npm pack --silent --ignore-scripts --pack-destination "$work" | tail -n 1)
cd "$work"
echo '{ "type": "module", "private": true }' > package.json
ONNXRUNTIME_NODE_INSTALL=skip npm install --silent "./$tarball" @huggingface/transformers
# The Python packages come from the environment that `npm run bench` makes.
"$repo/bench/.venv/bin/python" "$repo/checks/pretrained/resnet.py" resnet
cp "$repo"/checks/pretrained/*.js .
node usage.js
node text.js
node images.js ${shared:+"$shared/data/grocery-photos"}
