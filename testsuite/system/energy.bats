# SPDX-License-Identifier: GPL-2.0-or-later
# A step's and a job's energy, from Slurm's RAPL plugin. At its highest clock, the
# emulated node draws 140 W.
# shellcheck disable=SC2016,SC2154 # $ is for the job; bats sets stderr

load lib/cluster
load lib/usage

setup_file() {
	use_slurm_conf AcctGatherEnergyType=acct_gather_energy/rapl JobAcctGatherType=jobacct_gather/cgroup
}

@test "a step has Slurm's energy only if its job has the node to itself" {
	run -0 --separate-stderr srun --quiet --exclusive --resctrl=report=json sleep 3
	assert_json "$stderr" '.energy_joules > 3 * 135 and .energy_joules < .elapsed_milliseconds * 0.145'
	run -0 --separate-stderr srun --quiet --resctrl=report=json sleep 1
	assert_json "$stderr" 'has("energy_joules") and .energy_joules == null'
}

@test "the end of a step's time never passes for all its energy" {
	local first

	[[ $TESTBED_ACCOUNTING == true ]] || skip "this is left to the boot with accounting"
	run -0 --separate-stderr srun --exclusive -n4 --resctrl=report sleep 20
	assert_matches "$stderr" 'Energy: +2\.[5-9][0-9]?kJ for the whole node'
	for first in 0 1; do
		run -0 --separate-stderr srun --quiet --exclusive -n2 --resctrl=report=json \
			bash -c 'sleep $((SLURM_PROCID == $0 ? 3 : 10))' "$first"
		assert_json "$stderr" '.energy_joules == null or .energy_joules > 10 * 130'
	done
}

@test "job has Slurm's energy only if it had its nodes to itself" {
	local whole part

	[[ $TESTBED_ACCOUNTING == true ]] || skip "this boot lacks accounting"
	whole=$(sbatch --parsable -o /dev/null --exclusive --wrap 'srun sleep 4')
	part=$(sbatch --parsable -o /dev/null --wrap 'srun sleep 4')
	await_accounting "$whole"
	await_accounting "$part"
	wait_for tres sacct "$whole.extern" TRESUsageInTot energy
	wait_for tres sacct "$part.extern" TRESUsageInTot energy
	assert_json "$(sresctrl job --json "$whole")" \
		".energy_joules == $(sacct -nP -j "$whole.extern" -o ConsumedEnergyRaw)"
	assert_matches "$(sresctrl job "$whole")" 'Energy: +[0-9.]+k?J, on nodes that it had to itself'
	assert_json "$(sresctrl job --json "$part")" 'has("energy_joules") and .energy_joules == null'
}
