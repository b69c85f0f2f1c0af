# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# For the tests that try to break the promises: a site, and the node's state.
# Needs resctrl.bash.

# What referee is to hold a job of the partition "shared" to.
# shellcheck disable=SC2034 # the tests read it
BACKGROUND=ways=3,bandwidth=30

# site_config WAYS: with that ceiling for the partition "shared", and the lines
# of MORE_CONFIG.
site_config() {
	cat <<-END
		max_private_cache: 3ways
		classes:
		  - {name: background, max_cache: $1ways, max_bandwidth: 30%}
		  - {name: latency, private_cache: 2ways, allow: {user: bob}}
		rules:
		  - {when: {partition: shared}, class: background}
		${MORE_CONFIG-}
	END
}

_standing_groups_exist() {
	local node

	for ((node = 1; node <= TESTBED_NODES; node++)); do
		[[ -d /sys/fs/resctrl/slurm-class.node$node.background &&
			$(<"$LEDGER/nodes/node$node") == *latency* ]] || return
	done
}

# install_site_config WAYS
install_site_config() {
	site_config "$@" >/etc/slurm/resctrl.yaml.new
	mv /etc/slurm/resctrl.yaml{.new,}
}

# slurmd follows the file, which is cheaper than a restart.
use_site_config() {
	install_site_config 3
	wait_for _standing_groups_exist
}

# Every group with its schemata, the CPU frequencies, and what is left of steps
# in the ledger.
node_state() (
	shopt -s nullglob dotglob
	cd /sys || return
	grep '' fs/resctrl/{,*/}schemata \
		devices/system/cpu/cpufreq/policy*/{scaling_{governor,min_freq,max_freq},energy_performance_preferenc[e]}
	printf '%s\n' fs/resctrl/{,*/}mon_groups/* \
		"$LEDGER"/{jobs,admissions,steps,cpufreq,cpufreq-steps}/* "$LEDGER"/host/{roo[t],.*}
)

assert_state() {
	diff <(echo "$1") - <<<"$(node_state)" >&2
}

# await_state STATE: until node_state gives that again.
await_state() {
	wait_for prints "$1" node_state || assert_state "$1"
}

# await_cleanup STATE: the same within the ten seconds of promise 6, for when the
# last process of a step has just ended.
await_cleanup() {
	PATIENCE=10 await_state "$1"
}

# hold_lock FILE: another process takes that lock of the ledger, and keeps it
# until release_lock.
hold_lock() {
	: >/tmp/locked
	lock_file "$LEDGER/$1" >/tmp/locked 3>&- &
	LOCK_HOLDER=$!
	wait_for test -s /tmp/locked
}

release_lock() {
	[[ ${LOCK_HOLDER-} ]] || return 0
	kill "$LOCK_HOLDER"
	wait "$LOCK_HOLDER" || true
	LOCK_HOLDER=
}

# assert_kept COUNT: so many processes have a promise, and all are kept.
assert_kept() {
	assert_equal "$(referee once)" "$1"
}

# stepd_of JOB.STEP
stepd_of() {
	local file pid

	for file in /sys/fs/cgroup/system.slice/*/"job_${1%.*}/step_${1#*.}"/slurm/cgroup.procs; do
		[[ -e $file ]] && read -r pid <"$file" && echo "$pid" && return
	done
	# From 26.05 on, the name of a job's cgroup does not have its number.
	pgrep --oldest --full "^slurmstepd: \[$1[] ]"
}

# [AS=USER] allocate [SALLOC_OPTION...]: prints the id of a job without steps.
allocate() {
	local output

	output=$(as "${AS-alice}" salloc --no-shell "$@" 2>&1) &&
		assert_matches "$output" 'Granted job allocation ([0-9]+)' &&
		echo "${BASH_REMATCH[1]}"
}

# lines_reach COUNT FILE: a condition that leaves the CPUs to a busy guest.
lines_reach() {
	local lines

	read -rt 2 <>/run/never || true
	mapfile -t lines <"$2"
	((${#lines[@]} >= $1))
}

# The monitoring ids have run out. The one greedy job has left half of the users'
# control groups to others, and has private ways, but no more than it is allowed.
assert_crowded() {
	local groups=("$R"/*/schemata) monitors=("$R"/{,*/}mon_groups/slurm.*) shared

	assert_equal "$(<"$R/info/L3/num_closids") $(<"$R/info/L3_MON/num_rmids")" '15 64'
	assert_equal "${#groups[@]}" 4
	((${#monitors[@]} < 64))
	shared=$(($(count_ways "$(value_in "$R" L3 0)") + $(count_ways "$(value_in "$R" L3 1)")))
	assert_matches $((24 - shared)) '^[123]$'
}
