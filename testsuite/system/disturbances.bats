# SPDX-License-Identifier: GPL-2.0-or-later
# Other programs' groups, and CPUs that go offline, under running steps.

load lib/cluster
load lib/resctrl
load lib/promises
load lib/usage

setup_file() {
	site_config 3 | grep -v latency | use_config
}

teardown() {
	set_online 1 1 2 3
	clean_up_test
	rmdir "$R"/COS* "$R"/mon_groups/theirs 2>/dev/null || true
	wait_for not compgen -G "$LEDGER/disturbances/*"
}

# await_disturbance NAME TEXT
await_disturbance() {
	wait_for slurmd_logged "step node1.${JOB[$1]}.0: $2"
}

# assert_record NAME FILTER: ends the job, which has report=json.
assert_record() {
	release_job "$1"
	assert_json "$(job_output "$1" | tail -n 1)" "$2"
}

@test "a step is told of a group that owns its CPUs, at its start or at its end" {
	start_job early --resctrl=report=json
	launch_job quiet
	launch_job limited --resctrl=max_cache=2ways,strict,report=json
	await_job quiet limited
	mkdir "$R/COS1"
	echo 'L3:0=1;1=1' >"$R/COS1/schemata"
	echo 0-7 >"$R/COS1/cpus_list"

	start_job late --resctrl=report=json
	assert_matches "$(job_output late)" '^resctrl: node1: .* own its CPUs: COS1$'
	await_disturbance early 'the step runs under'
	await_disturbance quiet 'the step runs under'
	await_disturbance late 'the step runs under'
	assert_record early '(.limits.enforced | not) and (.limits.disturbances[0] | endswith("COS1"))'
	assert_record late '(.limits.enforced | not) and (.limits.disturbances | length == 1)'
	assert_record limited '.limits.enforced and .limits.disturbances == []'
	release_job quiet
	assert_matches "$(job_output quiet)" '^resctrl: node1: .* own its CPUs: COS1$'
	assert_equal "$(<"$R/COS1/cpus_list") $(value_in "$R/COS1" L3 0)" '0-7 1'
}

@test "tasks that another tool takes stay there, and the record is marked" {
	launch_job moved -p shared --resctrl=report=json
	launch_job counted --resctrl=report=json
	launch_job reset -p shared --resctrl=report=json
	await_job moved counted reset
	echo "${TASK[reset]}" >"$R/tasks"
	mkdir "$R/COS1" "$R/mon_groups/theirs"
	echo "${TASK[moved]}" >"$R/COS1/tasks"
	echo "${TASK[counted]}" >"$R/mon_groups/theirs/tasks"

	await_disturbance moved 'another program has moved'
	await_disturbance counted 'another program has moved'
	wait_for slurmd_logged "moved step node1.${JOB[reset]}.0 back"
	assert_equal "$(groups_of "${TASK[moved]}") $(groups_of "${TASK[counted]}")" \
		'res:COS1 mon: res:/ mon:theirs'
	assert_record moved '[.limits.enforced, .memory_complete] == [false, false]'
	assert_record counted '[.limits.enforced, .memory_complete] == [true, false]'
	assert_record reset '[.limits.enforced, .memory_complete] == [false, false]'
	assert_contains "$(job_output moved)" 'into its resctrl groups: COS1'
}

@test "a reservation keeps off another group's ways, even if they come later" {
	start_job a --resctrl=private_cache=2ways,strict,report=json
	mkdir "$R/COS1"
	echo 'L3:0=7' >"$R/COS1/schemata"
	# This has slurmd plan at once.
	mkdir "$R/COS2"
	echo 'L3:0=1' >"$R/COS2/schemata"
	wait_for prints 300 value_of a L3 0
	assert_private a

	echo 'L3:0=3ff' >"$R/COS1/schemata"
	await_disturbance a 'the private ways are also'
	assert_record a '[.limits.enforced, .memory_complete] == [false, true]'
}

@test "a group that was unused at a step's start counts once it has a task" {
	mkdir "$R/COS1"
	start_job a --resctrl=private_cache=2ways,strict,report=json
	assert_contains "$(job_output a)" COS1
	start_job stranger
	echo "${TASK[stranger]}" >"$R/COS1/tasks"
	await_disturbance a 'the private ways are also'
	assert_record a '.limits.enforced | not'
	release_job stranger
}

@test "a job whose CPU is offline leaves a group that it shares across domains" {
	local count=0 own

	# With half of the ids taken, jobs in different domains share a group.
	while ((++count <= 7)); do
		mkdir "$R/COS$count"
	done
	start_job filler
	PROMISED=ways=2,bandwidth=30 start_job capped -p shared --resctrl=max_cache=2ways,report=json
	start_job others -c2
	PROMISED=private=job start_job private --resctrl=private_cache=3ways,strict
	own=$(groups_of "${TASK[capped]}")
	assert_equal "$(domain_of capped) $(domain_of private) $(control_of capped)" \
		"0 1 $(control_of private)"

	set_online 0 1
	wait_for prints 'res:slurm-class.node1.background mon:' groups_of "${TASK[capped]}"
	assert_equal "$(count_ways "$(value_of capped L3 1)") $(value_of capped MB 1)" '3 30'
	((!(16#$(value_of capped L3 1) & 16#$(value_of private L3 1))))

	set_online 1 1
	wait_for prints "$own" groups_of "${TASK[capped]}"
	assert_record capped '.limits.disturbances | length == 1 and (.[0] | contains("offline"))'
	release_job filler others private
}
