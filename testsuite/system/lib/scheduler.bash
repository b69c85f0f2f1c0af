# SPDX-License-Identifier: GPL-2.0-or-later
# For tools/testbed --scheduler-only: clusters of any shape, and asking slurmctld.

# Two sockets of eight cores, each with two GPUs.
# shellcheck disable=SC2034 # the tests read it
TWO_SOCKETS='Sockets=2 CoresPerSocket=8 Gres=gpu:4,mem_bw:160000'

# [JOB_SUBMIT=false] [SLURMD=false] define_nodes DESCRIPTION...: starts a new cluster, with
# one node for each.
define_nodes() {
	local node=0 description gpu

	cluster stop
	rm -rf /var/spool/slurmctld/*
	sed -i '/^NodeName=/d' /etc/slurm/slurm.conf
	: >/etc/slurm/gres.conf
	for gpu in 0 1 2 3; do
		[[ -e /dev/gpu$gpu ]] || mknod -m 666 "/dev/gpu$gpu" c 1 3
	done
	for description; do
		mkdir -p "/var/spool/slurmd/node$((++node))"
		[[ $description == *RealMemory=* ]] || description+=' RealMemory=3000'
		set-slurm-conf "NodeName=node$node NodeHostname=node1 Port=$((7000 + node)) $description"
		[[ $description != *gpu:4* ]] || printf '%s\n' \
			"NodeName=node$node Name=gpu File=/dev/gpu[0-1] Cores=0-7" \
			"NodeName=node$node Name=gpu File=/dev/gpu[2-3] Cores=8-15" >>/etc/slurm/gres.conf
	done
	set-slurm-conf GresTypes=gpu,mem_bw,fs JobSubmitPlugins=resctrl
	${JOB_SUBMIT-true} || sed -i '/^JobSubmitPlugins=/d' /etc/slurm/slurm.conf
	cluster start slurmctld
	! ${SLURMD-true} || cluster start slurmd
}

# controller_logged TEXT: a condition for wait_for.
controller_logged() {
	[[ $(slurmctld_log) == *"$1"* ]]
}

_read_more_often_than() {
	(($(grep -c "$2" /var/log/slurm/slurmctld.log) > $1))
}

# await_reading PATTERN COMMAND...: until slurmctld has logged one more such line.
await_reading() {
	local before

	before=$(grep -c "$1" /var/log/slurm/slurmctld.log || true)
	"${@:2}"
	wait_for _read_more_often_than "$before" "$1"
}

# Installs standard input as resctrl.yaml, and waits until slurmctld has it.
use_controller_config() {
	await_reading 'resctrl.yaml is in force' write_config
}

# job_field JOB NAME: of "scontrol show job", without GRES prefixes; may be empty.
job_field() {
	local job

	job=$(scontrol --oneliner show job "$1") || { echo "(no job $1)" && return 1; }
	[[ " $job" =~ \ $2=([^ ]*) ]] || return 0
	sed 's|gres[/:]||g; s|(null)||' <<<"${BASH_REMATCH[1]}"
}

# Prints the path of a job script whose two steps succeed only if they run at the same
# time. Its arguments go to each srun. Remove /tmp/arrived.* before each job.
side_by_side() {
	install -m 755 /dev/stdin /tmp/side-by-side <<-'END'
		#!/bin/bash
		step() {
			srun --exact --immediate=60 -n1 -c1 "${@:2}" timeout 60 sh -c \
				"touch /tmp/arrived.$1; until [ -e /tmp/arrived.$((3 - $1)) ]; do sleep 0.1; done" --jobid=1
		}
		step 1 "$@" &
		step 2 "$@" && wait $!
	END
	echo /tmp/side-by-side
}
