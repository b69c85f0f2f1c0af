# SPDX-License-Identifier: GPL-2.0-or-later
# sresctrl health names each fault, and the metrics and the manual's check agree.

load lib/cluster
load lib/resctrl
load lib/promises
load lib/faults
load lib/usage

setup_file() {
	use_site_config
}

setup() {
	wait_for sresctrl health
}

teardown() {
	pkill -u alice lock_file || true
	mend_node
	cluster start
	use_site_config
}

has_fault() {
	sresctrl health --json | jq --exit-status --arg code "$1" \
		'any(.faults[]; .code == $code)' >/dev/null
}

# assert_fault CODE TEXT CEILINGS_LOST
assert_fault() {
	local began

	wait_for has_fault "$1"
	began=$SECONDS
	run -1 sresctrl health
	((SECONDS - began < 15))
	assert_matches "$output" "^resctrl: [^"$'\n'"]*$2[^"$'\n'"]*$"
	run -0 sresctrl metrics
	assert_contains "$output" "slurm_resctrl_fault{code=\"$1\"} 1"
	assert_contains "$output" 'slurm_resctrl_healthy 0'
	assert_contains "$output" "slurm_resctrl_ceilings_lost $3"
	run -"$3" sresctrl health --ceilings
}

# NHC evaluates what follows "||" with this PATH, and drains for any status but 0.
check_as_nhc() {
	env -i PATH=/sbin:/usr/sbin:/bin:/usr/bin bash -c "$(sed -n 's/^\* || //p' doc/administrators.md)"
}

# log_to FILE
log_to() {
	{ echo "usage_log: $1" && site_config 3; } | write_config
}

@test "a healthy node gives 0, also to a user" {
	run -0 sresctrl health
	assert_equal "$output" 'resctrl: healthy'
	run -0 as alice sresctrl health --json
	assert_json "$output" '. == {healthy: true, ceilings_lost: false, unknown: ["lock_stuck"], faults: []}'
	assert_equal "$(sresctrl metrics | grep -c '^slurm_resctrl_fault{.*} 0$')" 11
	assert_contains "$(sresctrl metrics --format=collectd)" 'slurm_resctrl/gauge-healthy N:1'
}

@test "a slurmd that is gone is a fault, which no user can hide" {
	cluster stop node1
	: >/tmp/locked
	as alice lock_file --read "$LEDGER/daemons/node1" >/tmp/locked 3>&- &
	wait_for test -s /tmp/locked
	assert_fault not_loaded 'not loaded in a running slurmd.*sresctrl setup' 0
	sresctrl health --node node2
}

@test "a rejected file and disabled limits are faults that drain nothing" {
	manual_block '## Health checks' >/tmp/check
	printf 'mode: "\\e[2J\\nenforce"\n' | write_config
	assert_fault file_rejected 'resctrl.yaml:1' 0
	SLURMD_NODENAME=node1 sh /tmp/check
	assert_not_drained
	run -0 check_as_nhc
	use_site_config

	sresctrl disable
	assert_fault disabled 'limits are disabled' 0
	sresctrl enable
}

@test "an unmounted resctrl is a fault, and the manual's check drains for it" {
	manual_block '## Health checks' >/tmp/check
	unmount_resctrl
	assert_fault unmounted 'resctrl is not mounted' 1
	run -1 check_as_nhc
	mv /usr/bin/sresctrl /usr/local/bin
	run check_as_nhc
	mv /usr/local/bin/sresctrl /usr/bin
	assert_equal "$status" 1
	SLURMD_NODENAME=node1 sh /tmp/check
	assert_matches "$(drain_reason)" '^resctrl: resctrl is not mounted'
}

@test "the manual's line for NHC does not drain a node that lacks sresctrl" {
	mv /usr/bin/sresctrl{,.away}
	run check_as_nhc
	mv /usr/bin/sresctrl{.away,}
	assert_equal "$status" 0
}

@test "a configless node without resctrl.yaml is a fault that drains nothing, and an empty file is none" {
	local slurmd

	cluster stop node1
	set-slurm-conf SlurmctldParameters=enable_configless
	cluster restart slurmctld
	rm -f /var/spool/slurmd/node1/resctrl.yaml
	mkdir /run/empty
	unshare --mount sh -c 'mount --bind /run/empty /etc/slurm &&
		exec slurmd -D -N node1 --conf-server node1' </dev/null &>/dev/null 3>&- &
	slurmd=$!
	assert_fault file_missing 'has no /etc/slurm/resctrl.yaml' 0
	: >/run/empty/resctrl.yaml
	wait_for sresctrl health --node=node1
	kill "$slurmd"
	wait "$slurmd" || true
	rm -r /run/empty /run/slurm/conf
}

@test "another task_resctrl.so that runs in our place is named, and setup puts ours first" {
	local ours

	ours=$(scontrol show config | sed -n 's/^PluginDir *= //p')
	install -D "${ours%%:*}/task_affinity.so" /run/theirs/task_resctrl.so
	use_slurm_conf "PluginDir=/run/theirs:$ours"
	assert_fault not_loaded "Slurm's own /run/theirs/task_resctrl.so" 0
	run -1 sresctrl setup
	assert_contains "$output" "PluginDir=$ours:/run/theirs"
	use_slurm_conf "$(grep ^PluginDir= <<<"$output")"
	wait_for sresctrl health
	sresctrl setup
}

@test "check warns of a usage log whose directory is missing" {
	echo 'usage_log: /no/such/usage.jsonl' >/tmp/new.yaml
	run -0 sresctrl check /tmp/new.yaml
	assert_contains "$output" 'new.yaml:1: usage_log: the directory /no/such is missing'
}

@test "a usage log that is missing, full or hung is a fault" {
	log_to /no/such/usage.jsonl
	assert_fault usage_log 'No such file' 0

	make_freezable
	log_to "$FROZEN/usage.jsonl"
	wait_for sresctrl health
	fsfreeze --freeze "$FROZEN"
	assert_fault usage_log 'does not answer' 0
	fsfreeze --unfreeze "$FROZEN"

	mount -t tmpfs -o size=4k full "$FROZEN"
	not cp /dev/zero "$FROZEN/ballast"
	assert_fault usage_log 'No space left' 0
	umount "$FROZEN"
}

@test "a stuck lock is a fault, and so is the recovery that it stops" {
	hold_lock cpufreq.lock
	assert_fault lock_stuck "$LEDGER/cpufreq.lock is stuck" 0
	release_lock

	hold_lock lock
	assert_fault lock_stuck "$LEDGER/lock is stuck" 0
	assert_fault recovery_failing "recovery keeps failing: .*held by process $LOCK_HOLDER" 0
	release_lock
	wait_for sresctrl health
}
