# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# For the tests of a sick node: making faults, mending them, and batch jobs.
# Needs resctrl.bash and promises.bash.

FROZEN=/mnt/frozen

# submit [SBATCH_OPTION...]: prints the id of alice's job. Its output is kept
# across a requeue, and by default it prints its control group.
submit() {
	as alice sbatch --parsable --open-mode=append --output=%j.out \
		--wrap='head -n 1 /proc/self/cpu_resctrl_groups' "$@"
}

batch_output() {
	cat "/home/alice/$1.out"
}

# state_of JOB: "STATE RESTARTS"
state_of() {
	[[ $(scontrol --oneliner show job "$1") =~ JobState=([A-Z_]+).*Restarts=([0-9]+) ]] &&
		echo "${BASH_REMATCH[1]} ${BASH_REMATCH[2]}"
}

_is_at_rest() {
	state=$(state_of "$1")
	[[ $state == 'PENDING '[1-9]* || $state == COMPLETED* || $state == FAILED* ]]
}

# assert_outcome JOB 'STATE RESTARTS': once it has ended or been requeued.
assert_outcome() {
	local state

	wait_for _is_at_rest "$1"
	assert_equal "$state" "$2" || fail "$(batch_output "$1")"
}

_has_ended() {
	state=$(state_of "$1")
	# Slurm lets a requeued job wait for two minutes.
	[[ $state != PENDING* ]] || scontrol update "job=$1" starttime=now || true
	[[ $state == COMPLETED* || $state == FAILED* ]]
}

# assert_runs_again JOB: a requeued job completes.
assert_runs_again() {
	local state

	wait_for _has_ended "$1"
	assert_equal "$state" 'COMPLETED 1' || fail "$(batch_output "$1")"
}

drain_reason() {
	sinfo --noheader --list-reasons --nodes="${1-node1}" --format=%E
}

is_drained() {
	[[ $(drain_reason "$@") ]]
}

resume_nodes() {
	local node

	for node in $(sinfo --noheader --Node --states=drain --format=%N | sort -u); do
		scontrol update "nodename=$node" state=resume
	done
}

# slurmd may be reading it just now.
unmount_resctrl() {
	wait_for umount "$R"
}

mount_resctrl() {
	[[ -d $R/info ]] || mount -t resctrl resctrl "$R"
}

# make_freezable: a filesystem at FROZEN, which fsfreeze can make hang for good.
make_freezable() {
	modprobe --all loop ext4
	truncate -s 8M /tmp/frozen.img
	mkfs.ext4 -qF /tmp/frozen.img
	mount -o loop,X-mount.mkdir /tmp/frozen.img "$FROZEN"
}

# Undoes all of the above.
mend_node() {
	release_lock
	if mountpoint -q "$FROZEN"; then
		fsfreeze --unfreeze "$FROZEN" 2>/dev/null || true
		umount --lazy "$FROZEN"
	fi
	rm -f /var/lib/slurm-resctrl/disabled
	rmdir "$R"/theirs* 2>/dev/null || true
	mount_resctrl
	clean_up_test
	resume_nodes
}

# manual_block HEADING: the first sh block below it in the administrators' guide.
manual_block() {
	awk -v heading="$1" '
		$0 == heading { below = 1 }
		inside && /^```$/ { exit }
		inside { print }
		below && /^```sh$/ { inside = 1 }' doc/administrators.md | grep .
}
