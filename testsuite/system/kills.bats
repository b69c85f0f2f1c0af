# SPDX-License-Identifier: GPL-2.0-or-later
# A kill at every point of a step's begin and end.

load lib/cluster
load lib/resctrl
load lib/promises
load lib/kills

run_step() {
	PROMISED=ways=2,bandwidth=20,private=step as alice srun --jobid="$ALLOCATION" --overlap \
		--resctrl=private_cache=2ways,max_bandwidth=20%,strict \
		--cpu-freq=performance referee task 0 /tmp/ran
}

@test "slurmstepd can be killed after any of its writes" {
	use_site_config
	start_bystanders
	ALLOCATION=$(allocate -p shared)
	wait_for test -e "$LEDGER/jobs/node1.$ALLOCATION"
	kill_at_every_write "$ALLOCATION" run_step
	assert_not_drained
}
