#!/usr/bin/env bash
# collect.sh KJUDGE FOLDER SHARDS OUT COMMAND ARGUMENT... is the job that follows the shards.
#
# It builds the leaderboard, and names each shard in which `KJUDGE batch ARGUMENT...` has work left.
# COMMAND is the text that submitted it. Slurm runs a copy of this file, so it stands alone.
set -u

kjudge=$1 shards=$3 out=$4 command=$5
cd -- "$2" || exit 3

status=0
"$kjudge" leaderboard "$out" --output "$out/leaderboard.html" || status=3

missing=0
errors=()
for ((shard = 0; shard < shards; ++shard)); do
  if left=$("$kjudge" batch "${@:6}" --shard "$shard/$shards" --dry-run 2>/dev/null); then
    mapfile -t -O "${#errors[@]}" errors < <(sed -n 's/^judge_error /  /p' <<<"$left")
    left=$(grep -v '^judge_error ' <<<"$left")
    [[ -n $left ]] || continue
    state="is missing, with $(wc -l <<<"$left") left to judge"
  else
    "$kjudge" batch "${@:6}" --shard "$shard/$shards" --dry-run >/dev/null # for its error
    state="could not be checked"
  fi
  log=$out/slurm/shard-$shard-of-$shards.log
  if [[ -e $log ]]; then log="Its log is $log"; else log="It never started, so there is no $log"; fi
  echo "Shard $shard/$shards $state. $log"
  ((++missing))
done

if ((${#errors[@]} > 0)); then
  echo "These ended in judge_error, for the reasons in their records:"
  printf '%s\n' "${errors[@]}"
fi
if ((missing > 0)); then
  echo "The leaderboard lacks $missing of $shards shards. To judge only what is left, submit again:"
  echo "  $command"
  exit 3
fi
echo "Every shard is finished."
((status != 0)) || echo "The leaderboard is $out/leaderboard.html"
exit $((${#errors[@]} > 0 ? 3 : status))
