#!/usr/bin/env bash
# Installs a broker's jars in a folder unless they are there, and prints what KAFKA_JARS is to be. It needs Maven and Java 17.
set -euo pipefail
folder=$(realpath -m "${1:?Name a folder.}")
if ! compgen -G "$folder/kafka_*.jar" > /dev/null; then
  mvn --batch-mode --quiet --file "$(dirname "$0")/pom.xml" \
    org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies -DoutputDirectory="$folder" >&2
fi
echo "$folder"
