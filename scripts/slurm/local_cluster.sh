#!/usr/bin/env bash
# A private one-node Slurm on the loopback address, for tests and for trying submit.sh.
set -euo pipefail

usage="usage: local_cluster.sh start FOLDER [GPUS]
       local_cluster.sh stop FOLDER

All of the cluster is in FOLDER, and SLURM_CONF=FOLDER/slurm.conf points Slurm's commands at it.
It runs as you, and offers GPUS stand-ins for GPUs (default: 0). The exit status is 2 for bad usage,
3 if it failed, and 77 if this machine lacks what it needs."

PATH=$PATH:/usr/sbin:/sbin

fail() {
  echo "local_cluster.sh: $2" >&2
  exit "$1"
}

# within SECONDS COMMAND... repeats the command until it succeeds.
within() {
  local deadline=$((SECONDS + $1))
  until "${@:2}"; do
    ((SECONDS < deadline)) || return 1
    sleep 0.1
  done
}

# Ours are those with a log open in the folder, so no other Slurm's, and no reused process id.
daemons() {
  local pid descriptor
  for pid in $(pgrep -x -u "$EUID" 'munged|slurm(ctl|script|step|)d'); do
    for descriptor in "/proc/$pid/fd/"*; do
      if [[ $descriptor -ef $folder/munged.log || $descriptor -ef $folder/slurmctld.log ||
        $descriptor -ef $folder/slurmd.log ]]; then
        echo "$pid"
        break
      fi
    done
  done
}

no_daemons() { [[ -z $(daemons) ]]; }
no_jobs() { [[ -z $(squeue --noheader 2>/dev/null) ]]; }
node_is_up() { [[ $(sinfo --noheader --format=%t 2>/dev/null) == idle ]]; }
listens() { [[ -n $(ss -Htln "sport = $1") ]]; }

kill_tree() {
  local child
  for child in $(pgrep -P "$1"); do kill_tree "$child"; done
  kill -KILL "$1" 2>/dev/null || true
}

# Two in a row, below the range that the kernel hands out.
free_port() {
  local port
  while port=$((20000 + SRANDOM % 6000 * 2)); do
    [[ -n $(ss -Htan "sport = $port or sport = $((port + 1))") ]] || break
  done
  echo "$port"
}

# Slurm can only be told to listen on the address of the host's name. Where that is not a loopback
# address, the daemons get a host name of their own.
choose_host() {
  as_host=()
  read -r address _ < <(getent ahostsv4 "$(uname -n)") || address=
  [[ $address != 127.* ]] || return 0
  address=127.0.0.1
  as_host=(unshare --uts sh -c 'hostname localhost && exec "$@"' sh)
  "${as_host[@]}" true 2>/dev/null ||
    fail 77 "the name $(uname -n) has no loopback address, and only root can give Slurm another"
}

configure() {
  local user gpu gres=
  user=$(id -un)
  : >"$folder/gres.conf"
  for ((gpu = 0; gpu < gpus; ++gpu)); do
    ln -s /dev/null "$folder/gpu$gpu"
    echo "Name=gpu File=$folder/gpu$gpu" >>"$folder/gres.conf"
    gres=Gres=gpu:$gpus
  done
  # Nothing here uses cgroups, but the plugin for version 2 would ask systemd for a scope.
  echo CgroupPlugin=cgroup/v1 >"$folder/cgroup.conf"
  cat >"$SLURM_CONF" <<END
ClusterName=kjudge
SlurmctldHost=localhost($address)
SlurmctldPort=$port
SlurmdPort=$((port + 1))
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$user
SlurmdUser=$user
AuthInfo=socket=$folder/munge.socket
StateSaveLocation=$folder/state
SlurmdSpoolDir=$folder/spool
SlurmctldPidFile=$folder/slurmctld.pid
SlurmdPidFile=$folder/slurmd.pid
SlurmctldLogFile=$folder/slurmctld.log
SlurmdLogFile=$folder/slurmd.log
JobCompType=jobcomp/filetxt
JobCompLoc=$folder/jobs.log
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
GresTypes=gpu
# Jobs start and end promptly. Below 6, MinJobAge keeps sbatch --wait asking every 2 s.
# Without an accounting database, Slurm 23.11.4 starts jobs only by backfill.
SchedulerParameters=batch_sched_delay=0,sched_interval=1,bf_interval=1
KillWait=5
MinJobAge=5
MessageTimeout=5
# The node claims room for four shards of the default size, whatever the machine has.
SlurmdParameters=config_overrides
NodeName=localhost NodeAddr=$address CPUs=32 RealMemory=131072 $gres
PartitionName=local Nodes=localhost Default=YES
END
}

launch() {
  head -c 128 /dev/urandom >"$folder/munge.key" &&
    # --force, since munged wants a socket that every user can reach.
    munged --force --origin=127.0.0.1 --socket="$folder/munge.socket" \
      --key-file="$folder/munge.key" --log-file="$folder/munged.log" \
      --pid-file="$folder/munged.pid" --seed-file="$folder/munged.seed" &&
    "${as_host[@]}" slurmctld -c && within 20 listens "$port" &&
    "${as_host[@]}" slurmd -N localhost && within 20 node_is_up
}

start() {
  local program
  for program in munged slurmctld slurmd sbatch ss pgrep; do
    command -v "$program" >/dev/null ||
      fail 77 "$program is missing; install slurm-wlm, munge, iproute2 and procps"
  done
  id -un &>/dev/null || fail 77 "Slurm needs a name for user $EUID"
  # It goes into slurm.conf, which has no quoting, and into the names of sockets.
  [[ $folder =~ ^[[:alnum:]/._+-]{1,70}$ ]] ||
    fail 2 "'$folder' may have at most 70 characters, of letters, digits and /._+-"
  [[ ! -e $folder || -d $folder && -z $(ls -A "$folder") ]] ||
    fail 2 "$folder must be a new or an empty folder"
  choose_host
  umask 077
  mkdir -p "$folder/state" "$folder/spool" || fail 2 "cannot make $folder"
  chmod 700 "$folder"
  port=$(free_port)
  configure
  trap stop EXIT
  if ! launch </dev/null >&2; then
    tail -n 5 "$folder"/*.log >&2 || true
    fail 3 "the cluster did not start"
  fi
  trap - EXIT
  echo "export SLURM_CONF=$SLURM_CONF"
}

stop() {
  local pid
  no_daemons && return
  if scancel --me 2>/dev/null; then within 15 no_jobs || true; fi
  for pid in $(daemons); do kill "$pid" 2>/dev/null || true; done
  within 5 no_daemons && return
  for pid in $(daemons); do kill_tree "$pid"; done
  within 5 no_daemons || fail 3 "these processes did not end: $(daemons | xargs)"
}

case $#:${1:-} in
  1:-h | 1:--help) echo "$usage" && exit ;;
  [23]:start | 2:stop) ;;
  *) echo "$usage" >&2 && exit 2 ;;
esac
folder=$(realpath -m -- "$2") || exit 2
gpus=${3:-0}
[[ $gpus =~ ^[0-8]$ ]] || fail 2 "GPUS must be a number from 0 to 8, not '$gpus'"
# Nothing in the environment may lead to another cluster, or hide a job of this one.
unset "${!SLURM_@}" "${!SCANCEL_@}" "${!SQUEUE_@}" "${!SINFO_@}"
export SLURM_CONF=$folder/slurm.conf
[[ $1 == start || -f $SLURM_CONF ]] || fail 2 "$folder holds no cluster"
"$1"
