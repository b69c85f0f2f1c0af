# SPDX-License-Identifier: GPL-2.0-or-later
# Monitoring ids that the kernel keeps back after their groups are removed.

load lib/cluster
load lib/resctrl
load lib/usage

THRESHOLD=$R/info/L3_MON/max_threshold_occupancy

# With a threshold of 0, no id ever leaves limbo.
setup() {
	BEFORE=$(<"$THRESHOLD")
	echo 0 >"$THRESHOLD"
	wait_for no_step_groups
	while mkdir "$R/mon_groups/other" 2>/dev/null; do
		rmdir "$R/mon_groups/other"
	done
	run -1 mkdir "$R/mon_groups/other"
	assert_contains "$output" busy
}

teardown() {
	echo "$BEFORE" >"$THRESHOLD"
	clean_up_test
}

@test "with every id in limbo, a step still gets its limits" {
	start_job capped --resctrl=max_cache=2ways,strict
	assert_equal "$(ways_of capped)" 2
	assert_equal "$(<"$THRESHOLD")" 0
}

@test "with every id in limbo, a step is still measured" {
	run -0 as alice srun --quiet --resctrl=report=json bash -c "$WORK"
	assert_json "$output" '.memory_bytes > 0'
	slurmd_logged 'freeing the monitoring ids of ended steps'
	assert_equal "$(<"$THRESHOLD")" 0
}
