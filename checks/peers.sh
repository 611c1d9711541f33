#!/usr/bin/env bash
# Features of the Online Retail file must equal the peers'. They come from the environment that `npm run bench` makes.
set -euo pipefail
retail=$1
repo=$(cd "$(dirname "$0")/.." && pwd)
recsmith="node $repo/dist/cli/main.js"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

$recsmith features fit "$retail" --config "$repo/checks/peers/recsmith.config.ts" --out "$work/plan" --transformed "$work/own.parquet" > /dev/null
$recsmith features apply "$work/plan" "$retail" --new-rows --history "$retail" --out "$work/new.parquet"
"$repo/bench/.venv/bin/python" "$repo/checks/peers/compare.py" "$retail" "$work/own.parquet" "$work/new.parquet"
