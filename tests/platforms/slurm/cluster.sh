#!/bin/bash
# Starts a two-node Slurm cluster on loopback, runs COMMAND against it, and stops it.
# Needs root and Debian's slurmctld, slurmd, slurm-client and munge. Usage: cluster.sh DIRECTORY COMMAND...
set -euo pipefail
mkdir -p "$1"/{state,n1,n2}
directory=$(realpath "$1")
shift
export SLURM_CONF=$directory/slurm.conf
cat >"$SLURM_CONF" <<E
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmctldPort=16000
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthType=auth/munge
AuthInfo=socket=$directory/munge.socket
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SlurmdParameters=config_overrides
ReturnToService=2
StateSaveLocation=$directory/state
SlurmdSpoolDir=$directory/%n
SlurmctldPidFile=$directory/slurmctld.pid
SlurmdPidFile=$directory/%n.pid
NodeName=n1 NodeHostname=localhost NodeAddr=127.0.0.1 Port=16001 CPUs=2 RealMemory=8000
NodeName=n2 NodeHostname=localhost NodeAddr=127.0.0.1 Port=16002 CPUs=2 RealMemory=8000
PartitionName=main Nodes=n1,n2 Default=YES State=UP
PartitionName=short Nodes=n1,n2 State=UP
E

pids=()
start_daemon() {
    "${@:2}" >"$directory/$1.log" 2>&1 </dev/null &
    pids+=($!)
}
trap 'kill "${pids[@]}"; wait' EXIT
(umask 077 && head -c 128 /dev/urandom >"$directory/munge.key")
start_daemon munge munged --foreground --force --key-file="$directory/munge.key" --socket="$directory/munge.socket" \
    --pid-file="$directory/munge.pid" --seed-file="$directory/munge.seed"
for _ in $(seq 150); do [ -S "$directory/munge.socket" ] && break; sleep 0.2; done
start_daemon slurmctld slurmctld -D -c
start_daemon n1 slurmd -D -N n1
start_daemon n2 slurmd -D -N n2

is_cluster_idle() { [ "$(sinfo -h -p main -t idle -o %D 2>/dev/null)" = 2 ]; }
for _ in $(seq 120); do is_cluster_idle && break; sleep 1; done
is_cluster_idle || { echo "Slurm did not start: see the logs in $directory" >&2 && exit 1; }
"$@"
