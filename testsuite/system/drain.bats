# SPDX-License-Identifier: GPL-2.0-or-later
# Promise 10: a node that cannot hold a ceiling drains, and batch jobs wait or move.

load lib/cluster
load lib/resctrl
load lib/promises
load lib/faults

setup_file() {
	write_config <<-END
		max_private_cache: 3ways
		classes:
		  - {name: background, max_cache: 3ways}
		  - {name: polite, max_cache: 2ways, only_on_sockets_with: latency, allow: {user: alice}}
		  - {name: latency, private_cache: 2ways, allow: {user: bob}}
		rules:
		  - {when: {partition: shared}, class: background}
	END
	wait_for test -d "$R/slurm-class.node1.polite" -a -d "$R/slurm-class.node2.polite"
}

teardown() {
	[[ ! -d $R/info || -w $R ]] || mount -o remount,bind,rw "$R"
	mend_node
}

states_of() {
	squeue --noheader --states=all --array --jobs="$1" --format=%T | xargs
}

@test "with resctrl unmounted, batch jobs wait, and run after the remedy" {
	local array single doomed job

	unmount_resctrl
	# Held back, so that all start before the node drains.
	scontrol update partition=shared state=down
	array=$(submit -w node1 -p shared --array=1-2)
	single=$(submit -w node1 -p shared)
	doomed=$(submit -w node1 -p shared --no-requeue)
	scontrol update partition=shared state=up
	assert_outcome "$single" 'PENDING 1'
	assert_outcome "$doomed" 'FAILED 0'
	assert_contains "$(batch_output "$doomed")" 'limits of class background: resctrl is not mounted'
	assert_lacks "$(batch_output "$doomed")" requeued
	wait_for prints 'PENDING PENDING PENDING' states_of "$array,$single"
	assert_equal "$(drain_reason)" 'resctrl: resctrl is not mounted; mount it, or restart slurmd'
	assert_contains "$(batch_output "$single")" 'the job is requeued'
	not is_drained node2

	mount_resctrl
	resume_nodes
	scontrol update "job=$array" starttime=now
	assert_runs_again "$single"
	wait_for queue_is_empty
	for job in $(squeue -h --states=all --jobs="$array,$single" --format=%A); do
		assert_contains "$(batch_output "$job")" res:slurm-class.node1.background
	done
	assert_equal "$(states_of "$array,$single")" 'COMPLETED COMPLETED COMPLETED'
}

@test "with resctrl unmounted, jobs that are due no ceiling run, and other steps fail by name" {
	local doomed

	start_job earlier -w node1 --resctrl=max_cache=4ways
	unmount_resctrl

	run -0 as alice srun --jobid="${JOB[earlier]}" --overlap --resctrl=max_bandwidth=50% true
	assert_contains "$output" 'max_cache=4ways, given no limits: resctrl is not mounted'
	launch_job plain -w node1
	launch_job polite -w node1 --resctrl=class=polite
	await_job plain polite
	assert_not_drained

	run -1 as bob srun --quiet -w node2 -p shared true
	assert_contains "$output" 'error: cannot hold the step to the limits of class background: resctrl is not mounted'
	assert_matches "$(drain_reason node2)" '^resctrl: '

	# An administrator's reason stays.
	scontrol update nodename=node2 state=resume
	doomed=$(allocate -w node2 -p shared)
	scontrol update nodename=node2 state=drain reason='bad DIMM'
	run -1 as alice srun --jobid="$doomed" true
	assert_equal "$(drain_reason node2)" 'bad DIMM'

	mount_resctrl
	wait_for prints "$R/slurm-class.node1.polite" control_of polite
}

@test "a step is told when its class's reservation went with the mount, and strict fails it" {
	local lost='the class asked for private_cache=2ways, given no private ways: resctrl is not mounted'

	AS=bob start_job reserved -w node1 --resctrl=class=latency
	unmount_resctrl

	run -0 as bob srun --jobid="${JOB[reserved]}" --overlap true
	assert_equal "$output" "resctrl: node1: $lost"
	run -1 as bob srun --jobid="${JOB[reserved]}" --overlap --resctrl=strict true
	assert_contains "$output" "strict: $lost"
	assert_not_drained

	mount_resctrl
	run -0 as bob srun --jobid="${JOB[reserved]}" --overlap --resctrl=strict true
	assert_equal "$output" ''
}

@test "a step is not told of the ways that its job had before the unmount" {
	local job

	job=$(allocate -w node1 --resctrl=private_cache=8ways)
	wait_for test -e "$LEDGER/jobs/node1.$job"
	unmount_resctrl
	run -0 as alice srun --quiet --jobid="$job" true
	assert_contains "$output" 'private_cache=8ways, given no limits: resctrl is not mounted'
	assert_lacks "$output" 'of 8 ways'

	mount_resctrl
	run -0 as alice srun --quiet --jobid="$job" true
	assert_contains "$output" 'given 3 of 8 ways'
}

@test "a batch job leaves a sick node for a healthy one, even if only its srun was there" {
	local single wide

	cluster stop node2
	SLURMD_WRAPPER='unshare --mount' cluster start node2
	nsenter --mount --target "$(slurmd_pid node2)" umount "$R"

	wide=$(submit -N2 -p shared --wrap='srun true')
	assert_outcome "$wide" 'PENDING 1'
	assert_matches "$(drain_reason node2)" '^resctrl: resctrl is not mounted'
	scancel "$wide"

	# One that has begun its work keeps it.
	resume_nodes
	wide=$(submit -N2 -p shared --wrap='srun -N1 -n1 -w node1 true; ! srun true')
	assert_outcome "$wide" 'COMPLETED 0'

	resume_nodes
	scontrol update nodename=node1 state=drain reason='not yet'
	single=$(submit -p shared)
	assert_outcome "$single" 'PENDING 1'
	scontrol update nodename=node1 state=resume
	assert_runs_again "$single"
	assert_contains "$(batch_output "$single")" res:slurm-class.node1.background
	not is_drained node1

	cluster restart node2
}

@test "strict requeues a batch job for the node's fault, never for the user's, and drains for neither" {
	local greedy unlucky

	greedy=$(submit -w node1 -p shared --resctrl=private_cache=9ways,strict)
	assert_outcome "$greedy" 'FAILED 0'

	hold_lock lock
	unlucky=$(submit -w node1 --resctrl=private_cache=1way,strict)
	assert_outcome "$unlucky" 'PENDING 1'
	release_lock
	assert_runs_again "$unlucky"
	assert_not_drained
}

@test "a batch job whose group goes as it starts is requeued" {
	local job

	start_tracer "$(slurmd_pid)" -o /dev/null -e trace=openat \
		-P "$R/slurm-class.node1.background/tasks" -e inject=openat:error=ENOENT
	job=$(submit -w node1 -p shared)
	assert_outcome "$job" 'PENDING 1'
	stop_tracer
	assert_runs_again "$job"
	assert_not_drained
}

@test "a resctrl that cannot be written drains the node" {
	local job

	wait_for mount -o remount,bind,ro "$R"
	job=$(submit -w node1 -p shared)
	assert_outcome "$job" 'PENDING 1'
	assert_equal "$(drain_reason)" 'resctrl: slurmd may not write to resctrl; mount it writable'
	wait_for not sresctrl health --ceilings
}

@test "ids that users' jobs hold drain no node, even for a new class" {
	local job count=0

	start_job holder -w node1 --resctrl=max_cache=1way,strict
	while mkdir "$R/theirs$((count += 1))" 2>/dev/null; do :; done
	sed -i 's/background/renamed/; s/^rules:/  - {name: background, max_cache: 3ways, allow: {user: bob}}\n&/' \
		/etc/slurm/resctrl.yaml
	wait_for grep -q renamed "$LEDGER/nodes/node1"

	job=$(submit -w node1 -p shared)
	assert_outcome "$job" 'PENDING 1'
	assert_contains "$(batch_output "$job")" 'no control group left'
	assert_not_drained
	rmdir "$R"/theirs*
	assert_runs_again "$job"
}
