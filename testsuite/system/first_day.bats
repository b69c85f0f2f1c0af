# SPDX-License-Identifier: GPL-2.0-or-later
# The README's way in, on a clean root: install, paste what setup prints, restart.

load lib/cluster
load lib/resctrl
load lib/usage

teardown() {
	pkill -x workload || true
	clean_up_test
}

# verdict_of_a_stream: runs one on the first core, and prints what "sresctrl job" says.
verdict_of_a_stream() {
	local job

	# shellcheck disable=SC2016 # for the task
	job=$(as alice srun --quiet sh -c 'echo $SLURM_JOB_ID; exec workload loop 4000000 150') || return
	await_accounting "$job"
	as alice sresctrl job --json "$job" | jq --raw-output .verdict
}

@test "pasting what setup prints leads to right verdicts" {
	local missing

	[[ -d /var/lib/packages && $TESTBED_UNMEASURED == true && $TESTBED_ACCOUNTING == true ]] ||
		skip "needs tools/testbed --packaged --accounting --cache-model --unmeasured"
	sed -i '/^AccountingStorageTRES=/d; /^JobAcctGather/d' /etc/slurm/slurm.conf
	cluster restart
	[[ ! -s /etc/slurm/plugstack.conf && ! -e /etc/slurm/resctrl.yaml ]]

	dpkg --install /var/lib/packages/*.deb
	run -1 as alice sresctrl setup
	missing=$output
	sed '/^$/q' <<<"$missing" >>/etc/slurm/slurm.conf
	sed '1,/^$/d' <<<"$missing" >>/etc/slurm/plugstack.conf
	cluster restart slurmctld
	cluster restart slurmd
	as alice sresctrl setup

	wait_for grep -q '"memory_bandwidth"' "$LEDGER/nodes/node1"
	sresctrl health
	run -1 sresctrl setup --scheduling
	assert_contains "$output" "node1, set $(sresctrl info --slurm-conf | grep -o 'Gres=.*')"
	assert_matches "$(verdict_of_a_stream)" '^(alone|no_sign|at_limit)$'

	# The hog has the cores next to the first, in the same memory domain.
	start_job first
	as bob srun --quiet --ntasks=3 workload loop 4000000 1000000 </dev/null &>/dev/null 3>&- &
	wait_for prints 3 pgrep -cx workload
	release_job first
	assert_equal "$(verdict_of_a_stream)" crowded
}
