# SPDX-License-Identifier: GPL-2.0-or-later
# job_submit/resctrl in a real slurmctld, on nodes that are only described.
# shellcheck disable=SC2154 # bats sets stderr

load lib/cluster
load lib/scheduler

TABLE=/var/spool/learned.jsonl

setup_file() {
	[[ $TESTBED_EMULATED == false ]] || skip "it needs tools/testbed --scheduler-only"
	write_config <<-END
		max_private_cache: 100%
		domain_bandwidth: 100GB/s
		learned_bandwidth: $TABLE
		overrides:
		  - {nodes: "node[3-4]", domain_bandwidth: 50GB/s}
		classes:
		  - {name: quiet, private_cache: 2ways, need_bandwidth: 10%, allow: {user: [alice, carol]}}
		  - {name: capped, max_cache: 3ways, allow: {}}
		  - {name: pool, pooled: true, private_cache: 2ways, allow: {nodes: node5}}
		  - {name: given, private_cache: 3ways}
		rules:
		  - {when: {partition: ruled}, class: given}
	END
	set-slurm-conf 'PartitionName=main Nodes=node[1-2] Default=YES' \
		'PartitionName=ruled Nodes=node[1-2]' 'PartitionName=mixed Nodes=node[1-4]' \
		'PartitionName=eight Nodes=node[3-4]' 'PartitionName=plain Nodes=node5' \
		'PartitionName=whole Nodes=node[1-2] OverSubscribe=EXCLUSIVE' 'PartitionName=membw Nodes=node6'
	define_nodes "$TWO_SOCKETS" "$TWO_SOCKETS" "$EIGHT_DOMAINS RealMemory=2000" \
		"$EIGHT_DOMAINS RealMemory=2000" 'Sockets=2 CoresPerSocket=8' \
		'Sockets=2 CoresPerSocket=8 Gres=membw:40,fs:no_consume:1'
}

teardown_file() {
	:
}

# submit OPTION...: a held job of alice's; sets job, and stderr to what she is told.
submit() {
	run -0 --separate-stderr as alice sbatch --parsable --hold "$@" --wrap true
	job=$output
}

# assert_gets 'GRES FOR EACH SOCKET' OPTION...
assert_gets() {
	submit "${@:2}"
	assert_equal "$(job_field "$job" TresPerSocket)" "$1"
}

# assert_refused TEXT OPTION...
assert_refused() {
	run -1 as "${AS-alice}" sbatch --hold "${@:2}" --wrap true
	assert_contains "$output" "$1"
}

# learn NAME GIGABYTES_PER_SECOND: a table with one name of alice's.
learn() {
	jq --null-input --compact-output --arg name "$1" '{version: 1, names: 1},
		{uid: 2001, name: $name, runs: 3, core_bytes_per_second: ('"$2"' * 1000000000)}' >"$TABLE.new"
	await_reading 'has the needs of 1 names' mv "$TABLE.new" "$TABLE"
}

@test "every unit, a class and a need become GRES" {
	assert_gets llc:3 --resctrl=private_cache=3ways
	assert_equal "$stderr" ''
	assert_gets llc:4 --resctrl=private_cache=30%
	assert_gets llc:5 --resctrl=private_cache=9MiB
	assert_gets llc:3 --resctrl=private_cache=fair -n3
	assert_gets llc:8 --resctrl=private_cache=fair -c8
	assert_gets llc:2 --resctrl=private_cache=5ways,max_cache=2ways
	assert_gets membw:14 --resctrl=need_bandwidth=70%
	assert_gets membw:3 --resctrl=need_bandwidth=11GB/s
	assert_gets llc:3 --partition=ruled
	assert_gets llc:2,membw:2 --resctrl=class=quiet
	assert_gets llc:5,membw:4 --resctrl=class=quiet,private_cache=3ways,need_bandwidth=20%
	assert_gets llc:2 --resctrl=private_cache=2ways -n12
	assert_equal "$(job_field "$job" TresPerJob)" llc:4
}

@test "other jobs, and exclusive ones, pass untouched" {
	local options

	for options in -N1-2 --resctrl=report,max_cache=2ways --resctrl=class=capped \
		'--exclusive --resctrl=private_cache=2ways,strict' \
		'--partition=whole --resctrl=need_bandwidth=50%' \
		'--partition=plain --resctrl=private_cache=2ways,strict' \
		'--partition=plain --resctrl=class=pool' \
		'--gres=llc:3 --resctrl=private_cache=2ways'; do
		# shellcheck disable=SC2086 # several options
		assert_gets '' $options
		assert_equal "$stderr" ''
	done
}

@test "what cannot be had is refused with the reason, or cut and told" {
	assert_refused "'qiet' is not a known class" --resctrl=class=qiet
	assert_refused 'only the site' --resctrl=class=given
	AS=bob assert_refused 'not allowed for this job' --resctrl=class=quiet
	assert_refused 'can get 8 ways in a cache domain: the other ways must stay shared' \
		--resctrl=private_cache=9ways,strict
	assert_refused 'can get 8 ways' --exclusive --resctrl=private_cache=9ways,strict
	assert_refused "class allows it no more" --resctrl=class=capped,private_cache=4ways,strict
	assert_refused 'more than a cache domain has' --resctrl=need_bandwidth=101GB/s,strict
	assert_gets llc:8 --resctrl=private_cache=9ways
	assert_contains "$stderr" 'resctrl: asked for private_cache=9ways, but can get 8 ways'
}

@test "a shape that Slurm cannot express is refused if strict, and else told" {
	local options

	for options in -N1-2 '-N2 -n24' -n20 --overcommit '--gres=gpu:1 --cpus-per-gpu=2' \
		'-N2 --gpus=3' '--gres=gpu:3 -c4' '--gres=gpu:1 -n12' '-n8 --spread-job' --mincpus=6 \
		'--partition=mixed -N4' '--partition=mixed -N3 --nodelist=node1'; do
		# shellcheck disable=SC2086 # several options
		assert_refused 'cannot set aside' --resctrl=private_cache=12MiB,strict $options
		# shellcheck disable=SC2086
		assert_gets '' --resctrl=private_cache=12MiB $options
		assert_contains "$stderr" 'it runs in the shared ways'
	done
}

@test "an exclusive partition beside a shared one hides no such shape" {
	local partitions options

	for partitions in whole,main main,whole; do
		for options in '-n4 --spread-job' -N1-2 --overcommit; do
			# shellcheck disable=SC2086 # several options
			assert_gets '' --partition=$partitions --resctrl=need_bandwidth=20% $options
			assert_contains "$stderr" 'cannot set aside'
			scontrol release "$job"
			wait_for prints COMPLETED job_field "$job" JobState
		done
	done
}

@test "an exclusive partition beside a shared one does not enlarge the job" {
	local tasks

	for tasks in 1 4; do
		assert_gets llc:2 --partition=whole,main --resctrl=private_cache=2ways -n$tasks
		assert_equal "$(job_field "$job" TresPerJob)" llc:2
		scontrol release "$job"
		wait_for prints COMPLETED job_field "$job" JobState
	done
}

@test "a --spread-job that names our GRES for the job or its tasks is refused" {
	[[ $TESTBED_SLURM != 22.05 ]] || skip "22.05 has no --tres-per-task"
	assert_refused 'with --spread-job' --spread-job -n4 --tres-per-task=gres/membw:1
	assert_gets '' --spread-job -n4
	run -1 scontrol update "JobId=$job" TresPerJob=gres/llc:1
	controller_logged "job $job is not updated: with --spread-job"
	scontrol release "$job"
	wait_for prints COMPLETED job_field "$job" JobState
}

@test "a partition of mixed nodes gets the request that suits most of them" {
	assert_gets llc:4 --partition=mixed --resctrl=private_cache=4MiB
	assert_silent job_field "$job" ExcNodeList
	assert_gets llc:2 --partition=mixed --resctrl=private_cache=4MiB --constraint=two
	assert_gets llc:2 --partition=mixed --resctrl=private_cache=4MiB --nodelist=node2
	assert_gets membw:8 --partition=mixed --resctrl=need_bandwidth=20GB/s
	assert_gets llc:2 --partition=mixed --resctrl=private_cache=4MiB --mem=2500

	# The small ways of the others would not add up to it.
	assert_gets llc:8 --partition=main,eight --resctrl=private_cache=16MiB,strict
	assert_equal "$(job_field "$job" ExcNodeList)" 'node[3-4]'
}

@test "an update that would leave a job with the wrong GRES is refused" {
	local change

	assert_gets llc:2 --resctrl=private_cache=4MiB
	for change in NumTasks=12 NumNodes=2 Gres=gpu:1 Partition=eight Partition=ruled; do
		run -1 scontrol update "JobId=$job" "$change"
	done
	controller_logged "job $job is not updated: the job would then need other gres/llc"
	scontrol update "JobId=$job" TimeLimit=5 Name=other Partition=main,plain

	assert_gets ''
	scontrol update "JobId=$job" NumTasks=2
	scontrol update "JobId=$job" Partition=eight
	run -1 scontrol update "JobId=$job" Partition=ruled

	assert_gets '' --partition=ruled --overcommit
	scontrol update "JobId=$job" ExcNodeList=node2
}

@test "a list of nodes to choose from does not enlarge the job" {
	[[ $TESTBED_SLURM != 22.05 ]] || skip "22.05 takes all nodes of the list"
	assert_gets llc:2 --resctrl=private_cache=2ways -N1 '--nodelist=node[1-2]'
	assert_matches "$(job_field "$job" NumNodes)" '^1(-1)?$'
}

@test "a job that MaxCPUsPerSocket spreads is told, and runs" {
	[[ $TESTBED_SLURM != 22.05 ]] || skip "22.05 has no MaxCPUsPerSocket"
	scontrol create PartitionName=narrow Nodes=node1 MaxCPUsPerSocket=4
	assert_gets membw:2 --partition=narrow --resctrl=need_bandwidth=10% -n4
	assert_gets '' --partition=narrow --resctrl=need_bandwidth=10% -n6
	assert_contains "$stderr" MaxCPUsPerSocket
	assert_lacks "$stderr" 'shared ways'
}

@test "a node without gres/llc still counts the need for bandwidth" {
	assert_gets membw:14 --partition=membw --resctrl=private_cache=2ways,need_bandwidth=70%
	assert_contains "$stderr" 'no gres/llc'
}

@test "a user who appears after the file was read gets her class" {
	grep -q 'the user carol is not known yet' /var/log/slurm/slurmctld.log
	echo carol:x:2003:2001::/tmp:/bin/bash >>/etc/passwd
	wait_for sbatch --uid=carol --chdir=/tmp --hold --resctrl=class=quiet --wrap true
}

@test "parallel steps do not wait for each other's GRES" {
	local options

	for options in -n2 '-n2 --exclusive' '-c2 --gres=gpu:2' \
		'-n2 --partition=membw --gres=fs'; do
		rm -f /tmp/arrived.*
		# shellcheck disable=SC2016,SC2086 # for the job's shell; several options
		run -0 --separate-stderr as alice salloc --resctrl=private_cache=2ways,need_bandwidth=5% $options bash -c '
			for step in 1 2; do
				srun --quiet --exact --immediate=20 -n1 -c1 ${0:+--gres=gpu:1} bash -c "
					touch /tmp/arrived.$step; echo \$SLURM_STEP_GPUS\$SLURM_GRES
					for i in {1..200}; do [[ -e /tmp/arrived.$((3 - step)) ]] && exit; sleep 0.1; done
					echo alone" &
			done; wait' "$([[ $options != *gpu* ]] || echo gpus)"
		assert_matches "$(sort <<<"$output" | xargs)" '^(0 1|2 3|)$'
	done
	run -0 --separate-stderr as alice salloc --resctrl=private_cache=2ways --gres=gpu:2 \
		srun printenv SLURM_STEP_GPUS
	assert_matches "$output" '^(0,1|2,3)$'
	run -0 --separate-stderr as alice salloc --resctrl=private_cache=2ways -c4 srun -n4 -c1 echo task
	assert_equal "${#lines[@]}" 4
}

@test "a learned need is told, can be declined, and never gets a job refused" {
	local options

	learn $'sol`ver\n1' 10
	set -- --job-name=$'sol"ver\n1'
	assert_gets membw:8 "$@" -n4
	assert_contains "$stderr" 'need_bandwidth=40%; --resctrl=need_bandwidth=0 declines that'
	assert_gets membw:20 "$@" -c8 --partition=eight --resctrl=strict
	assert_gets membw:1 "$@" -n4 --resctrl=need_bandwidth=5%
	for options in --resctrl=need_bandwidth=0 --gres=gpu:1 -N1-2 -n20 --exclusive \
		'-n16 --mem-per-cpu=300' --partition=main,plain --job-name=other '-N2 -n3' \
		--mincpus=12 '-n8 --spread-job'; do
		# shellcheck disable=SC2086 # several options
		assert_gets '' "$@" --resctrl=strict $options
		assert_equal "$stderr" ''
	done
	run -0 as bob sbatch --parsable --hold "$@" -n4 --wrap true
	assert_silent job_field "$output" TresPerSocket
}

@test "a table that is damaged, missing or hung means no need, and one line" {
	learn solver 10
	await_reading 'is damaged' truncate --size=-9 "$TABLE"
	assert_gets '' --job-name=solver
	learn solver 10
	await_reading 'No such file' rm "$TABLE"
	assert_gets '' --job-name=solver
	assert_equal "$(slurmctld_log | grep -c 'no job gets a learned need')" 2

	mkfifo -m 666 "$TABLE"
	cluster restart slurmctld
	assert_gets llc:2 --job-name=solver --resctrl=private_cache=2ways
	rm "$TABLE"
	cluster restart slurmctld
}

@test "a wrong edit of resctrl.yaml leaves the last good one in force" {
	cp /etc/slurm/resctrl.yaml /tmp/good.yaml
	await_reading 'going on as before' write_config <<<'clases: []'
	assert_gets llc:3 --partition=ruled
	use_controller_config </tmp/good.yaml
}

@test "no learned need applies where jobs are suspended" {
	learn solver 10
	use_slurm_conf PreemptType=preempt/partition_prio PreemptMode=suspend,gang \
		'PartitionName=eight Nodes=node[3-4] PreemptMode=off'
	assert_gets '' --job-name=solver -n4
	assert_gets membw:16 --job-name=solver -n4 --partition=eight
	use_slurm_conf PreemptType=preempt/none PreemptMode=off
}
