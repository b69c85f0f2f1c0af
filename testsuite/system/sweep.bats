# SPDX-License-Identifier: GPL-2.0-or-later
# sresctrl sweep. An emulated miss takes no time, so where a program's time is to
# follow its limits, it reads them and sleeps.
# shellcheck disable=SC2016,SC2154 # $ is for jq and the job; bats sets stderr

load lib/cluster
load lib/usage

WAY=65536

needs_cache_model() {
	(($(sed 's/K//' /sys/devices/system/cpu/cpu0/cache/index3/size) <= 1024)) ||
		skip "needs tools/testbed --cache-model"
}

# sweep_sleeper ARITHMETIC [OPTION...]: seconds, from its ways and percent.
sweep_sleeper() {
	run -0 --separate-stderr as alice sresctrl sweep --rounds=2 "${@:2}" -- bash -c '
		read -r group </proc/self/cpu_resctrl_groups
		limits=$(</sys/fs/resctrl/${group#res:}/schemata)
		[[ $limits =~ L3:0=([0-9a-f]+) ]] && mask=$((16#${BASH_REMATCH[1]}))
		[[ $limits =~ MB:0=\ *([0-9]+) ]] && percent=${BASH_REMATCH[1]}
		for ((ways = 0; mask; mask &= mask - 1)); do ((++ways)); done
		read -rt $(('"$1"')) <>/run/never || true'
	echo "$output"
}

@test "a failing command ends a sweep, and its job" {
	run -1 as alice sresctrl sweep --exclusive -n2 -- sh -c 'echo no input >&2; exit 3'
	assert_contains "$output" 'no input'
	assert_contains "$output" 'the command failed with status 3, in a run without limits'
	wait_for queue_is_empty
	run -2 sresctrl sweep -n2 true
	run -2 sresctrl sweep --resctrl=report -- true
	run -2 sresctrl sweep --only=clock -- true
	run -2 sresctrl sweep --max-slowdown=-1 -- true
}

@test "Ctrl-C ends a sweep, and its job" {
	local status=0 sweep

	as alice env --default-signal=INT sresctrl sweep -- hold /tmp/swept 3>&- &
	sweep=$!
	wait_for test -s /tmp/swept
	pkill -INT -x sresctrl
	wait "$sweep" || status=$?
	assert_equal "$status" 130
	wait_for queue_is_empty
}

@test "a sweep finds a working set to within a way, by its traffic" {
	local ways

	needs_cache_model
	for ways in 4 7; do
		run -0 --separate-stderr as alice sresctrl sweep --rounds=2 --only=cache --json -- \
			workload loop $((ways * WAY - WAY / 2)) 400
		echo "# simulated: $((ways - 1)).5 ways found as $(jq .working_set_ways <<<"$output")" >&3
		assert_json "$output" ".working_set_ways | . >= $ways and . <= $ways + 1"
	done
}

@test "a sweep advises private cache only if the site gives enough" {
	use_config <<<'max_private_cache: 50%'
	sweep_sleeper 'ways < 6 ? 6 : 3' --only=cache --max-slowdown=25
	assert_matches "${lines[-1]}" '^Use: --resctrl=private_cache=(12MiB|384KiB)$'
	use_config <<<'max_private_cache: 2ways'
	sweep_sleeper 'ways < 6 ? 6 : 3' --only=cache
	assert_contains "$output" 'Cache-sensitive'
	assert_contains "$output" 'This job cannot reserve that much cache'
	assert_contains "$output" 'Use: no option'
	assert_fits "$output"
}

@test "a sweep tells cache-sensitive from bandwidth-bound and from neither" {
	needs_cache_model
	use_config <<<'max_private_cache: 50%'
	sweep_sleeper 'ways < 6 ? 12 : 8' --max-slowdown=8
	assert_contains "$output" 'Cache-sensitive: it slows down with less than 384KiB'
	assert_contains "$output" 'Not bandwidth-bound.'
	assert_contains "$output" '--resctrl=private_cache=384KiB'
	assert_lacks "$output" max_
	assert_fits "$output"
	sweep_sleeper 'percent < 60 ? 12 : 8' --only=bandwidth
	assert_contains "$output" 'Bandwidth-bound:'
	sweep_sleeper 8
	# Which of the two depends on how busy the host is.
	assert_matches "$output" 'Neither cache-sensitive nor bandwidth-bound|noise is too large to say whether either'
}
