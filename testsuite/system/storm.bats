# SPDX-License-Identifier: GPL-2.0-or-later
# Load and kills with stand-ins for slurmstepd, which run our libraries against
# the real kernel and slurmd. crowd.bats, kills.bats and chaos.bats use the real one.

load lib/cluster
load lib/resctrl
load lib/promises
load lib/kills

setup_file() {
	use_site_config
}

setup() {
	BEFORE=$(node_state)
	: >/tmp/ran
}

teardown() {
	pkill -x 'storm|referee' || true
	wait_for not pgrep -x 'storm|referee'
	find /sys/fs/cgroup/system.slice -depth -type d -path '*/stand-in-*' -delete || true
	clean_up_test
}

slurmd_kib() {
	[[ $(<"/proc/$(slurmd_pid)/status") =~ RssAnon:[^0-9]*([0-9]+) ]] &&
		echo "${BASH_REMATCH[1]}"
}

run_stand_in() {
	exec -a "slurmstepd: [1000000.$1]" storm /tmp/ran one "$1"
}

@test "random steps keep their promises while their daemons are killed" {
	local referee warm

	referee watch >/tmp/watched 3>&- &
	referee=$!
	run -0 storm /tmp/ran random 0 30 6
	await_state "$BEFORE"
	warm=$(slurmd_kib)

	# shellcheck disable=SC2086 # three words
	run -0 storm /tmp/ran random ${STORM-1 70 14}
	await_state "$BEFORE"
	kill "$referee"
	wait "$referee" || fail "$(head /tmp/watched)"
	assert_lacks "$(</tmp/ran)" BROKEN
	assert_matches "$output" '^seed=[^'$'\n'']*$'
	assert_matches "$(</tmp/watched)" ' checks=[1-9]'
	echo "# $output $(</tmp/watched) slurmd_kib=$warm,$(slurmd_kib)" >&3
	(($(slurmd_kib) < warm + 512))
}

@test "200 steps at once all run under their ceiling, and one job's 100 keep to its allowance" {
	local storm

	storm /tmp/ran crowd 200 3>&- &
	storm=$!
	wait_for lines_reach 200 /tmp/ran
	assert_lacks "$(</tmp/ran)" BROKEN
	# Each task has a child.
	wait_for prints 400 referee once
	assert_crowded

	pkill -x referee
	wait "$storm"
	await_state "$BEFORE"
}

@test "a step can be killed after any of its writes" {
	start_bystanders
	kill_at_every_write 1000000 run_stand_in
}
