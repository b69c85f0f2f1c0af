# SPDX-License-Identifier: GPL-2.0-or-later
# Random jobs come and go on a real slurmctld; see programs/placements.

load lib/cluster
load lib/scheduler

setup_file() {
	[[ $TESTBED_EMULATED == false ]] || skip "it needs tools/testbed --scheduler-only"
	write_config <<<'max_private_cache: 100%'
	sed -i '/^PartitionName=/d' /etc/slurm/slurm.conf
	set-slurm-conf 'PartitionName=main Nodes=node[1-3] Default=YES' 'PartitionName=eight Nodes=node[4-5]'
	define_nodes "$TWO_SOCKETS" "$TWO_SOCKETS" "$TWO_SOCKETS" "$EIGHT_DOMAINS" "$EIGHT_DOMAINS"
}

teardown_file() {
	:
}

@test "in 600 placements on nodes of two sockets, no job is short or waits while it fits" {
	placements -v count=600 -v seed=1 -v partition=main -v first=1 -v nodes=3 \
		-v domains=2 -v cores=8 -v threads=1 -v ways=8 -v gpus=2 >&3
}

@test "nor in 400 on nodes of eight domains, with two threads a core" {
	placements -v count=400 -v seed=2 -v partition=eight -v first=4 -v nodes=2 \
		-v domains=8 -v cores=4 -v threads=2 -v ways=14 -v gpus=0 >&3
}
