# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Statistics over the lines that race prints, and figures beside their targets.

# The file of samples that the functions below go by.
samples=
missed=0

# calculate EXPRESSION
calculate() {
	awk "BEGIN { print ($1) }"
}

# Prints the median of the numbers on standard input, and the bounds between
# which the true median lies with a confidence of 95%.
summarize() {
	sort -g | awk '{ all[NR] = $1 } END {
		low = int((NR + 1) / 2 - 0.98 * sqrt(NR))
		if (low < 1) low = 1
		print (all[int((NR + 1) / 2)] + all[int(NR / 2) + 1]) / 2,
			all[low], all[NR + 1 - low]
	}'
}

# median NAME [COLUMN]: column 2 is elapsed time, and 3 CPU time.
median() {
	awk -v name="$1" -v column="${2-2}" '$1 == name { print $column }' "$samples" |
		summarize | cut -d ' ' -f 1
}

# paired NAME OPERATOR OTHER [COLUMN]: summarizes their differences (-) or their
# ratios (/), round by round.
paired() {
	awk -v name="$1" -v other="$3" -v column="${4-2}" '
		$1 == name { a[++n] = $column }
		$1 == other { b[++m] = $column }
		END { for (i = 1; i <= n; i++) print a[i] '"$2"' b[i] }' "$samples" | summarize
}

# added NAME BASE: the microseconds that NAME takes longer than BASE.
added() {
	paired "$1" - "$2" | cut -d ' ' -f 1
}

# show WHAT VALUE [LOW HIGH]
show() {
	printf '  %-58s %8.3f' "$1" "$2"
	[[ -z ${3-} ]] || printf '  (%.3f to %.3f)' "$3" "$4"
	echo
}

# judge CONDITION WHAT VALUE [LOW HIGH]: the condition is on x, the value.
judge() {
	local verdict=holds

	if ! awk -v x="$3" "BEGIN { exit !($1) }"; then
		verdict=MISSED
		((++missed))
	fi
	echo "$(show "${@:2}")  $1: $verdict"
}
