# SPDX-License-Identifier: GPL-2.0-or-later
# sresctrl selftest under the cache model, on sound silicon and on broken.
# shellcheck disable=SC2154 # bats sets stderr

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
		contains($ARGS.positional))' --args "${@:2}"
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
	fails_with throttles-ignored throttle
}

@test "a frequency that is ignored fails" {
	fails_with frequency-ignored frequency
}

@test "too few counters for the groups fail" {
	fails_with few-counters many_groups
}

@test "it does not run beside a job, or for a user" {
	run -1 as alice sresctrl selftest
	assert_contains "$output" root
	start_job busy
	run -1 sresctrl selftest
	assert_contains "$output" --force
}
