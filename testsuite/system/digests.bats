# SPDX-License-Identifier: GPL-2.0-or-later
# A step goes by the digests, but never by one that is stale or damaged.

load lib/cluster
load lib/resctrl

PATH+=:/src/testsuite/bench

# slurmd would renew the digests, and so hide a stale one.
setup_file() {
	cluster stop slurmd
}

teardown_file() {
	rm -f "$LEDGER/nodes/bench"
	cluster start slurmd
}

# Prints the L3 masks of a step with four ways.
masks_of_step() {
	step 4 /bin/grep -ho 'L3:.*' "$R/slurm-group.1/schemata"
}

@test "a step reads neither info/ nor the record of every job" {
	step jobs 40 /usr/bin/strace -qq -e trace=openat -o /tmp/opened step 4 /bin/true
	assert_contains "$(</tmp/opened)" "$LEDGER/digests/jobs"
	assert_lacks "$(</tmp/opened)" /resctrl/info/
	(($(grep -c "$LEDGER/jobs/bench" /tmp/opened) < 40))
}

@test "a job's record that has been replaced is read again" {
	run -1 step jobs 20 /bin/sh -c "cd $LEDGER/jobs && cp bench.10000001 /tmp/record &&
		echo garbage >.new && mv .new bench.10000001 && step 4 /bin/true
		mv /tmp/record .new && mv .new bench.10000001 && exit 1"
	assert_contains "$output" "cannot understand $LEDGER/jobs/bench.10000001"
}

@test "damaged digests are passed over" {
	step jobs 20 /bin/sh -c "printf XXXXXXXX |
		dd of=$LEDGER/digests/jobs bs=1 seek=300 conv=notrunc &&
		truncate -s 100 $LEDGER/digests/hardware && step 4 /bin/true"
}

@test "a domain that goes and comes is seen at once" {
	[[ $TESTBED_HARDWARE == icelake ]] || skip "takes icelake's second socket away"
	assert_matches "$(masks_of_step)" '^L3:0=0*f;1=0*f$'
	set_online 0 4 5 6 7
	run masks_of_step
	set_online 1 4 5 6 7
	assert_matches "$output" '^L3:0=0*f$'
	assert_matches "$(masks_of_step)" '^L3:0=0*f;1=0*f$'
}
