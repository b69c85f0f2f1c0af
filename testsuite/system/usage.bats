# SPDX-License-Identifier: GPL-2.0-or-later
# The usage record, the report, the log, and sresctrl history and status.
# shellcheck disable=SC2016,SC2154 # $ is for jq; bats sets stderr

load lib/cluster
load lib/promises
load lib/resctrl
load lib/usage

setup_file() {
	use_usage_log 'sample_interval: 1s' 'max_private_cache: 50%' \
		'domain_bandwidth: 1GB/s'
}

teardown() {
	! mountpoint -q /run/full || umount /run/full
	pkill -CONT -x slurmd
	clean_up_test
}

# counters_read SRUN_OPTION...: the domains in which a step on CPU 0 reads its
# counters, whether it reads others', and the names that its threads are given.
counters_read() {
	local trace=$BATS_TEST_TMPDIR/trace

	start_tracer "$(slurmd_pid)" -o "$trace" -e trace=openat,prctl,write
	as alice srun "$@" true 2>/dev/null || echo '(srun failed)'
	wait_for not pgrep -x slurmstepd >/dev/null
	stop_tracer
	grep -oE '(slurm[.][^/]*/mon_data/)?mon_L3_[0-9]+|resctrl_usage' "$trace" |
		sed 's|^mon_L3_.*|neighbors|; s|.*/||' | sort -u | xargs
}

@test "a report tells the limits and the use, once for all tasks" {
	run -0 --separate-stderr as alice srun -n2 \
		--resctrl=report,private_cache=2ways bash -c "$WORK"
	assert_equal "$output" ''
	assert_equal "$(grep -c '^resctrl: step' <<<"$stderr")" 1
	assert_contains "$stderr" 'Limits asked:   private_cache=2ways (step)'
	assert_contains "$stderr" 'Limits given:   2 private ways'
	assert_matches "$stderr" 'Cache held: +[1-9][0-9.]*[KM]iB at the peak'
	assert_matches "$stderr" 'Memory traffic: [1-9][0-9.]*[MG]iB, 25% of it remote'
	assert_contains "$(unwrapped "$stderr")" '% of 1GB/s in the busiest memory domain'
}

@test "the record of report=json is the one in the log, and has the peaks" {
	local job

	# The task is idle for some samples, so that its peak is above its mean.
	run -0 --separate-stderr as bob srun --quiet --resctrl=report=json \
		bash -c "$WORK; echo \$SLURM_JOB_ID; sleep 3"
	job=$output
	wait_for has_records "$job" 1
	assert_equal "$(records "$job")" "$stderr"
	assert_json "$stderr" '
		.user == "bob" and .step == "0" and .node == "node1" and
		.memory_complete and .memory_bytes > .memory_remote_bytes and
		.memory_bytes == ([.domains[].memory_bytes] | add) and
		.memory_peak_bytes_per_second > .memory_mean_bytes_per_second and
		.cache_peak_bytes > 0 and .end > .start'
	assert_equal "$(stat -c '%U %a' "$USAGE_LOG")" 'root 600'
}

@test "a report has the neighbors, a line over time, and the time under a ceiling" {
	run -0 as alice env LC_ALL=C srun --resctrl=report,max_bandwidth=30% \
		sh -c 'sleep 3; exec workload rate 40 3'
	assert_fits "$output"
	output=$(unwrapped "$output")
	assert_matches "$output" 'Neighbors: +moved [0-9.]+[KM]iB .0% by other jobs., held '
	assert_matches "$output" 'Over time: +[^ ]*_[^ ]*#'
	assert_matches "$output" "Ceilings: +[0-9.]+ of [0-9.]+ s under bandwidth 30% in domain 0 \\(the step's"
}

@test "a step's report arrives after scancel of its batch job" {
	local job

	job=$(as alice sbatch --parsable --wrap 'srun --resctrl=report hold /tmp/cancelled')
	wait_for test -s /tmp/cancelled
	scancel "$job"
	wait_for queue_is_empty
	assert_contains "$(<"/home/alice/slurm-$job.out")" "resctrl: step $job.0 "
}

@test "a report reaches a terminal" {
	run -0 script -qec 'srun --pty --resctrl=report tty' /dev/null
	assert_contains "$output" /dev/pts/
	assert_contains "$output" 'Memory traffic:'
}

@test "the extern step has a record once it has adopted a process" {
	local pid

	start_job host
	bash -c "until [[ -e $BATS_TEST_TMPDIR/go ]]; do sleep 1; done; $WORK" 3>&- &
	pid=$!
	adopt node1 "${JOB[host]}" "$pid"
	touch "$BATS_TEST_TMPDIR/go"
	wait "$pid"
	release_job host
	wait_for has_records "${JOB[host]}" 2
	assert_json "$(records "${JOB[host]}")" 'INDEX(.step) |
		.extern.memory_bytes > .["0"].memory_bytes' --slurp
}

@test "status shows who holds which ways, and a record shows what changed" {
	local json

	start_job first
	AS=bob start_job second --resctrl=private_cache=2ways

	run -0 sresctrl status
	assert_contains "$output" /etc/slurm/resctrl.yaml
	assert_matches "$output" "${JOB[second]} +0 +node1 +bob .*2 private ways"
	assert_matches "$output" "[ .]##[ .]+[0-9.]+MiB +private +[^ ]+ +${JOB[second]}\.0"

	json=$(as alice sresctrl status --watch --interval=1 --json | head -n 2)
	assert_json "$json" '
		length == 2 and (.[1].steps | length == 2 and all(
			.user == null and .asked == null and .memory_bytes > 0))' --slurp

	release_job first
	wait_for has_records "${JOB[first]}" 1
	assert_json "$(records "${JOB[first]}")" '.limits |
		.change_count == 1 and
		.changes[0].given.cache[0].ways == .given.cache[0].ways - 2'
	release_job second
	wait_for has_records "${JOB[second]}" 1
}

@test "history finds the heaviest across a rotation, and skips a torn line" {
	local all

	# The tests before this one have left records, unless it runs alone.
	if [[ ! -e $USAGE_LOG ]]; then
		as alice srun true
		wait_for has_records "$(as bob srun printenv SLURM_JOB_ID)" 1
	fi
	all=$(<"$USAGE_LOG")
	head -n 1 <<<"$all" >"$USAGE_LOG.1"
	{ tail -n +2 <<<"$all" && printf '{"version":1,"jo'; } >"$USAGE_LOG"

	run -0 --separate-stderr sresctrl history --since=1h --json
	assert_json "$output" '.skipped_lines == 1 and
		[.records[].memory_bytes] == ($all | map(.memory_bytes) | sort | reverse)' \
		--slurpfile all <(echo "$all")
	assert_contains "$stderr" "$USAGE_LOG: skipped 1 damaged line"

	run -0 sresctrl history --user=bob
	assert_contains "$output" ' bob '
	assert_lacks "$output" alice
	run -2 sresctrl history --since=tuesday
	run -1 as alice sresctrl history
	assert_contains "$output" 'Permission denied'

	mkdir -p "$BATS_TEST_TMPDIR/logs/node1"
	echo "$all" >"$BATS_TEST_TMPDIR/logs/node1/log"
	gzip --keep "$BATS_TEST_TMPDIR/logs/node1/log"
	run -0 sresctrl history --user=bob,carol --node='node[1-3]' --since=now-7days "$BATS_TEST_TMPDIR/logs"
	assert_contains "$output" ' bob '
	assert_contains "$output" 'log.gz is compressed'
	run -1 sresctrl history "$BATS_TEST_TMPDIR/logs/node1/log.gz"
	assert_fits "$(script -qec 'stty cols 80; sresctrl history 2>/dev/null' /dev/null)"
}

@test "a ceiling that comes and goes is timed, with its cause" {
	use_usage_log 'classes: [{name: urgent, allow: {user: bob}},
		{name: low, max_bandwidth: 30%, only_on_sockets_with: [urgent]}]' \
		'rules: [{when: {user: alice}, class: low}]'
	start_job low --resctrl=report
	as bob srun --resctrl=class=urgent sleep 3
	release_job low
	assert_contains "$(unwrapped "$(job_output low)")" '(class low beside a job of class urgent)'
	wait_for has_records "${JOB[low]}" 1
	assert_json "$(records "${JOB[low]}")" '.limits.limited_milliseconds as $time |
		$time > 1000 and $time < .elapsed_milliseconds'
}

@test "in observe mode, status and history show what a step would get" {
	use_usage_log 'mode: observe' 'domain_bandwidth: 20MB/s' 'sample_interval: 1s'
	start_job other
	as alice srun --quiet --resctrl=max_bandwidth=10% workload rate 20 900 &>/dev/null 3>&- &
	wait_for pgrep -x workload
	run -0 sresctrl status --job=$((JOB[other] + 1)) --json
	assert_json "$output" '[.steps[] | [.would_get, .used_more]] ==
		[["bandwidth 10% in domain 0", "bandwidth"]]'
	run -0 script -qec 'stty cols 80; sresctrl status' /dev/null
	echo "$output"
	assert_fits "$output"
	cancel_all_jobs
	wait_for has_records $((JOB[other] + 1)) 1
	assert_matches "$(sresctrl history)" 'bandwidth +bandwidth 10% in domain 0'
}

@test "a full disk does not fail a step, and its record comes later" {
	mkdir -p /run/full
	mount -t tmpfs -o size=4k full /run/full
	head -c 4096 /dev/zero >/run/full/ballast
	USAGE_LOG=/run/full/log use_usage_log

	run -0 as alice srun printenv SLURM_JOB_ID
	wait_for slurmd_logged 'cannot write /run/full/log: No space left on device'
	assert_equal "$(stat -c %s /run/full/log)" 0
	assert_not_drained

	mount -o remount,size=1m /run/full
	USAGE_LOG=/run/full/log wait_for has_records "$output" 1
	wait_for not compgen -G "$LEDGER/unlogged/*"
	USAGE_LOG=/run/full/log has_records "$output" 1
}

@test "a step whose slurmstepd is killed gets one record, with its last counts" {
	local job

	use_usage_log
	start_job killed
	job=${JOB[killed]}
	kill -KILL "$(stepd_of "$job.0")" "${TASK[killed]}" "${SRUN[killed]}"
	wait_for has_records "$job" 1
	assert_json "$(records "$job")" '.recovered and .step == "0" and .user == "alice" and
		.memory_bytes > 0 and .memory_complete == false and .crowded_milliseconds == null'
	cancel_all_jobs
	wait_for not compgen -G "$LEDGER/unlogged/*"
	has_records "$job" 1
}

# stopped_in_recovery SLURMD TRACE: lets it go on if it has stopped elsewhere.
stopped_in_recovery() {
	[[ $(tail -n 1 "$2") == *'stopped by SIGSTOP'* ]] || return 1
	[[ $(find "/proc/$1/fd" -lname "$LEDGER/lock") ]] && return
	kill -CONT "$1"
	return 1
}

@test "a step that ends while recovery reads its record is not taken for killed" {
	local trace=$BATS_TEST_TMPDIR/trace slurmd job

	use_usage_log
	start_job ending
	job=${JOB[ending]}
	slurmd=$(slurmd_pid)
	start_tracer "$slurmd" -o "$trace" -e trace=read -P "$LEDGER/steps/node1.$job.0" \
		-e inject=read:signal=STOP
	# A new group gives recovery a reason to run.
	mkdir "$R/theirs"
	wait_for stopped_in_recovery "$slurmd" "$trace"
	stop_tracer

	release_job ending
	wait_for has_records "$job" 1
	wait_for not compgen -G "$LEDGER/unlogged/*"
	kill -CONT "$slurmd"
	cancel_all_jobs
	rmdir "$R/theirs"
	wait_for not compgen -G "$LEDGER/unlogged/*"
	assert_json "$(logged "$job" 'map(.recovered)')" '. == [false]'
}

@test "a step is read only in its own domain, and nothing if nobody asks" {
	[[ $TESTBED_ACCOUNTING == false ]] || skip "accounting asks for the figures"
	use_config <<<'mode: enforce'
	assert_silent counters_read
	assert_equal "$(counters_read --resctrl=report)" 'mon_L3_00 neighbors resctrl_usage'
}
