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
