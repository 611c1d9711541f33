#!/usr/bin/env bash
# Installs Spark in a folder unless it is there, and prints what SPARK_HOME is to be. Spark needs Java 17 or 21.
set -euo pipefail
folder=${1:?Name a folder.}
if [ ! -d "$folder/pyspark" ]; then
  if command -v micromamba > /dev/null; then
    micromamba create --yes --quiet --prefix "$folder" --channel conda-forge --no-deps pyspark=4.1.2
  else
    python3 -m pip install --quiet --no-deps --target "$folder" pyspark==4.1.2
  fi >&2
fi
echo "$folder/pyspark"
