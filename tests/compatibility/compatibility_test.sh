#!/usr/bin/env bash
# compatibility_test.sh KJUDGE RELEASE CHECK
#
# Holds this build to what a release made and accepted. RELEASE is a folder beside this script,
# named after the release's commit. That release wrote its records, so nothing in it may change.
set -euo pipefail

kjudge=$1 release=$2 check=$3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$release/." "$work"
cd "$work"
export KJUDGE_CACHE_DIR=$work/cache KJUDGE_LOCK_DIR=$work

# exits STATUS ARGUMENT... runs kjudge, and leaves all that it printed in the file `printed`.
exits() {
  local wanted=$1 status=0
  shift
  "$kjudge" "$@" >printed 2>&1 || status=$?
  ((status == wanted)) && return
  echo "kjudge $* exited with $status, not $wanted:" >&2
  cat printed >&2
  exit 1
}

prints() {
  grep -qE -- "$1" printed && return
  echo "\"$1\" is not in:" >&2
  cat printed >&2
  exit 1
}

# holds OLD NEW [--values] fails unless the record NEW has every field of OLD.
holds() {
  python3 "$release/../holds.py" "$@"
}

check_record() {
  exits 0 export record.json --format json --output again.json
  holds record.json again.json --values
  exits 0 compare record.json record.json
  exits 0 leaderboard record.json records
}

check_submission() {
  exits 1 run --config config.json --device cpu --seed 7 --json new.json \
    --submission entries/ada/elu_glu.cpp --submission entries/bo/elu_glu.cpp
  prints 'elu_glu accepted'
  # The same seed still draws the same inputs, so stored replay commands repeat their failures.
  prints 'y\[0, 0\]: got -313\.76[0-9]*, expected -22\.76'
  holds record.json new.json
}

check_task_folder() {
  exits 0 run row_sum/ --submission entries/ada/row_sum.cpp
  exits 0 check row_sum/ --submission entries/ada/row_sum.cpp --dtype float16
  exits 2 check row_sum/ --shape 4x7
}

check_batch() {
  local batch=(batch entries --out records --task-folder row_sum --config config.json
    --authors authors.json --seed 7 --no-sandbox --device cpu)
  exits 1 "${batch[@]}"
  prints '3 records, 0 of them new: 2 accepted, 1 wrong_answer'
  diff -r "$release/records" records

  # A batch goes on only where its records' device is the one at hand.
  exits 0 check elu_glu --device cpu --shape 2 --json here.json
  local device
  device=$(grep -oP '"device_name": ?\K"[^"]*"' here.json)
  sed -i -E "s|(\"device_name\": ?)\"[^\"]*\"|\1$device|" records/*.json
  rm records/ada_row_sum*
  exits 1 "${batch[@]}"
  prints '3 records, 1 of them new: 2 accepted, 1 wrong_answer'
}

check_flags() {
  local command flags flag
  while read -r command flags; do
    exits 0 "$command" --help
    for flag in $flags; do prints "^ +(-[-a-z]+,)*${flag}[ ,{]|^ +$flag$"; done
  done <flags.txt
}

"check_$check"
