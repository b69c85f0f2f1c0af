# SPDX-License-Identifier: GPL-2.0-or-later
# What every system test loads: configuration, logs, and cleaning up after it.

bats_require_minimum_version 1.5.0

[[ ${TESTBED_HARDWARE-} ]] || {
	echo "System tests run only on the test bed: use tools/test." >&2
	exit 1
}

# shellcheck source-path=SCRIPTDIR
{
	source "${BASH_SOURCE[0]%/*}/check.bash"
	source "${BASH_SOURCE[0]%/*}/jobs.bash"
}

# bats notes the stack before every command, in case that one fails. Emulated,
# that is a third of a test's time. So we print the stack when one has failed.
_print_stack() {
	local status=$? frame=0

	((BASHPID == $$)) || return "$status"
	echo "status $status from: $BASH_COMMAND" >&2
	while caller $((frame++)) && [[ ${FUNCNAME[frame]} != test_* ]]; do :; done >&2
	return "$status"
}

bats_debug_trap() {
	[[ $BASH_COMMAND != trap* ]] || return 0 # bats sets its own for ERR
	trap - DEBUG
	trap '_print_stack || bats_error_trap' ERR
}

# bats loads this file anew for each test, so these are the sizes at its start.
declare -gA _log_sizes=()
_note_log_sizes() {
	local size file

	while read -r size file; do
		_log_sizes[$file]=$size
	done < <(stat -c '%s %n' /var/log/slurm/slurm*.log)
}
_note_log_sizes

_new_lines() {
	tail -c +$((${_log_sizes[$1]-0} + 1)) "$1"
}

# slurmd_log [NODE]: what slurmd and its steps have logged during this test.
slurmd_log() {
	_new_lines "/var/log/slurm/slurmd-${1-node1}.log"
}

slurmctld_log() {
	_new_lines /var/log/slurm/slurmctld.log
}

# slurmd_logged TEXT [NODE]: a condition for wait_for.
slurmd_logged() {
	[[ $(slurmd_log "${2-node1}") == *"$1"* ]]
}

# slurmd_pid [NODE]
slurmd_pid() {
	echo "$(<"/run/slurm/slurmd-${1-node1}.pid")"
}

# start_tracer PID STRACE_OPTION...: follows its threads and children from now on.
start_tracer() {
	local errors=$BATS_TEST_TMPDIR/tracer

	: >"$errors"
	strace --follow-forks -p "$@" 2>"$errors" 3>&- &
	TRACER=$!
	wait_for grep -q attached "$errors"
}

# Ends the TRACER, if any, and the kernel lets its tracees go. On SIGTERM strace
# does that itself, and can wait for ever for one that is exiting.
stop_tracer() {
	[[ ${TRACER-} ]] || return 0
	kill -KILL "$TRACER"
	wait "$TRACER" 2>/dev/null || true
	TRACER=
}

# write_config [FILE]: installs FILE, or standard input, as resctrl.yaml.
write_config() {
	cat "${1--}" >/etc/slurm/resctrl.yaml.new
	mv /etc/slurm/resctrl.yaml{.new,}
}

# use_config [FILE]: and puts it in force. Before 23.11, "scontrol reconfigure"
# leaves task plugins alone, so this restarts slurmd.
use_config() {
	write_config "${1--}"
	cluster restart slurmd
}

# Before 24.11.6, slurmctld can miss slurmscriptd's answer as it reconfigures,
# and wait for ever. It is replaced once, unless a plugin of ours is in it.
reconfigure() {
	local pid errors

	read -r pid </run/slurm/slurmctld.pid
	errors=$(scontrol reconfigure 2>&1) && return
	assert_contains "$errors" 'Socket timed out'
	assert_lacks "$(<"/proc/$pid/maps")" resctrl
	echo "# slurmctld hung in a reconfigure, and was replaced" >&3
	kill -KILL "$pid"
	cluster restart slurmctld
	scontrol reconfigure
}

# use_slurm_conf KEY=VALUE...: changes slurm.conf, and restarts every daemon.
use_slurm_conf() {
	set-slurm-conf "$@"
	cluster restart
}

# Puts /etc/slurm back as it was at boot, for the next file of the suite.
# It fails if a node is left drained, for which the next file's jobs would wait.
restore_cluster() {
	local changes daemons=()

	if ! changes=$(diff -rq /etc/testbed/slurm /etc/slurm); then
		[[ $changes == *$'\n'* || $changes != *resctrl.yaml* ]] || daemons=(slurmd)
		rm -r /etc/slurm
		cp -a /etc/testbed/slurm /etc/slurm
		cluster restart "${daemons[@]}"
	fi
	assert_not_drained && return
	resume_all_nodes
	return 1
}

resume_all_nodes() {
	scontrol update "nodename=node[1-$TESTBED_NODES]" state=resume 2>/dev/null || true
}

# Ends all jobs. After a failure it shows the logs, and also revives daemons and
# nodes, so that one failure does not become many.
clean_up_test() {
	local node

	stop_tracer
	if [[ -z ${BATS_TEST_COMPLETED-} ]]; then
		for ((node = 1; node <= TESTBED_NODES; node++)); do
			echo "--- slurmd on node$node"
			slurmd_log "node$node" | tail -n 60
		done
		cluster start
		resume_all_nodes
	fi
	cancel_all_jobs
}

# A file that defines these for itself calls the same functions from them.
teardown() {
	clean_up_test
}

teardown_file() {
	restore_cluster
}
