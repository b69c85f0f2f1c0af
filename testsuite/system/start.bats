# SPDX-License-Identifier: GPL-2.0-or-later
# slurmd starts whatever the hardware says, and follows its file through mishaps.

load lib/cluster
load lib/resctrl
load lib/promises
load lib/faults

COPY=/var/spool/slurmd/node1/resctrl.yaml
RULE='rules: [{when: {partition: shared}, class: background}]'
CEILING='classes: [{name: background, max_cache: 3ways}]'
# This hardware counts in percent, and the node will never have a figure to convert by.
IN_GBPS=$'measure_bandwidth: false\nclasses: [{name: background, max_bandwidth: 10GB/s}]'

setup_file() {
	cluster stop node2
}

teardown_file() {
	cluster stop slurmd
	rm -f /etc/slurm/resctrl.yaml
	cluster start
	restore_cluster
}

teardown() {
	stop_tracer
	cluster start slurmctld
	cancel_all_jobs
	rmdir "$R"/theirs* 2>/dev/null || true
	[[ ${BATS_TEST_COMPLETED-} ]] || slurmd_log | tail -n 40
	resume_nodes
}

lines() {
	printf '%s\n' "$@"
}

# prepare LINE...: a stopped node with that file, no last good copy and no mount.
prepare() {
	cluster stop node1
	rm -rf "$COPY" "$LEDGER"
	[[ ! -d $R/info ]] || unmount_resctrl
	lines "$@" | write_config
}

start_with() {
	prepare "$@"
	cluster start node1
}

groups_form() {
	lines groups: "  - {name: "{cpu_only,gpu_one_per_socket,gpu_two_per_socket}", schemata: '$1'}"
}

# assert_drains PATTERN
assert_drains() {
	wait_for is_drained
	assert_matches "$(drain_reason)" "^resctrl: .*$1"
	run -1 sresctrl health --ceilings
	assert_matches "$output" "$1"
	resume_nodes
}

# assert_runs_jobs TEXT: and has logged that.
assert_runs_jobs() {
	as alice srun -w node1 -p shared true
	assert_contains "$(slurmd_log)" "$1"
	assert_not_drained
	sresctrl health --ceilings
}

take_ids() {
	local count=0

	mount_resctrl
	while mkdir "$R/theirs$((count += 1))" 2>/dev/null; do :; done
}

hash_in_force() {
	jq -r .config_hash "$LEDGER/nodes/node1"
}

file_is_in_force() {
	[[ $(hash_in_force) == "$(sresctrl check --json | jq -r .hash)" ]]
}

@test "in enforce, what the hardware refuses drains the node, with the remedy" {
	start_with 'mount_options: cdpl2' "$CEILING" "$RULE"
	assert_drains 'change mount_options'

	start_with "$IN_GBPS" "$RULE"
	assert_drains 'domain_bandwidth'
	# The remedy needs no restart.
	lines 'domain_bandwidth: 100GB/s' "$IN_GBPS" "$RULE" | write_config
	wait_for sresctrl health
	file_is_in_force
	as alice srun -w node1 -p shared true

	start_with classes: "  - {name: c"{1..15}", max_cache: 3ways, allow: {user: bob}}"
	assert_drains 'merge some'

	prepare "$CEILING" "$RULE"
	take_ids
	cluster start node1
	assert_drains "remove other programs' resctrl groups"
}

@test "a container that cannot see the mount drains, even if slurmctld comes late" {
	prepare "$CEILING" "$RULE"
	mount_resctrl
	lines '#!/bin/sh' "umount $R && exec \"\$@\"" >/tmp/contained
	cluster stop slurmctld
	set-slurm-conf MessageTimeout=10
	SLURMD_WRAPPER='unshare --mount sh /tmp/contained' cluster start node1
	wait_for slurmd_logged 'cannot drain this node'
	set-slurm-conf MessageTimeout=60
	cluster start slurmctld
	assert_drains "give the container the host's $R"

	lines 'mode: observe' "$CEILING" "$RULE" | write_config
	wait_for sresctrl health --ceilings
	assert_runs_jobs 'give the container'
}

@test "in observe and the groups form, it is logged and jobs run" {
	start_with 'mode: observe' "$IN_GBPS" "$RULE"
	assert_runs_jobs domain_bandwidth

	# Such a node must not be drained by an edit either.
	lines "$IN_GBPS" "$RULE" | write_config
	wait_for slurmd_logged 'the last good configuration stays in force'
	assert_runs_jobs domain_bandwidth

	start_with 'mount_options: cdpl2' "$(groups_form 'MB:0=50;1=50')"
	assert_runs_jobs 'change mount_options'

	prepare "$(groups_form 'MB:0=50;1=50')"
	take_ids
	cluster start node1
	assert_runs_jobs 'too few control groups are left'
}

@test "with mode: off, the hardware is not asked and jobs run" {
	start_with 'mode: off' 'mount_options: cdpl2' "$IN_GBPS" "$RULE"
	assert_runs_jobs 'resctrl.yaml is in force'
	[[ ! -d $R/info ]]
}

@test "an edit that the hardware cannot hold leaves the last good copy in force" {
	local good

	start_with "$CEILING" "$RULE"
	good=$(hash_in_force)
	lines "$IN_GBPS" "$RULE" | write_config
	wait_for slurmd_logged 'the last good configuration stays in force'
	cluster restart node1
	assert_equal "$(hash_in_force)" "$good"
	assert_runs_jobs domain_bandwidth
	run -1 sresctrl health
	assert_contains "$output" 'the file was rejected'

	# Too few ids, because of another program.
	take_ids
	lines "${CEILING%]}, {name: more, max_cache: 1way, allow: {user: bob}}]" "$RULE" | write_config
	wait_for slurmd_logged 'too few control groups'
	assert_runs_jobs 'the classes need 2'
	assert_contains "$(sresctrl check 2>&1)" 'cannot hold the file now: too few control groups'
	assert_equal "$(hash_in_force)" "$good"

	# After a reboot, with options under which the copy would be unfit too.
	start_with "${IN_GBPS/10GB\/s/30%}" "$RULE"
	good=$(hash_in_force)
	cluster stop node1
	unmount_resctrl
	lines 'mount_options: mba_MBps' "${IN_GBPS/10GB\/s/30%}" "$RULE" | write_config
	cluster start node1
	assert_runs_jobs mba_MBps
	assert_equal "$(hash_in_force)" "$good"
	assert_contains "$(sresctrl health)" 'the file was rejected'
}

@test "a lost copy is written again" {
	start_with "$CEILING" "$RULE"
	rm "$COPY"
	wait_for cmp -s "$COPY" /etc/slurm/resctrl.yaml
	wait_for slurmd_logged "writing $COPY anew"
}

@test "an edit that met a passing error is tried again" {
	start_tracer "$(slurmd_pid)" -o /dev/null -e trace=openat -P /etc/slurm/resctrl.yaml \
		-e inject=openat:error=EIO
	lines "${CEILING/3/2}" "$RULE" | write_config
	wait_for slurmd_logged 'resctrl.yaml: Input/output error'
	not file_is_in_force
	stop_tracer
	wait_for file_is_in_force
}

@test "a file that vanishes is logged" {
	rm /etc/slurm/resctrl.yaml
	wait_for slurmd_logged '/etc/slurm/resctrl.yaml is gone'
}
