# SPDX-License-Identifier: GPL-2.0-or-later
# Measured figures and ceilings in GB/s, against the cache model's rates.

load lib/cluster
load lib/resctrl

MB=1000000

setup_file() {
	$TESTBED_UNMEASURED || skip "needs tools/testbed --cache-model --unmeasured"
	wait_for grep -q '"memory_bandwidth"' "$LEDGER/nodes/node1"
}

is_amd() {
	[[ $TESTBED_HARDWARE == @(genoa*|turin) ]]
}

# assert_percent WHAT VALUE WHOLE LEAST MOST
assert_percent() {
	local percent=$(($2 * 100 / $3))

	echo "# simulated, $1: $(($2 / MB)) of $(($3 / MB)) MB/s" >&3
	((percent >= $4 && percent <= $5)) || fail "$1: $2 is $percent% of $3"
}

# read_traffic GROUP DOMAIN: sets bytes.
read_traffic() {
	read -r bytes <"$1/mon_data/mon_L3_0$2/mbm_total_bytes" && [[ $bytes == [0-9]* ]]
}

# has_moved GROUP DOMAIN BYTES
has_moved() {
	local bytes

	read_traffic "$1" "$2" && ((bytes >= $3))
}

# assert_held CORES CEILING SRUN_OPTION...: in each L3 where the job has a core.
assert_held() {
	local tasks group pid cpu domain domains=() bytes first began

	tasks=$(mktemp -u)
	# shellcheck disable=SC2016 # for the task's shell
	as alice srun --quiet --ntasks="$1" --ntasks-per-core=1 --distribution=block:block "${@:3}" \
		sh -c 'echo $SLURM_RESCTRL_GROUP $$ >>"$0"; exec workload loop 4000000 1000000' \
		"$tasks" </dev/null &>/dev/null 3>&- &
	wait_for prints "$1" grep -sc . "$tasks"
	while read -r group pid; do
		[[ $(<"/proc/$pid/status") =~ Cpus_allowed_list:.([0-9]+) ]]
		cpu=/sys/devices/system/cpu/cpu${BASH_REMATCH[1]}
		domains[$(<"$cpu/cache/index3/id")]=$group
	done <"$tasks"

	for domain in "${!domains[@]}"; do
		group=${domains[domain]}
		wait_for has_moved "$group" "$domain" $((2 * $2))
		read_traffic "$group" "$domain"
		first=$bytes began=${EPOCHREALTIME/./}
		wait_for has_moved "$group" "$domain" $((first + 3 * $2))
		read_traffic "$group" "$domain"
		assert_percent "$1 cores, L3 $domain, ${*:3}" \
			$(((bytes - first) * 1000000 / (${EPOCHREALTIME/./} - began))) "$2" 60 110
	done
	cancel_all_jobs
}

@test "the measured figures are within 15% of the emulator's rates" {
	local memory=110 l3=110 info percent rate

	[[ $TESTBED_HARDWARE != granite ]] || l3=330
	! is_amd || memory=180 l3=150
	info=$(sresctrl info --json)
	assert_equal "$(jq -c '[.domains[], .memory_domains[] | .source] | unique' <<<"$info")" '["measured"]'
	assert_percent 'a memory domain' "$(jq '.memory_domains[-1].bytes_per_second' <<<"$info")" \
		$((memory * MB)) 85 115
	assert_percent 'an L3' "$(jq '.domains[-1].bytes_per_second' <<<"$info")" $((l3 * MB)) 85 115

	! is_amd || return 0
	for percent in 10 50 100; do
		rate=$(jq -e ".throttle_rates[] | select(.percent == $percent).bytes_per_second" "$LEDGER/nodes/node1")
		assert_percent "a core at $percent%" "$rate" $((80 * MB * percent / 100)) 85 115
	done
}

@test "jobs of one core and of four move about the same ceiling in each L3" {
	local ceiling=36 cores=4

	! is_amd || ceiling=125
	assert_held 1 $((ceiling * MB)) "--resctrl=max_bandwidth=${ceiling}MB/s,strict"
	assert_held 4 $((ceiling * MB)) "--resctrl=max_bandwidth=${ceiling}MB/s,strict"

	use_config <<-END
		classes: [{name: slow, max_bandwidth: ${ceiling}MB/s}]
		rules: [{when: {partition: shared}, class: slow}]
	END
	assert_held 1 $((ceiling * MB)) --partition=shared
	# A job that has the whole node is free of its class's ceilings.
	[[ $TESTBED_HARDWARE != sapphire ]] || cores=3
	assert_held "$cores" $((ceiling * MB)) --partition=shared
}
