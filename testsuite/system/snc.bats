# SPDX-License-Identifier: GPL-2.0-or-later
# Sub-NUMA clustering: each L3 has three nodes of two cores, with 2 MiB a way.

load lib/cluster
load lib/resctrl
load lib/usage

NODE=(--cpus-per-task=2 --distribution=block:block)

setup_file() {
	[[ $TESTBED_HARDWARE == granite ]] || skip "only granite has sub-NUMA clustering"
	use_config <<<'max_private_cache: 50%'
}

@test "a job that holds one SNC node loses nothing by fair" {
	start_job private "${NODE[@]}" --resctrl=private_cache=fair,strict
	start_job capped "${NODE[@]}" --resctrl=max_cache=fair,strict
	assert_equal "$(ways_of private) $(ways_of capped)" '16 16'

	start_job other --resctrl=private_cache=4ways,strict
	assert_equal "$(domain_of other) $(ways_of other)" "$(domain_of private) 4"
	assert_equal "$(ways_of private)" 16
	release_job other capped private
	assert_silent job_output private
}

@test "a size is that in the job's own SNC nodes" {
	start_job one "${NODE[@]}" --resctrl=private_cache=8MiB,strict,report=json
	start_job two --cpus-per-task=4 --distribution=block:block --resctrl=max_cache=8MiB
	assert_equal "$(ways_of one) $(ways_of two)" '4 2'
	release_job one two
	assert_json "$(job_output one | tail -n 1)" '.limits.given.cache_bytes == 8 * 1024 * 1024'
}

@test "figures are given only where the kernel can count" {
	run -0 as alice srun --quiet --resctrl=report=json bash -c "$WORK"
	if [[ $TESTBED_KERNEL == 6.1 ]]; then
		assert_contains "$output" 'this kernel cannot count under sub-NUMA clustering'
		assert_json "${lines[-1]}" '.memory_bytes == null and .cache_peak_bytes == null'
		assert_json "$(sresctrl info --json)" '[.problems[].code] == ["snc_not_counted"]'
	else
		assert_json "$output" '.memory_bytes > 0 and .memory_complete'
		assert_json "$(sresctrl info --json)" '.problems == [] and .domains[0].snc_nodes == 3'
	fi
}
