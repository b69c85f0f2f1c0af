# SPDX-License-Identifier: GPL-2.0-or-later
# sresctrl selftest under the cache model, on sound silicon and on broken.
# shellcheck disable=SC2016,SC2154 # $ is for jq; bats sets stderr

load lib/cluster
load lib/resctrl
load lib/usage

teardown() {
	break-silicon
	clean_up_test
}

# fails_with FAULT CHECK...: those checks fail, each with its meaning.
fails_with() {
	break-silicon "$1"
	run -1 --separate-stderr sresctrl selftest --json
	assert_json "$output" '.passed == false and
		([.checks[] | select(.result == "fail" and .meaning) | .check] |
		contains($checks / " "))' --arg checks "${*:2}"
	no_step_groups
}

@test "on sound silicon every check passes, and nothing is left" {
	local before

	before=$(cat /sys/devices/system/cpu/cpu0/cpufreq/scaling_m??_freq "$R/schemata")
	run -0 --separate-stderr sresctrl selftest
	assert_contains "$stderr" 'check 7 of 7'
	assert_equal "$(grep -cE '^[a-z_]+ +pass ' <<<"$output")" 7
	no_step_groups
	assert_equal "$(cat /sys/devices/system/cpu/cpu0/cpufreq/scaling_m??_freq "$R/schemata")" "$before"
}

@test "counters at twice the scale fail" {
	fails_with double-counts traffic occupancy
}

@test "local traffic that is counted as remote fails" {
	fails_with local-is-remote remote
}

@test "masks that are ignored fail" {
	fails_with masks-ignored occupancy reservation
}

@test "throttles that are ignored fail" {
	break-silicon throttles-ignored
	run -1 --separate-stderr sresctrl selftest
	assert_matches "$output" 'throttle +fail'
	assert_contains "${output//$'\n'/ }" 'report it before you switch anything off'
}

@test "a frequency that is ignored fails" {
	fails_with frequency-ignored frequency
}

@test "too few counters for the groups fail" {
	fails_with few-counters many_groups
}

@test "what this node cannot show is not applicable, and the rest is checked" {
	local policy=/sys/devices/system/cpu/cpu0/cpufreq top

	top=$(<"$policy/scaling_max_freq")
	cp "$policy/scaling_min_freq" "$policy/scaling_max_freq"
	echo 'L3:0=f' >"$R/schemata"
	break-silicon frequency-ignored
	run --separate-stderr sresctrl selftest --json
	echo 'L3:0=fff' >"$R/schemata"
	echo "$top" >"$policy/scaling_max_freq"
	assert_json "$output" '(.checks | length) == 7 and [.checks[] |
		select(.result == "not applicable") | .check] == ["reservation", "frequency"]'
}

@test "the frequency of a CPU without a tick is not judged" {
	[[ $(</sys/devices/system/cpu/nohz_full) == 4-7 ]] || skip "this needs nohz_full=4-7"
	run --separate-stderr sresctrl selftest --json --domain 1
	assert_json "$output" '.checks[] | select(.check == "frequency") |
		.result == "not applicable" and (.figures | contains("nohz_full"))'
}

@test "under mba_MBps it leaves no group, even without slurmd" {
	remount mba_MBps
	run --separate-stderr sresctrl selftest --json
	assert_json "$output" '.checks[] | select(.check == "throttle") | .value > 0'
	no_step_groups
	remount
	cluster start slurmd
}

@test "it does not run beside a job, or for a user" {
	run -1 as alice sresctrl selftest
	assert_contains "$output" root
	start_job busy
	run -1 sresctrl selftest
	assert_contains "$output" --force
}
