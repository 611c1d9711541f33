#!/usr/bin/env bash
# From a shop's log to LightGBM and XGBoost, and back to a running server.
# Run it in a copy of this folder, with recsmith installed and lightgbm, xgboost, pandas and pyarrow.
set -euo pipefail
node log.js

npx --no recsmith prepare events.jsonl --funnel cart,purchase --split 2025-03-05,2025-03-18 --out parts
npx --no recsmith features fit parts/train.parquet --items items.jsonl --out plan --transformed train.parquet
npx --no recsmith features apply plan parts/validation.parquet --out validation.parquet
npx --no recsmith features apply plan parts/test.parquet --history parts/validation.parquet --out test.parquet
npx --no recsmith features apply plan carts.jsonl --out carts.parquet

"${PYTHON:-python3}" train.py

npx --no recsmith import lightgbm.txt --base plan --out from-lightgbm
npx --no recsmith import xgboost.json --base plan --out from-xgboost
node ask.js from-lightgbm lightgbm-predictions.json
node ask.js from-xgboost xgboost-predictions.json
