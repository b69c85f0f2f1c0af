# SPDX-License-Identifier: GPL-2.0-or-later
# For the tests of usage: some work to measure, and reading its records.

USAGE_LOG=/var/log/slurm/resctrl.jsonl

# For "bash -c": it moves the emulated counters by some tens of megabytes.
# shellcheck disable=SC2034 # the tests read it
WORK='for ((i = 0; i < 1000; i++)); do :; done'

# use_usage_log [LINE...]: a configuration with an empty log, and those lines.
use_usage_log() {
	rm -f "$USAGE_LOG"*
	printf '%s\n' "usage_log: $USAGE_LOG" "$@" | use_config
}

# records JOB: its lines in the log.
records() {
	grep -F "\"job\":$1," "$USAGE_LOG"
}

# A condition for wait_for: srun returns before the steps have cleaned up.
has_records() {
	[[ -e $USAGE_LOG ]] && (($(records "$1" | wc -l) == $2))
}

# assert_json TEXT FILTER [JQ_OPTION...]: the filter gives true.
assert_json() {
	jq --exit-status "${@:3}" "$2" <<<"$1" >/dev/null ||
		fail "not true: $2" "of: $1"
}

# tres sacct|sstat STEP FIELD NAME: fails while there is none.
tres() {
	local list

	list=$("$1" -nP --noconvert -j "$2" -o "$3")
	[[ ,$list =~ ,$4=([0-9]+) ]] && echo "${BASH_REMATCH[1]}"
}

# logged JOB FILTER: over the records of all its nodes.
logged() {
	records "$1" | jq --slurp --raw-output "$2"
}

# move_system_to CPUS: the daemons and the test itself make traffic too. Jobs
# fill socket 0 first, so with 4-7 they have no neighbors but each other.
move_system_to() {
	local pid

	for pid in $(pgrep --parent 2 --inverse); do
		taskset --all-tasks --pid --cpu-list "$1" "$pid" &>/dev/null || true
	done
}

_job_is_accounted() {
	local states

	states=$(sacct -nP -j "$1" -o State) && [[ $states && ${states//RESIZING} != *ING* ]]
}

# await_accounting JOB: until it and all its steps have ended there.
await_accounting() {
	wait_for _job_is_accounted "$1"
}

# assert_fits TEXT: a terminal of 80 columns.
assert_fits() {
	(($(LC_ALL=C.UTF-8 wc --max-line-length <<<"$1") <= 80)) || fail "too wide:" "$1"
}

# unwrapped TEXT: a report with each of its topics on one line.
unwrapped() {
	echo "${1//$'\n                  '/ }"
}
