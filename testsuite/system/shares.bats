# SPDX-License-Identifier: GPL-2.0-or-later
# Reservations that move, fair shares, pools and being alone, on icelake.

load lib/cluster
load lib/resctrl
load lib/usage

policy() {
	cat <<-'EOF'
		max_private_cache: fair
		classes:
		  - {name: quarter, max_cache: 25%}
		  - {name: pool, pooled: true, max_cache: 25%, allow: {}}
		  - {name: raw, schemata: "MB:0=20;1=20", allow: {}}
		rules:
		  - {when: {partition: shared}, class: quarter}
	EOF
}

setup_file() {
	policy | use_config
}

# start_four SRUN_OPTION...: the jobs a to d, on the cores of the first socket.
start_four() {
	local name

	for name in a b c d; do
		start_job "$name" --distribution=block:block "$@"
		assert_equal "$(domain_of "$name")" 0
	done
}

# use_node [SETTING...]: more for the node's line in slurm.conf.
use_node() {
	use_slurm_conf "$(grep '^NodeName=node1 ' /etc/testbed/slurm/slurm.conf) $*"
}

@test "a reservation moves to close a gap, and its record says so" {
	start_four --resctrl=private_cache=fair,strict,report=json
	assert_equal "$(value_of d L3 0) $(value_in "$R" L3 0)" 'c0 f00'

	release_job a
	wait_for prints fc0 value_in "$R" L3 0
	assert_equal "$(value_of b L3 0) $(value_of c L3 0) $(value_of d L3 0)" 'c 30 3'
	assert_private d

	release_job d
	assert_json "$(job_output d)" '.limits | .given.cache[0].mask == "c0" and .change_count == 0
		and [.moves[] | .domain, .mask] == [0, "3"] and .enforced'
	wait_for prints ff0 value_in "$R" L3 0
	release_job b
	assert_json "$(job_output b)" '.limits.moves == []'
	release_job c
}

@test "four fair ceilings lie side by side" {
	start_four --resctrl=max_cache=fair,strict
	assert_equal "$(ways_of a) $(ways_of d) $(ways_filled a b c d)" '2 2 8'
	release_job a b c d
}

@test "four jobs that reserve cache stay within their pool" {
	start_four --resctrl=class=pool,private_cache=fair
	assert_equal "$(ways_filled a b c d)" 3
	assert_private a
	assert_contains "$(job_output d)" 'to all its jobs together'
	release_job a b c d
}

@test "a whole cache and raw limits are shown, and only where a step runs" {
	run -0 as alice srun -Q --distribution=block:block -c4 --resctrl=private_cache=fair,strict,report true
	assert_contains "$output" 'Limits given:   the whole cache to itself (24MiB) in domain 0'
	run -0 as alice srun -Q --resctrl=class=raw,report true
	assert_contains "$output" 'Limits asked:   MB:0=20;1=20 (class)'

	start_job a -p shared
	assert_json "$(as bob sresctrl status --json)" \
		"[.steps[] | select(.job == ${JOB[a]}) | .given.cache[].domain] == [$(domain_of a)]"
	release_job a
}

@test "a job with every core is alone, and one that is only flagged so is not" {
	local job

	start_job all -p shared -c8
	assert_equal "$(ways_of all)" 12
	release_job all

	install -m 666 /dev/null /tmp/flagged
	job=$(as alice sbatch --parsable --hold -p shared -o /dev/null --wrap='exec hold /tmp/flagged')
	scontrol update "job=$job" OverSubscribe=NO
	scontrol release "$job"
	wait_for test -s /tmp/flagged
	read -r _ _ "TASK[flagged]" </tmp/flagged
	assert_equal "$(ways_of flagged)" 3
}

@test "specialized cores count neither for fair nor for being alone" {
	local spec

	for spec in CoreSpecCount=2 CpuSpecList=0,4; do
		use_node "$spec"
		start_job all -p shared -c6
		assert_equal "$(ways_of all)" 12
		release_job all
		start_job one --resctrl=private_cache=fair,strict
		assert_equal "$(ways_of one)" 3
		release_job one
		wait_for queue_is_empty
	done
	assert_contains "$(sresctrl plan --node node1 --exclusive)" 1-3,5-7
	use_node
}

@test "on cores that jobs may share, fair reserves its ways or says why not" {
	use_slurm_conf 'PartitionName=main Nodes=ALL Default=YES OverSubscribe=FORCE:2'
	start_job a -c8 --resctrl=private_cache=fair,strict
	start_job b -c8 --resctrl=private_cache=fair
	assert_equal "$(ways_of a) $(ways_of b)" '10 2'
	assert_private a
	assert_contains "$(job_output b)" 'no more ways are free'
	release_job a b
}

@test "a job is told of the ways that a suspended one holds" {
	use_slurm_conf PreemptType=preempt/partition_prio PreemptMode=SUSPEND,GANG \
		'PartitionName=main Nodes=ALL Default=YES PriorityTier=2' \
		'PartitionName=shared Nodes=ALL PriorityTier=1'
	start_job low -p shared -c2 --resctrl=private_cache=2ways,strict
	start_job high -c8 --resctrl=private_cache=fair
	wait_for prints S squeue --noheader --jobs="${JOB[low]}" --format=%t
	assert_contains "$(job_output high)" 'given 8 of 10 ways in L3 domain 0'
	assert_private high
	release_job high
}
