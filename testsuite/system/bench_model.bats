# SPDX-License-Identifier: GPL-2.0-or-later
# sresctrl bench isolation shows the effect that the cache model gives.

load lib/cluster
load lib/usage

@test "bench isolation sees private cache end the victim's misses" {
	run -0 --separate-stderr sresctrl bench isolation --json --rounds 1 \
		--milliseconds 600
	jq -e 'INDEX(.cases[]; .case) |
		3 * .private.misses_per_load < .sharing.misses_per_load' <<<"$output"
}

@test "the benchmarks fit a terminal" {
	run -0 script --quiet --return --command 'set -e; stty cols 80
		sresctrl bench isolation --rounds 1 --milliseconds 100
		sresctrl bench pipe --compare --loop 100 --rounds 1' /dev/null </dev/null
	assert_contains "$output" AGGRESSORS
	assert_fits "${output//$'\r'/}"
}
