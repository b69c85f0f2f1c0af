# SPDX-License-Identifier: GPL-2.0-or-later
# Every kind of step runs in a group of its own, under its class's limits.

load lib/cluster
load lib/resctrl

setup_file() {
	use_config <<-'EOF'
		domain_bandwidth: 60GB/s
		classes:
		  - {name: background, max_cache: 25%, max_bandwidth: 30%}
		rules:
		  - {when: {partition: shared}, class: background}
	EOF
}

@test "a task, its threads and its children are in the step's group" {
	run -0 as alice srun --quiet sh -c 'env | grep -e RESCTRL -e ^SLURM_JOB_ID; threads show'
	assert_matches "$output" 'SLURM_JOB_ID=([0-9]+)'
	local group=slurm.node1.${BASH_REMATCH[1]}.0

	assert_equal "$(grep -cx "mon:$group" <<<"$output")" 3
	assert_equal "$(grep -cx 'res:/' <<<"$output")" 3
	assert_contains "$output" "SLURM_RESCTRL_GROUP=$R/mon_groups/$group"
	assert_lacks "$output" SLURM_RESCTRL_CLASS
	wait_for no_step_groups
}

@test "a class's limits hold, and slurmstepd stays out" {
	local ways=3 bandwidth=30 pid thread

	# 30% of 60 GB/s, in eighths.
	[[ $TESTBED_HARDWARE != genoa ]] || ways=4 bandwidth=144
	start_job a -p shared
	assert_equal "$(count_ways "$(value_of a L3 "$(domain_of a)")")" "$ways"
	assert_equal "$(value_of a MB "$(domain_of a)")" "$bandwidth"
	assert_equal "$(task_variable a SLURM_RESCTRL_CLASS)" background
	assert_equal "$(<"$(task_variable a SLURM_RESCTRL_GROUP)/tasks")" "${TASK[a]}"

	pid=$(pgrep -f "slurmstepd: .${JOB[a]}\.0")
	for thread in /proc/"$pid"/task/*; do
		assert_equal "$(groups_of "${thread#/proc/}")" 'res:/ mon:'
	done
	release_job a
}

@test "the silicon runs the task under the class's mask" {
	local mask=7 throttle=0xd50 delay=70 closid

	[[ $TESTBED_HARDWARE != genoa ]] || mask=15 throttle=0xc0000200 delay=144
	# shellcheck disable=SC2016 # for the task's shell
	run -0 srun --quiet -p shared bash -c '
		cpu=$(taskset -cp $$) cpu=${cpu##* } cpu=${cpu%%[,-]*}
		closid=$(($(taskset -c "$cpu" read-msr 0xc8f "$cpu") >> 32))
		echo $closid $(read-msr $((0xc90 + closid)) "$cpu") \
			$(read-msr $(($1 + closid)) "$cpu")' - "$throttle"
	read -r closid _ <<<"$output"
	((closid > 0))
	assert_equal "$output" "$closid $mask $delay"
}

@test "a batch step and its srun have a group each, whatever the variables say" {
	local out=/home/alice/batch.out

	as alice sbatch --quiet -p shared -o "$out" \
		--export='ALL,SLURM_RESCTRL_FACTS={}' --wrap '
		cat /proc/self/cpu_resctrl_groups
		SLURM_JOB_PARTITION=main srun cat /proc/self/cpu_resctrl_groups'
	wait_for queue_is_empty
	assert_matches "$(<"$out")" \
		'^res:slurm-[^/]+.mon:slurm\.node1\.[0-9]+\.batch.res:slurm-[^/]+.mon:slurm\.node1\.[0-9]+\.0$'
	wait_for no_step_groups
}

@test "an interactive step has its group" {
	run -0 as alice salloc --quiet -p shared \
		srun --interactive cat /proc/self/cpu_resctrl_groups
	assert_matches "$output" 'res:slurm-[^/]+.mon:slurm\.node1\.[0-9]+\.interactive'
}

all_threads_in() {
	local thread

	for thread in /proc/"$1"/task/*; do
		[[ $(groups_of "${thread#/proc/}") == "$2" ]] || return
	done
}

@test "an adopted process is moved with all its threads, while it makes more" {
	local pid control

	start_job a -p shared
	not compgen -G "$R/*/mon_groups/*.extern"
	threads relay >/tmp/relay 3>&- &
	pid=$!
	wait_for test -s /tmp/relay
	adopt node1 "${JOB[a]}" "$pid"

	# A thread that was missed would hand its group on for ever.
	kill -USR1 "$pid"
	control=$(control_of a)
	wait_for all_threads_in "$pid" "res:${control##*/} mon:slurm.node1.${JOB[a]}.extern"
	release_job a
	wait_for no_step_groups
}
