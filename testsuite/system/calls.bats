# SPDX-License-Identifier: GPL-2.0-or-later
# What a step costs in system calls. It stops the daemons, so it comes last.

@test "a step makes no more system calls than the manual says" {
	testsuite/bench/guest calls >&3
}
