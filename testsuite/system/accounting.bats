# SPDX-License-Identifier: GPL-2.0-or-later
# The TRES in sacct and sstat, sresctrl report, and the profile.
# shellcheck disable=SC2016,SC2154 # $ is for jq; bats sets stderr

load lib/cluster
load lib/usage

setup_file() {
	[[ $TESTBED_ACCOUNTING == true ]] || skip "this boot has no --accounting"
	grep -q acct_gather_interconnect/resctrl /etc/slurm/slurm.conf ||
		use_slurm_conf AcctGatherInterconnectType=acct_gather_interconnect/resctrl
	use_usage_log
}

assert_sacct_is_exact() {
	local job=$1

	wait_for tres sacct "$job.0" TRESUsageInTot ic/membw
	assert_equal "$(tres sacct "$job.0" TRESUsageInTot ic/membw)" \
		"$(logged "$job" 'map(.memory_bytes) | add')"
	assert_equal "$(tres sacct "$job.0" TRESUsageOutTot ic/membw)" \
		"$(logged "$job" 'map(.memory_remote_bytes) | add')"
	assert_equal "$(tres sacct "$job.0" TRESUsageInMax ic/llc)" \
		"$(logged "$job" 'map(.cache_peak_bytes) | max')"
}

# sstat_has STEP BYTES: a step answers with the same reading for half a second.
sstat_has() {
	(($(tres sstat "$1" TRESUsageInTot ic/membw) >= $2))
}

@test "sstat and sacct tell four busy tasks from an idle one, and count once" {
	local tasks busy idle job kernel group

	tasks=$(as alice mktemp)
	as alice srun -N1 -n4 bash -c \
		"$WORK; hold $tasks & wait" </dev/null &>/dev/null 3>&- &
	start_job idle -w node1
	wait_for prints 4 grep -c '' "$tasks"
	read -r job _ <"$tasks"

	group=$(echo /sys/fs/resctrl/mon_groups/slurm.*."$job".0)
	kernel=$(($(cat "$group"/mon_data/*/mbm_total_bytes | paste -sd+)))
	PATIENCE=10 wait_for sstat_has "$job.0" $((kernel * 9 / 10))
	PATIENCE=10 wait_for sstat_has "${JOB[idle]}.0" 1
	busy=$(tres sstat "$job.0" TRESUsageInTot ic/membw)
	idle=$(tres sstat "${JOB[idle]}.0" TRESUsageInTot ic/membw)
	echo "the kernel: $kernel; sstat: $busy, and for the idle step $idle"
	((busy > kernel * 9 / 10 && busy < kernel * 11 / 10))
	((idle > 0 && busy > 10 * idle))

	cut -d' ' -f3 "$tasks" | xargs kill -USR1
	release_job idle
	wait_for has_records "$job" 1
	assert_sacct_is_exact "$job"
	wait_for has_records "${JOB[idle]}" 1
	assert_sacct_is_exact "${JOB[idle]}"
}

@test "a step of two nodes has a line for each, and their sum in sacct" {
	local job

	((TESTBED_NODES > 1)) || skip "this boot has one node"
	run -0 --separate-stderr as alice srun -N2 --ntasks-per-node=2 --resctrl=report bash -c "
		[[ \$SLURMD_NODENAME == node1 ]] || { $WORK; }
		echo \$SLURM_JOB_ID"
	job=${lines[0]}
	assert_equal "$(grep -cE '^resctrl: [0-9]+.0 node[12]: [1-9].*B/s, cache ' <<<"$stderr")" 2
	wait_for has_records "$job" 2
	assert_sacct_is_exact "$job"

	run -0 as alice sresctrl report --json "$job"
	assert_json "$output" '.figures[] | select(.figure == "memory_bytes") |
		.nodes == 2 and .least_node == "node1" and .most_node == "node2" and
		[.least, .most] == $bytes and .mean == ($bytes | add / 2 | floor)' \
		--argjson bytes "$(logged "$job" 'map(.memory_bytes) | sort')"
	run -0 as alice sresctrl report "$job.0"
	assert_matches "$output" "$job\.0 +2 +memory traffic .* node1 +node2"
	run -1 sresctrl report 999999
	assert_contains "$output" 'knows no job 999999'
	run -2 sresctrl report '1;x'
}

@test "a batch step is accounted apart from the steps that it starts" {
	local job

	job=$(as alice sbatch --parsable --wrap "srun true")
	wait_for has_records "$job" 2
	wait_for tres sacct "$job.batch" TRESUsageInTot ic/membw
	assert_equal "$(tres sacct "$job.batch" TRESUsageInTot ic/membw)" \
		"$(logged "$job" '.[] | select(.step == "batch").memory_bytes')"
	assert_json "$(records "$job")" 'INDEX(.step) |
		.batch.memory_bytes > 0 and .["0"].memory_bytes > 0' --slurp
}

@test "a job whose names are in any script gets its class, and is in the history" {
	local name=$'mod\xc3\xa8le "2"\n\xe8' job

	sacctmgr --quiet --immediate <<<$'add account física\nadd qos 急\nadd user alice account=física qos=急'
	scontrol create PartitionName=größe Nodes=node1
	use_usage_log 'classes: [{name: low, max_cache: 25%}]' \
		'rules: [{when: {account: física, qos: 急, partition: größe}, class: low}]'
	job=$(as alice sbatch --parsable --job-name="$name" --account=física --qos=急 --partition=größe \
		--resctrl=$'max_cache=2\xc2\xa0ways' --output=/tmp/names --wrap 'srun printenv SLURM_RESCTRL_CLASS')
	wait_for has_records "$job" 2
	assert_equal "$(</tmp/names)" low
	run -0 sresctrl history --json --job="$job"
	assert_json "$output" '.skipped_lines == 0 and (.records | length == 2 and all(
		[.job_name, .account, .partition, .class, .limits.asked.job] ==
		["modèle \"2\"\n\\xe8", "física", "größe", "low", "max_cache=2ways"]))'
	assert_lacks "$(slurmd_log)" 'cannot understand'
}

@test "--profile=network gets a series of the step's memory traffic" {
	local job series

	command -v h5dump || skip "this boot lacks hdf5-tools"
	assert_matches "$(scontrol show config)" 'PluginDir += ([^[:space:]]+)'
	[[ -e ${BASH_REMATCH[1]}/acct_gather_profile_hdf5.so ]] || skip "this Slurm has no HDF5 plugin"
	install -d -m 777 /var/spool/profile
	echo ProfileHDF5Dir=/var/spool/profile >/etc/slurm/acct_gather.conf
	use_slurm_conf AcctGatherProfileType=acct_gather_profile/hdf5
	job=$(as alice srun --profile=network --acctg-freq=network=1 \
		bash -c "$WORK; sleep 3; echo \$SLURM_JOB_ID")
	wait_for has_records "$job" 1

	# A sample is two times, two counts of packets, InMB, OutMB and MemoryMB.
	series=$(h5dump -y -w 0 -d /node1/Network /var/spool/profile/alice/"$job"_0_*.h5)
	assert_contains "$series" '"MemoryMB"'
	series=$(sed -n '/DATA {/,$p' <<<"$series" | tr -d ' \n' | tr '{' '\n' |
		cut -sd, -f7 | grep -v '^-1$')
	assert_json "$series" 'add * 1048576 / $bytes | . > 0.9 and . < 1.01' \
		--slurp --argjson bytes "$(logged "$job" '.[0].memory_bytes')"
}

@test "accounting has the time that a step was throttled" {
	local job

	job=$(as alice srun --resctrl=max_bandwidth=30%,strict printenv SLURM_JOB_ID)
	await_accounting "$job"
	(($(tres sacct "$job.0" TRESUsageOutTot ic/llc) > 0))
	job=$(as alice srun --resctrl=max_cache=50% printenv SLURM_JOB_ID)
	await_accounting "$job"
	assert_equal "$(tres sacct "$job.0" TRESUsageOutTot ic/llc)" 0
}
