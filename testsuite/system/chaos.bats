# SPDX-License-Identifier: GPL-2.0-or-later
# A short run of programs/chaos. doc/reliability.md tells how to make a long one.

load lib/cluster

@test "random steps keep their promises while daemons are killed" {
	local count

	use_slurm_conf LaunchParameters=batch_step_set_cpu_freq
	run -0 chaos 1 20 4
	echo "# $output" >&3
	assert_matches "$output" ' checks=[1-9][0-9]* broken=0 '
	for count in unmounts stopped_holders ledger_removals drains requeued_by_node; do
		assert_matches "$output" " $count=[1-9]"
	done
}
