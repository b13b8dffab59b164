#!/usr/bin/env bash
# Judges a batch as a Slurm job array, and then builds its leaderboard.
set -euo pipefail

usage="usage: submit.sh DIR --out OUT --shards N [OPTION...]

Queues each of the N shards of 'kjudge batch DIR --out OUT' that has work left, and then a job that
writes OUT/leaderboard.html and names any missing shard. The logs are in OUT/slurm.

  --device NAME     cuda (the default) or cpu
  --partition NAME, --account NAME, --time LIMIT
                    sbatch's options, for all jobs
  --sbatch OPTION   any other option of sbatch for the shards, as one word: --sbatch --mem=64G
                    (default: --cpus-per-task=8, --mem=32G, and --gres=gpu:1 unless --device cpu)
  --collect OPTION  the same for the leaderboard's job (default: --cpus-per-task=1 and --mem=4G)
  --at-once N       run at most N shards at a time
  --wait            wait for the end, and print the last job's log
  --kjudge FILE     the program (default: the one that came with this script)

Every other option goes to kjudge batch. The exit status is 2 if anything was refused, and then
nothing is queued. With --wait, it is 3 if a shard or the leaderboard is missing."

fail() {
  echo "submit.sh: $2" >&2
  exit "$1"
}

# check_sbatch_option OURS OPTION
check_sbatch_option() {
  case $2 in
    --array* | --chdir* | --error* | --output* | --wait | --wrap* | --test-only | --quiet)
      fail 2 "$1 $2: this script decides that itself" ;;
    --dependency*) [[ $1 == --sbatch ]] || fail 2 "$1 $2: this script decides that itself" ;;
    --?*) ;;
    *) fail 2 "$1 takes a long option of sbatch as one word, such as --mem=64G, not '$2'" ;;
  esac
}

read_options() {
  local name
  while (($# > 0)); do
    name=${1%%=*}
    case $name in
      -h | --help) echo "$usage" && exit ;;
      --shard) fail 2 "--shard is set for each job; give their number with --shards" ;;
      --dry-run) fail 2 "--dry-run would queue jobs that judge nothing; give it to kjudge batch" ;;
      --wait) wait=(--wait) && shift && continue ;;
      --out | --device | --shards | --at-once | --kjudge | --sbatch | --collect) ;;
      --partition | --account | --time) ;;
      *) batch+=("$1") && shift && continue ;;
    esac
    [[ $1 == "$name" ]] || set -- "$name" "${1#*=}" "${@:2}"
    [[ -n ${2:-} ]] || fail 2 "$name needs a value"
    case $name in
      --shards | --at-once)
        [[ $2 =~ ^[1-9][0-9]{0,3}$ ]] || fail 2 "$name must be from 1 to 9999, not '$2'" ;;&
      --sbatch | --collect) check_sbatch_option "$name" "$2" ;;&
      --out) out=$2 ;;
      --device) device=$2 ;;
      --shards) shards=$2 ;;
      --at-once) at_once=%$2 ;;
      --kjudge) kjudge=$2 ;;
      --sbatch) for_shards+=("$2") ;;
      --collect) for_collector+=("$2") ;;
      *) for_all+=("$name=$2") ;;
    esac
    shift 2
  done
  [[ -n $out ]] || fail 2 "--out is required; see --help"
  [[ -n $shards ]] || fail 2 "--shards is required; see --help"
}

find_kjudge() {
  local candidate
  if [[ -n $kjudge ]]; then
    candidate=$(type -P -- "$kjudge") || candidate=$kjudge
  elif [[ $here == */share/kjudge/slurm ]]; then
    candidate=$here/../../../bin/kjudge
  else
    candidate=${KJUDGE_BUILD_DIR:-$here/../../build}/kjudge
  fi
  candidate=$(realpath -m -- "$candidate")
  [[ -f $candidate && -x $candidate ]] || fail 2 "$candidate is no program; name one with --kjudge"
  echo "$candidate"
}

# add_default OPTIONS DEFAULT RIVALS adds to the array named OPTIONS, unless one of them matches the
# pattern RIVALS: sbatch refuses --mem beside --mem-per-cpu, for one.
add_default() {
  local -n options=$1
  local option
  for option in "${options[@]}"; do [[ ! $option =~ $3 ]] || return 0; done
  options+=("$2")
}

# queue NAME LOG ARGUMENT... LOG is a pattern, so a % in its folder must be doubled.
queue() {
  sbatch --parsable --job-name="$1" --output="${out//%/%%}/slurm/$2" --open-mode=append \
    --export=ALL --nodes=1 --ntasks=1 "${for_all[@]}" "${@:3}"
}

queue_shards() {
  queue kjudge-shard "shard-%a-of-$shards.log" "${for_shards[@]}" "$@" \
    "$here/shard.sh" "$kjudge" "$PWD" "$shards" "${batch[@]}"
}

queue_collector() (
  unset SBATCH_EXCLUSIVE "${gpu_variables[@]}"
  queue kjudge-collect collect-%j.log "${for_collector[@]}" "$@" \
    "$here/collect.sh" "$kjudge" "$PWD" "$shards" "$out" "$command" "${batch[@]}"
)

dry_run() { "$kjudge" batch "${batch[@]}" --shard "$1/$shards" --dry-run; }

# try WHAT COMMAND... asks Slurm whether it would take the job.
try() {
  local answer
  answer=$("${@:2}" 2>&1) || fail 2 "Slurm would not take $1:"$'\n'"$answer"
}

here=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
printf -v command ' %q' "$here/submit.sh" "$@"
command="cd $(printf %q "$PWD") &&$command"
out='' shards='' at_once='' device=auto kjudge=''
batch=() for_all=() for_shards=() for_collector=() wait=()
read_options "$@"
kjudge=$(find_kjudge)
[[ $out == /* ]] || out=$PWD/$out
[[ $out != *\\* ]] || fail 2 "Slurm cannot number logs in a path with a backslash: $out"
# With auto, a shard whose GPU fails would go on with the cpu device.
[[ $device != auto ]] || device=cuda
batch+=(--out "$out" --device "$device")
command -v sbatch >/dev/null || fail 2 "there is no sbatch on PATH; run this on a node of a cluster"

# sbatch also takes options from the environment.
unset SBATCH_ARRAY_INX SBATCH_ERROR SBATCH_WAIT
gpu_variables=(SBATCH_GRES SBATCH_{CPUS,MEM}_PER_GPU "${!SBATCH_GPU@}")
if [[ $device == cpu ]]; then
  unset "${gpu_variables[@]}"
elif [[ -z ${SBATCH_GRES:-}${!SBATCH_GPUS*} ]]; then
  add_default for_shards --gres=gpu:1 '^--(gres=|gpus)'
fi
add_default for_shards --cpus-per-task=8 '^--cpus-per-'
add_default for_shards --mem=32G '^--mem(=|-per-)'
add_default for_collector --cpus-per-task=1 '^--cpus-per-'
add_default for_collector --mem=4G '^--mem(=|-per-)'

# The dry runs also check kjudge's options. A shard with nothing to do should wait for no GPU.
unfinished='' count=0
for ((shard = 0; shard < shards; ++shard)); do
  # Every shard has the same notices, so only the first one's are shown, and any errors.
  if ((shard == 0)) || ! left=$(dry_run "$shard" 2>/dev/null); then left=$(dry_run "$shard"); fi
  [[ -z $left ]] || unfinished+=${unfinished:+,}$shard count=$((count + 1))
done
tasks=--array=$unfinished$at_once
((count == 0)) || try "the shards (see --sbatch in --help)" queue_shards "$tasks" --test-only
try "the leaderboard's job (see --collect in --help)" queue_collector --test-only
mkdir -p -- "$out/slurm" || true
[[ -d $out/slurm && -w $out/slurm ]] || fail 2 "cannot write logs in $out/slurm"

array='' after=()
if ((count > 0)); then
  array=$(queue_shards "$tasks") || fail 2 "Slurm did not take the shards"
  array=${array%%;*}
  after=(--dependency="afterany:$array")
  echo "Job $array judges $count of $shards shards; the logs are in $out/slurm"
else
  echo "No shard has anything left to judge."
fi

# sbatch prints the job's number at once, and with --wait ends when the job does.
exec {answer}< <(queue_collector "${after[@]}" "${wait[@]}")
sbatch_process=$!
if ! read -r collector <&"$answer"; then
  [[ -z $array ]] || scancel "$array"
  fail 2 "Slurm did not take the leaderboard's job${array:+, so job $array was cancelled}"
fi
collector=${collector%%;*}
log=$out/slurm/collect-$collector.log
echo "Job $collector builds the leaderboard; its log is $log"
((${#wait[@]} > 0)) || exit 0

status=0
wait "$sbatch_process" || status=3
# A job that was cancelled in the queue has the status 0.
[[ -e $log ]] || fail 3 "job $collector left no log: it was cancelled, or could not reach $out"
cat -- "$log"
exit "$status"
