# SPDX-License-Identifier: GPL-2.0-or-later
# job_submit/resctrl in a real slurmctld, on nodes that are only described.
# shellcheck disable=SC2016,SC2154 # $ is for the job's shell; bats sets stderr

load lib/cluster
load lib/scheduler

TABLE=/var/spool/learned.jsonl

setup_file() {
	[[ $TESTBED_EMULATED == false ]] || skip "it needs tools/testbed --scheduler-only"
	write_config <<-END
		learned_bandwidth: $TABLE
		classes:
		  - {name: quiet, need_bandwidth: 10%, allow: {user: [alice, carol]}}
		  - {name: capped, max_cache: 3ways, allow: {}}
		  - {name: local, need_bandwidth: 5GB/s, allow: {nodes: node3}}
		  - {name: alone, need_bandwidth: 6GB/s, allow: {exclusive: true}}
		  - {name: given, need_bandwidth: 30GB/s}
		rules:
		  - {when: {partition: ruled}, class: given}
	END
	set-slurm-conf SchedulerType=sched/backfill 'PartitionName=main Nodes=node[1-2] Default=YES' \
		'PartitionName=ruled Nodes=node[1-2]' 'PartitionName=small Nodes=node3' \
		'PartitionName=plain Nodes=node4' 'PartitionName=whole Nodes=node[1-2] OverSubscribe=EXCLUSIVE' \
		'PartitionName=closed Nodes=node1 State=INACTIVE Alternate=plain' \
		'PartitionName=lean Nodes=node1 MaxMemPerCPU=100 DefCpuPerGPU=2'
	define_nodes "$TWO_SOCKETS" "$TWO_SOCKETS" \
		'Sockets=2 CoresPerSocket=8 Gres=mem_bw:50000,fs:no_consume:1' 'Sockets=2 CoresPerSocket=8'
}

setup() {
	[[ $TESTBED_SLURM != 22.05 || $BATS_TEST_DESCRIPTION == *22.05* ]] ||
		skip "no job is charged on 22.05"
}

teardown_file() {
	:
}

# submit OPTION...: a held job of alice's; sets job, and stderr to what she is told.
submit() {
	run -0 --separate-stderr as alice sbatch --parsable --hold "$@" --wrap true
	job=$output
}

# assert_gets 'GRES FOR EACH NODE' OPTION...
assert_gets() {
	submit "${@:2}"
	assert_equal "$(job_field "$job" TresPerNode)" "$1"
}

# assert_refused TEXT OPTION...
assert_refused() {
	run -1 as "${AS-alice}" sbatch --hold "${@:2}" --wrap true
	assert_contains "$output" "$1"
}

# assert_told_why TEXT OPTION...: it runs without a charge, even if it is strict.
assert_told_why() {
	submit --resctrl=need_bandwidth=20%,strict "${@:2}"
	assert_lacks "$(scontrol show job "$job")" mem_bw
	assert_matches "$stderr" "resctrl: need_bandwidth has no effect on this job, since .*$1"
}

# learn NAME GIGABYTES_PER_SECOND: a table with one name of alice's.
learn() {
	jq --null-input --compact-output --arg name "$1" '{version: 1, names: 1},
		{uid: 2001, name: $name, runs: 3, core_bytes_per_second: ('"$2"' * 1000000000)}' >"$TABLE.new"
	await_reading 'has the needs of 1 names' mv "$TABLE.new" "$TABLE"
}

# What scontrol shows of a job's request, apart from its GRES for each node.
request_of() {
	scontrol show job "$1" | grep -E 'Num|Min|Socks|Tres|OverSub|NodeList|Flags' | grep -v TresPerNode
}

@test "a need, in any unit or from a class, becomes mem_bw for each node" {
	assert_gets mem_bw:112000 --resctrl=need_bandwidth=70%
	assert_equal "$stderr" ''
	assert_gets mem_bw:11000 --resctrl=need_bandwidth=11GB/s -N2 -n24
	assert_gets gpu:2,mem_bw:11000 --resctrl=need_bandwidth=11GB/s --gres=gpu:2
	assert_gets mem_bw:30000 --partition=ruled
	assert_gets mem_bw:30000 --partition=main,ruled,main
	assert_gets mem_bw:16000 --resctrl=class=quiet,need_bandwidth=5%
	assert_gets mem_bw:32000 --resctrl=class=quiet,need_bandwidth=20%
	assert_gets mem_bw:32000 --resctrl=need_bandwidth=20% --core-spec=1
}

@test "nothing else of a job changes" {
	local options before

	for options in -n20 '-N1-2 -c3' '-n4 --spread-job' '-n2 --gpus-per-task=1' --overcommit; do
		# shellcheck disable=SC2086 # several options
		submit $options
		before=$(request_of "$job")
		# shellcheck disable=SC2086
		assert_gets mem_bw:32000 $options --resctrl=need_bandwidth=20%
		assert_equal "$(request_of "$job")" "$before"
	done
}

@test "a need is cut to the least count in the job's partitions" {
	assert_gets mem_bw:25000 --partition=main,small --resctrl=need_bandwidth=50%
	assert_gets mem_bw:50000 --partition=main,small --resctrl=need_bandwidth=51GB/s,strict
	assert_contains "$stderr" 'need_bandwidth is cut to 50GB/s'

	scontrol create PartitionName=new Nodes=node1
	assert_gets mem_bw:160000 --partition=new --resctrl=need_bandwidth=100%
	scontrol update PartitionName=new 'Nodes=node[1,3]'
	assert_gets mem_bw:50000 --partition=new --resctrl=need_bandwidth=100%
}

@test "other jobs, and exclusive ones, pass untouched and are told nothing" {
	local options

	for options in -N1-2 --resctrl=private_cache=2ways,strict --resctrl=class=capped \
		'--exclusive --resctrl=need_bandwidth=50%' '--partition=whole --resctrl=need_bandwidth=50%' \
		'--partition=ruled --mincpus=4'; do
		# shellcheck disable=SC2086 # several options
		assert_gets '' $options
		assert_equal "$stderr" ''
	done
	assert_gets mem_bw:7 --gres=mem_bw:7 --resctrl=need_bandwidth=50%
}

@test "a job that has declared a need and cannot be charged is told why" {
	scontrol create reservation ReservationName=course StartTime=now+1day Duration=5 Users=alice Nodes=node1
	assert_told_why 'has no mem_bw' --partition=main,plain
	assert_told_why 'a reservation' --reservation=course
	cancel_all_jobs
	scontrol delete ReservationName=course
	assert_told_why 'alternate partition' --partition=closed
	assert_told_why 'whole nodes' --partition=whole,main -n4 --spread-job
	assert_told_why --ntasks-per-socket -n2 --ntasks-per-socket=1
	assert_told_why --mincpus --mincpus=4
	assert_told_why --spread-job --spread-job --gpus=1
	assert_told_why --ntasks-per-node -N2 -n3 --ntasks-per-node=2
	assert_told_why 'from its GPUs' --gpus=1 --cpus-per-gpu=2
	assert_told_why 'from its GPUs' --partition=lean --gpus=1
	assert_told_why MaxMemPerCPU --partition=lean --mem-per-cpu=250
	assert_told_why 'do not use up' --partition=small --gres=fs
	assert_told_why heterogeneous -n1 : -n1
}

@test "a job is not charged if Slurm may give it more nodes, to keep its tasks near its GPUs" {
	local shape=(-n2 -c6 --ntasks-per-node=2)

	assert_told_why 'no --nodes' "${shape[@]}" --gres=gpu:1
	assert_told_why 'no --nodes' "${shape[@]}" --gpus-per-node=2
	assert_gets gpu:1,mem_bw:80000 "${shape[@]}" -N1 --gres=gpu:1 --resctrl=need_bandwidth=50%
	assert_gets mem_bw:80000 "${shape[@]}" --resctrl=need_bandwidth=50%
}

@test "only a class that is unknown, or forbidden on all of a job's nodes, is refused" {
	assert_refused "'qiet' is not a known class" --resctrl=class=qiet
	assert_refused 'only the site' --resctrl=class=given
	AS=bob assert_refused 'not allowed for this job' --resctrl=class=quiet
	assert_refused 'not allowed for this job' --resctrl=class=local
	assert_gets mem_bw:5000 --resctrl=class=local --partition=main,small
	assert_gets mem_bw:6000 --resctrl=class=alone -c16
}

@test "a --spread-job that names mem_bw for the job or its tasks is refused" {
	assert_refused 'with --spread-job' --spread-job -n4 --tres-per-task=gres/mem_bw:1
	assert_gets '' --spread-job -n4
	run -1 scontrol update "JobId=$job" TresPerJob=gres/mem_bw:1
	scontrol release "$job"
	wait_for prints COMPLETED job_field "$job" JobState
}

@test "an update cuts or drops the charge where the job could not start with it" {
	assert_gets mem_bw:80000 --resctrl=need_bandwidth=50%
	as alice scontrol update "JobId=$job" TimeLimit=5 Partition=ruled
	assert_equal "$(job_field "$job" TresPerNode)" mem_bw:80000
	as alice scontrol update "JobId=$job" Partition=small
	assert_equal "$(job_field "$job" TresPerNode)" mem_bw:50000
	run -1 as bob scontrol update "JobId=$job" Partition=plain
	assert_equal "$(job_field "$job" TresPerNode)" mem_bw:50000

	as alice scontrol update "JobId=$job" CPUsPerTask=2
	assert_silent job_field "$job" TresPerNode

	job=$(as alice sbatch --parsable --hold --array=1-2 --resctrl=need_bandwidth=50% --wrap 'srun true')
	as alice scontrol update "JobId=$job" Partition=plain
	scontrol release "$job"
	wait_for prints COMPLETED job_field "${job}_1" JobState
	wait_for prints COMPLETED job_field "${job}_2" JobState
}

@test "jobs wait for each other's bandwidth" {
	local name

	for name in first second; do as alice salloc --no-shell --resctrl=need_bandwidth=60% -J $name; done
	assert_equal "$(squeue --noheader --format=%N | sort | xargs)" 'node1 node2'
	run -1 as alice salloc --no-shell --immediate --resctrl=need_bandwidth=60%
	as alice salloc --no-shell --immediate --resctrl=need_bandwidth=40%
}

@test "a user who appears after the file was read gets her class" {
	grep -q 'the user carol is not known yet' /var/log/slurm/slurmctld.log
	echo carol:x:2003:2001::/tmp:/bin/bash >>/etc/passwd
	wait_for sbatch --uid=carol --chdir=/tmp --hold --resctrl=class=quiet --wrap true
}

@test "parallel steps do not wait for each other, and keep the job's GPUs" {
	local submitter

	for submitter in salloc 'sbatch --wait'; do
		rm -f /tmp/arrived.*
		# shellcheck disable=SC2086 # several words
		as alice $submitter -n2 --resctrl=need_bandwidth=5% "$(side_by_side)"
		rm -f /tmp/arrived.*
		# shellcheck disable=SC2086
		as alice $submitter -n2 --gres=gpu:2 --resctrl=need_bandwidth=5% "$(side_by_side)" --gres=gpu:1
	done
	as alice sbatch --wait --output=/tmp/gpus --resctrl=need_bandwidth=5% --gres=gpu:2 \
		--wrap 'srun printenv SLURM_STEP_GPUS'
	assert_matches "$(grep -v ^resctrl: /tmp/gpus)" '^[0-3],[0-3]$'
	run -0 --separate-stderr as alice salloc --resctrl=need_bandwidth=5% -c4 srun -n4 -c1 echo task
	assert_equal "${#lines[@]}" 4
}

@test "a step of another job, or a job that a step submits, keeps its GPUs" {
	as alice salloc --no-shell --gres=gpu:1 --job-name=other
	as alice sbatch --wait --output=/tmp/outer --resctrl=need_bandwidth=5% --wrap "
		srun --jobid $(squeue --noheader --name=other --format=%i) printenv SLURM_STEP_GPUS
		srun sbatch --quiet --wait --output=/tmp/inner --gres=gpu:1 --wrap 'srun printenv SLURM_STEP_GPUS'"
	assert_matches "$(grep -hv ^resctrl: /tmp/outer /tmp/inner | xargs)" '^[0-3] [0-3]$'
}

@test "an srun inside a batch job does not ask slurmctld for the job" {
	local need

	for need in 0 5%; do
		rm -f /tmp/requests
		sbatch --output=/dev/null --resctrl=need_bandwidth=$need \
			--wrap 'sdiag --reset; srun true; srun true; sdiag >/tmp/counted; mv /tmp/counted /tmp/requests'
		wait_for test -e /tmp/requests
		assert_contains "$(</tmp/requests)" REQUEST_JOB_STEP_CREATE
		assert_lacks "$(grep -v 'count:0 ' /tmp/requests)" REQUEST_JOB_INFO
	done
}

@test "a program's --jobid is not taken for srun's" {
	echo 'optional spank_resctrl.so default=need_bandwidth=20%' >/etc/slurm/plugstack.conf
	run -0 as alice srun sh -c 'scontrol show job $SLURM_JOB_ID' sh --jobid=5
	cp /etc/testbed/slurm/plugstack.conf /etc/slurm
	assert_contains "$output" mem_bw:32000
}

@test "a learned need follows the CPUs on a node, is silent, and can be declined" {
	local options

	learn $'sol`ver\n1' 10
	set -- --job-name=$'sol"ver\n1'
	assert_gets mem_bw:40000 "$@" -n4
	assert_equal "$stderr" ''
	assert_gets mem_bw:40000 "$@" -N2 -n3 -c2
	assert_gets mem_bw:30000 "$@" -N2 --ntasks-per-node=3
	assert_gets mem_bw:160000 "$@" -n20
	assert_equal "$stderr" ''
	assert_gets mem_bw:8000 "$@" -n4 --resctrl=need_bandwidth=5%
	assert_gets mem_bw:0 "$@" -n4 --gres=mem_bw:0
	for options in --resctrl=need_bandwidth=0 --exclusive --partition=main,plain --job-name=other --mincpus=12; do
		assert_gets '' "$@" --resctrl=strict "$options"
		assert_equal "$stderr" ''
	done
	run -0 as bob sbatch --parsable --hold "$@" -n4 --wrap true
	assert_silent job_field "$output" TresPerNode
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
	assert_gets mem_bw:30000 --job-name=solver --partition=ruled
	rm "$TABLE"
	cluster restart slurmctld
}

@test "a wrong edit of resctrl.yaml leaves the last good one in force, also after a reconfigure" {
	cp /etc/slurm/resctrl.yaml /tmp/good.yaml
	await_reading 'last good file stays' write_config <<<'clases: []'
	assert_gets mem_bw:30000 --partition=ruled
	await_reading 'last good file stays' scontrol reconfigure
	assert_gets mem_bw:30000 --partition=ruled
	use_controller_config </tmp/good.yaml
}

@test "--core-spec makes a job exclusive where Slurm heeds it" {
	set-slurm-conf AllowSpecResourcesUsage=yes
	cluster restart slurmctld
	assert_gets '' --resctrl=need_bandwidth=20% --core-spec=1
}

@test "no job is charged on nodes where jobs are suspended" {
	set-slurm-conf PreemptType=preempt/partition_prio PreemptMode=suspend,gang \
		'PartitionName=shared Nodes=node1' 'PartitionName=small Nodes=node3 PreemptMode=off' \
		'PartitionName=ruled Nodes=node2 PreemptMode=off'
	cluster restart slurmctld
	assert_told_why suspended
	assert_told_why suspended --partition=ruled
	assert_gets mem_bw:10000 --resctrl=need_bandwidth=20% --partition=small
	set-slurm-conf PreemptType=preempt/none PreemptMode=off
}

@test "on 22.05 no job is charged, and the log says so once" {
	[[ $TESTBED_SLURM == 22.05 ]] || skip "this is a later release"
	cluster restart slurmctld
	assert_told_why 'before Slurm 24.11'
	assert_gets '' --partition=ruled
	assert_refused "'qiet' is not a known class" --resctrl=class=qiet
	assert_equal "$(slurmctld_log | grep -c 'no job is charged')" 1
}

@test "a slurm.conf with llc and membw starts, and its jobs run untouched" {
	cluster stop
	sed -i 's/mem_bw:[0-9]*/llc:16,membw:40/; s/,mem_bw,/,llc,membw,/' /etc/slurm/slurm.conf
	cluster start
	assert_told_why 'GresTypes in slurm.conf has no mem_bw'
	as alice srun -n4 --resctrl=need_bandwidth=20%,private_cache=2ways true
	controller_logged 'no job is charged for bandwidth'
}

@test "a slurmctld without a directory of users takes the name from the request" {
	cluster stop
	head -c 1024 /dev/urandom | install -o slurm -m 600 /dev/stdin /etc/slurm/slurm.key
	install -d -o slurm /run/slurmctld
	install -d -o root -g slurm -m 775 /run/slurm # or 26.05's slurmd refuses it
	set-slurm-conf AuthType=auth/slurm CredType=cred/slurm AuthInfo=use_client_ids
	grep -Ev '^(alice|bob):' /etc/passwd >/tmp/passwd
	unshare --mount sh -c 'mount --bind /tmp/passwd /etc/passwd && cluster start slurmctld'
	cluster start slurmd # which signs the requests of its host, with their users' names
	submit --resctrl=class=quiet
	AS=bob assert_refused 'not allowed for this job' --resctrl=class=quiet
}
