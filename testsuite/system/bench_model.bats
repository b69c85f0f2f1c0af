# SPDX-License-Identifier: GPL-2.0-or-later
# sresctrl bench isolation shows the effect that the cache model gives.

load lib/cluster

@test "bench isolation sees private cache end the victim's misses" {
	run -0 --separate-stderr sresctrl bench isolation --json --rounds 1 \
		--milliseconds 600
	jq -e 'INDEX(.cases[]; .case) |
		3 * .private.misses_per_load < .sharing.misses_per_load' <<<"$output"
}
