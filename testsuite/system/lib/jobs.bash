# SPDX-License-Identifier: GPL-2.0-or-later
# Running as a user, and jobs that stay until a test releases them.

# By the name that a test gave it: the job's id, the step's id, the pid of the
# task that started first, the pid of srun, and a file with srun's output.
# shellcheck disable=SC2034 # the tests read them
declare -gA JOB=() STEP=() TASK=() SRUN=() OUTPUT=()

# as USER COMMAND...: runs it in the user's home directory.
as() {
	local user=$1 home=/home/$1

	shift
	[[ $user != root ]] || home=/root
	setpriv --reuid="$user" --regid="$user" --init-groups \
		env -C "$home" HOME="$home" USER="$user" LOGNAME="$user" "$@"
}

# [AS=USER] launch_job NAME [SRUN_OPTION...]: submits it, as alice by default,
# and returns at once. With --jobid it is a step of an earlier job.
launch_job() {
	local name=$1 prefix=/tmp/held.$$.$RANDOM

	shift
	OUTPUT[$name]=$prefix.output
	as "${AS-alice}" srun --quiet --job-name="$name" "$@" hold "$prefix.tasks" \
		</dev/null &>"${OUTPUT[$name]}" 3>&- &
	SRUN[$name]=$!
}

_has_started_or_ended() {
	[[ -s ${OUTPUT[$1]%.output}.tasks || ! -e /proc/${SRUN[$1]} ]]
}

# await_job NAME...: until a task of each runs. Fails if srun ends before that.
await_job() {
	local name tasks

	for name; do
		tasks=${OUTPUT[$name]%.output}.tasks
		wait_for _has_started_or_ended "$name" && [[ -s $tasks ]] ||
			fail "job $name did not start:" "$(<"${OUTPUT[$name]}")" || return
		read -r "JOB[$name]" "STEP[$name]" "TASK[$name]" <"$tasks"
	done
}

# [AS=USER] start_job NAME [SRUN_OPTION...]
start_job() {
	launch_job "$@"
	await_job "$1"
}

# Tasks that started late are told on a later round.
_release() {
	local pid

	[[ -e /proc/${SRUN[$1]} ]] || return 0
	while read -r _ _ pid; do
		kill -USR1 "$pid" 2>/dev/null || true
	done <"${OUTPUT[$1]%.output}.tasks"
	return 1
}

# release_job NAME...: lets the tasks exit, and fails unless srun succeeds.
release_job() {
	local name

	for name; do
		_release "$name" || true
	done
	for name; do
		wait_for _release "$name" || return
		wait "${SRUN[$name]}" ||
			fail "job $name failed:" "$(<"${OUTPUT[$name]}")" || return
	done
}

# job_output NAME: what srun has printed so far.
job_output() {
	printf '%s\n' "$(<"${OUTPUT[$1]}")"
}

# task_variable NAME VARIABLE: from the task's environment; fails if unset.
task_variable() {
	local entry

	while read -rd '' entry; do
		[[ $entry == "$2="* ]] || continue
		printf '%s\n' "${entry#*=}"
		return 0
	done <"/proc/${TASK[$1]}/environ"
	return 1
}

# A condition for wait_for: no job is pending, running or completing.
queue_is_empty() {
	local jobs

	jobs=$(squeue --noheader --format=%i) && [[ -z $jobs ]]
}

# Not by its state, which can stay "mixed" after the last job.
assert_not_drained() {
	assert_silent sinfo --noheader --list-reasons
}

cancel_all_jobs() {
	local jobs

	mapfile -t jobs < <(squeue --noheader --format=%A)
	((${#jobs[@]})) || return 0
	scancel --quiet "${jobs[@]}" || true
	wait_for queue_is_empty
}
