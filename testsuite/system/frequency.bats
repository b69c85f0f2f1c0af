# SPDX-License-Identifier: GPL-2.0-or-later
# --cpu-freq on the real intel_pstate, whose range here is 800 to 3500 MHz.

load lib/cluster
load lib/resctrl
load lib/promises
load lib/pauses
load lib/usage

CPU=/sys/devices/system/cpu
TRACING=/sys/kernel/tracing

if [[ ! -e $CPU/cpu0/cpufreq ]]; then
	DRIVER=none
elif [[ $(<$CPU/intel_pstate/status) == active ]]; then
	DRIVER=active USUAL=powersave FIXED=powersave
else
	DRIVER=passive USUAL=schedutil FIXED=userspace
fi

setup_file() {
	[[ $DRIVER != none ]] || return 0
	if [[ $DRIVER == passive ]]; then
		# One governor must be missing, and the kernel would load it on demand.
		modprobe --remove cpufreq_conservative
		mkdir -p /etc/modprobe.d
		echo 'install cpufreq_conservative /bin/false' >/etc/modprobe.d/governor.conf
	fi
	echo balance_power |
		tee $CPU/cpufreq/policy*/energy_performance_preference >/dev/null
	everything >"$BATS_FILE_TMPDIR/before"
	use_config <<-END
		classes: [{name: slow, cpu_freq: low-medium}]
		rules: [{when: {partition: shared}, class: slow}]
	END
}

setup() {
	[[ $DRIVER != none || $BATS_TEST_DESCRIPTION == *"without cpufreq"* ]] ||
		skip "this hardware has no cpufreq"
}

teardown() {
	resume_step
	clean_up_test
}

# in_force CPU: "GOVERNOR MIN MAX".
in_force() {
	local dir=$CPU/cpu$1/cpufreq

	echo "$(<"$dir/scaling_governor") $(<"$dir/scaling_min_freq")" \
		"$(<"$dir/scaling_max_freq")"
}

everything() {
	grep . $CPU/cpufreq/policy*/{scaling_{governor,m??_freq},energy_*_preference}
}

is_undone() {
	[[ $(everything) == "$(<"$BATS_FILE_TMPDIR/before")" ]] &&
		! compgen -G "$LEDGER/cpufreq*/*" >/dev/null
}

# cpu_of NAME: of a job with one. Its task is not bound without other plugins.
cpu_of() {
	[[ $(scontrol --details show job "${JOB[$1]}") =~ CPU_IDs=([0-9]+) ]] &&
		echo "${BASH_REMATCH[1]}"
}

@test "every form is in force on the step's CPUs alone, and is undone" {
	local -A expected=(
		[1500000]="$FIXED 1528569 1528569"
		[low]="$FIXED 800000 800000"
		[medium]="$FIXED 2128567 2128567"
		[highm1]="$FIXED 3457134 3457134"
		[high]="$FIXED 3500000 3500000"
		[performance]="performance 800000 3500000"
		[1100000-2000000:powersave]="powersave 1142856 2042853"
	)
	local form cpu request

	for form in "${!expected[@]}"; do
		start_job "$form" "--cpu-freq=$form"
	done
	for form in "${!expected[@]}"; do
		cpu=$(cpu_of "$form")
		assert_equal "$form: $(in_force "$cpu")" "$form: ${expected[$form]}"
		assert_equal "$(job_output "$form")" ""
	done
	assert_equal "$(for cpu in {0..7}; do in_force "$cpu"; done |
		grep -cx "$USUAL 800000 3500000")" 1

	# The silicon was told: with HWP, the second byte is the highest ratio.
	request=$(read-msr 0x774 "$(cpu_of 1500000)")
	assert_matches $(((request >> 8) & 0xff)) '^1[56]$'

	scancel "${JOB[low]}" "${JOB[performance]}"
	unset 'expected[low]' 'expected[performance]'
	release_job "${!expected[@]}"
	wait_for is_undone
}

@test "overlapping steps are undone, whichever ends first" {
	local cpu

	start_job first --cpu-freq=performance
	cpu=$(cpu_of first)
	start_job second "--jobid=${JOB[first]}" --overlap --cpu-freq=low
	assert_equal "$(in_force "$cpu")" "$FIXED 800000 800000"
	release_job second
	assert_equal "$(in_force "$cpu")" "performance 800000 3500000"
	release_job first
	is_undone

	start_job job
	cpu=$(cpu_of job)
	start_job older "--jobid=${JOB[job]}" --overlap --cpu-freq=performance
	start_job newer "--jobid=${JOB[job]}" --overlap --cpu-freq=low
	release_job older
	assert_equal "$(in_force "$cpu")" "$FIXED 800000 800000"
	release_job newer
	is_undone
}

@test "slurmd undoes the frequency of a killed slurmstepd" {
	local stepd

	start_job killed --cpu-freq=low-medium:performance
	assert_equal "$(in_force "$(cpu_of killed)")" "performance 800000 2128567"
	read -r _ _ _ stepd _ <"/proc/${TASK[killed]}/stat"
	assert_equal "$(<"/proc/$stepd/comm")" slurmstepd
	kill -KILL "$stepd" "${TASK[killed]}"
	wait_for is_undone
	wait_for slurmd_logged "undid the CPU frequency of step node1.${JOB[killed]}.0"
}

@test "a record that is saved before a cap is tested has the range already" {
	local job limit

	job=$(allocate)
	assert_matches "$(scontrol --details show job "$job")" 'CPU_IDs=([0-9]+)'
	limit=$CPU/cpufreq/policy${BASH_REMATCH[1]}/scaling_max_freq
	echo 3000000 >"$limit"
	wait_for prints 3000000 cat "$limit"
	pause_step capped pwrite64 "$limit" --jobid="$job" --cpu-freq=low
	assert_json "$(cat "$LEDGER"/cpufreq/*)" '.lowest == 800000 and .highest == 3000000'
	resume_step
	await_job capped
	release_job capped
	wait_for not compgen -G "$LEDGER/cpufreq*/*"
	wait_for prints 3000000 cat "$limit"
	echo 3500000 >"$limit"
	wait_for is_undone
}

@test "a class gives the default, and the record says what was given" {
	launch_job default --partition=shared --resctrl=report=json
	launch_job own --partition=shared --cpu-freq=performance
	await_job default own
	assert_equal "$(in_force "$(cpu_of default)")" "$USUAL 800000 2128567"
	assert_equal "$(in_force "$(cpu_of own)")" "performance 800000 3500000"
	release_job default own
	assert_equal "$(job_output default | jq -c '.cpu_frequency |
		[.asked, .asked_by, .given[].max_khz]')" '["low-medium","class",2128567]'
	is_undone
}

@test "the user is told what is not as asked, and strict fails the step" {
	launch_job governor --cpu-freq=low-medium:conservative
	launch_job strict --cpu-freq=9000000 --resctrl=strict
	as alice sbatch --quiet --wait --cpu-freq=low --output=batch.out --wrap=true
	assert_contains "$(</home/alice/batch.out)" "lacks batch_step_set_cpu_freq"

	await_job governor
	assert_equal "$(in_force "$(cpu_of governor)")" "$USUAL 800000 2128567"
	release_job governor
	assert_contains "$(job_output governor)" "has no governor conservative"

	not wait "${SRUN[strict]}"
	assert_matches "$(job_output strict)" \
		"error: strict: --cpu-freq=9000000: CPU .: given 3500000 kHz"
	wait_for is_undone
	assert_not_drained
}

governor_accesses() {
	local hits total=0

	while read -r _ hits _; do
		total=$((total + hits))
	done <$TRACING/kprobe_profile
	echo $total
}

@test "a step that asks for nothing touches no cpufreq policy" {
	local quiet busy

	[[ -e $TRACING/kprobe_events ]] || mount -t tracefs tracefs $TRACING
	printf 'p %s\n' {show,store}_scaling_{governor,max_freq} >$TRACING/kprobe_events
	echo 1 >$TRACING/events/kprobes/enable
	as alice srun --ntasks=2 true
	quiet=$(governor_accesses)
	in_force 0
	busy=$(governor_accesses)
	echo 0 >$TRACING/events/kprobes/enable
	: >$TRACING/kprobe_events
	assert_equal "$quiet $busy" "0 2"
}

@test "a cap is reported, and does not outlast itself" {
	[[ $DRIVER == passive ]] || skip "only the passive driver shows its caps"

	echo 60 >$CPU/intel_pstate/max_perf_pct
	wait_for prints "$USUAL 800000 2100000" in_force 0
	run as alice srun --cpu-freq=3000000 true
	echo 100 >$CPU/intel_pstate/max_perf_pct
	assert_contains "$output" "given 2100000 kHz"
	wait_for is_undone
}

@test "a floor from outside is not taken for the range, and does not outlast itself" {
	local floor

	[[ $DRIVER == passive ]] || skip "only the passive driver shows its floors"
	floor=$(<$CPU/intel_pstate/min_perf_pct)
	echo 100 >$CPU/intel_pstate/min_perf_pct
	wait_for prints "$USUAL 3500000 3500000" in_force 0
	run as alice srun --cpu-freq=low --resctrl=strict cat $CPU/cpu0/cpufreq/scaling_max_freq
	echo "$floor" >$CPU/intel_pstate/min_perf_pct
	assert_equal "$output" 800000
	wait_for is_undone
}

@test "turbo that was off during a step comes back on its CPUs too" {
	echo 1 >$CPU/intel_pstate/no_turbo
	wait_for prints "$USUAL 800000 2400000" in_force 0
	run as alice srun --cpu-freq=high --resctrl=strict true
	wait_for queue_is_empty
	echo 0 >$CPU/intel_pstate/no_turbo
	assert_equal "$status $output" "0 "
	wait_for is_undone
}

@test "a suspended job's frequency waits for it, and does not hold back the next" {
	# An exclusive job would take any GPUs too, and keep them while suspended.
	start_job slow -c "$(nproc)" --cpu-freq=low
	scontrol suspend "${JOB[slow]}"
	AS=bob start_job next -c "$(nproc)"
	assert_equal "$(in_force 0)" "$USUAL 800000 3500000"
	release_job next
	scontrol resume "${JOB[slow]}"
	wait_for prints "$FIXED 800000 800000" in_force 0
	release_job slow
	wait_for is_undone
}

@test "a step that ends while Slurm is resuming it is undone" {
	local trace=$BATS_TEST_TMPDIR/trace stepd

	start_job resumed -c "$(nproc)" --cpu-freq=performance
	stepd=$(stepd_of "${JOB[resumed]}.0")
	scontrol suspend "${JOB[resumed]}"
	as bob srun --quiet -c "$(nproc)" --cpu-freq=powersave true

	# Slow down Slurm where it takes the last CPU back from bob's job, to set it.
	# After three seconds at most, slurmstepd would exit without that thread.
	start_tracer "$stepd" -o "$trace" -e trace=write -P /var/spool/slurmd/node1/cpu/7 \
		-e inject=write:delay_enter=2s:when=1
	scontrol resume "${JOB[resumed]}"
	wait_for grep -qF 'write(' "$trace"
	release_job resumed
	wait "$TRACER"
	TRACER=
	diff "$BATS_FILE_TMPDIR/before" <(everything)
	is_undone
}

@test "the record has the frequency seen, also where it is not the one set" {
	local busy='while ((SECONDS < 3)); do :; done' fault seen=()

	for fault in frequency-ignored ''; do
		break-silicon $fault
		# An idle CPU is not measured, and not every boot binds tasks.
		run -0 as alice srun --quiet --cpu-freq=low --resctrl=report=json \
			taskset -c 0 bash -c "$busy"
		seen+=("$(jq '.cpu_frequency.seen.mean_khz / 1e5 | round' <<<"$output")")
	done
	assert_equal "${seen[*]}" "35 8"
}

@test "without cpufreq the user is told, but not of a class's default" {
	[[ $DRIVER == none ]] || skip "this hardware has cpufreq"

	run -0 as alice srun --cpu-freq=low true
	assert_contains "$output" "left alone, because there is no cpufreq driver"
	use_config <<<"{classes: [{name: a, cpu_freq: low}], rules: [{when: {}, class: a}]}"
	run -0 as alice srun true
	assert_equal "$output" ""
}
