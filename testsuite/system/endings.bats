# SPDX-License-Identifier: GPL-2.0-or-later
# However a step ends it leaves nothing, and nothing that slurmd does hurts it.

load lib/cluster
load lib/resctrl

# ceiling PERCENT
ceiling() {
	cat <<-EOF
		max_private_cache: fair
		classes:
		  - {name: background, max_cache: $1%}
		rules:
		  - {when: {partition: shared}, class: background}
	EOF
}

setup_file() {
	ceiling 25 | use_config
}

has_ways() {
	[[ $(count_ways "$(value_of "$1" L3 "$(domain_of "$1")")") == "$2" ]]
}

# The step must have cleaned up itself, without slurmd's thread.
assert_clean() {
	wait_for queue_is_empty
	wait_for no_step_groups
	assert_lacks "$(slurmd_log)" 'cleaned up after'
	assert_equal "$(<"$R/schemata")" "$1"
	assert_not_drained
}

@test "nothing is left after a failure or a failed exec" {
	local root

	root=$(<"$R/schemata")
	run -3 as alice srun --resctrl=private_cache=1way,strict sh -c 'exit 3'
	run ! as alice srun --resctrl=private_cache=1way,strict /no/such/program
	assert_contains "$output" 'No such file'
	assert_clean "$root"
}

@test "nothing is left after scancel or a time limit" {
	local root

	root=$(<"$R/schemata")
	launch_job a --resctrl=private_cache=1way,strict
	launch_job b --resctrl=private_cache=1way,strict --time=10
	await_job a b
	scancel "${JOB[a]}"
	scontrol update "job=${JOB[b]}" endtime=now+1seconds
	wait_for queue_is_empty
	assert_contains "$(scontrol show job "${JOB[b]}")" JobState=TIMEOUT
	assert_clean "$root"
}

@test "a reconfigure and a restart of slurmd disturb no step" {
	local before

	look() {
		groups_of "${TASK[a]}"
		groups_of "${TASK[b]}"
		cat "$R"/schemata "$R"/*/schemata
	}
	launch_job a -p shared
	launch_job b --resctrl=private_cache=1way,strict
	await_job a b
	before=$(look)

	reconfigure
	as bob srun true
	assert_equal "$(look)" "$before"
	cluster restart slurmd
	assert_equal "$(look)" "$before"
	release_job a b
	wait_for no_step_groups
}

@test "a holder of the locks that is killed blocks nobody" {
	# It lists the jobs only once it has both.
	run -137 strace -o /tmp/killed -e trace=openat -P "$LEDGER/jobs" \
		-e inject=openat:signal=KILL sresctrl enable
	run -0 as alice srun --quiet --resctrl=private_cache=1way,strict true
	wait_for no_step_groups
}

@test "a changed ceiling reaches a running job, and a broken file does not" {
	local whole

	whole=$(count_ways "$(<"$R/info/L3/cbm_mask")")
	start_job a -p shared
	ceiling 50 | write_config
	wait_for has_ways a $((whole / 2))

	ceiling 25 | sed s/max_cache/max_cash/ | write_config
	wait_for slurmd_logged 'resctrl.yaml:3:'
	assert_matches "$(slurmd_log)" 'max_cash.*max_cache'
	cluster restart slurmd
	start_job b -p shared
	has_ways a $((whole / 2))
	has_ways b $((whole / 2))
	release_job a b
}

@test "with a broken file and no good copy, slurmd does not start" {
	cluster stop slurmd
	find /var/spool -name resctrl.yaml -delete
	echo 'mode: sometimes' | write_config
	run ! cluster start slurmd
	assert_matches "$(slurmd_log)$(</var/log/slurm/stderr.log)" 'resctrl.yaml:1: .*observe'
	ceiling 25 | use_config
}

@test "a mount elsewhere is a clear error, and a bind mount is none" {
	cluster stop slurmd
	mkdir -p /tmp/elsewhere
	mount --bind "$R" /tmp/elsewhere
	umount "$R"
	cluster start slurmd
	wait_for not assert_not_drained 2>/dev/null
	assert_contains "$(sinfo --list-reasons --format=%E)" 'mounted at /tmp/elsewhere'

	mount --bind /tmp/elsewhere "$R"
	wait_for sresctrl health
	scontrol update nodename=node1 state=resume
	umount /tmp/elsewhere
}
