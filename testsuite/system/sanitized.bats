# SPDX-License-Identifier: GPL-2.0-or-later
# The plugin under ASan and UBSan, inside the real slurmd and slurmstepd.

load lib/cluster
load lib/resctrl
load lib/promises

REPORTS=/tmp/reports

reports_reach() {
	(($(grep -l 'exit stats' "$REPORTS"/asan."$2".* | wc -l) >= $1))
}

@test "a start, steps, a recovery and a reconfigure show no error or leak of ours" {
	local before first stepd options

	install -d -m 777 "$REPORTS"
	# Slurm's own leaks are not ours to fail on.
	options=log_path=$REPORTS/asan:log_exe_name=1:atexit=1:exitcode=0:symbolize=0
	options+=:fast_unwind_on_malloc=0:malloc_context_size=8
	use_site_config
	before=$(node_state)
	cluster stop slurmd
	set-slurm-conf "PluginDir=/usr/lib/sanitized:$(echo /usr/lib/*/slurm-wlm)"
	cluster restart slurmctld
	SLURMD_WRAPPER="env LD_PRELOAD=libasan.so.8 ASAN_OPTIONS=$options UBSAN_OPTIONS=log_path=$REPORTS/asan" \
		cluster start slurmd

	PROMISED=ways=2,bandwidth=30,private=step start_job one -p shared \
		--resctrl=private_cache=2ways,report --cpu-freq=performance
	stepd=$(stepd_of "${JOB[one]}.0")
	assert_contains "$(<"/proc/$stepd/maps")" /usr/lib/sanitized/task_resctrl.so
	as alice sbatch -Q -W -o /dev/null --resctrl=max_bandwidth=50% --wrap=true
	rmdir "$(control_of one)"
	wait_for slurmd_logged 'back into its group'
	write_config <<<'classes: [broken'
	wait_for slurmd_logged 'the last good configuration stays in force'

	# slurmd forks here. ASan can hang in the child if another thread was
	# allocating, so the file is mended only afterwards.
	first=$(slurmd_pid)
	reconfigure
	wait_for not test -e "/proc/$first/exe"
	install_site_config 3
	assert_kept 1
	release_job one
	await_state "$before"
	cluster stop slurmd

	# The slurmd that a reconfigure replaces leaves without a check for leaks.
	wait_for reports_reach 1 slurmd
	wait_for reports_reach 4 slurmstepd
	cp -r "$REPORTS" /out
	assert_equal "$(grep -E 'ERROR: AddressSanitizer|runtime error|fatal error' "$REPORTS"/*)" ''
	assert_equal "$(awk -v RS= '/leak of/ && /task_resctrl/' "$REPORTS"/*)" ''
}
