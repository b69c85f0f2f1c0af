# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Stopping a slurmstepd in the middle of a step's start, to act meanwhile.

# pause_step NAME CALL PATH [SRUN_OPTION...]: launches it, and returns once its
# slurmstepd has stopped, right after the first such system call on PATH.
pause_step() {
	local trace=$BATS_TEST_TMPDIR/pause

	start_tracer "$(slurmd_pid)" -o "$trace" -e "trace=$2" -P "$3" \
		-e "inject=$2:signal=STOP:when=1"
	launch_job "$1" "${@:4}"
	wait_for grep -q 'stopped by SIGSTOP' "$trace"
}

# Does nothing if none is paused, so a teardown can call it too.
resume_step() {
	[[ ${TRACER-} ]] || return 0
	stop_tracer
	pkill -CONT -x slurmstepd
}
