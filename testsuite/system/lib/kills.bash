# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Killing a step's daemon after each of its writes, beside steps that must not
# suffer.

start_bystanders() {
	PROMISED=$BACKGROUND launch_job capped -p shared
	PROMISED=private=step launch_job private --resctrl=private_cache=2ways,strict
	await_job capped private
	assert_equal "$(domain_of capped) $(domain_of private)" '0 0'
}

# kill_at_every_write JOB FUNCTION: "FUNCTION STEP" runs a step of the job that has
# private ways and a frequency. Each is killed one write later than the one
# before, until one gets through.
kill_at_every_write() {
	local step state killer launcher status write writes='' log=$BATS_TEST_TMPDIR/killer

	state=$(node_state)
	install -m 666 /dev/null /tmp/ran
	for ((step = 0; ; step++)); do
		: >"$log"
		kill_at "$1.$step" $((step + 1)) referee once >"$log" 3>&- &
		killer=$!
		wait_for test -s "$log"
		"$2" "$step" &>"$log.step" </dev/null 3>&- &
		launcher=$!
		status=0
		wait "$killer" || status=$?
		((status != 3)) || break
		((status == 0)) || fail "at write $((step + 1)):" "$(<"$log")"
		writes+=$(<"$log")

		# An srun whose slurmstepd was killed does not end by itself.
		pkill -KILL -f "^srun --jobid=$1 " || true
		# This has slurmd look at once.
		: >>/etc/slurm/resctrl.yaml
		await_state "$state" || fail "after write $((step + 1)):" "$(<"$log")"
		assert_kept 2
	done
	wait "$launcher" || fail "$(<"$log.step")"
	await_state "$state"
	assert_lacks "$(</tmp/ran)" BROKEN
	for write in "rename to $LEDGER/steps/" "mkdir $R/slurm-group." "write $R/schemata" \
		/tasks /scaling_governor "remove $R/slurm-group." "remove $LEDGER/steps/"; do
		assert_contains "$writes" "$write"
	done
	echo "# killed after each of $step writes" >&3
}
