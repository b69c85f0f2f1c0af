# SPDX-License-Identifier: GPL-2.0-or-later
# What each command prints, to the byte: see testsuite/golden/run.

load lib/cluster

setup_file() {
	[[ $TESTBED_EMULATED == false ]] || skip "it needs tools/testbed --scheduler-only"
	testsuite/golden/run
}

assert_golden() {
	local name

	for name; do
		grep -q '^\$ ' "testsuite/golden/$name.txt"
		diff -u "testsuite/golden/$name.txt" "/out/$name.txt"
	done
}

@test "the help of each command" {
	assert_golden help
}

@test "info, check and plan on saved nodes" {
	assert_golden icelake sapphire granite genoa turin none
}

@test "job, report, rank and learn on stored accounting" {
	assert_golden accounting
}

@test "history on a stored log" {
	assert_golden history
}

@test "records, reports, status, metrics, health and the emergency stop, beside steps" {
	assert_golden steps
}

@test "sweep, bench and selftest" {
	assert_golden trials
}

@test "in a terminal, all text fits 80 columns" {
	local wide

	TERMINAL_WIDTH=80 testsuite/golden/run
	wide=$(awk '/^\$ / { text = !/json|metrics|--slurm-conf/; next } text' /out/*.txt | tr '\r' '\n' |
		LC_ALL=C.UTF-8 grep -E '.{81}' || true)
	assert_equal "$wide" ''
	grep -q '^JOB  STEP .* START  *END' /out/history.txt
}

@test "the manual has every key of the JSON" {
	local key

	while read -r key; do
		grep -qE "(\\b|fB|x_)${key#[rt]x_}\\b" doc/man/sresctrl.1 doc/*.md || fail "no $key"
	done < <(sed -En 's/^ *"([a-z_]+)":.*/\1/p' testsuite/golden/*.txt | sort -u)
}

@test "each help has an example" {
	assert_equal "$(grep -c '^Example: sresctrl [a-z]' testsuite/golden/help.txt)" \
		"$(grep -c '^Usage: sresctrl' testsuite/golden/help.txt)"
	assert_omits '(null)' cat testsuite/golden/help.txt
}
