# SPDX-License-Identifier: GPL-2.0-or-later
# What Zen 5 counts truly, with its pool and with assignable counters.
# shellcheck disable=SC2016 # $ is for jq

load lib/cluster
load lib/resctrl
load lib/promises
load lib/pauses
load lib/usage

MON=$R/info/L3_MON

setup() {
	[[ $TESTBED_HARDWARE == turin ]] || skip "only turin has assignable counters"
}

teardown() {
	resume_step
	rmdir "$R"/mon_groups/other.* 2>/dev/null || true
	clean_up_test
}

use_mode() {
	echo "$1" >"$MON/mbm_assign_mode"
	use_usage_log 'max_private_cache: 50%'
}

record_of_work() {
	as alice srun --resctrl=report=json bash -c "$WORK" 2>&1 | grep '^{'
}

@test "write-backs are not called remote, and the pool is never exceeded" {
	local left

	use_mode default
	assert_json "$(record_of_work)" '.memory_bytes > 0 and .memory_remote_bytes == null'

	wait_for no_step_groups
	left=$(sresctrl info --json | jq .measured_steps)
	assert_equal "$left" $((64 - 16))
	seq -f "$R/mon_groups/other.%g" "$left" | xargs mkdir
	run -0 as alice srun --resctrl=report true
	assert_contains "$output" 'this processor cannot count truly for more groups at once'
}

@test "a short step has a whole figure, also where it never ran" {
	use_mode default
	assert_json "$(as alice srun --cpus-per-task=12 --resctrl=report=json true 2>&1 | grep '^{')" \
		'.memory_bytes > 0 and .memory_complete and (.domains | length == 6 and all(.memory_complete))'
}

@test "a step gives up its group if others fill the pool as it starts" {
	local job

	use_mode default
	job=$(allocate)
	pause_step late mkdir "$R/mon_groups/slurm.node1.$job.0" --jobid="$job" --resctrl=report
	mkdir "$R"/mon_groups/other.{1..48}
	resume_step
	await_job late
	assert_equal "$(groups_of "${TASK[late]}")" 'res:/ mon:'
	release_job late
	assert_contains "$(job_output late)" 'this processor cannot count truly for more groups at once'
}

@test "remote traffic is given once both events count write-backs" {
	echo '0=0x55;1=0x55;2=0x55;4=0x55;5=0x55;6=0x55' >"$MON/mbm_local_bytes_config"
	use_mode default
	assert_json "$(record_of_work)" '.memory_remote_bytes < .memory_bytes / 100 and
		.memory_remote_bytes != null'
	echo '0=0x15;1=0x15;2=0x15;4=0x15;5=0x15;6=0x15' >"$MON/mbm_local_bytes_config"
}

@test "with assignable counters, 42 steps spread over the domains all have traffic" {
	local job step names=()

	use_mode mbm_event
	for job in {1..6}; do
		start_job "$job" --cpus-per-task=2 --distribution=block:block
		names+=("$job")
	done
	assert_equal "$(for job in {1..6}; do domain_of "$job"; done | sort -u | wc -l)" 6
	for step in {1..6}; do
		for job in {1..6}; do
			launch_job "$job.$step" --jobid="${JOB[$job]}" --overlap
			names=("$job.$step" "${names[@]}")
		done
		await_job "${names[@]::6}"
	done
	release_job "${names[@]::36}"
	release_job "${names[@]:36}"
	wait_for no_step_groups
	assert_json "$(<"$USAGE_LOG")" 'length == 42 and all(.memory_bytes > 0 and
		.memory_complete and .memory_remote_bytes == null)' --slurp
}

@test "a step that gets no counter says why, as info and plan do" {
	use_mode mbm_event
	mkdir "$R"/mon_groups/other.{1..16}
	run -0 as alice srun --resctrl=report true
	assert_contains "$output" 'other groups have all the bandwidth counters of a cache domain'
	assert_json "$(sresctrl info --json)" '[.problems[].code] == ["no_free_counter"]'
	assert_json "$(sresctrl plan --json)" '.measured == false'
}

@test "a step that asks for its counters keeps no other from being admitted" {
	local job

	use_mode mbm_event
	job=$(allocate)
	pause_step slow openat "$R/slurm-group.1/mon_groups/slurm.node1.$job.0/mbm_L3_assignments" \
		--jobid="$job" --resctrl=max_cache=2ways
	run -0 as bob srun --resctrl=private_cache=2ways,strict true
	resume_step
	await_job slow
	release_job slow
}

@test "a group that the site names keeps its counters, and a class's gives them up" {
	echo mbm_event >"$MON/mbm_assign_mode"
	use_config <<<'classes: [{name: capped, max_cache: 25%, allow: {}}]'
	assert_lacks "$(<"$R/slurm-class.node1.capped/mbm_L3_assignments")" '=e'

	use_config <<-END
		groups:
		  - {name: cpu_only, schemata: "L3:0=000f"}
		  - {name: gpu_one_per_socket, schemata: "L3:0=00f0"}
		  - {name: gpu_two_per_socket, schemata: "L3:0=0f00"}
	END
	assert_contains "$(<"$R/cpu_only/mbm_L3_assignments")" \
		'mbm_total_bytes:0=e;1=e;2=e;4=e;5=e;6=e'
}

@test "the ways and the id of io_alloc are left to devices" {
	use_mode mbm_event
	echo 1 >"$R/info/L3/io_alloc"
	run -1 as alice srun --resctrl=private_cache=4ways,strict true
	assert_contains "$output" private_cache=4ways
	echo '0=c000;1=c000;2=c000;4=c000;5=c000;6=c000' >"$R/info/L3/io_alloc_cbm"
	start_job private --resctrl=private_cache=4ways,strict
	assert_equal "$(ways_of private)" 4
	assert_equal $((16#$(value_of private L3 "$(domain_of private)") & 0xc000)) 0
	assert_json "$(sresctrl info --json)" '.control_groups == 14'
	release_job private
	echo 0 >"$R/info/L3/io_alloc"
}
