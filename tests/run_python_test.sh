#!/usr/bin/env bash
# run_python_test.sh SCRIPT LABELS runs one file of tests/python.
#
# Exits with 77, which CTest reports as skipped, if python3 has no PyTorch or the script skipped a
# test. With CI=true both are failures, but for a skip in a script that has the label gpu.
set -euo pipefail

skip() {
  echo "$1" >&2
  [[ ${CI:-} == true ]] && exit 1
  exit 77
}

python3 -c 'import importlib.util as u, sys; sys.exit(not u.find_spec("torch"))' ||
  skip "python3 has no PyTorch"

status=0
printed=$(python3 -B "$1" --verbose 2>&1) || status=$?
echo "$printed"
((status == 0)) || exit 1
grep -qE '^Ran [1-9]' <<<"$printed" || { echo "$1 ran no test" >&2 && exit 1; }
grep -qE '^OK \(.*skipped=' <<<"$printed" || exit 0
[[ $2 != *gpu* ]] || exit 77
skip "$1 skipped a test"
