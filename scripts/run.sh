#!/usr/bin/env bash
# scripts/run.sh [ARGUMENT...] builds kjudge, and passes the arguments on to `kjudge run`.
set -euo pipefail

root=$(dirname "${BASH_SOURCE[0]}")/..
"$root/scripts/build.sh" || exit 3
exec "$(realpath --relative-base=. "${KJUDGE_BUILD_DIR:-$root/build}/kjudge")" run "$@"
