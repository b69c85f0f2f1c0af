# SPDX-License-Identifier: GPL-2.0-or-later
# What slurmd puts right, a ledger that is amiss, and the emergency stop.

load lib/cluster
load lib/resctrl
load lib/promises

setup_file() {
	use_site_config
}

setup() {
	BEFORE=$(node_state)
}

teardown() {
	release_lock
	rm -f /run/filler /var/lib/slurm-resctrl/disabled
	[[ ${BATS_TEST_COMPLETED-} ]] || install_site_config 3
	clean_up_test
	# An srun whose slurmstepd was killed does not end by itself.
	pkill -KILL -x srun || true
}

# One under its class's ceiling and its own, one with private ways and a
# frequency.
start_pair() {
	PROMISED=ways=2,bandwidth=30 launch_job capped -p shared --resctrl=max_cache=2ways
	PROMISED=private=step AS=bob launch_job private \
		--resctrl=private_cache=2ways,strict --cpu-freq=performance
	await_job capped private
	assert_kept 2
}

governor_of() {
	[[ $(<"/proc/${TASK[$1]}/status") =~ Cpus_allowed_list:.([0-9]+) ]] &&
		echo "$(<"/sys/devices/system/cpu/cpu${BASH_REMATCH[1]}/cpufreq/scaling_governor")"
}

@test "orphans of a killed slurmstepd keep their limits until they are gone" {
	start_pair
	local during name
	during=$(node_state)

	for name in capped private; do
		kill -KILL "$(stepd_of "${JOB[$name]}.0")" "$(stepd_of "${JOB[$name]}.extern")"
	done
	for name in capped private; do
		wait_for slurmd_logged "step node1.${JOB[$name]}.0 has lost its slurmstepd"
		wait_for slurmd_logged "cleaned up after step node1.${JOB[$name]}.extern"
	done
	assert_kept 2
	assert_state "$(grep -v 'extern$' <<<"$during")"

	kill -KILL "${TASK[capped]}" "${TASK[private]}"
	await_cleanup "$BEFORE"
	assert_not_drained
}

@test "a requeued job's orphans keep their ceiling, and their CPU gets its frequency back" {
	local job first second

	use_slurm_conf LaunchParameters=batch_step_set_cpu_freq
	install -m 666 /dev/null /tmp/tasks
	# Only the orphan ignores SIGTERM. Before 25.05.1, a job that outlasts KillWait
	# can hang its extern step until UnkillableStepTimeout, and drain the node.
	# shellcheck disable=SC2016 # the job expands it
	job=$(PROMISED=ways=2,bandwidth=30 as alice sbatch --parsable -p shared -o /dev/null \
		--resctrl=max_cache=2ways --cpu-freq=performance \
		--wrap='[ "$SLURM_RESTART_COUNT" ] || trap "" TERM; exec hold /tmp/tasks')
	wait_for lines_reach 1 /tmp/tasks
	read -r _ _ first </tmp/tasks
	kill -KILL "$(stepd_of "$job.batch")"
	scontrol requeue "$job"
	wait_for prints PD squeue --noheader --jobs="$job" --format=%t
	# So that it comes back on another CPU.
	start_job filler
	scontrol update "job=$job" starttime=now
	wait_for lines_reach 2 /tmp/tasks
	second=$(tail -n 1 /tmp/tasks) second=${second##* }

	[[ -e $LEDGER/steps/node1.$job.batch~1 ]]
	assert_equal "$(head -qn 1 /proc/{"$first","$second"}/cpu_resctrl_groups)" \
		$'res:slurm-group.1\nres:slurm-group.1'
	assert_kept 2
	assert_equal "$(governor_of filler)" powersave
	cancel_all_jobs
	await_state "$BEFORE"
}

@test "an orphan that has no group keeps its frequency until it is gone" {
	write_config <<<'mode: off'
	wait_for not test -d "$R/slurm-class.node1.background"
	start_job orphan --cpu-freq=performance
	assert_equal "$(groups_of "${TASK[orphan]}")" 'res:/ mon:'

	kill -KILL "$(stepd_of "${JOB[orphan]}.0")"
	wait_for slurmd_logged "step node1.${JOB[orphan]}.0 has lost its slurmstepd"
	assert_equal "$(governor_of orphan)" performance

	kill -KILL "${TASK[orphan]}"
	cancel_all_jobs
	use_site_config
	await_state "$BEFORE"
}

@test "steps get their groups back after rmdir, a new mount, and CPUs that come and go" {
	start_pair
	local during capped_in private_in
	during=$(node_state)
	capped_in=$(groups_of "${TASK[capped]}")
	private_in=$(groups_of "${TASK[private]}")
	all_is_back() {
		await_state "$during"
		wait_for prints "$capped_in" groups_of "${TASK[capped]}"
		wait_for prints "$private_in" groups_of "${TASK[private]}"
		assert_kept 2
	}

	rmdir "$(task_variable private SLURM_RESCTRL_GROUP)" "$(control_of capped)" \
		"$R/slurm-class.node1.background"
	all_is_back
	wait_for slurmd_logged "moved step node1.${JOB[capped]}.0 back into its group"

	# This also shows that referee can tell.
	wait_for umount "$R"
	kill -STOP "$(slurmd_pid)"
	mount -t resctrl resctrl "$R"
	run referee once
	kill -CONT "$(slurmd_pid)"
	assert_contains "$output" 'too many ways'
	assert_contains "$output" 'too much bandwidth'
	assert_contains "$output" 'the root has its private ways'
	all_is_back

	# The second domain comes back with the kernel's defaults in every group.
	set_online 0 4 5 6 7
	assert_lacks "$(<"$R/schemata")" ';1='
	set_online 1 4 5 6 7
	all_is_back

	install_site_config 1
	wait_for prints 1 ways_of capped
	use_site_config
	all_is_back

	release_job capped private
	await_state "$BEFORE"
}

@test "damaged records and a full /run are logged, and cost no step its limits" {
	start_pair
	local during
	during=$(node_state)

	# Or a recovery that is under way would write a record again.
	hold_lock lock
	truncate -s 40 "$LEDGER/jobs/node1.${JOB[capped]}" "$LEDGER/host/root" \
		"$LEDGER/steps/node1.${JOB[capped]}.0"
	sed -i 's/"version":[0-9]*/"version":99/' "$LEDGER/jobs/node1.${JOB[private]}"
	truncate -s 40 "$LEDGER/nodes/node1"
	release_lock
	wait_for slurmd_logged "cannot understand $LEDGER/jobs/node1.${JOB[capped]}: not a JSON object"
	wait_for slurmd_logged "cannot understand $LEDGER/steps/node1.${JOB[capped]}.0: not a JSON object"
	wait_for slurmd_logged "cannot understand $LEDGER/host/root: not a JSON object"
	wait_for slurmd_logged "$LEDGER/jobs/node1.${JOB[private]}: it has version 99"
	wait_for slurmd_logged "writing $LEDGER/nodes/node1 anew"
	assert_kept 2
	assert_state "$during"

	mount -o remount,size=2M /run
	not cp /dev/zero /run/filler
	PROMISED=$BACKGROUND start_job late -p shared --resctrl=max_cache=1ways
	assert_contains "$(job_output late)" 'this node cannot write its ledger'
	assert_matches "$(slurmd_log)" "cannot write $LEDGER/[^ ]*: No space left on device"
	assert_kept 3

	release_job capped private late
	await_state "$BEFORE"
	assert_not_drained
}

@test "disable lifts all limits with nothing else working, enable brings them back, reset leaves nothing" {
	start_pair
	local during name command slurmd
	during=$(node_state)

	for command in disable enable reset; do
		run -1 as alice sresctrl "$command"
		assert_contains "$output" 'only root'
	done
	assert_kept 2

	cluster stop
	write_config <<<'classes: [broken'
	sresctrl disable
	all_are_lifted() {
		for name in capped private; do
			assert_equal "$(<"$(control_of "$name")/schemata")" "$(<"$R/schemata")"
		done
		assert_equal "$(value_in "$R" L3 0) $(value_in "$R" MB 0)" 'fff 100'
	}
	all_are_lifted
	cluster start slurmd
	all_are_lifted
	assert_equal "$(jq -r .config_path "$LEDGER/nodes/node1")" /etc/slurm/resctrl.yaml

	sresctrl enable
	assert_kept 2
	assert_state "$during"

	# With nobody left to clean up after these steps.
	mkdir "$R/theirs"
	echo L3:0=30 >"$R/theirs/schemata"
	slurmd=$(slurmd_pid)
	kill -KILL "$slurmd" "$(stepd_of "${JOB[private]}.0")" "${TASK[private]}"
	wait_for not test -e "/proc/$slurmd/exe"
	sresctrl disable
	run -0 sresctrl reset
	assert_contains "$output" "step node1.${JOB[capped]}.0 runs on, without limits"
	assert_equal "$(value_in "$R/theirs" L3 0)" 30
	rmdir "$R/theirs"
	assert_state "$(grep -v slurm-class <<<"$BEFORE")"
	for name in "$LEDGER" /var/lib/slurm-resctrl /var/spool/slurmd/node1/resctrl.yaml; do
		[[ ! -e $name ]] || fail "$name is left"
	done

	install_site_config 3
	cluster start
	cancel_all_jobs
	await_state "$BEFORE"
}
