#!/usr/bin/env bash
# run_python_test.sh SCRIPT DEVICE runs one file of tests/python.
#
# A script that lacks a tool exits with 77, which CTest reports as skipped. With CI=true that is a
# failure, and only the lack of a GPU skips.
set -euo pipefail

script=$1 device=$2 skipped=77

if [[ $device == cuda ]] && ! nvidia-smi --list-gpus >/dev/null 2>&1; then
  echo "no GPU"
  exit $skipped
fi

status=0
printed=$(KJUDGE_TEST_DEVICE=$device python3 -B "$script" --verbose 2>&1) || status=$?
echo "$printed"
if ((status == skipped)) && [[ ${CI:-} != true ]]; then exit $skipped; fi
((status == 0)) || exit 1

ran=$(grep -oP '^Ran \K[0-9]+' <<<"$printed" || echo 0)
left_out=$(grep -oP '^OK \(.*skipped=\K[0-9]+' <<<"$printed" || echo 0)
((ran > left_out)) || { echo "$script ran no test" >&2 && exit 1; }
