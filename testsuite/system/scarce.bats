# SPDX-License-Identifier: GPL-2.0-or-later
# Far more jobs than ids: genoa with four CLOSIDs and eight RMIDs.

load lib/cluster
load lib/resctrl

JOBS=(a b c d e f g h i j k l)

@test "the README's example lacks domain_bandwidth here, and slurmd starts all the same" {
	# shellcheck disable=SC2016 # the backticks are Markdown
	{ echo 'mode: observe' && sed -n '/^```yaml$/,/^```$/{/```/!p}' README.md; } | use_config
	assert_contains "$(slurmd_log)" domain_bandwidth
	run -0 as alice srun --quiet -p shared printenv SLURM_RESCTRL_CLASS
	assert_equal "$output" background
	assert_not_drained
}

@test "twelve jobs all hold private ways, in three groups" {
	local root name

	root=$(<"$R/schemata")
	use_config <<<'max_private_cache: fair'
	for name in "${JOBS[@]}"; do
		launch_job "$name" --resctrl=private_cache=fair,strict
	done
	await_job "${JOBS[@]}"
	for name in "${JOBS[@]}"; do
		assert_private "$name"
		assert_equal "$(count_ways "$(value_of "$name" L3 "$(domain_of "$name")")")" 7
	done
	release_job "${JOBS[@]}"
	wait_for no_step_groups
	assert_equal "$(<"$R/schemata")" "$root"
}

@test "with every RMID used up, a ceiling holds and the user is told" {
	local count=0

	use_config <<-'EOF'
		classes: [{name: background, max_cache: 25%}]
		rules: [{when: {partition: shared}, class: background}]
	EOF
	fill() {
		while mkdir "$R/mon_groups/theirs$((count += 1))" 2>/tmp/why; do :; done
		# Otherwise some are still in limbo.
		grep -q 'No space' /tmp/why
	}
	wait_for fill
	start_job a -p shared --resctrl=max_cache=1way,report
	assert_equal "$(value_of a L3 "$(domain_of a)")" f
	assert_matches "$(job_output a)" 'asked for max_cache=1way.*no control group left'
	assert_contains "$(job_output a)" 'not measured: no monitoring group is left'
	not task_variable a SLURM_RESCTRL_GROUP
	assert_contains "$(slurmd_log)" 'the kernel says: Out of RMIDs'
	release_job a
	rmdir "$R"/mon_groups/theirs*
}
