# SPDX-License-Identifier: GPL-2.0-or-later
# Loads of known size while daemons are killed: records, sacct, job and rank agree
# with them, or say that they are lower bounds. SUMS_SEED picks another run.
# shellcheck disable=SC2016 # $ is for jq and the tasks

load lib/cluster
load lib/promises
load lib/usage

JOBS=24
TASKS=/tmp/sums.tasks
TASK_BYTES=$((150 * 6 * 1000000))
# Emulated, a shell or an srun moves less than this by itself.
STEP_BYTES=200000000

setup_file() {
	[[ $TESTBED_ACCOUNTING == true && $TESTBED_NODES -gt 1 ]] || skip "needs --accounting --nodes 2"
	use_usage_log 'sample_interval: 1s' 'domain_bandwidth: 9GB/s'
	install -m 666 /dev/null "$TASKS"
	install -m 755 /dev/stdin /tmp/sums.task <<-END
		#!/bin/sh
		name="\$SLURM_JOB_ID \${SLURM_STEP_ID-batch} \$SLURMD_NODENAME"
		echo "began \$name" >>$TASKS
		workload rate 150 6 && echo "ended \$name" >>$TASKS
	END
}

submit_random() {
	local shapes=(
		'-N1 /tmp/sums.task'
		'-N2 srun /tmp/sums.task'
		'-N2 srun --overlap -N1 -n1 -r1 /tmp/sums.task & /tmp/sums.task; wait'
	)
	local shape=${shapes[RANDOM % ${#shapes[@]}]}

	job=$(as alice sbatch --parsable --output=/dev/null --no-requeue "${shape%% *}" --wrap "${shape#* }")
	wait_for grep -q "^began $job " "$TASKS"
}

disturb() {
	local stepds node=node$((1 + RANDOM % 2))

	case $1 in
	0)
		mapfile -t stepds < <(pgrep -f "^slurmstepd: \[$job\.(batch|0)\]")
		((${#stepds[@]} == 0)) || kill -KILL "${stepds[RANDOM % ${#stepds[@]}]}"
		wait_for not pgrep -x workload
		scancel "$job"
		;;
	1)
		kill -KILL "$(<"/run/slurm/slurmd-$node.pid")"
		wait_for not pgrep -f "slurmd -N $node\$"
		cluster start "$node"
		;;
	2) scontrol suspend "$job" && scontrol resume "$job" ;;
	3) scancel "$job" ;;
	esac
}

# assert_agrees WHAT BYTES COMPLETE: with the loads of the job.
assert_agrees() {
	local least most

	least=$(($(grep -c "^ended $job " "$TASKS" || true) * TASK_BYTES * 95 / 100))
	most=$(($(grep -c "^began $job " "$TASKS") * TASK_BYTES + $(records "$job" | wc -l) * STEP_BYTES))
	(($2 <= most)) || fail "$1 of job $job has $2 bytes, above $most"
	[[ $3 == false ]] || (($2 >= least)) || fail "$1 of job $job has $2 bytes, below $least, unmarked"
}

has_one_record() {
	[[ $(logged "$1" "map(select(.step == \"$2\" and .node == \"$3\")) | length") == 1 ]]
}

@test "traffic agrees with the load or is marked, and each step has one record" {
	local job jobs=() i step node ranked answer in_sacct whole=0

	RANDOM=${SUMS_SEED-1}
	for ((i = 0; i < JOBS; i++)); do
		submit_random
		jobs+=("$job")
		disturb $((i % 6))
	done
	wait_for not pgrep -x workload
	wait_for prints '' squeue --noheader --states=PD,R,S
	while read -r _ job step node; do
		wait_for has_one_record "$job" "$step" "$node"
	done < <(grep ^began "$TASKS")
	for job in "${jobs[@]}"; do
		await_accounting "$job"
	done

	ranked=$(sresctrl rank --json --by=job --since=now-1hour --limit=$JOBS)
	for job in "${jobs[@]}"; do
		assert_agrees records "$(logged "$job" 'map(.memory_bytes) | add')" \
			"$(logged "$job" 'all(.memory_complete)')"
		answer=$(as alice sresctrl job --json "$job")
		assert_agrees job "$(jq '.memory_bytes // 0' <<<"$answer")" "$(jq .memory_complete <<<"$answer")"
		in_sacct=$(sacct -nP --noconvert -j "$job" -o TRESUsageInTot |
			awk -F 'ic/membw=' '{ sum += $2 } END { printf "%.0f", sum }')
		assert_json "$answer" '(.memory_bytes // 0) == $sum' --argjson sum "$in_sacct"
		assert_json "$ranked" '.groups[] | select(.name == $answer.job) |
			.memory_bytes == $answer.memory_bytes and .memory_complete == $answer.memory_complete' \
			--argjson answer "$answer"
		[[ $(jq .memory_complete <<<"$answer") == false ]] || whole=$((whole + 1))
	done
	echo "# emulated: $whole of $JOBS jobs are whole; $(grep -c '"recovered":true' "$USAGE_LOG") records are recovered" >&3
	((whole >= JOBS / 3))
	grep -q '"recovered":true' "$USAGE_LOG"
}
