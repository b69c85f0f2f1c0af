# SPDX-License-Identifier: GPL-2.0-or-later
# sresctrl bench does what it says, and leaves nothing behind. No time is judged.

load lib/cluster

R=/sys/fs/resctrl
C=/sys/fs/cgroup
FOR_EVER=--loop=1000000000000

setup() {
	[[ $TESTBED_HARDWARE != none ]] || skip "needs resctrl"
	before=$(host_state)
}

teardown() {
	[[ -z ${bench-} ]] || kill -KILL "$bench" 2>/dev/null || true
	clean_up_test
}

host_state() {
	echo "$(<$R/schemata)" $R/*/ $R/mon_groups/*/ \
		/run/slurm-resctrl/{nodes,jobs,steps}/* /run/slurm-resctrl/host/root*
}

# [CGROUP=DIRECTORY] start_bench ARG...: sets bench.
start_bench() {
	(
		[[ -z ${CGROUP-} ]] || echo "$BASHPID" >"$CGROUP/cgroup.procs"
		exec sresctrl bench "$@"
	) &>"$BATS_TEST_TMPDIR/output" 3>&- &
	bench=$!
}

# bench_fails TEXT: waits for it.
bench_fails() {
	local status=0

	wait "$bench" || status=$?
	bench=
	assert_equal "$status" 1
	assert_contains "$(<"$BATS_TEST_TMPDIR/output")" "$1"
}

# has_member FILE: sets member to the first.
has_member() {
	{ read -r member <"$1"; } 2>/dev/null
}

has_exited() {
	[[ ! -e /proc/$1/exe ]]
}

# The victim has private ways: sets member.
victim_is_shielded() {
	has_member "$(echo $R/*/mon_groups/slurm.sresctrl-bench.*.victim/tasks)"
}

@test "pipe puts each side in its place, and fails when one is killed" {
	local member sender

	mkdir -p $R/left $R/right/mon_groups/inner $C/{ping,pong}
	start_bench pipe $FOR_EVER -G ping,pong --cpus 1,2 \
		--groups left,right/mon_groups/inner
	wait_for has_member $R/left/tasks
	sender=$member
	wait_for has_member $R/right/mon_groups/inner/tasks
	assert_equal "$(<$C/ping/cgroup.procs) $(<$C/pong/cgroup.procs)" "$sender $member"
	assert_contains "$(<"/proc/$sender/status")" $'Cpus_allowed_list:\t1\n'
	assert_contains "$(<"/proc/$member/status")" $'Cpus_allowed_list:\t2\n'

	kill -KILL "$member"
	bench_fails 'the receiver was ended by signal 9'
	has_exited "$sender"
	run -1 as alice sresctrl bench pipe $FOR_EVER --threaded --groups left,/
	assert_contains "$output" 'Permission denied'
	rmdir $R/{left,right} $C/{ping,pong}
}

@test "pipe puts threads in cgroups of both versions" {
	local member first v1=$BATS_TEST_TMPDIR/v1

	mkdir -p $C/duet/{ping,pong} "$v1"
	echo threaded >$C/duet/ping/cgroup.type
	echo threaded >$C/duet/pong/cgroup.type
	CGROUP=$C/duet start_bench pipe $FOR_EVER -T -G duet/ping,duet/pong
	wait_for has_member $C/duet/ping/cgroup.threads
	first=$member
	wait_for has_member $C/duet/pong/cgroup.threads
	[[ $member != "$first" && -d /proc/$first/task/$member ]]
	kill "$bench"
	bench_fails interrupted
	rmdir $C/duet/{ping,pong,}

	mount -t cgroup -o perf_event none "$v1"
	mkdir "$v1"/{ping,pong}
	start_bench pipe $FOR_EVER -T -G ping,pong
	wait_for has_member "$v1/ping/tasks"
	first=$member
	wait_for has_member "$v1/pong/tasks"
	[[ $member != "$first" && -d /proc/$first/task/$member ]]
	kill "$bench"
	bench_fails interrupted
	rmdir "$v1"/{ping,pong}

	# A hierarchy outlives its mount if the kernel has yet to free a cgroup
	# in it, and slurmstepd does not start while there are both versions.
	wait_for grep -qP '^perf_event\t\d+\t1\t' /proc/cgroups
	umount "$v1"
	wait_for not grep -q perf_event /proc/self/cgroup
}

@test "pipe --compare plays in two control groups, and gives them back" {
	local member

	start_bench pipe --compare --loop 2000000 --rounds 1000
	wait_for compgen -G "$R/*/mon_groups/slurm.sresctrl-bench.*.receive"
	wait_for has_member "$(echo $R/*/mon_groups/slurm.sresctrl-bench.*.receive/tasks)"
	assert_equal "$(echo $R/slurm-group.*)" "$R/slurm-group.1 $R/slurm-group.2"
	kill "$bench"
	bench_fails interrupted

	run -0 sresctrl bench pipe --compare --loop 60 --rounds 3 --json
	jq -e '.placements | map(.placement) == ["no group", "one group", "two groups"]
		and all(0 < .ratio_min and .ratio_min <= .ratio and .ratio <= .ratio_max)' \
		<<<"$output"
	assert_equal "$(host_state)" "$before"
}

@test "isolation spares running jobs unless forced, and prints a valid line" {
	start_job other
	run -1 sresctrl bench isolation
	assert_contains "$output" "the jobs on this node (${JOB[other]})"
	run -1 as alice sresctrl bench isolation --force
	assert_contains "$output" 'only root'

	run -0 sresctrl bench isolation --force --rounds 1 --milliseconds 100
	assert_contains "$output" 'round 1 of 1: throttled'
	assert_matches "$output" $'\nprivate +private_cache=50% +[0-9]'
	assert_matches "${lines[-1]}" '^domain_bandwidth: [0-9.]+[MG]B/s$'
	sresctrl check /dev/stdin <<<"${lines[-1]}"
	release_job other
	wait_for prints "$before" host_state
}

@test "isolation cleans up at Ctrl-C, and slurmd does when it is killed" {
	local member

	start_bench isolation --rounds 1000 --milliseconds 200
	wait_for victim_is_shielded
	kill -INT "$bench"
	bench_fails interrupted
	has_exited "$member"
	assert_equal "$(host_state)" "$before"

	start_bench isolation --rounds 1000 --milliseconds 200
	wait_for victim_is_shielded
	kill -KILL "$bench"
	wait_for has_exited "$member"
	wait_for prints "$before" host_state
}
