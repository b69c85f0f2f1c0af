# SPDX-License-Identifier: GPL-2.0-or-later
# Far more steps at once than the hardware has groups for.

load lib/cluster
load lib/resctrl
load lib/promises

# _all_run_or_one_failed PID...
_all_run_or_one_failed() {
	local pid

	for pid; do
		[[ -e /proc/$pid ]] || return 0
	done
	lines_reach $# /tmp/tasks
}

@test "200 steps at once all run under their ceiling, and 100 that overlap keep to their job's allowance" {
	local before plain greedy i option job step pid launchers=()

	# Emulated, the launches take minutes together, and Slurm would give up on them.
	use_slurm_conf MessageTimeout=1800 TCPTimeout=1800 SlurmdTimeout=0 \
		UnkillableStepTimeout=9000 AuthInfo=cred_expire=1800,ttl=1800
	use_site_config
	before=$(node_state)
	install -m 666 /dev/null /tmp/tasks
	plain=$(AS=bob allocate -p shared)
	greedy=$(allocate -p shared)

	export PROMISED=$BACKGROUND
	for ((i = 0; i < 100; i++)); do
		option=max_cache=$((1 + i % 10))ways,max_bandwidth=$((10 + i / 10 * 10))%
		((i % 3)) || option=private_cache=$((1 + i % 2))ways,${option#*,}
		as alice srun --jobid="$greedy" --overlap --resctrl="$option" \
			hold /tmp/tasks &>>/tmp/told </dev/null 3>&- &
		launchers+=($!)
		as bob srun --jobid="$plain" --overlap hold /tmp/tasks &>>/tmp/told </dev/null 3>&- &
		launchers+=($!)
		# The others could take all of the job's groups before one reserves a way.
		((i)) || wait_for lines_reach 2 /tmp/tasks
	done
	PATIENCE=1800 wait_for _all_run_or_one_failed "${launchers[@]}"
	lines_reach 200 /tmp/tasks || fail "$(grep error /tmp/told)"
	assert_kept 200
	assert_crowded
	assert_contains "$(</tmp/told)" 'the hardware has no control group left'

	PROMISED=ways=1,bandwidth=10 AS=bob start_job late -p shared \
		--resctrl=max_cache=1ways,max_bandwidth=10%,strict
	assert_kept 201
	release_job late

	while read -r job step pid; do
		kill -USR1 "$pid"
		wait_for test ! -e "$LEDGER/steps/node1.$job.$step"
	done </tmp/tasks
	for pid in "${launchers[@]}"; do
		wait "$pid" || fail "$(grep error /tmp/told)"
	done
	cancel_all_jobs
	await_state "$before"
	assert_not_drained
}
