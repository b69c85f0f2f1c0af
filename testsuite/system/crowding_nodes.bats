# SPDX-License-Identifier: GPL-2.0-or-later
# A job of two nodes is called crowded on the one where a hog has slowed it, under
# the cache model. The nodes share the guest, so each uses one of its sockets.
# shellcheck disable=SC2016 # $ is for jq

load lib/cluster
load lib/resctrl
load lib/usage

teardown() {
	pkill -x workload || true
	clean_up_test
}

# Sets job, and the milliseconds that it took on each node.
run_victim() {
	local node

	job=$(as alice srun --quiet --nodes=2 --distribution=block:block \
		sh -c 'echo $SLURM_JOB_ID; exec workload loop 4000000 150' | uniq)
	wait_for has_records "$job" 2
	await_accounting "$job"
	for node in node1 node2; do
		milliseconds[$node]=$(logged "$job" ".[] | select(.node == \"$node\").elapsed_milliseconds")
	done
}

@test "sresctrl job names the node on which a hog cost over a fifth of the speed" {
	local -A milliseconds=() alone=()
	local job node speed

	[[ $TESTBED_UNMEASURED == true && $TESTBED_ACCOUNTING == true && $TESTBED_NODES == 2 ]] ||
		skip "needs tools/testbed --cache-model --unmeasured --accounting --nodes 2"
	use_usage_log 'sample_interval: 1s'
	wait_for grep -q '"memory_bandwidth"' "$LEDGER/nodes/node1"
	wait_for grep -q '"memory_bandwidth"' "$LEDGER/nodes/node2"
	as bob salloc --no-shell --nodelist=node2 --cpus-per-task=4 --distribution=block:block

	run_victim
	alone=([node1]=${milliseconds[node1]} [node2]=${milliseconds[node2]})
	assert_json "$(as alice sresctrl job --json "$job")" '.verdict | IN("alone", "no_sign", "at_limit")'

	for node in node1 node2; do
		as bob srun --quiet --nodelist=$node --ntasks=2 --distribution=block:block \
			workload loop 4000000 1000000 </dev/null &>/dev/null 3>&- &
		wait_for prints 2 pgrep -cx workload
		run_victim
		pkill -x workload
		wait_for not pgrep -x workload

		speed=$((100 * alone[$node] / milliseconds[$node]))
		echo "# simulated, a hog on $node: $speed% of the speed there" >&3
		((speed < 80))
		assert_json "$(records "$job" | jq --slurp)" \
			'map(select(.crowded_milliseconds > 0).node) == [$node]' --arg node $node
		assert_contains "$(as alice sresctrl job "$job")" "Crowded by others: on $node,"
	done
}
