# SPDX-License-Identifier: GPL-2.0-or-later
# Where GPUs are, and what follows for their jobs and for the neighbours.

load lib/cluster
load lib/gpus

# GPU 0 is declared on the wrong socket, and only sysfs knows the others.
setup_file() {
	sed -i -e 's/ Cores=.*//' -e '1s/$/ Cores=4-7/' /etc/slurm/gres.conf
	write_config <<-END
		classes:
		  - {name: gpu, gpu_freq: medium}
		  - {name: background, max_bandwidth: 30%, only_on_sockets_with: gpu}
		rules:
		  - {when: {min_gpus: 1}, class: gpu}
		  - {when: {partition: shared}, class: background}
	END
	cluster restart
}

places() {
	jq -r '[.gpus[] | "\(.cpus) \(.cpus_from) \(.domains)"] | join(", ")'
}

@test "Cores= takes precedence over sysfs" {
	assert_equal "$(as alice sresctrl info --json | places)" \
		"4-7 gres 1, 0-3 sysfs 0, 4-7 sysfs 1, 4-7 sysfs 1"
	assert_equal "$(sresctrl info --json --root=/ | places)" \
		"0-3 sysfs 0, 0-3 sysfs 0, 4-7 sysfs 1, 4-7 sysfs 1"
}

cpus_of() {
	sed -n 's/^Cpus_allowed_list:\s*//p' "/proc/${TASK[$1]}/status"
}

# bandwidth NAME: that of the socket that the job's cores are on.
bandwidth() {
	local cpus

	cpus=$(cpus_of "$1")
	[[ $(values_of "$(control_group "$1")" MB) =~ $((${cpus:0:1} / 4))=([0-9]+) ]] &&
		echo "${BASH_REMATCH[1]}"
}

@test "a CPU job is throttled only while, and only where, a GPU job is beside it" {
	local three=(--partition=shared --cpus-per-task=3 --extra-node-info=1:3)

	start_job left "${three[@]}"
	start_job right "${three[@]}"
	assert_equal "$(cpus_of left) $(cpus_of right)" "0-2 4-6"
	assert_equal "$(bandwidth left) $(bandwidth right)" "100 100"

	# Its core and its GPU are on the second socket.
	start_job near --gres=gpu:1 --gres-flags=enforce-binding --resctrl=report=json
	assert_equal "$(cpus_of near)" 7
	assert_equal "$(bandwidth left) $(bandwidth right)" "100 30"
	assert_equal "$(task_variable near SLURMD_TRES_FREQ)" gpu:medium,memory=high
	release_job near
	assert_equal "$(job_output near | grep '^{' | jq -c '.gpus[] | [.index, .far]')" \
		"[0,false]"
	wait_for prints 100 bandwidth right
	assert_equal "$(bandwidth left)" 100
}

@test "a GPU counts on its own socket, however far the job's cores are" {
	start_job filler --cpus-per-task=3 --extra-node-info=1:3
	start_job right --partition=shared --cpus-per-task=4 --extra-node-info=1:4
	assert_equal "$(cpus_of right) $(bandwidth right)" "4-7 100"

	start_job far --gres=gpu:1 --gres-flags=disable-binding --gpu-freq=low \
		--resctrl=report=json
	assert_equal "$(cpus_of far)" 3
	assert_equal "$(task_variable far SLURMD_TRES_FREQ)" gpu:low
	assert_equal "$(bandwidth right)" 30
	release_job far
	assert_contains "$(job_output far | grep '^{' | jq -c '.gpus[].far, .notices')" \
		"CPUs (3) are all far from GPU"
	wait_for prints 100 bandwidth right
}
