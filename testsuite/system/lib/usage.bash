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
