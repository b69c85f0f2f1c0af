# SPDX-License-Identifier: GPL-2.0-or-later
# A node without resctrl runs its jobs as ever.

load lib/cluster

@test "slurmd says so in one line, and jobs run" {
	# One that is running would read the new file too.
	cluster stop slurmd
	use_config <<-'EOF'
		classes: [{name: background, max_cache: 25%, max_bandwidth: 30%}]
		rules: [{when: {partition: shared}, class: background}]
	EOF
	run -0 as alice srun --quiet -p shared sh -c 'env | grep RESCTRL'
	assert_equal "$output" SLURM_RESCTRL_CLASS=background
	assert_equal "$(slurmd_log | grep task/resctrl | grep -v 'is in force' | grep -c .)" 1
	assert_contains "$(slurmd_log)" 'has no resctrl'
}

@test "a user who asks for a limit is told" {
	run -0 as alice srun --quiet --resctrl=max_cache=50% true
	assert_contains "$output" 'this node cannot divide its cache'
}
