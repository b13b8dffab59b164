#!/usr/bin/env bash
# compile_module.sh LOG ROOT SOURCE COMPILER_NAME COMMAND...
#
# Runs the command that compiles a built-in module, and logs what a result record says of it: the
# source, its hash, the compiler, the flags that shape the code, and then what ptxas printed.
set -euo pipefail

log=$1 root=$2 source=$3 compiler=$4
shift 4

flags=()
for word in "$@"; do
  case $word in
    -forward-*) ;;
    -O* | --Ofast-compile=* | -std=* | -f* | -lineinfo | --generate-code=* | --use_fast_math) flags+=("$word") ;;
  esac
done

status=0
printed=$("$@" 2>&1) || status=$?
statistics='^ptxas info|bytes stack frame'
grep -Ev "$statistics|^$" <<<"$printed" >&2 || true

mkdir -p "$(dirname "$log")"
{
  echo "$source"
  sha256sum <"$root/$source" | cut -d ' ' -f 1
  echo "$compiler"
  echo "${flags[*]}"
  grep -E "$statistics" <<<"$printed" || true
} >"$log"
exit "$status"
