# SPDX-License-Identifier: GPL-2.0-or-later
# A victim is called crowded exactly where a hog has slowed it, under the cache model.
# shellcheck disable=SC2016 # $ is for jq

load lib/cluster
load lib/resctrl
load lib/usage

CPUS=/sys/devices/system/cpu

setup_file() {
	[[ $TESTBED_UNMEASURED == true && $TESTBED_ACCOUNTING == true ]] ||
		skip "needs tools/testbed --cache-model --unmeasured --accounting"
	use_usage_log 'sample_interval: 1s'
	wait_for grep -q '"memory_bandwidth"' "$LEDGER/nodes/node1"
}

teardown() {
	pkill -x workload || true
	clean_up_test
}

# place_of CPU VICTIMS_CPU: by the kernel's files.
place_of() {
	local one=$CPUS/cpu$1 other=$CPUS/cpu$2 nodes place=

	nodes=("$one"/node* "$other"/node*)
	! cmp -s {"$one","$other"}/cache/index3/id || place+='the same L3, '
	if [[ ${nodes[0]##*/} == "${nodes[1]##*/}" ]]; then
		echo "${place}the same memory domain"
	elif cmp -s {"$one","$other"}/topology/physical_package_id; then
		echo "${place}another memory domain of the socket"
	else
		echo 'the other socket'
	fi
}

# Gives bob every core but the first. Sets hogs to two jobs, at most, for each place.
fill_node() {
	local job cpu place jobs=() victims_cpu=

	while job=$(as bob salloc --no-shell --immediate=3 2>&1 | sed -n 's/.*Granted job allocation //p') &&
		[[ $job ]]; do
		jobs+=("$job")
		cpu=$(as bob srun --jobid="$job" sed -n 's/^Cpus_allowed_list:.\([0-9]*\).*/\1/p' /proc/self/status)
		if [[ $victims_cpu ]]; then
			place=$(place_of "$cpu" "$victims_cpu")
			[[ ${hogs[$place]-} == *' '*' '* ]] || hogs[$place]+="$job "
		fi
		: "${victims_cpu:=$cpu}"
	done
	scancel "${jobs[0]}"
}

# Sets job, and the milliseconds that it took.
run_victim() {
	job=$(as alice srun --quiet sh -c 'echo $SLURM_JOB_ID; exec workload loop 4000000 150')
	wait_for has_records "$job" 1
	milliseconds=$(logged "$job" '.[0].elapsed_milliseconds')
}

@test "the record and sresctrl job say crowded where a hog costs over a fifth of the speed" {
	local -A hogs=() slowed=()
	local job milliseconds alone place hog speed verdict

	fill_node
	run_victim
	alone=$milliseconds
	for place in "${!hogs[@]}"; do
		for hog in ${hogs[$place]}; do
			as bob srun --jobid="$hog" workload loop 4000000 1000000 </dev/null &>/dev/null 3>&- &
		done
		wait_for prints "$(wc -w <<<"${hogs[$place]}")" pgrep -cx workload
		run_victim
		pkill -x workload
		wait_for not pgrep -x workload

		await_accounting "$job"
		speed=$((100 * alone / milliseconds))
		verdict=$(as alice sresctrl job --json "$job" | jq -r .verdict)
		echo "# simulated, a hog in $place: $speed% of the speed, $verdict" >&3
		if ((speed < 80)); then
			slowed[yes]=1
			assert_json "$(records "$job")" '.crowded_milliseconds > 0.8 * .elapsed_milliseconds'
			assert_equal "$verdict" crowded
		else
			slowed[no]=1
			assert_json "$(records "$job")" '.crowded_milliseconds == 0 and
				.judged_milliseconds > 0.9 * .elapsed_milliseconds'
			assert_matches "$verdict" '^(alone|no_sign|at_limit)$'
		fi
	done
	assert_equal "${#slowed[@]}" 2
}
