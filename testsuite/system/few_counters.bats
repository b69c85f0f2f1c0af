# SPDX-License-Identifier: GPL-2.0-or-later
# Assignable counters for only one group in each domain, as on NVIDIA's Grace.
# shellcheck disable=SC2016 # $ is for jq

load lib/cluster
load lib/resctrl
load lib/usage

setup_file() {
	echo mbm_event >"$R/info/L3_MON/mbm_assign_mode"
	use_usage_log
}

teardown() {
	rmdir "$R/mon_groups/other" 2>/dev/null || true
	clean_up_test
}

@test "a step gets the counters that the root group holds" {
	echo 'mbm_total_bytes:*=e' >"$R/mbm_L3_assignments"
	echo 'mbm_local_bytes:*=e' >"$R/mbm_L3_assignments"
	assert_contains "$(<"$R/info/L3_MON/available_mbm_cntrs")" '0=0;1=0'
	assert_json "$(sresctrl info --json)" '.problems == []'
	assert_json "$(sresctrl plan --json)" '.measured'
	assert_json "$(as alice srun --resctrl=report=json bash -c "$WORK" 2>&1 | grep '^{')" \
		'.memory_bytes > 0 and .memory_complete'
}

@test "without a counter, selftest leaves traffic out and judges the reservation by time" {
	wait_for no_step_groups
	echo 'mbm_total_bytes:*=_' >"$R/mbm_L3_assignments"
	echo 'mbm_local_bytes:*=_' >"$R/mbm_L3_assignments"
	mkdir "$R/mon_groups/other"
	assert_json "$(sresctrl info --json)" '[.problems[].code] == ["no_free_counter"]'
	# An emulated time may give any result.
	run --separate-stderr sresctrl selftest --json
	assert_json "$output" 'INDEX(.checks[]; .check) |
		all(.traffic, .many_groups; .result == "not applicable") and .occupancy.result == "pass" and
		(.reservation.figures | test("^ns a load|did not disturb"))'
}
