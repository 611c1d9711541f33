#!/usr/bin/env bash
# checks/gpu/software.sh FOLDER COMMAND...: runs a command with the package webgpu and Mesa's software adapter, which
# is installed in the folder. Debian's Mesa 22 is too old for Dawn, so it comes from conda-forge.
set -euo pipefail
folder=$1
shift
[ -d "$folder/share/vulkan" ] || micromamba create -y -q -p "$folder" -c conda-forge mesa-lavapipe libvulkan-loader > /dev/null
node "$(dirname "$0")/install.js"
VK_DRIVER_FILES=$(echo "$folder"/share/vulkan/icd.d/lvp_icd.*.json) LD_LIBRARY_PATH="$folder/lib" exec "$@"
