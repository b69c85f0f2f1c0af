# SPDX-License-Identifier: GPL-2.0-or-later
# What a job asks for is its own on every node, from its start to its end.
# shellcheck disable=SC2016,SC2154 # $ is for the tasks; bats sets stderr

load lib/cluster
load lib/resctrl
load lib/promises
load lib/usage

setup_file() {
	# show LABEL: prints it with the node, and the L3 mask in the first domain.
	cat >/tmp/show <<-'END'
		#!/bin/bash
		[[ $(<"$SLURM_RESCTRL_GROUP/../../schemata") =~ L3:0=0*([0-9a-f]+) ]]
		echo "$1 $SLURMD_NODENAME ${BASH_REMATCH[1]}"
	END
	chmod 755 /tmp/show
	use_site_config
}

setup() {
	BEFORE=$(node_state)
}

root_ways() {
	value_in "$R" L3 0
}

@test "an allocation holds its ways on each node before, between and after its steps" {
	local job pid
	job=$(allocate -N2 --resctrl=private_cache=3ways,strict)
	wait_for prints fc0 root_ways

	run -0 as alice srun --jobid="$job" -N2 /tmp/show first
	assert_matches "$(sort <<<"$output" | xargs)" '^first node1 (7 first node2 38|38 first node2 7)$'
	local expected=${output//first/again}
	wait_for not compgen -G "$LEDGER/steps/*.0"

	# Another job gets other ways meanwhile.
	run -0 as bob srun -w node1 --resctrl=private_cache=2ways,strict /tmp/show other
	assert_equal "$output" 'other node1 c0'
	run -0 as alice srun --jobid="$job" -N2 /tmp/show again
	assert_equal "$(sort <<<"$output")" "$(sort <<<"$expected")"

	sleep infinity 3>&- &
	pid=$!
	adopt node2 "$job" "$pid"
	# shellcheck disable=SC2034 # for value_of
	TASK[ssh]=$pid
	assert_contains "$expected" "node2 $(value_of ssh L3 0)"
	scancel "$job"
	await_state "$BEFORE"
}

@test "an srun inside an allocating srun stays in its ways, and the record has them as the step's" {
	run -0 --separate-stderr as alice srun --quiet -w node2 --resctrl=private_cache=3ways,report=json \
		sh -c '/tmp/show outer; srun --overlap /tmp/show inner'
	assert_equal "$output" $'outer node2 7\ninner node2 7'
	assert_json "$(grep '^{' <<<"$stderr")" 'INDEX(.step) | map_values(.limits.asked | [.job, .step]) ==
		{"0": [null, "private_cache=3ways"], "1": ["private_cache=3ways", null]}' --slurp
	await_state "$BEFORE"
}

@test "a job that has the whole node keeps the whole cache, though its srun has one core" {
	run -0 as alice srun -w node1 --exclusive -n1 --resctrl=private_cache=fair /tmp/show whole
	assert_equal "$output" 'whole node1 fff'
}

# het_job OPTION OPTION: one for each component, or "".
het_job() {
	as alice sbatch --quiet --output=het.out <<-END
		#!/bin/sh
		#SBATCH --nodelist=node1 ${1:+--resctrl=$1}
		#SBATCH hetjob
		#SBATCH --nodelist=node2 ${2:+--resctrl=$2}
		/tmp/show batch
		srun --het-group=0 /tmp/show first
		srun --het-group=1 /tmp/show second
	END
	wait_for queue_is_empty
	xargs </home/alice/het.out
}

@test "each component of a heterogeneous job has its own option, or else the one before it" {
	# Only backfill starts such jobs.
	use_slurm_conf SchedulerType=sched/backfill SchedulerParameters=bf_interval=1,batch_sched_delay=0
	assert_equal "$(het_job '' private_cache=3ways)" 'batch node1 ff8 first node1 ff8 second node2 7'
	assert_equal "$(het_job max_cache=1way max_cache=2ways)" 'batch node1 1 first node1 1 second node2 3'
	assert_equal "$(het_job max_cache=2ways '')" 'batch node1 3 first node1 3 second node2 3'

	run -0 as alice salloc --quiet -w node1 : -w node2 --resctrl=max_cache=2ways \
		sh -c 'srun --het-group=0 /tmp/show first; srun --het-group=1 /tmp/show second'
	assert_equal "${lines[*]}" 'first node1 fff second node2 3'
	await_state "$BEFORE"
}

@test "a refused job holds nothing, each step says why, and ssh gets the class's ceiling" {
	local job pid
	job=$(allocate -w node2 -p shared --resctrl=class=latency)
	run ! as alice srun --jobid="$job" echo ran
	assert_matches "$output" 'resctrl: node2: error: the class latency is not allowed'
	sleep infinity 3>&- &
	pid=$!
	adopt node2 "$job" "$pid"
	assert_contains "$(groups_of "$pid")" res:slurm-class.node2.background
	run ! as alice srun --jobid="$job" echo ran
	scancel "$job"

	job=$(allocate -w node2 --resctrl=private_cache=9ways,strict)
	run ! as alice srun --jobid="$job" echo ran
	assert_contains "$output" 'error: strict: asked for private_cache=9ways'
	assert_equal "$(root_ways)" fff
	assert_contains "$(scontrol show job "$job")" 'JobState=RUNNING'
	assert_not_drained
	scancel "$job"
	await_state "$BEFORE"
}

@test "a step that joins takes no lock, and reads neither the file nor the hardware" {
	local job trace=$BATS_TEST_TMPDIR/trace
	job=$(allocate -w node1 -p shared --resctrl=private_cache=2ways)
	wait_for test -e "$LEDGER/admissions/node1.$job"
	start_tracer "$(slurmd_pid)" --output-separately -o "$trace" -e trace=execve,openat
	run -0 as alice srun --jobid="$job" /tmp/show joined
	wait_for not pgrep -f "slurmstepd: .$job\.0"
	stop_tracer

	assert_equal "$output" 'joined node1 3'
	# Of the threads that were traced, slurmstepd's writes the step's record.
	run -0 xargs cat < <(grep -l "$LEDGER/steps/\.node1" "$trace".[0-9]*)
	assert_contains "$output" "$LEDGER/admissions/node1.$job"
	not grep -E "$LEDGER/(lock|jobs|rules)|resctrl\.yaml|$R/info" <<<"$output"
}

@test "without an extern step, the first step admits the job and the last ends its claim" {
	sed -i /^PrologFlags=/d /etc/slurm/slurm.conf
	cluster restart
	start_job first -w node2 --resctrl=private_cache=3ways
	start_job second --jobid="${JOB[first]}" --overlap
	not compgen -G "$LEDGER/steps/*.extern"
	assert_equal "$(value_of second L3 0)" 7
	release_job second
	release_job first
	await_state "$BEFORE"

	local job
	job=$(allocate -w node2)
	export SLURM_RESCTRL_JOB_OPTION=private_cache=2ways
	SLURM_JOB_ID=$job start_job first --overlap
	SLURM_JOB_ID=$job start_job second --overlap
	release_job first
	wait_for test ! -e "$LEDGER/steps/node2.$job.0"
	assert_private second
	release_job second
	await_state "$BEFORE"

	# What an srun asks for in somebody's allocation is not the job's.
	start_job own --jobid="$job" --overlap --resctrl=max_cache=1way
	start_job plain --jobid="$job" --overlap
	assert_equal "$(value_of own L3 0) $(value_of plain L3 0)" '1 fff'
}

@test "at the debug level, slurmd's log follows a job through each decision" {
	local job
	use_slurm_conf PrologFlags=Contain SlurmdDebug=debug
	job=$(as alice srun -w node1 -p shared --resctrl=max_cache=1way printenv SLURM_JOB_ID)
	wait_for slurmd_logged "removing $R/slurm-group.1"
	assert_matches "$(slurmd_log)" "rule 1 gives the class background.*creating $R/slurm-group.1.*\
job node1.$job is admitted.*step node1.$job.0 joins its job: class background, group slurm-group.1"
}
