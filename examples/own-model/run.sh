#!/usr/bin/env bash
# From a shop's log to LightGBM. Run it in a copy of this folder, with recsmith installed and lightgbm, pandas and pyarrow.
set -euo pipefail
node log.js

npx --no recsmith prepare events.jsonl --funnel cart,purchase --split 2025-03-05,2025-03-18 --out parts
npx --no recsmith features fit parts/train.parquet --items items.jsonl --out plan --transformed train.parquet
npx --no recsmith features apply plan parts/validation.parquet --out validation.parquet
npx --no recsmith features apply plan parts/test.parquet --history parts/validation.parquet --out test.parquet

"${PYTHON:-python3}" train.py
