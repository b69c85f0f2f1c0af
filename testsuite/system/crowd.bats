# SPDX-License-Identifier: GPL-2.0-or-later
# Far more steps at once than the hardware has groups for.

load lib/cluster
load lib/resctrl
load lib/promises

@test "200 steps at once all run under their ceiling, and 100 that overlap keep to their job's allowance" {
	local before plain greedy i option pid launchers=()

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
	done
	PATIENCE=3000 wait_for lines_reach 200 /tmp/tasks
	assert_kept 200
	assert_crowded
	assert_contains "$(</tmp/told)" 'the hardware has no control group left'

	PROMISED=ways=1,bandwidth=10 AS=bob start_job late -p shared \
		--resctrl=max_cache=1ways,max_bandwidth=10%,strict
	assert_kept 201
	release_job late

	while read -r _ _ pid; do
		kill -USR1 "$pid"
	done </tmp/tasks
	for pid in "${launchers[@]}"; do
		wait "$pid" || fail "$(grep error /tmp/told)"
	done
	cancel_all_jobs
	await_state "$before"
	assert_not_drained
}
