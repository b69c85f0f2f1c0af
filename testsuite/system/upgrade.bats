# SPDX-License-Identifier: GPL-2.0-or-later
# An upgrade from the released commit, under running steps.

load lib/cluster
load lib/resctrl
load lib/promises

# What a step runs of ours, relative to the root of an installation.
FILES=(usr/bin/sresctrl usr/lib/x86_64-linux-gnu/slurm-wlm/{task,spank}_resctrl.so)

# install_from DIRECTORY: as a package does, so running programs keep the old file.
install_from() {
	(cd "$1" && cp --parents --remove-destination "${FILES[@]}" /)
}

setup_file() {
	[[ -d /released ]] || return 0
	mkdir -p /tmp/current
	(cd / && cp --parents "${FILES[@]}" /tmp/current)
}

setup() {
	[[ -d /released ]] ||
		skip "there is no build of the released commit: it needs the git history, and Debian's Slurm"
	cluster stop slurmd
	sresctrl reset
	install_from /released
	install_site_config 3
	cluster start slurmd
	BEFORE=$(node_state)
}

teardown() {
	release_lock
	clean_up_test
	[[ ! -d /released ]] || install_from /tmp/current
}

# The number of ways that the root group has given up.
reserved_ways() {
	echo $((24 - $(count_ways "$(value_in "$R" L3 0)") - $(count_ways "$(value_in "$R" L3 1)")))
}

max_khz_of() {
	[[ $(<"/proc/${TASK[$1]}/status") =~ Cpus_allowed_list:.([0-9]+) ]] &&
		echo "$(<"/sys/devices/system/cpu/cpu${BASH_REMATCH[1]}/cpufreq/scaling_max_freq")"
}

# runs_released_code PID: it has mapped a plugin that has since been replaced.
runs_released_code() {
	grep -q 'task_resctrl.so (deleted)' "/proc/$1/maps"
}

# Starts nine steps: three of the released code, three of the new under the
# released slurmd, and three under the new slurmd. Some share a job.
upgrade_under_steps() {
	PROMISED=ways=2,private=job launch_job old_private \
		--resctrl=private_cache=2ways,strict --cpu-freq=low
	PROMISED=$BACKGROUND launch_job old_capped -p shared
	await_job old_private old_capped
	PROMISED=ways=1,bandwidth=30 start_job old_own --jobid="${JOB[old_capped]}" \
		--overlap --resctrl=max_cache=1way,strict

	install_from /tmp/current
	runs_released_code "$(</run/slurm/slurmd-node1.pid)"
	runs_released_code "$(stepd_of "${JOB[old_private]}.0")"
	PROMISED=ways=1,bandwidth=30,private=job launch_job mid_private -p shared \
		--resctrl=private_cache=1way,strict --cpu-freq=low
	PROMISED=$BACKGROUND launch_job mid_in_old --jobid="${JOB[old_capped]}" --overlap
	PROMISED=$BACKGROUND launch_job mid_capped -p shared
	await_job mid_private mid_in_old mid_capped
	not runs_released_code "$(stepd_of "${JOB[mid_private]}.0")"
	assert_kept 6

	cluster restart slurmd
	not runs_released_code "$(</run/slurm/slurmd-node1.pid)"
	PROMISED=ways=2,private=job AS=bob launch_job new_private --resctrl=class=latency,strict
	PROMISED=bandwidth=50 launch_job new_in_old --jobid="${JOB[old_private]}" --overlap \
		--resctrl=max_bandwidth=50%,strict --cpu-freq=medium
	PROMISED=$BACKGROUND launch_job new_in_mid --jobid="${JOB[mid_capped]}" --overlap
	await_job new_private new_in_old new_in_mid
	assert_kept 9
	assert_equal "$(reserved_ways)" 5
	assert_equal "$(max_khz_of old_private) $(max_khz_of mid_private)" '2128567 800000'
}

# end_step NAME: and waits until its slurmstepd has cleaned up.
end_step() {
	release_job "$1"
	wait_for test ! -e "$LEDGER/steps/node1.${JOB[$1]}.${STEP[$1]}"
}

assert_all_undone() {
	await_state "$BEFORE"
	assert_lacks "$(slurmd_log)" 'cleaned up after'
	assert_lacks "$(slurmd_log)" 'error: task/resctrl'
	assert_not_drained
}

@test "steps keep their limits through an upgrade, when the released code ends first" {
	upgrade_under_steps

	# This one rewrites the record of a job in which new code has a step.
	end_step old_own
	assert_kept 8
	end_step new_in_old
	assert_equal "$(max_khz_of old_private)" 800000
	end_step old_private
	wait_for test ! -e "$LEDGER/jobs/node1.${JOB[old_private]}"
	end_step mid_in_old
	end_step old_capped
	assert_kept 4
	assert_equal "$(max_khz_of mid_private)" 800000

	release_job new_in_mid
	release_job mid_private mid_capped new_private
	assert_all_undone
}

@test "steps keep their limits through an upgrade, when the new code ends first" {
	upgrade_under_steps

	release_job new_in_mid new_in_old mid_in_old
	release_job mid_private mid_capped new_private
	wait_for prints 2 reserved_ways
	assert_kept 3
	assert_equal "$(max_khz_of old_private)" 800000

	release_job old_own
	release_job old_private old_capped
	assert_all_undone
}

@test "after the released code has planned, recovery closes its gap and restores the fair ceilings" {
	start_job first --resctrl=private_cache=2ways,strict
	PROMISED=ways=3,private=job start_job second --resctrl=private_cache=3ways,strict
	install_from /tmp/current
	cluster restart slurmd
	# They may share a group, with the sum of their shares.
	PROMISED=ways=4 start_job one --resctrl=max_cache=fair
	PROMISED=ways=4 start_job other --resctrl=max_cache=fair
	assert_equal "$(domain_of one) $(domain_of other) $(value_of second L3 0)" '0 0 1c'

	end_step first
	wait_for prints ff8 value_in "$R" L3 0
	assert_equal "$(value_of second L3 0)" 7
	wait_for prints 4 ways_filled one other
	assert_kept 3

	end_step second
	wait_for prints fff value_in "$R" L3 0
	wait_for prints 4 ways_filled one other
	release_job one other
	assert_all_undone
}

# Leaves the job "old" with a step of the released code, and the job "new"
# with one of the new code, under the new slurmd.
upgrade_under_one_step() {
	start_job old -p shared
	install_from /tmp/current
	cluster restart slurmd
	start_job new -p shared
}

@test "a job with a step of the released code gets no admission for other steps to join" {
	upgrade_under_one_step
	start_job new_in_old --jobid="${JOB[old]}" --overlap

	assert_equal "$(ls "$LEDGER/admissions")" "node1.${JOB[new]}"

	release_job new_in_old
	release_job old new
	assert_all_undone
}

@test "cpufreq needs the host's lock while released code runs, and not afterwards" {
	upgrade_under_one_step

	hold_lock lock
	run -0 as alice srun --jobid="${JOB[new]}" --overlap --cpu-freq=low true
	assert_matches "$output" "--cpu-freq=low is not set.*$LEDGER/lock for 5 s"
	release_lock

	release_job old
	wait_for jq -e '.old_code_runs | not' "$LEDGER/daemons/node1"
	hold_lock lock
	start_job slow --jobid="${JOB[new]}" --overlap --cpu-freq=low
	assert_equal "$(max_khz_of slow)" 800000
	release_lock

	release_job slow
	release_job new
	await_state "$BEFORE"
}
