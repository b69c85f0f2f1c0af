# SPDX-License-Identifier: GPL-2.0-or-later
# --cpu-freq under other settings of the site, on the active intel_pstate.

load lib/cluster

POLICY=/sys/devices/system/cpu/cpu0/cpufreq
SHOW=(cat "$POLICY"/scaling_{governor,min_freq,max_freq})

in_force() {
	"${SHOW[@]}" | xargs
}

@test "an administrator's limit comes back, and bounds the words" {
	echo 3000000 >$POLICY/scaling_max_freq
	run -0 as alice srun --cpu-freq=high "${SHOW[@]}"
	assert_equal "${lines[*]}" "powersave 3000000 3000000"
	assert_equal "$(in_force)" "powersave 800000 3000000"
	echo 3500000 >$POLICY/scaling_max_freq
}

@test "a restart of slurmd during a step narrows nobody's range" {
	start_job slow --cpu-freq=low
	cluster restart slurmd
	release_job slow
	wait_for queue_is_empty
	run -0 as alice srun --cpu-freq=high "${SHOW[@]}"
	assert_equal "${lines[*]}" "powersave 3500000 3500000"
	assert_equal "$(in_force)" "powersave 800000 3500000"
}

@test "a CPU that is offline at the end is put back when it returns" {
	local policy=${POLICY/cpu0/cpu1}

	start_job pair --cpus-per-task=2 --cpu-freq=low
	echo 0 >"${policy%/*}/online"
	release_job pair
	assert_equal "$(in_force)" "powersave 800000 3500000"
	echo 1 >"${policy%/*}/online"
	wait_for prints 3500000 cat "$policy/scaling_max_freq"
	assert_equal "$(slurmd_log | grep -c 'cannot put back the frequency')" 1
}

@test "a batch script gets it where the site says so, and CpuFreqDef is undone" {
	use_slurm_conf LaunchParameters=batch_step_set_cpu_freq CpuFreqDef=Performance
	as alice sbatch --quiet --wait --cpu-freq=low --output=site.out \
		--wrap="${SHOW[*]}"
	assert_equal "$(xargs </home/alice/site.out)" "powersave 800000 800000"
	wait_for queue_is_empty
	assert_equal "$(in_force)" "powersave 800000 3500000"

	start_job plain
	assert_equal "$(in_force)" "performance 800000 3500000"
	kill -KILL "$(cut -d ' ' -f 4 "/proc/${TASK[plain]}/stat")" "${TASK[plain]}"
	wait_for prints "powersave 800000 3500000" in_force
}
