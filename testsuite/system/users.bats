# SPDX-License-Identifier: GPL-2.0-or-later
# What ordinary users can try.

load lib/cluster
load lib/resctrl
load lib/promises

setup_file() {
	use_site_config
}

setup() {
	BEFORE=$(node_state)
	install -m 666 /dev/null /tmp/ran
}

teardown() {
	[[ -z ${LOCKER-} ]] || pkill --parent "$LOCKER" || true
	clean_up_test
}

is_locked() {
	! flock --nonblock "$R" true
}

@test "a user who holds resctrl's lock for ever stops nobody, and can lock or write nothing of ours" {
	as alice flock --no-fork "$R" sleep infinity 3>&- &
	LOCKER=$!
	wait_for is_locked
	PROMISED=ways=2,bandwidth=30,private=step AS=bob start_job other -p shared \
		--resctrl=private_cache=2ways,strict --cpu-freq=performance
	assert_kept 1

	run -0 as alice find "$LEDGER" "$R" /var/spool/slurmd/node1/resctrl.yaml -writable
	assert_equal "$output" ''
	# To read a file is enough to lock it.
	assert_contains "$(ls "$LEDGER/steps")" "node1.${JOB[other]}.0"
	run -0 as alice find "$LEDGER"/{lock,cpufreq.lock,steps,rules} -type f -readable
	assert_equal "$output" ''

	release_job other
	await_state "$BEFORE"
	is_locked
}

@test "forged variables and a huge option lift no ceiling and drain no node" {
	local job huge forged=(
		SLURM_JOB_PARTITION=main SLURM_JOB_QOS=high SLURM_JOB_USER=bob
		SLURM_RESCTRL_CLASS=latency "SLURM_RESCTRL_GROUP=$R"
		'SLURM_RESCTRL_FACTS={"partition":"main","exclusive":true}'
	)
	printf -v huge '%0100000d' 0
	printf '%s\0' "${forged[@]}" "PROMISED=$BACKGROUND" "PATH=$PATH" >/tmp/forged
	printf '%s\0' "SLURM_RESCTRL_JOB_OPTION=max_cache=$huge" "PATH=$PATH" >/tmp/huge

	as alice sbatch -Q -p shared --export-file=/tmp/forged -o /dev/null \
		--wrap='exec referee task 0 /tmp/ran'
	as alice sbatch -Q -p shared --export-file=/tmp/huge -o /tmp/huge.out \
		--wrap='exec referee task 0 /tmp/ran'
	job=$(allocate -p shared)
	step() {
		PROMISED=$BACKGROUND as alice env "$@" SLURM_JOB_ID="$job" srun \
			--export=ALL,SLURM_JOB_PARTITION=main referee task 0 /tmp/ran
	}
	step "${forged[@]}" SLURM_RESCTRL_STEP_OPTION=class=latency \
		SLURM_RESCTRL_JOB_OPTION=private_cache=12ways,max_cache=100%,max_bandwidth=100%

	run ! step SLURM_RESCTRL_JOB_OPTION=class=latency
	assert_matches "$output" 'error: .*latency'
	run ! as alice srun --jobid="$job" --resctrl="max_cache=$huge" true
	assert_equal "${lines[0]}" 'srun: error: --resctrl: the value is longer than 1024 bytes'

	scancel "$job"
	wait_for queue_is_empty
	assert_matches "$(</tmp/huge.out)" 'error: --resctrl'
	assert_equal "$(grep -c '^ran .* res:slurm-' /tmp/ran) $(wc -l </tmp/ran)" '2 2'
	assert_not_drained
	await_state "$BEFORE"
}

@test "a report that nobody reads does not keep its step from ending" {
	local pipe

	mkfifo -m 666 /tmp/unread
	exec {pipe}<>/tmp/unread
	not dd if=/dev/zero of=/tmp/unread oflag=nonblock bs=4k status=none
	as alice sbatch -Q -o /dev/null -e /tmp/unread --resctrl=report --wrap=true
	wait_for queue_is_empty
	exec {pipe}>&-
	assert_not_drained
	await_state "$BEFORE"
}

@test "a task epilog is under its class's ceiling" {
	printf '%s\n' '#!/bin/sh' 'head -n 1 /proc/self/cpu_resctrl_groups >>/tmp/ran' >/tmp/epilog
	chmod 755 /tmp/epilog
	as alice srun -p shared --resctrl=private_cache=1way,strict --task-epilog=/tmp/epilog true
	assert_equal "$(</tmp/ran)" res:slurm-class.node1.background
}

@test "the task epilog of a refused step does not run" {
	printf '%s\n' '#!/bin/sh' 'echo epilog >>/tmp/ran' >/tmp/epilog
	chmod 755 /tmp/epilog
	run ! as alice srun -p shared --resctrl=private_cache=9ways,strict --task-epilog=/tmp/epilog true
	assert_contains "$output" 'error: strict'
	wait_for queue_is_empty
	assert_equal "$(</tmp/ran)" ''
}
