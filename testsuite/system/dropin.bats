# SPDX-License-Identifier: GPL-2.0-or-later
# A resctrl.yaml that was written for Slurm 26.11's plugin.

load lib/cluster
load lib/resctrl
load lib/gpus

# groups_file BANDWIDTH_OF_CPU_ONLY [MASK_OF_GPU_TWO_PER_SOCKET]
groups_file() {
	cat <<-END
		comment: not a key of either plugin
		groups:
		  - name: cpu_only
		    schemata: |
		      L3:0=00f;1=00f
		      MB:0=$1;1=$1
		  - name: gpu_one_per_socket
		    schemata: "L3:0=0f0;1=0f0"
		  - name: gpu_two_per_socket
		    schemata: "L3:0=${2-f00};1=f00"
	END
}

setup_file() {
	groups_file 20 | use_config
}

@test "the three groups exist before any job, and an unknown key is a warning" {
	assert_equal "$(values_of cpu_only MB)" "0=20;1=20"
	assert_equal "$(values_of gpu_one_per_socket L3)" "0=f0;1=f0"
	assert_equal "$(values_of gpu_two_per_socket L3)" "0=f00;1=f00"
	run -0 sresctrl check
	assert_matches "$output" "warning.*comment"
}

@test "jobs land by the most GPUs that they have on one socket" {
	start_job each --gpus-per-socket=1 --sockets-per-node=2 --ntasks=2 \
		--ntasks-per-socket=1
	launch_job one --gres=gpu:1
	launch_job shards --gres=shard:3
	launch_job none
	await_job one shards none
	assert_matches "$(scontrol -d show job "${JOB[each]}")" 'IDX:(0,[23]|1,3|1-2)\)'
	assert_equal "$(control_group each)" gpu_one_per_socket
	assert_equal "$(control_group one)" gpu_one_per_socket
	assert_equal "$(control_group shards)" gpu_one_per_socket
	assert_equal "$(control_group none)" cpu_only
}

@test "every step of a job with two GPUs on a socket lands with the job" {
	as alice sbatch --quiet --wait --output=two.out --gres=gpu:3 --wrap \
		"head -qn 1 /proc/self/cpu_resctrl_groups
		srun --gres=none head -qn 1 /proc/self/cpu_resctrl_groups"
	assert_equal "$(tr -d / </home/alice/two.out | xargs)" \
		"res:gpu_two_per_socket res:gpu_two_per_socket"

	start_job two --gres=gpu:2 --gres-flags=enforce-binding
	assert_matches "$(scontrol -d show job "${JOB[two]}")" 'IDX:(0-1|2-3)\)'
	assert_equal "$(control_group two)" gpu_two_per_socket
}

@test "an exclusive job stays out" {
	start_job whole --exclusive --gres=gpu:4
	assert_equal "$(control_group whole)" /
}

@test "a changed value reaches a running job, and a rejected one changes nothing" {
	start_job running
	groups_file 50 | write_config
	reconfigure
	wait_for prints "0=50;1=50" values_of cpu_only MB
	assert_equal "$(control_group running)" cpu_only

	groups_file 70 f0f | write_config
	reconfigure
	wait_for slurmd_logged "resctrl.yaml:10"
	assert_equal "$(values_of cpu_only MB)" "0=50;1=50"
	assert_equal "$(values_of gpu_two_per_socket L3)" "0=f00;1=f00"
	assert_equal "$(control_group running)" cpu_only
}
