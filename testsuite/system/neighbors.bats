# SPDX-License-Identifier: GPL-2.0-or-later
# What a step learns of its neighbors, and sresctrl job, rank and history --beside.
# shellcheck disable=SC2016,SC2030,SC2031 # $ is for jq; each test sets its own job

load lib/cluster
load lib/resctrl
load lib/usage

ODD_NAME=$'a"b|c\nd\e[2J\'e'
# slurmdbd stores a double quote as a backquote.
ACCOUNTED_NAME=${ODD_NAME/\"/\`}

setup_file() {
	[[ $TESTBED_ACCOUNTING == true ]] || skip "this boot has no --accounting"
	((TESTBED_NODES > 1)) || skip "this boot has one node"
	# Only backfill starts heterogeneous jobs.
	use_slurm_conf AcctGatherInterconnectType=acct_gather_interconnect/resctrl \
		SchedulerType=sched/backfill SchedulerParameters=bf_interval=1,batch_sched_delay=0
	use_usage_log 'sample_interval: 1s' 'domain_bandwidth: 1MB/s'
	# "sresctrl metrics" of an earlier file would go on watching.
	rm -f "$LEDGER/host/counters"
	move_system_to 4-7
}

# Emulated, the slurmstepd of a job move some 150 MB on its cores, as neighbors.
# So the workloads here move ten times that.
set_domain_bandwidth() {
	local node

	sed "s|^domain_bandwidth.*|domain_bandwidth: $1MB/s|" /etc/slurm/resctrl.yaml | write_config
	for node in node1 node2; do
		wait_for grep -q "\"domain_bandwidth\": *${1}000000," "$LEDGER/daemons/$node"
	done
}

teardown() {
	pkill -x workload || true
	clean_up_test
}

teardown_file() {
	move_system_to 0-7
	restore_cluster
}

# start_workload MEGABYTES_PER_SECOND SBATCH_OPTION...: bob's; sets workload.
start_workload() {
	local before

	before=$(pgrep -cx workload || true)
	workload=$(as bob sbatch --parsable --output=/dev/null "${@:2}" \
		--wrap "exec workload rate $1 900")
	wait_for prints $((before + 1)) pgrep -cx workload
}

# finish SBATCH_OPTION...: runs a job of alice's, and sets job.
finish() {
	job=$(as alice sbatch --parsable --output=/dev/null "$@")
	await_accounting "$job"
}

# The same, for a job that is to get a verdict. Where a busy host stretches a
# launch beyond 3 s, the job is rightly not taken as whole, and so runs again.
finish_whole() {
	local try

	for try in 1 2 3; do
		finish "$@"
		if sresctrl job --json "$job" |
			jq --exit-status '.memory_complete or .unmeasured_ended_steps > 0'; then
			return
		fi
		echo "# in try $try, too much of the job's time went unjudged" >&3
	done
}

# assert_verdict WORD SENTENCE: of the job, as alice sees it.
assert_verdict() {
	local text

	assert_json "$(as alice sresctrl job --json "$job")" '.verdict == $word' --arg word "$1"
	text=$(as alice env LC_ALL=C.UTF-8 sresctrl job "$job")
	echo "$text"
	assert_contains "$text" $'\n'"$2"
	assert_fits "$text"
}

assert_total_is_logged() {
	assert_json "$(as alice sresctrl job --json "$job")" '.memory_bytes == $sum' \
		--argjson sum "$(jq --slurp "map(select($1).memory_bytes) | add" "$USAGE_LOG")"
}

@test "neighbors are all else in the step's domain: jobs, ended ones and the untracked" {
	local heavy far short step ratio

	set_domain_bandwidth 200
	start_job filler -w node2 -c4 --distribution=block:block
	start_workload 250 -w node2 -c4
	far=$workload
	start_workload 150 -w node1 --job-name=heavy
	heavy=$workload
	taskset -c 3 workload rate 50 900 3>&- &
	start_job watcher -w node1
	assert_equal "$(domain_of watcher)" 0
	short=$(as bob srun -w node1 bash -c 'echo $SLURM_JOB_ID; exec workload rate 60 15')
	wait_for has_records "$short" 1
	release_job watcher
	step=${JOB[watcher]}
	wait_for has_records "$step" 1

	ratio=$(logged "$step" ".[0] | .neighbors.memory_bytes /
		(200000 * .elapsed_milliseconds + $(logged "$short" '.[0].memory_bytes'))")
	echo "# emulated neighbors, measured over known: $ratio" >&3
	# The polling slurmstepd are neighbors too, and add some 8%. The smallest
	# workload is nearly 20%, so to miss one or to count it twice fails.
	assert_json "$ratio" '. > 0.95 and . < 1.15'
	assert_json "$(records "$step")" '.neighbors | .complete and .cache_mean_bytes > 0'
	await_accounting "$step"
	assert_equal "$(tres sacct "$step.0" TRESUsageInTot ic/neighbors)" \
		"$(logged "$step" '.[0].neighbors.memory_bytes')"
	assert_equal "$(tres sacct "$step.0" TRESUsageOutTot ic/neighbors)" \
		"$(logged "$step" '.[0].saturated_milliseconds')"

	cancel_all_jobs
	wait_for has_records "$heavy" 1
	wait_for has_records "$far" 1
	run -0 sresctrl history --beside="$step" --node=node1 --json
	assert_json "$output" "[.records[].job] == [$heavy, $short]"
	wait_for test ! -e "$LEDGER/host/counters"
}

@test "a group that goes uncounted marks the neighbors incomplete" {
	mkdir "$R/mon_groups/theirs"
	start_job watcher -w node1
	rmdir "$R/mon_groups/theirs"
	wait_for grep -q '"gaps": *[1-9]' "$LEDGER/host/counters"
	release_job watcher
	wait_for has_records "${JOB[watcher]}" 1
	assert_json "$(records "${JOB[watcher]}")" '.neighbors |
		.memory_bytes >= 0 and .complete == false'
}

@test "job: alone, with a total over overlapping steps on two nodes" {
	set_domain_bandwidth 9000
	# The two nodes share the guest, and the job is not its own neighbor.
	finish_whole -N2 -n2 --job-name="$ODD_NAME" --wrap '
		srun -N1 -n1 -w node2 --overlap workload rate 60 12 &
		srun workload rate 200 12; wait'
	assert_verdict alone 'Alone: '
	assert_total_is_logged ".job == $job"
	assert_json "$(as alice sresctrl job --json "$job")" '.name == $name and
		.imbalance.most_node == "node2" and .imbalance.least_node == "node1"' \
		--arg name "$ACCOUNTED_NAME"
	assert_json "$(records "$job")" 'all(.job_name == $name and .account == "users" and
		.partition == "main" and .array_job == null)' --slurp --arg name "$ODD_NAME"
	run -0 as alice env LC_ALL=C sresctrl job "$job"
	assert_contains "$output" 'a`b|c\x0ad\x1b[2J'
	assert_matches "$output" 'Busiest node: +#{20} '
	not grep -P '[^\n -~]' <<<"$output"
}

@test "job: at the limit by itself, in an array" {
	set_domain_bandwidth 200
	finish_whole -w node1 --array=3-4%1 --job-name=greedy --wrap 'exec workload rate 400 9'
	assert_verdict at_limit 'At the memory limit by itself: '
	assert_total_is_logged ".array_job == $job"
	assert_json "$(as alice sresctrl job --json "$job")" '.kind == "array" and .jobs == 2'
	assert_json "$(sresctrl history --json --job="${job}_3" --since=now-1hour)" \
		'[.records[].array_task] == [3]'
}

@test "job: no sign beside a light job, and crowded beside a heavy one, unless it sleeps" {
	set_domain_bandwidth 300
	start_workload 30 -w node1
	finish_whole -N2 --wrap 'srun workload rate 30 6'
	assert_verdict no_sign 'No sign of crowding'
	start_workload 250 -w node1
	finish -N2 --job-name=victim --wrap 'srun workload rate 30 6'
	assert_verdict crowded 'Crowded by others: '

	# The batch step and its srun overlap, but each moment counts once.
	assert_json "$(as alice sresctrl job --json "$job")" '.judged_milliseconds / ($steps |
		group_by(.node) | map(map(.judged_milliseconds) | max) | add) | . > 0.9 and . < 1.1' \
		--slurpfile steps <(records "$job")

	# Both neighbors still run.
	assert_json "$(sresctrl history --beside="$job" --node=node1 --json)" \
		".records | length == 2 and all(.running) and .[0].job == $workload"

	finish -w node1 --wrap 'exec workload rate 30 5'
	assert_json "$(sresctrl job --neighbors --json "$job")" '.neighbors | length == 2 and
		.[0].job == $heavy and .[0].memory_bytes > .[1].memory_bytes' --arg heavy "$workload"

	# A job that only sleeps loses nothing.
	finish_whole -w node1 --wrap 'exec sleep 20'
	assert_verdict no_sign 'No sign of crowding'
}

@test "job: what happens while it is suspended is not held against its neighbors" {
	set_domain_bandwidth 200
	job=$(as alice sbatch --parsable --output=/dev/null -w node1 \
		--wrap ': >/tmp/began; until [ -e /tmp/resumed ]; do workload rate 10 1; done; workload rate 10 3')
	wait_for test -e /tmp/began
	scontrol suspend "$job"
	wait_for grep -qx 'frozen 1' "$(find /sys/fs/cgroup -path "*/job_$job/step_batch/user/cgroup.events")"
	as bob srun -w node1 workload rate 300 5
	scontrol resume "$job"
	: >/tmp/resumed
	await_accounting "$job"
	assert_json "$(as alice sresctrl job --json "$job")" '.judged_milliseconds > 0 and .crowded_milliseconds == 0'
}

@test "job: a running job has its figures so far, and a heterogeneous one its sum" {
	local kernel

	job=$(as alice sbatch --parsable --output=/dev/null -w node1 : -w node2 \
		--wrap 'srun --het-group=1 workload rate 100 3; workload rate 100 2; exec hold /tmp/het')
	wait_for test -s /tmp/het
	wait_for tres sacct "$job+1.0" TRESUsageInTot ic/membw
	kernel=$(($(cat "$R"/mon_groups/slurm.*."$job".batch/mon_data/*/mbm_total_bytes | paste -sd+)))
	assert_json "$(as alice sresctrl job --json "$job")" '
		.running and .kind == "heterogeneous" and
		(.memory_bytes / ($kernel + $ended) | . > 0.9 and . < 1.1)' \
		--argjson kernel "$kernel" --argjson ended "$(logged $((job + 1)) '.[0].memory_bytes')"
	assert_contains "$(as alice sresctrl job "$job")" 'figures so far'
	assert_contains "$(as alice sresctrl report "$job")" 'still runs'
}

@test "job counts the ranks of mpirun once" {
	command -v mpirun || skip "this boot lacks openmpi-bin"
	finish -N2 --ntasks-per-node=1 --wrap 'mpirun --bind-to none workload rate 10 20'
	# mpirun does not wait for the step of its daemons.
	wait_for tres sacct "$job.0" TRESUsageInTot ic/membw
	assert_json "$(logged "$job" 'map([.step, .node]) | sort')" \
		'. == [["0", "node2"], ["batch", "node1"]]'
	assert_total_is_logged ".job == $job"
	assert_json "$(logged "$job" 'map(.memory_bytes) | add')" '. > 400e6'
}

@test "rank puts the jobs above in order, and keeps their names text" {
	[[ $(sacct -anP --name=victim) ]] || fail "it needs the jobs of the tests before it"
	run -0 sresctrl rank --by=name --since=now-1hour --json
	assert_json "$output" '.groups | (map(.memory_bytes) | . == (sort | reverse)) and
		(INDEX(.name) | .greedy.jobs == ($greedy | length) and
			.greedy.memory_bytes == ($greedy | add) and .greedy.crowded_core_hours == 0 and
			.[$name].memory_bytes > .victim.memory_bytes and .victim.crowded_core_hours > 0 and
			(.greedy.core_bytes_per_second | . > 150e6 and . < 450e6))' --arg name "$ACCOUNTED_NAME" \
		--slurpfile greedy <(jq 'select(.job_name == "greedy").memory_bytes' "$USAGE_LOG")
	assert_json "$(sresctrl rank --by=node --since=1h --json)" '
		([.groups[].name] | sort) == ["node1", "node2"] and
		([.groups[].memory_bytes] | add) == .all.memory_bytes'
	run -0 sresctrl rank --by=name --since=1h
	echo "$output"
	assert_fits "$output"
	assert_lacks "$output" $'\e'
	assert_matches "${lines[-1]}" '^[0-9.]+% of [0-9.]+ core-hours were crowded'
	run -2 sresctrl rank --by=color
}

@test "job and rank show nothing that PrivateData hides" {
	finish --wrap true
	run -0 as bob sresctrl job "$job"
	echo PrivateData=jobs >>/etc/slurm/slurmdbd.conf
	cluster restart slurmdbd
	run -1 as bob sresctrl job "$job"
	assert_contains "$output" 'that you may see'
	assert_omits alice as bob sresctrl rank --since=1h
	assert_contains "$(as alice sresctrl rank --since=1h)" alice
	sed -i /PrivateData/d /etc/slurm/slurmdbd.conf
	cluster restart slurmdbd
	run -0 as bob sresctrl job "$job"
}
