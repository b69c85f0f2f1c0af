# SPDX-License-Identifier: GPL-2.0-or-later
# Where GPUs are, and what follows for their jobs and for the neighbors.

load lib/cluster
load lib/resctrl
load lib/gpus

cpus_of() {
	sed -n 's/^Cpus_allowed_list:\s*//p' "/proc/${TASK[$1]}/status"
}

# Of the job "left" on the first socket, and of "right" on the second.
bandwidths() {
	local left right

	left=$(values_of "$(control_group left)" MB)
	right=$(values_of "$(control_group right)" MB)
	echo "${left%;*} ${right#*;}"
}

# recorded NAME FILTER
recorded() {
	job_output "$1" | grep '^{' | jq -c "$2"
}

@test "a CPU job is throttled only while, and only where, a GPU job is beside it" {
	local clocks=gpu:medium,memory=high

	# There the default GpuFreqDef has the memory clock.
	[[ $TESTBED_SLURM != 22.05 ]] || clocks=gpu:medium
	use_config <<-END
		classes:
		  - {name: gpu, gpu_freq: medium}
		  - {name: background, max_bandwidth: 30%, only_on_sockets_with: gpu}
		rules:
		  - {when: {min_gpus: 1}, class: gpu}
		  - {when: {partition: shared}, class: background}
	END
	start_job left --partition=shared
	start_job right --partition=shared --cpus-per-task=4 --extra-node-info=1:4
	assert_equal "$(cpus_of left) $(cpus_of right)" "0 4-7"
	assert_equal "$(bandwidths)" "0=100 1=100"

	start_job near --ntasks=1 --gres=gpu:2 --resctrl=report=json
	assert_equal "$(bandwidths)" "0=30 1=100"
	assert_equal "$(task_variable near SLURMD_TRES_FREQ)" "$clocks"

	# Only the first socket has a core left, and only the second a GPU.
	start_job far --gres=gpu:1 --gres-flags=disable-binding --gpu-freq=low \
		--resctrl=report=json
	assert_equal "$(bandwidths)" "0=30 1=30"
	assert_equal "$(task_variable far SLURMD_TRES_FREQ)" gpu:low
	not task_variable left SLURMD_TRES_FREQ

	release_job far
	wait_for prints "0=30 1=100" bandwidths
	release_job near
	wait_for prints "0=100 1=100" bandwidths
	assert_equal "$(recorded near '[.gpus[] | .index, .far]')" "[0,false,1,false]"
	assert_equal "$(recorded far '[.gpus[] | .cpus, .far]')" '["4-7",true]'
	assert_contains "$(recorded far .notices)" "are all far from GPU"
}

places() {
	jq -r '[.gpus[] | "\(.cpus) \(.cpus_from) \(.domains)"] | join(", ")'
}

@test "Cores= takes precedence over sysfs, with a warning if they contradict" {
	local warning='Cores= in gres.conf puts GPU 0 near CPUs 4-7, but the kernel has it near CPUs 0-3'

	assert_omits 'Cores= in gres.conf' sresctrl info
	sed -i -e 's/ Cores=.*//' -e '1s/$/ Cores=4-7/' /etc/slurm/gres.conf
	cluster restart
	assert_equal "$(as alice sresctrl info --json | places)" \
		"4-7 gres 1, 0-3 sysfs 0, 4-7 sysfs 1, 4-7 sysfs 1"
	assert_equal "$(sresctrl info --json | jq -r '.problems[].code')" gres_cores
	assert_contains "$(sresctrl check 2>&1)" "$warning"
	slurmd_logged "$warning"
}
