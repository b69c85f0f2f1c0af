# SPDX-License-Identifier: GPL-2.0-or-later
# A sweep's steps beside the idle one that holds its job, where Slurm counts memory.
# No node reports here, so a sweep ends after its first run.

load lib/cluster
load lib/scheduler

# The restored slurm.conf has no node2, so its slurmd would run on.
teardown_file() {
	cluster stop
	restore_cluster
}

@test "a sweep runs its command however memory is asked for" {
	local options

	set-slurm-conf SelectTypeParameters=CR_Core_Memory DefMemPerCPU=10
	JOB_SUBMIT=false define_nodes 'Sockets=2 CoresPerSocket=8 ThreadsPerCore=1 Gres=gpu:4'{,}
	cd "$(mktemp -d)"
	for options in '' --mem=200 '--mem 200' --mem=0 '-c2 --mem-per-cpu=100' \
		'-N2 -n3 --mem-per-c 100' '--exclusive --mem-per-cpu=10' '--gpus=1 --mem-per-gpu=100'; do
		# shellcheck disable=SC2086 # several words
		run -1 sresctrl sweep $options -- touch ran
		rm ran || fail "not run with $options:" "$output"
	done
	run -1 srun --mem-per-cpu=100 sresctrl sweep -- touch ran
	rm ran || fail 'not run inside a step:' "$output"
}

@test "the command reads a file on standard input from its start" {
	cd "$(mktemp -d)"
	echo input >file
	{ read -r && run -1 sresctrl sweep -- sh -c 'cat >got'; } <file
	assert_equal "$(<got)" input
}

@test "a sweep says that its command did not get the input in a pipe" {
	run -1 sh -c 'echo input | sresctrl sweep -- true'
	assert_contains "$output" 'did not get the input in the pipe'
	run -1 sh -c ': | sresctrl sweep -- true'
	assert_lacks "$output" pipe
}
