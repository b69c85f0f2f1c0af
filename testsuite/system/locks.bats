# SPDX-License-Identifier: GPL-2.0-or-later
# Promise 9: nothing waits for ever, even if a lock of the ledger is never released.

load lib/cluster
load lib/resctrl
load lib/promises

setup_file() {
	use_site_config
}

setup() {
	BEFORE=$(node_state)
}

teardown() {
	release_lock
	rm -f /var/lib/slurm-resctrl/disabled
	clean_up_test
}

@test "with the host's lock held for good, jobs run under their ceilings and end" {
	PROMISED=private=job start_job earlier --resctrl=private_cache=2ways,strict
	hold_lock lock

	launch_job plain --cpu-freq=performance
	PROMISED=$BACKGROUND launch_job capped -p shared
	PROMISED=private=job launch_job joined --jobid="${JOB[earlier]}" --overlap
	await_job plain capped joined
	assert_kept 3
	assert_equal "$(job_output plain)$(job_output joined)" ''
	assert_equal "$(groups_of "${TASK[capped]}")" \
		"res:slurm-class.node1.background mon:slurm.node1.${JOB[capped]}.0"
	assert_matches "$(job_output capped)" '^resctrl: node1: given the limits of the class: .* lock'
	wait_for slurmd_logged "$LEDGER/lock is held by process $LOCK_HOLDER (lock_file)"

	release_job plain capped joined
	release_job earlier
	wait_for queue_is_empty
	assert_not_drained
	release_lock
	await_cleanup "$BEFORE"
}

@test "with the host's lock held for good, disable works in time, and slurmd stops and starts" {
	local began during
	PROMISED=$BACKGROUND launch_job capped -p shared
	PROMISED=private=job launch_job private --resctrl=private_cache=2ways,strict
	await_job capped private
	during=$(node_state)
	hold_lock lock

	began=$SECONDS
	run -0 sresctrl disable
	((SECONDS - began < 10))
	assert_contains "$output" "held by process $LOCK_HOLDER"
	assert_equal "$(cat "$R"/schemata "$R"/*/schemata | tr -d ' ' | sort -u | xargs)" \
		'L3:0=fff;1=fff MB:0=100;1=100'

	cluster restart slurmd
	as bob srun true
	run -1 sresctrl enable
	release_lock
	await_state "$during"
	assert_kept 2
}

@test "with cpufreq's lock held for good, a step runs without its frequency and is told" {
	start_job earlier --cpu-freq=performance
	hold_lock cpufreq.lock

	run -0 as alice srun --cpu-freq=low --resctrl=private_cache=1way true
	assert_matches "$output" '^resctrl: node1: --cpu-freq=low is not set.*cpufreq.lock for 5 s$'
	release_job earlier
	wait_for queue_is_empty
	wait_for slurmd_logged "$LEDGER/cpufreq.lock is held by process $LOCK_HOLDER"
	release_lock
	await_cleanup "$BEFORE"
}
