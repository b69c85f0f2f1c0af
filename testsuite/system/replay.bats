# SPDX-License-Identifier: GPL-2.0-or-later
# The planner's random scenarios on the real kernel, in each way to mount it.

load lib/cluster
load lib/resctrl

# A slurmd that started with the last test's file would drain the node.
teardown_file() {
	remount
	restore_cluster
	cluster start
}

# replay_with [MOUNT_OPTIONS]: any refusal or broken promise aborts it.
replay_with() {
	remount "$@"
	mkdir "$R/theirs"
	run -0 replay 4 150
	assert_matches "$output" '^[1-9][0-9]+ steps, [1-9][0-9]+ operations$'
}

@test "the kernel refuses no write" {
	replay_with
}

@test "nor with CDP" {
	[[ $TESTBED_HARDWARE != genoa ]] || skip 'the emulated genoa has no CDP'
	replay_with cdp
}

@test "nor with mba_MBps" {
	[[ $TESTBED_HARDWARE != genoa ]] || skip 'AMD has no mba_MBps'
	replay_with mba_MBps
}

@test "slurmd mounts with mount_options, and limits follow the mount" {
	[[ $TESTBED_HARDWARE != genoa ]] || skip 'AMD has no mba_MBps'
	cluster stop slurmd
	umount "$R"
	use_config <<-'EOF'
		mount_options: cdp,mba_MBps
		max_private_cache: fair
		classes:
		  - name: raw
		    schemata: |
		      L2:0=f;1=f;2=f;3=f
		    max_bandwidth: 8GB/s
		rules: [{when: {partition: shared}, class: raw}]
	EOF
	launch_job a -p shared
	launch_job b --resctrl=private_cache=fair,strict
	await_job a b
	assert_equal "$(value_of a MB "$(domain_of a)")" 7629
	[[ $TESTBED_HARDWARE != sapphire ]] || assert_equal "$(value_of a L2 0)" f
	assert_private b L3CODE
	assert_private b L3DATA
	release_job a b
	wait_for no_step_groups
}
