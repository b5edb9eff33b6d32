#!/bin/bash
# Runs a command beside a one-node Slurm that only it can reach, then stops that Slurm.
# Needs root, and Debian's slurmctld, slurmd, slurm-client, munge and iproute2.
set -euo pipefail

if [ $# -eq 0 ]; then
    echo "usage: $0 COMMAND..." >&2
    exit 2
fi
PATH=$PATH:/usr/sbin:/sbin
for program in slurmctld slurmd sbatch munged ip unshare; do
    if ! command -v "$program" > /dev/null; then
        echo "$program is missing: apt-get install slurmctld slurmd slurm-client munge iproute2" >&2
        exit 1
    fi
done

# A network namespace of its own holds nothing but loopback.
if [ -z "${WITH_SLURM_INSIDE:-}" ]; then
    WITH_SLURM_INSIDE=1 exec unshare --net "$0" "$@"
fi
unset WITH_SLURM_INSIDE
ip link set lo up
# Slurm's name look-ups fail unless there is an address other than 127.0.0.1.
ip address add 127.0.0.2/8 dev lo

state=$(mktemp -d /tmp/slurm.XXXXXX)
chmod 755 "$state"
daemons=()
stop() {
    if [ ${#daemons[@]} -eq 3 ]; then
        timeout 10 scancel --partition=main 2> /dev/null || true
    fi
    kill "${daemons[@]}" 2> /dev/null || true
    wait
    rm -rf "$state"
}
trap stop EXIT

node=$(hostname -s)
export SLURM_CONF=$state/slurm.conf
mkdir "$state/controller" "$state/node"
cat > "$SLURM_CONF" << CONF
ClusterName=test
SlurmctldHost=$node(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$state/munge.socket
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
JobAcctGatherType=jobacct_gather/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
NodeName=$node NodeAddr=127.0.0.1 CPUs=2
PartitionName=main Nodes=ALL Default=YES MaxTime=60 State=UP
CONF

wait_for() {
    for _ in $(seq 150); do
        if "$@" 2> /dev/null; then return; fi
        sleep 0.2
    done
    echo "Slurm did not start:" >&2
    tail -n 20 "$state"/*.log >&2
    exit 1
}
node_is_idle() { [ "$(sinfo --noheader --format=%t)" = idle ]; }

(umask 077 && head -c 128 /dev/urandom > "$state/munge.key")
munged --foreground --force --key-file="$state/munge.key" --socket="$state/munge.socket" \
    --pid-file="$state/munged.pid" --seed-file="$state/munge.seed" > "$state/munged.log" 2>&1 &
daemons+=($!)
wait_for test -S "$state/munge.socket"
slurmctld -D > "$state/slurmctld.log" 2>&1 &
daemons+=($!)
slurmd -D -N "$node" > "$state/slurmd.log" 2>&1 &
daemons+=($!)
wait_for node_is_idle

"$@"
