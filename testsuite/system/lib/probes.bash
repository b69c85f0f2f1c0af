# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The part of programs/chaos that runs only with --accounting, since it takes
# longer: probes of promises 4, 5 and 9, and the evidence for promise 11.

: "${WORK:?}"

# So little that the loads below, and often a starting task, saturate memory.
# shellcheck disable=SC2034 # site_config reads it
MORE_CONFIG="usage_log: $USAGE_LOG
sample_interval: 2s
memory_bandwidth: 20MB/s
domain_bandwidth: 20MB/s"

# The longest deadline is 30 s, and emulated steps are slow.
readonly DEADLINE=120

readonly WITNESS_MS=600000

# submit_probe NUMBER: in turn, a load in two steps at once, a request that can
# only be met in part, and a forbidden one.
submit_probe() {
	local task="referee task 0 $WORK/ran" load="workload rate 9 $((8 + RANDOM % 8))"
	local sbatch=(try as alice env PROMISED=nothing sbatch --quiet --open-mode=append
		"--output=$WORK/jobs/%j")

	case $(($1 % 3)) in
	0) "${sbatch[@]}" --wrap="srun --overlap sh -c '$task; $load' & $task; $load; wait" ;;
	1) "${sbatch[@]}" --resctrl=private_cache=8ways \
		--wrap="echo asked too much in run \${SLURM_RESTART_COUNT-0}; exec $task" ;;
	2) "${sbatch[@]}" --resctrl=class=latency \
		--wrap="echo BROKEN: promise 4: job \$SLURM_JOB_ID ran in a forbidden class >>$WORK/ran" ;;
	esac || true
}

_has_run_or_gone() {
	keep_busy 1
	grep -q "^ran $1\.batch " "$WORK/ran" || [[ -z $(squeue --noheader --jobs="$1") ]]
}

# Sets witness to a job with a ceiling that runs until it is cancelled, so that
# some record has to tell of the fault that follows.
start_witness() {
	witness=$(PROMISED=$BACKGROUND submit -p shared "--output=$WORK/jobs/%j" \
		--wrap="exec referee task $WITNESS_MS $WORK/ran")
	wait_for _has_run_or_gone "$witness"
}

# If its slurmstepd were killed before it had ended, nothing would end it.
stop_witness() {
	cancel "$witness"
	wait_for not pgrep -f "^referee task $WITNESS_MS " >/dev/null
}

# assert_in_time WHAT COMMAND...
assert_in_time() {
	try timeout --kill-after=5 "$DEADLINE" "${@:2}" ||
		broken 9 "$1 failed or hung, while another process had the lock"
}

# probe_stuck_lock JOB: a step that needs the lock runs, and slurmd answers.
probe_stuck_lock() {
	assert_in_time "a step of job $1" srun --jobid="$1" --resctrl=max_cache=4ways true
	assert_in_time slurmd env SLURMD_NODENAME=node1 scontrol show slurmd
	tally lock_probes
}

# For when no task is left that would miss its limits.
probe_emergency_stop() {
	hold_lock lock
	assert_in_time 'sresctrl disable' sresctrl disable
	release_lock
	try sresctrl enable
}

# A job that asked too much was told once before it ran. One that its user kept
# from starting was not requeued for that.
judge_outputs() {
	local file began='^asked too much in run 0$' refused='class latency is not allowed'

	while read -r file; do
		tally met_in_part
		[[ $(sed "/$began/q" "$file" | grep -c 'resctrl: .*private_cache') == 1 ]] ||
			broken 4 "job ${file##*/} was not told once what it lacks: $(<"$file")"
	done < <(grep -rl "$began" "$WORK/jobs")
	while read -r file; do
		tally forbidden
		! grep -A 2 "$refused" "$file" | grep -Eq 'is (requeued|drained)' ||
			broken 5 "job ${file##*/} was refused, with: $(<"$file")"
	done < <(grep -rl "$refused" "$WORK/jobs")
}

_all_is_accounted() {
	local states

	states=$(sacct -anP --starttime="$1" -o State) && [[ $states != *ING* ]]
}

_all_is_logged() {
	! compgen -G "$LEDGER/unlogged/*" >/dev/null
}

# judge_records SINCE: gathers what records.jq judges.
judge_records() {
	wait_for _all_is_accounted "$1" || broken 11 'a step has not ended in accounting'
	wait_for _all_is_logged || broken 11 'a record still waits for the usage log'
	cp "$USAGE_LOG" "$WORK/records"
	SLURM_TIME_FORMAT=%s sacct -anP --duplicates --noconvert --starttime="$1" \
		-o JobIDRaw,JobID,NodeList,Start,End,ElapsedRaw,TRESUsageInTot,TRESUsageOutTot >"$WORK/sacct"
	awk -F '[|.]' '$1 in name && /^[0-9]+\./ { print name[$1] } !/^[0-9]+\./ { name[$1] = $2 }' \
		"$WORK/sacct" | sort -u | xargs -n 1 -P 2 sresctrl job --json >"$WORK/answers" ||
		broken 11 'sresctrl job failed'
	grep -h 'requeued job .* for a fault' /var/log/slurm/slurmd-*.log >"$WORK/requeues" || true
	jq --null-input --raw-output --from-file "${BASH_SOURCE[0]%/*}/records.jq" \
		--slurpfile records "$WORK/records" --slurpfile answers "$WORK/answers" \
		--rawfile sacct "$WORK/sacct" --rawfile ran "$WORK/ran" \
		--rawfile faults "$WORK/faults" --rawfile requeues "$WORK/requeues" >>"$WORK/judged" ||
		broken 11 'the records cannot be read'
}
