# SPDX-License-Identifier: GPL-2.0-or-later
# Private cache, conditions and modes, on icelake.

load lib/cluster
load lib/resctrl

# The first socket, so that jobs of up to four cores share it.
ONE_SOCKET=(--distribution=block:block)

policy() {
	cat <<-'EOF'
		max_private_cache: fair
		classes:
		  - {name: urgent, allow: {user: bob}}
		  - {name: background, max_bandwidth: 30%, only_on_sockets_with: urgent}
		rules:
		  - {when: {partition: shared}, class: background}
	EOF
}

setup_file() {
	policy | use_config
}

@test "two jobs on a socket hold ways of their own, and give them back" {
	local root

	root=$(<"$R/schemata")
	start_job a "${ONE_SOCKET[@]}" -c2 --resctrl=private_cache=fair
	start_job b "${ONE_SOCKET[@]}" -c2 --resctrl=private_cache=fair
	assert_equal "$(domain_of a)" "$(domain_of b)"
	assert_equal "$(value_of a L3 0) $(value_of b L3 0) $(value_in "$R" L3 0)" '1f 3e0 c00'
	assert_private a
	assert_private b
	assert_equal "$(job_output a)$(job_output b)" ''

	release_job a
	wait_for not test -e "$LEDGER/jobs/node1.${JOB[a]}"
	assert_private b
	release_job b
	wait_for no_step_groups
	assert_equal "$(<"$R/schemata")" "$root"
}

@test "a request met in part is told once, and strict fails it" {
	run -0 as alice srun --quiet "${ONE_SOCKET[@]}" -n2 --resctrl=private_cache=8ways true
	assert_matches "$output" '^resctrl: node1: asked for private_cache=8ways, given 5 of 8 ways[^:]*: [^:]*max_private_cache\)$'

	as alice sbatch --quiet -o strict.out --resctrl=private_cache=8ways,strict --wrap 'echo ran'
	wait_for queue_is_empty
	assert_contains "$(</home/alice/strict.out)" 'error: strict: asked for private_cache=8ways'
	not grep -qx ran /home/alice/strict.out
	assert_not_drained
}

@test "an srun takes from its job the words that it leaves out" {
	as alice sbatch --quiet -o scopes.out "${ONE_SOCKET[@]}" -n2 <<-'EOF'
		#!/bin/sh
		#SBATCH --resctrl=private_cache=fair
		show='tr -d " \n" <$SLURM_RESCTRL_GROUP/../../schemata; echo'
		sh -c "$show"
		srun -n1 --resctrl=max_cache=2ways,max_bandwidth=50% sh -c "$show"
	EOF
	wait_for queue_is_empty
	assert_matches "$(</home/alice/scopes.out)" \
		$'^MB:0=100;1=100L3:0=0*1f;1=fff\nMB:0=50;1=50L3:0=0*3;1=0*3$'
}

@test "max_cache=fair is a ceiling in proportion to the cores" {
	# shellcheck disable=SC2016 # for the task
	run -0 as alice srun --quiet "${ONE_SOCKET[@]}" -c2 --resctrl=max_cache=fair,strict \
		sh -c 'cat "$SLURM_RESCTRL_GROUP/../../schemata"'
	assert_matches "$output" 'L3:0=3e0;'
}

@test "a forbidden class and a forged option fail the step, and drain nothing" {
	run ! as alice srun --resctrl=class=urgent echo ran
	assert_matches "$output" 'resctrl: node1: error: .*urgent'
	not grep -qx ran <<<"$output"

	start_job a
	run ! as alice env SLURM_RESCTRL_JOB_OPTION=nonsense SLURM_JOB_ID="${JOB[a]}" \
		srun --overlap true
	assert_contains "$output" nonsense
	release_job a
	assert_not_drained
}

@test "only_on_sockets_with throttles where, and while, the other class runs" {
	start_job a -p shared -n2 --ntasks-per-socket=1
	assert_equal "$(value_of a MB 0) $(value_of a MB 1)" '100 100'

	AS=bob start_job b --resctrl=class=urgent
	assert_equal "$(value_of a MB "$(domain_of b)")" 30
	assert_equal "$(value_of a MB $((1 - $(domain_of b))))" 100

	release_job b
	wait_for prints 100 value_of a MB 0
	wait_for prints 100 value_of a MB 1
	release_job a
}

@test "with every id taken by others, a ceiling holds and the user is told" {
	local count=0

	while mkdir "$R/COS$((count += 1))" 2>/dev/null; do :; done
	launch_job a -p shared --resctrl=max_cache=1way
	AS=bob launch_job b --resctrl=class=urgent -n2 --ntasks-per-socket=1
	await_job a b
	assert_equal "$(value_of a MB "$(domain_of a)")" 30
	assert_matches "$(job_output a)" 'asked for max_cache=1way.*no control group left'
	release_job a b
	rmdir "$R"/COS*
}

@test "mode: observe measures, and writes no limit" {
	local root

	root=$(<"$R/schemata")
	{ echo 'mode: observe'; policy; } | use_config
	start_job a -p shared --resctrl=private_cache=fair,max_bandwidth=10%
	assert_equal "$(groups_of "${TASK[a]}")" "res:/ mon:slurm.node1.${JOB[a]}.0"
	assert_equal "$(cat "$R"/schemata "$R"/*/schemata 2>/dev/null)" "$root"
	assert_contains "$(job_output a)" 'mode: observe'
	release_job a
}
