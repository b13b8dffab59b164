#!/usr/bin/env bash
# scripts/test.sh [ARGUMENT...] builds and runs the tests, and passes the arguments on to ctest.
#
# A test reports itself skipped where its GPU or its tool is missing. With CI=true, a missing tool
# fails it. `-L gpu` runs the GPU's tests alone; tests/labels.cmake has the other labels.
set -euo pipefail

root=$(dirname "${BASH_SOURCE[0]}")/..
"$root/scripts/build.sh" kjudge_tests
exec ctest --test-dir "${KJUDGE_BUILD_DIR:-$root/build}" --parallel "$(nproc)" \
  --output-on-failure --no-tests=error "$@"
