#!/bin/bash
# Runs a command beside a real one-node Slurm of its own, which listens on loopback only and ends with the command:
#
#     scripts/with_slurm.sh cargo test --release --workspace -- --ignored slurm
#
# It needs Debian's slurmctld, slurmd, slurm-client and munge. It touches neither /etc/slurm nor a running Slurm.
set -euo pipefail
[ $# -gt 0 ] || { echo "usage: $0 COMMAND..." >&2; exit 2; }
PATH=$PATH:/usr/sbin

state=$(mktemp -d)
daemons=()
stop() {
    [ ${#daemons[@]} -lt 3 ] || { timeout 5 scancel --me && sleep 1; } 2>/dev/null || true
    kill "${daemons[@]}" 2>/dev/null || true
    wait
    rm -rf "$state"
}
trap stop EXIT

# munged insists that everyone can reach its socket.
chmod 755 "$state"
mkdir "$state/controller" "$state/node"
(umask 077 && head -c 1024 /dev/urandom >"$state/munge.key")
host=$(hostname -s)
read -r controller_port node_port < <(python3 -c '
import socket
sockets = [socket.create_server(("127.0.0.1", 0)) for _ in range(2)]
print(*(it.getsockname()[1] for it in sockets))')

export SLURM_CONF=$state/slurm.conf
cat >"$SLURM_CONF" <<EOF
ClusterName=kinless-test
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=$controller_port
SlurmdPort=$node_port
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
# A requeued job waits until its credential has expired.
AuthInfo=socket=$state/munge.socket,cred_expire=5
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=$host NodeAddr=127.0.0.1 CPUs=2 RealMemory=4000
PartitionName=test Nodes=ALL Default=YES
EOF

munged --foreground --socket="$state/munge.socket" --key-file="$state/munge.key" \
    --pid-file="$state/munged.pid" --seed-file="$state/munged.seed" &>"$state/munged.log" &
daemons+=($!)
for _ in {1..100}; do [ -S "$state/munge.socket" ] && break || sleep 0.1; done
for daemon in slurmctld slurmd; do
    $daemon -D &>"$state/$daemon.log" &
    daemons+=($!)
done

until [ "$(sinfo --noheader --format=%t 2>/dev/null)" = idle ]; do
    if ((SECONDS > 60)); then
        echo "Slurm did not start:" >&2
        tail -n 20 "$state"/*.log >&2
        exit 1
    fi
    sleep 0.2
done
KINLESS_TEST_SLURM=1 "$@"
