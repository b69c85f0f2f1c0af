# SPDX-License-Identifier: GPL-2.0-or-later
# A hung filesystem, a lost ledger and a stalled slurmctld cost no job anything.

load lib/cluster
load lib/resctrl
load lib/promises
load lib/faults
load lib/usage

setup_file() {
	use_site_config
}

setup() {
	BEFORE=$(node_state)
}

teardown() {
	pkill -CONT -x slurmctld
	pkill -x hold || true
	mend_node
	use_site_config
}

job_requests() {
	[[ $(sdiag) =~ REQUEST_JOB_INFO_SINGLE[^:]*count:([0-9]+) ]] || true
	echo "${BASH_REMATCH[1]-0}"
}

use_rule_on_qos() {
	write_config <<-END
		classes: [{name: scavenger, max_cache: 1way}, {name: background, max_cache: 3ways}]
		rules: [{when: {qos: scavenger}, class: scavenger}, {class: background}]
	END
	wait_for test -d "$R/slurm-class.node1.scavenger"
}

@test "a usage log that hangs holds back neither a step's ways nor its end" {
	make_freezable
	{ echo "usage_log: $FROZEN/usage.jsonl" && site_config 3; } | write_config
	wait_for slurmd_logged 'is in force'
	start_job first -w node1
	release_job first
	USAGE_LOG=$FROZEN/usage.jsonl wait_for has_records "${JOB[first]}" 1

	start_job private -w node1 --resctrl=private_cache=2ways,strict
	fsfreeze --freeze "$FROZEN"
	kill -USR1 "${TASK[private]}"
	await_cleanup "$BEFORE"
	PATIENCE=30 wait_for queue_is_empty
	assert_contains "$(slurmd_log)" 'usage is not logged yet: cannot write /mnt/frozen/usage.jsonl: its filesystem has not answered'
	cluster restart node1
	assert_not_drained
}

@test "a typo in the file does not stop history" {
	{ echo "usage_log: $USAGE_LOG" && site_config 3; } | write_config
	wait_for slurmd_logged 'is in force'
	as alice srun -w node1 true
	wait_for test -s "$USAGE_LOG"

	write_config <<<'mode: sometimes'
	run -0 sresctrl history
	assert_contains "$output" alice
	assert_contains "$output" 'resctrl.yaml:1'
}

@test "the root's ways and the frequencies come back though the ledger was removed" {
	# The first leaves a gap, which no group that is left could tell of.
	start_job first -w node1 --resctrl=private_cache=2ways,strict
	PROMISED=private=job launch_job second -w node1 --resctrl=private_cache=2ways,strict --cpu-freq=low
	PROMISED=private=job launch_job killed -w node1 --resctrl=private_cache=1way,strict --cpu-freq=low
	await_job second killed
	release_job first
	kill -KILL "$(stepd_of "${JOB[killed]}.0")"

	wait_for rm -rf "$LEDGER"
	wait_for test -e "$LEDGER/nodes/node1" -a -e "$LEDGER/nodes/node2"
	assert_kept 2
	release_job second
	kill -KILL "${TASK[killed]}"
	cancel_all_jobs
	await_cleanup "$BEFORE"
}

# Slurm ends a step by writing back what that step found: the other's request.
@test "steps that shared a CPU leave no frequency behind though the ledger was removed" {
	local governor=/sys/devices/system/cpu/cpufreq/policy0/scaling_governor original

	original=$(<"$governor")
	start_job first -w node1 --cpu-freq=performance
	start_job second -w node2 --cpu-freq=1000000-2000000:performance
	assert_json "$(<"$LEDGER/cpufreq/0")" '.holders | length == 2'
	assert_equal "$(<"$governor")" performance

	wait_for rm -rf "$LEDGER"
	wait_for prints "$original" cat "$governor"
	release_job first
	release_job second
	wait_for queue_is_empty
	assert_equal "$(<"$governor")" "$original"
	await_cleanup "$BEFORE"
}

@test "beside jobs of another release, steps get their ceilings, and all is cleaned up" {
	local record

	PROMISED=ways=2,private=job launch_job private -w node1 --resctrl=private_cache=2ways,strict --cpu-freq=low
	PROMISED=$BACKGROUND launch_job capped -w node1 -p shared
	await_job private capped
	cluster stop node1
	# In place, which keeps their locks. No other member is left to understand.
	for record in "$LEDGER"/{jobs,admissions,steps}/* "$LEDGER"/{daemons,rules}/node1; do
		echo '{"version":99}' >"$record"
	done
	cluster start node1

	PROMISED=ways=1,bandwidth=30,private=job start_job new -w node1 -p shared --resctrl=private_cache=1way,strict
	PROMISED=$BACKGROUND start_job later --jobid="${JOB[capped]}" --overlap
	assert_equal "$(domain_of private) $(domain_of new) $(domain_of later)" '0 0 0'
	assert_contains "$(job_output later)" 'the job began under another release'
	assert_kept 4
	sresctrl health

	release_job later
	release_job private capped
	assert_kept 1
	release_job new
	await_cleanup "$BEFORE"
	assert_not_drained
}

@test "reset puts back the root's ways and the frequencies without the ledger" {
	start_job private -w node1 --resctrl=private_cache=2ways,strict --cpu-freq=low
	cluster stop slurmd
	rm -r "$LEDGER"
	sresctrl reset
	assert_state "$(grep -v slurm-class <<<"$BEFORE")"
	cluster start slurmd
}

@test "a rule on qos costs a batch job no request, and any other job one" {
	local before job

	use_rule_on_qos
	before=$(job_requests)
	job=$(submit -w node1 --wrap='srun printenv SLURM_RESCTRL_CLASS')
	wait_for grep -qs background "/home/alice/$job.out"
	[[ $TESTBED_SLURM != 22.05 ]] || before=$((before + 1))
	assert_equal "$(job_requests)" "$before"

	job=$(allocate -w node1)
	as alice srun --jobid="$job" true
	assert_equal "$(as alice srun --jobid="$job" printenv SLURM_RESCTRL_CLASS)" background
	assert_equal "$(job_requests)" $((before + 1))
}

@test "the nodes of a job ask for its qos in turn" {
	use_rule_on_qos
	start_tracer "$(slurmd_pid node2)" -o /tmp/pauses -e trace=clock_nanosleep
	as alice srun -N2 true
	stop_tracer
	assert_contains "$(</tmp/pauses)" '{tv_sec=0, tv_nsec=2000000}'
}

@test "a step outwaits a slurmctld that stalls" {
	use_rule_on_qos
	set-slurm-conf MessageTimeout=8
	cluster restart node1
	printf '%s\n' '#!/bin/sh' 'pkill -STOP -x slurmctld' >/tmp/stall
	chmod +x /tmp/stall

	AS=root launch_job patient -w node1 --prolog=/tmp/stall
	PATIENCE=90 wait_for slurmd_logged 'asking slurmctld again'
	pkill -CONT -x slurmctld
	await_job patient
	assert_equal "$(task_variable patient SLURM_RESCTRL_CLASS)" background
	release_job patient
}
