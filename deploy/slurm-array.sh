#!/usr/bin/env bash
# Drives one share of a database's kernels for each task of a Slurm array.
#
#   sbatch --array=0-15 slurm-array.sh CORPUS.db FOLDER [FLAG OF drive]...
#   clharvest import FOLDER --db CORPUS.db
#
# Task I leaves FOLDER/I.db, and carries on from that file if it is run again. To
# repeat some tasks only, set $SHARDS to the size of the whole array.
#
# Other jobs on the node would disturb the timings.
#SBATCH --exclusive
#SBATCH --job-name=clharvest
#SBATCH --signal=B:TERM@120
set -euo pipefail

corpus=${1:?name the database of kernels}
folder=${2:?name a folder for the shards}
shift 2
shard=${SLURM_ARRAY_TASK_ID:?submit this with sbatch --array=0-N}
kept=$folder/$shard.db
mkdir -p "$folder"

# SQLite's log of writes does not work on a network file system.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
if [[ -f $kept ]]; then cp "$kept" "$scratch/shard.db"; else cp "$corpus" "$scratch/shard.db"; fi

"${CLHARVEST_PROGRAM:-clharvest}" drive --db "$scratch/shard.db" \
  --shard "$shard/${SHARDS:-$SLURM_ARRAY_TASK_COUNT}" "$@" &
driver=$!
trap 'kill -TERM "$driver"' TERM INT
status=0
wait "$driver" || status=$?
# A signal ends the first wait early.
wait

# A log is left only if the driver was killed. Opening the file folds it in.
"${CLHARVEST_PROGRAM:-clharvest}" sql --db "$scratch/shard.db" 'SELECT 1' >/dev/null
cp "$scratch/shard.db" "$folder/.$shard.part"
mv "$folder/.$shard.part" "$kept"
exit "$status"
