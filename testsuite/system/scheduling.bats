# SPDX-License-Identifier: GPL-2.0-or-later
# The scheduler and two nodes together: mem_bw, task/resctrl and sresctrl learn.
# shellcheck disable=SC2016,SC2154 # $ is for jq and the job; bats sets stderr

load lib/cluster
load lib/scheduler
load lib/usage

TABLE=/var/spool/learned.jsonl

# The emulator moves little, so a node has 62.5 MB/s in each of two memory domains.
setup_file() {
	[[ $TESTBED_SCHEDULING == true ]] || skip "this boot has no --scheduling"
	write_config <<-END
		max_private_cache: 100%
		memory_bandwidth: 62.5MB/s
		domain_bandwidth: 1GB/s
		learned_bandwidth: $TABLE
	END
	sed -i "s/mem_bw:[0-9]*/$(sresctrl info --slurm-conf | grep -o 'mem_bw:[0-9]*')/" /etc/slurm/slurm.conf
	cluster restart
}

@test "info --slurm-conf has 80% of the node's bandwidth, and leaves Slurm's sockets alone" {
	run -0 sresctrl info --slurm-conf
	assert_equal "$(xargs <<<"$output")" 'GresTypes=mem_bw JobSubmitPlugins=resctrl NodeName=node1 Gres=mem_bw:100'
	assert_contains "$(scontrol show node node1)" 'Sockets=2 '
	run -0 sresctrl health
}

@test "the steps of a batch job run side by side, reserve cache, and do not ask for the job" {
	sdiag --reset
	as alice sbatch -N1 -n2 --output=/tmp/side --resctrl=need_bandwidth=50% \
		--wrap "$(side_by_side) --resctrl=private_cache=2ways,strict || echo failed; touch /tmp/ended"
	wait_for test -e /tmp/ended
	assert_silent cat /tmp/side
	assert_lacks "$(sdiag | grep -v 'count:0 ')" REQUEST_JOB_INFO_SINGLE
}

@test "a step of a job with GPUs has them" {
	[[ $TESTBED_GPUS == true ]] || skip "this boot has no --gpus"
	as alice sbatch --wait --output=/tmp/gpus --gres=gpu:2 --resctrl=need_bandwidth=50% \
		--wrap 'srun --resctrl=need_bandwidth=5% printenv SLURM_STEP_GPUS'
	assert_contains "$(</tmp/gpus)" 'need_bandwidth has no effect on a step'
	assert_matches "$(tail -n 1 /tmp/gpus)" '^[0-3],[0-3]$'
}

@test "after three runs, learn has two more copies placed on different nodes" {
	local run job

	[[ $TESTBED_ACCOUNTING == true ]] || skip "this boot has no --accounting"
	for run in 1 2; do as alice salloc --no-shell --job-name=solver; done
	assert_equal "$(squeue --noheader --format=%N | xargs)" 'node1 node1'
	cancel_all_jobs

	for run in 1 2 3; do
		job=$(as alice sbatch --parsable --output=/dev/null --job-name=solver \
			--wrap 'exec workload rate 80 6')
		await_accounting "$job"
		((run != 2)) || sresctrl learn --since=1h --output=/tmp/early
	done
	assert_lacks "$(</tmp/early)" solver
	await_reading 'has the needs of' sresctrl learn --since=1h
	for run in 1 2; do as alice salloc --no-shell --job-name=solver; done
	assert_equal "$(squeue --noheader --format=%N | sort | xargs)" 'node1 node2'
}

@test "with llc and membw in slurm.conf, jobs reserve cache freely, and health names the new line" {
	cluster stop
	sed -Ei 's/mem_bw:[0-9]+/llc:12,membw:40/; /^GresTypes=/s/mem_bw/llc,membw/; s|,gres/mem_bw||' /etc/slurm/slurm.conf
	cluster start
	run -0 as alice srun --resctrl=private_cache=3ways,need_bandwidth=5%,strict true
	assert_contains "$output" 'counts no bandwidth'
	run -1 sresctrl health
	assert_contains "$output" GresTypes=mem_bw
	assert_json "$(sresctrl health --json)" '[.faults[].code] == ["gres_counts"]'
	run -0 sresctrl health --ceilings
}
