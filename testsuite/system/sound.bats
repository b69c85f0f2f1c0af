# SPDX-License-Identifier: GPL-2.0-or-later
# sresctrl selftest raises no false alarm on any shape of sound silicon.

load lib/cluster
load lib/resctrl
load lib/usage

@test "selftest passes, judges the counters and the masks, and fits a terminal" {
	local check

	wait_for no_step_groups
	run -0 script --quiet --return --command 'stty cols 80; sresctrl selftest' /dev/null </dev/null
	for check in traffic occupancy reservation; do
		assert_matches "$output" "$check +pass"
	done
	assert_fits "${output//$'\r'/}"
}
