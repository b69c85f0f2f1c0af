# SPDX-License-Identifier: GPL-2.0-or-later
# The scheduler and the node together: gres/llc, gres/membw and sresctrl learn.
# shellcheck disable=SC2016,SC2154 # $ is for jq and the job; bats sets stderr

load lib/cluster
load lib/resctrl
load lib/scheduler
load lib/usage

TABLE=/var/spool/learned.jsonl

setup_file() {
	[[ $TESTBED_SCHEDULING == true ]] || skip "this boot has no --scheduling"
	write_config <<-END
		max_private_cache: 100%
		domain_bandwidth: 100MB/s
		learned_bandwidth: $TABLE
	END
	cluster restart
}

setup() {
	case $TESTBED_HARDWARE in
	icelake) DOMAINS=2 WAYS=10 ;;
	genoa) DOMAINS=6 WAYS=14 ;;
	*) skip "it knows the caches of icelake and genoa" ;;
	esac
}

is_waiting() {
	[[ $(squeue --noheader --name="$1" --format=%r) == Resources ]]
}

# assert_apart NAME...: no two have a domain in common.
assert_apart() {
	local name

	assert_equal "$(for name; do domain_of "$name"; done | sort -u | wc -l)" $#
}

@test "info --slurm-conf has the counts, and health notices others" {
	run -0 sresctrl info --slurm-conf
	assert_contains "$output" "Sockets=$DOMAINS "
	assert_contains "$output" "Gres=llc:$((DOMAINS * WAYS)),membw:$((DOMAINS * 20)) "
	if ((DOMAINS > 2)); then assert_contains "$output" l3cache_as_socket; fi

	start_job holder --resctrl=private_cache=3ways,strict
	run -0 sresctrl health
	cp /etc/slurm/resctrl.yaml /tmp/right.yaml
	cat /tmp/right.yaml - <<<'min_shared_cache: 6ways' | write_config
	wait_for not sresctrl health
	assert_json "$(sresctrl health --json)" '[.faults[].code] == ["gres_counts"]'
	run -0 sresctrl health --ceilings
	write_config /tmp/right.yaml
	wait_for sresctrl health
}

@test "jobs that each need most of a cache get a domain each, and one more waits" {
	local names name option=--resctrl=private_cache=$((WAYS - 3))ways,strict

	mapfile -t names < <(seq -f 'big%g' "$DOMAINS")
	for name in "${names[@]}"; do launch_job "$name" "$option"; done
	await_job "${names[@]}"
	assert_apart "${names[@]}"
	launch_job last "$option"
	wait_for is_waiting last

	cluster restart
	wait_for is_waiting last
	release_job big1
	await_job last
	assert_equal "$(sresctrl status --json | jq "[.steps[].given.cache[] |
		select(.private and .ways == $((WAYS - 3)))] | length")" "$DOMAINS"
	assert_silent job_output last
}

@test "jobs that each need most of the bandwidth never share a domain" {
	local names name

	mapfile -t names < <(seq -f 'heavy%g' "$DOMAINS")
	for name in "${names[@]}"; do launch_job "$name" --resctrl=need_bandwidth=70%; done
	await_job "${names[@]}"
	assert_apart "${names[@]}"
	start_job plain
	launch_job last --resctrl=need_bandwidth=70%
	wait_for is_waiting last
}

@test "a job and its steps reserve only what was allocated" {
	run -0 as alice salloc --quiet srun --resctrl=private_cache=2ways true
	assert_contains "$output" 'the scheduler has allocated no more to the job (gres/llc)'
	run -0 as alice salloc --quiet --resctrl=private_cache=3ways \
		srun --resctrl=private_cache=2ways,need_bandwidth=5%,report true
	assert_contains "$output" 'the scheduler has allocated no more'
	assert_contains "$output" 'need_bandwidth has no effect on a step'
	assert_contains "$output" 'Limits given:   3 private ways'
	run -0 as alice salloc --quiet --exclusive \
		srun -n1 --resctrl="private_cache=${WAYS}ways,strict" true
}

@test "that holds too while slurmd cannot publish" {
	local published=/run/slurm-resctrl/daemons

	wait_for bash -c "rm -rf $published && : >$published"
	run -0 as alice salloc --quiet srun --resctrl=private_cache=2ways true
	rm "$published"
	assert_contains "$output" 'the scheduler has allocated no more to the job (gres/llc)'
}

@test "a job over two domains has its ways in both, and its steps run side by side" {
	local job tasks=$(($(nproc) / DOMAINS + 1))

	job=$(as alice sbatch --parsable -n "$tasks" --resctrl=private_cache=3ways,strict \
		--wrap 'for step in 1 2; do srun --exact -n1 hold /tmp/side & done; wait')
	wait_for prints 2 grep -c . /tmp/side
	assert_json "$(sresctrl status --json --job="$job.batch")" \
		'[.steps[].given.cache[] | select(.private).ways] == [3, 3]'
}

@test "a job's GPUs work as before, in the domain of its ways" {
	[[ $TESTBED_GPUS == true ]] || skip "this boot has no --gpus"
	run -0 --separate-stderr as alice salloc --quiet --gres=gpu:2 \
		--resctrl=private_cache=3ways,strict,report=json srun true
	assert_json "$stderr" '(.gpus | length == 2 and all(.far == false)) and
		([.limits.given.cache[] | select(.private).ways] == [3])'
}

@test "after three runs, learn has two more copies placed apart" {
	local run job

	[[ $TESTBED_ACCOUNTING == true ]] || skip "this boot has no --accounting"
	for run in 1 2 3; do
		job=$(as alice sbatch --parsable --output=/dev/null --job-name=solver \
			--wrap 'exec workload rate 80 6')
		await_accounting "$job"
		((run != 2)) || sresctrl learn --since=1h --output=/tmp/early
	done
	assert_lacks "$(</tmp/early)" solver
	await_reading 'has the needs of' sresctrl learn --since=1h
	for run in first second; do
		launch_job "$run" --job-name=solver
		await_job "$run"
	done
	assert_apart first second
	run -0 as alice sbatch --hold --job-name=solver --wrap true
	assert_matches "$output" 'from its earlier runs, this job is placed with need_bandwidth=[5-9][05]%'
}

@test "the manual's recipe bills for both, and limits an account" {
	local job

	[[ $TESTBED_ACCOUNTING == true ]] || skip "this boot has no --accounting"
	use_slurm_conf AccountingStorageEnforce=limits \
		"PartitionName=main Nodes=ALL Default=YES $(grep -o 'TRESBillingWeights=".*"' doc/scheduling.md)"
	job=$(as alice sbatch --parsable --output=/dev/null \
		--resctrl=private_cache=4ways,need_bandwidth=25% --wrap true)
	await_accounting "$job"
	assert_equal "$(sacct -nPX -j "$job" -o AllocTRES | tr , '\n' | grep -E 'billing|llc|membw' | xargs)" \
		'billing=8 gres/llc=4 gres/membw=5'

	eval "$(grep '^sacctmgr ' doc/scheduling.md | sed 's/physics/users/; s/llc=[0-9]*/llc=5/') --immediate"
	start_job first --resctrl=private_cache=3ways
	launch_job second --resctrl=private_cache=3ways
	wait_for prints AssocGrpGRES squeue --noheader --name=second --format=%r
	sacctmgr --immediate modify account users set GrpTRES=gres/llc=-1,gres/membw=-1
}

@test "the last socket's ways count in full where the sockets do not divide them" {
	local names name

	mapfile -t names < <(seq -f 'one%g' $((DOMAINS + 1)))
	sed -i "s/llc:[0-9]*/llc:${#names[@]}/" /etc/slurm/slurm.conf
	cluster restart
	for name in "${names[@]}"; do launch_job "$name" --resctrl=private_cache=1way; done
	await_job "${names[@]}"
	for name in "${names[@]}"; do assert_silent job_output "$name"; done
}
