#!/usr/bin/env bash
# Default ALS must beat implicit's default ALS on real data, by an evaluator that shares no code with recsmith.
# The data may not be redistributed, so this needs the folder that holds splits/ and tools/score.py.
set -euo pipefail
shared=$1
recsmith="node $(dirname "$0")/../dist/cli/main.js"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

while read -r split peer; do
  $recsmith train "$shared/splits/$split/train.csv.gz" --model als --out "$work/model" > /dev/null 2> "$work/log" || { cat "$work/log"; exit 1; }
  $recsmith recommend "$work/model" --all --out "$work/lists.csv" > /dev/null
  score=$(python3 "$shared/tools/score.py" top "$shared/splits/$split" "$work/lists.csv")
  own=$($recsmith evaluate "$work/model" "$shared/splits/$split/test.csv.gz" --json 2> /dev/null)
  echo "$split: $score; implicit $peer"
  node -e '
    const [score, own, peer] = process.argv.slice(1).map((text) => JSON.parse(text));
    require("assert").ok(score["ndcg@10"] > peer, "no better than implicit");
    require("assert").ok(Math.abs(score["ndcg@10"] - own.metrics.ndcg) < 1e-4 && score.users === own.users, "evaluate disagrees");
  ' "$score" "$own" "$peer"
done <<'PEERS'
retail 0.092
ml-1m 0.358
lastfm 0.150
citeulike 0.105
PEERS
