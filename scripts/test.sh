#!/usr/bin/env bash
# scripts/test.sh [ARGUMENT...] builds and runs the tests, and passes the arguments on to ctest.
#
# Tests that need a GPU report themselves skipped where there is none.
set -euo pipefail

root=$(dirname "${BASH_SOURCE[0]}")/..
"$root/scripts/build.sh" kjudge_tests
exec ctest --test-dir "${KJUDGE_BUILD_DIR:-$root/build}" --parallel "$(nproc)" \
  --output-on-failure --no-tests=error "$@"
