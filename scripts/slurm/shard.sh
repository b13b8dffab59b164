#!/usr/bin/env bash
# shard.sh KJUDGE FOLDER SHARDS ARGUMENT... is one task of the job array that submit.sh queues.
#
# It runs `KJUDGE batch ARGUMENT...` in FOLDER. Slurm runs a copy of this file, so it stands alone.
set -u

shard=${SLURM_ARRAY_TASK_ID:?is not set; submit.sh runs this script}/$3
echo "Shard $shard, job $SLURM_JOB_ID on $(uname -n), GPU ${CUDA_VISIBLE_DEVICES:-none}, $(date)"
cd -- "$2" || exit 3

# At a time limit or scancel, Slurm sends SIGTERM to every process, and kills what is left once this
# script has ended. With a trap, it lasts until kjudge has stopped.
trap : TERM
"$1" batch "${@:4}" --shard "$shard"
status=$?
# 1 only says that a submission was not accepted.
exit $((status == 1 ? 0 : status))
