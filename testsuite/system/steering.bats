# SPDX-License-Identifier: GPL-2.0-or-later
# mba_MBps, under which the kernel steers each group's throttle towards a rate.

load lib/cluster
load lib/resctrl

setup_file() {
	remount mba_MBps
	use_config <<<'{mount_options: mba_MBps, max_private_cache: 50%}'
}

teardown_file() {
	remount
	restore_cluster
}

# The sum of the delays of all ids in domain 0.
all_delays() {
	local closid sum=0

	for closid in {0..14}; do
		sum=$((sum + $(read-msr $((0xd50 + closid)) 0)))
	done
	echo "$sum"
}

is_throttled() {
	(($(all_delays) >= 30))
}

@test "a budget counts all traffic, and no job inherits its throttle" {
	local srun group

	as alice srun --quiet --resctrl=max_bandwidth=1MB/s,strict \
		bash -c 'while :; do :; done' &>/dev/null 3>&- &
	srun=$!
	wait_for is_throttled
	group=$(compgen -G "$R/slurm-group.*")
	[[ ! -e $R/mba_MBps_event ]] || assert_equal "$(<"$group/mba_MBps_event")" mbm_total_bytes
	cancel_all_jobs
	not wait "$srun"

	# shellcheck disable=SC2016 # for the task
	run -0 srun --resctrl=private_cache=2ways,strict bash -c \
		'read-msr $((0xd50 + ($(read-msr 0xc8f) >> 32)))'
	assert_equal "$output" 0
	wait_for no_step_groups
	assert_equal "$(all_delays)" 0
}
