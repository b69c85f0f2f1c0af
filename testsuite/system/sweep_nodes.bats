# SPDX-License-Identifier: GPL-2.0-or-later
# A sweep on two nodes without cpufreq, at a site that schedules by bandwidth.
# shellcheck disable=SC2016,SC2154 # $ is for the job; bats sets stderr

load lib/cluster
load lib/usage

# As MPI_Init() does, this waits for all ranks through PMI. Then it moves 20 MB/s.
RANK='
	for request in "init pmi_version=1 pmi_subversion=1" barrier_in finalize; do
		echo "cmd=$request" >&"$PMI_FD"
		read -r answer <&"$PMI_FD" || exit
		[[ $answer != cmd=barrier_out* ]] || echo "$PMI_RANK" >>/tmp/ranks
	done
	exec workload rate 20 3'

@test "a sweep of MPI ranks on two nodes declares what the busier node draws" {
	local need

	run -0 --separate-stderr as alice sresctrl sweep --rounds=2 --only=cache --json \
		-N2 -n3 --mpi=pmi2 -- bash -c "$RANK"
	assert_equal "$stderr" 'The command will run at most 15 times.'
	assert_equal "$(wc -l </tmp/ranks)" 33
	assert_json "$output" '.limits[0].memory_bytes > 180e6'
	need=$(jq -r .resctrl <<<"$output")
	assert_matches "$need" '^need_bandwidth=[3-5][0-9]MB/s$'
	run -0 as alice srun "--resctrl=$need" sh -c 'squeue -h -j "$SLURM_JOB_ID" -O tres-per-node'
	assert_contains "$output" "mem_bw:${need//[^0-9]}"
}

@test "a sweep does not start mpirun once for each rank" {
	run -1 sresctrl sweep -n2 -- /usr/bin/mpirun app
	assert_equal "$output" "sresctrl: error: sweep starts the ranks; replace mpirun with srun's --mpi"
}

@test "a sweep says why a node has no clocks to try" {
	run -1 script -qec 'stty cols 80 -onlcr; sresctrl sweep --only=frequency -- false' /dev/null </dev/null
	assert_matches "$(tr -s ' \n' ' ' <<<"$output")" 'Clocks are left out: .* no cpufreq driver'
	assert_fits "$output"
}

@test "a sweep advises no need where whole sockets keep it from being charged" {
	use_slurm_conf SelectTypeParameters=CR_Socket
	run -0 --separate-stderr as alice sresctrl sweep --rounds=2 --only=cache --json -n1 -- workload rate 20 1
	assert_json "$output" '.limits[0].memory_bytes > 15e6 and (.resctrl // "" | contains("need_") | not)'
}
