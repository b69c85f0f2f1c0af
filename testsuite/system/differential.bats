# SPDX-License-Identifier: GPL-2.0-or-later
# Random jobs, with a need for bandwidth and without; see programs/differential.

load lib/cluster

setup_file() {
	[[ $TESTBED_EMULATED == false ]] || skip "it needs tools/testbed --scheduler-only"
}

teardown_file() {
	:
}

@test "a need for bandwidth harms none of 200 shapes" {
	/src/testsuite/system/programs/differential 1 200 >&3
}
