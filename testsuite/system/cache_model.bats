# SPDX-License-Identifier: GPL-2.0-or-later
# The effect of the whole chain, from srun's option to misses in a simulated L3.

load lib/cluster
load lib/resctrl
load lib/promises

WAY=65536
TURNS=/tmp/turns

setup_file() {
	(($(sed 's/K//' /sys/devices/system/cpu/cpu0/cache/index3/size) <= 1024)) ||
		skip "needs tools/testbed --cache-model"
}

# victim TURNS [SRUN_OPTION...]: sets domain, misses and held. Its seven ways of
# memory overflow six of cache, so that even alone it misses at a steady rate.
victim() {
	local answer

	answer=$(as alice srun --quiet "${@:2}" contend victim $((7 * WAY)) ${1:+"$1"})
	read -r domain misses held <<<"$answer"
}

setup() {
	use_config <<<'max_private_cache: 6ways'
	rm -f $TURNS.*
	mkfifo -m 666 $TURNS.{go,done,again}
	as bob srun --quiet --unbuffered contend aggressor $((32 * WAY)) $TURNS \
		</dev/null &>$TURNS.domain 3>&- &
	wait_for test -s $TURNS.domain
}

@test "private cache shields a victim from an aggressor" {
	local domain misses held alone shielded sharing

	victim '' --resctrl=private_cache=6ways,strict
	alone=$misses
	victim $TURNS --resctrl=private_cache=6ways,strict
	shielded=$misses
	assert_equal "$domain" "$(tr -d '\r' <$TURNS.domain)"
	((held > 5 * WAY && held <= 6 * WAY)) || fail "it held $held bytes"
	victim $TURNS
	sharing=$misses
	assert_equal "$domain" "$(tr -d '\r' <$TURNS.domain)"

	echo "# simulated misses in 10000 loads:" \
		"$alone alone, $shielded with private cache, $sharing sharing" >&3
	# A seventh, so the mask was in force.
	((alone > 1300 && alone < 1600))
	((shielded * 10 <= alone * 11))
	((sharing >= 3 * shielded))
}

@test "a victim whose reservation has moved is back at its miss rate" {
	local group domain before after

	start_job first --resctrl=private_cache=3ways,strict
	as alice srun --quiet --unbuffered --resctrl=private_cache=6ways,strict \
		contend lasting-victim $((7 * WAY)) $TURNS </dev/null &>$TURNS.misses 3>&- &
	wait_for lines_reach 1 $TURNS.misses
	group=$R/slurm-group.2
	assert_equal "$(value_in "$group" L3 0)" 1f8

	release_job first
	wait_for prints fc0 value_in "$R" L3 0
	assert_equal "$(value_in "$group" L3 0)" 3f
	printf x >$TURNS.again
	wait_for lines_reach 2 $TURNS.misses
	{ read -r domain before _ && read -r _ after _; } <$TURNS.misses
	assert_equal "$domain" "$(tr -d '\r' <$TURNS.domain)"

	echo "# simulated misses in 10000 loads: $before before the move, $after after it" >&3
	((before > 1300 && before < 1600))
	((after * 10 <= before * 11))
}
