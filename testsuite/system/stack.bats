# SPDX-License-Identifier: GPL-2.0-or-later
# What sites run beside Slurm: MPI's launchers, containers, ssh into a job,
# auth/slurm and slurmrestd. In each, tasks have their limits and a record.
# shellcheck disable=SC2016 # $ is for jq and the tasks
# shellcheck disable=SC2030,SC2031 # each test sets job for itself

load lib/cluster
load lib/resctrl
load lib/promises
load lib/faults
load lib/usage

LIMITS=max_cache=2ways,max_bandwidth=50%

setup_file() {
	[[ -x /usr/sbin/slurmrestd && $TESTBED_NODES -gt 1 ]] ||
		skip "needs the options of the suite 'stack'"
	use_usage_log 'classes: [{name: background, max_bandwidth: 80%}]' \
		'rules: [{when: {partition: shared}, class: background}]'
}

setup() {
	HELD=/tmp/held.$BATS_TEST_NUMBER.$$
	install -m 666 /dev/null "$HELD"
}

teardown() {
	[[ -z ${server-} ]] || kill "$server"
	mend_node
}

# await_tasks COUNT: until so many run "hold $HELD". Sets tasks to their pids as
# the host sees them, since a container has its own.
await_tasks() {
	wait_for lines_reach "$1" "$HELD"
	mapfile -t tasks < <(pgrep -f "^/bin/bash [^ ]*hold $HELD\$")
	assert_equal "${#tasks[@]}" "$1"
}

# assert_limited PID: its group has LIMITS in the L3 of its first CPU.
assert_limited() {
	local group domain

	# shellcheck disable=SC2034 # resctrl.bash reads it
	TASK['judged']=$1
	group=$(control_of judged) domain=$(domain_of judged)
	assert_equal "$(ways_of judged) ways, $(value_in "$group" MB "$domain")%" '2 ways, 50%'
}

# assert_tasks JOB NODE.STEP...: the held tasks are limited, and one is in the
# monitoring group of each of those. Then they exit.
assert_tasks() {
	local job=$1 pid group places=()

	shift
	await_tasks $#
	for pid in "${tasks[@]}"; do
		assert_limited "$pid"
		group=$(groups_of "$pid")
		group=${group##*mon:slurm.}
		places+=("${group/".$job."/.}")
	done
	assert_equal "$(printf '%s\n' "${places[@]}" | sort | xargs)" "$*"
	kill -USR1 "${tasks[@]}"
}

_is_recorded() {
	[[ -e $USAGE_LOG && $(logged "$1" "any(\"\(.node).\(.step)\" == \"$2\")") == true ]]
}

# assert_recorded JOB NODE.STEP...: each has one record, with LIMITS and traffic.
assert_recorded() {
	local job=$1 place

	shift
	for place; do
		wait_for _is_recorded "$job" "$place"
		assert_json "$(logged "$job" .)" 'map(select("\(.node).\(.step)" == $place)) |
			length == 1 and (.[0] | .memory_bytes > 0 and .limits.enforced and
				any(.limits.given.cache[]; .ways == 2) and
				any(.limits.given.bandwidth[]; .percent == 50))' --arg place "$place"
	done
}

# submit_script SCRIPT [SBATCH_OPTION...]: with LIMITS. Sets job.
submit_script() {
	job=$(submit "--resctrl=$LIMITS" "${@:2}" --wrap "$1")
}

# assert_ranks_meet pmix|pmi2
assert_ranks_meet() {
	submit_script "srun --mpi=$1 pmi_rank $1 sh -c 'echo rank \$MET_AS_RANK; exec hold $HELD'" \
		-N2 --ntasks-per-node=2
	assert_tasks "$job" node1.0 node1.0 node2.0 node2.0
	assert_outcome "$job" 'COMPLETED 0'
	assert_equal "$(batch_output "$job" | grep ^rank | sort | xargs)" 'rank 0 rank 1 rank 2 rank 3'
	assert_recorded "$job" node1.0 node2.0
}

@test "ranks that meet by PMIx" {
	# Slurm's plugin fails if two nodes make its directory at the same moment.
	mkdir -p /tmp/node{1,2}
	use_slurm_conf TmpFS=/tmp/%n
	assert_ranks_meet pmix
}

@test "ranks that meet by PMI-2" {
	assert_ranks_meet pmi2
}

@test "MPICH's mpirun starts all ranks in one step, also on the first node" {
	submit_script "mpirun.mpich hold $HELD" -N2 --ntasks-per-node=2
	assert_tasks "$job" node1.0 node1.0 node2.0 node2.0
	assert_outcome "$job" 'COMPLETED 0'
	assert_recorded "$job" node1.0 node2.0
}

# make_bundle DIRECTORY [PATH...]: a container of alice's that has the guest's
# programs, a sysfs of its own, and those paths of the host.
make_bundle() {
	local bundle=$1

	shift
	install -d -o alice "$bundle" "$bundle/rootfs"
	ln -s usr/{bin,lib,lib64} "$bundle/rootfs"
	as alice crun spec --rootless --bundle "$bundle"
	jq --argjson id "$(id -u alice)" '.process.terminal = false | .root.readonly = false |
		.linux.uidMappings = [{containerID: 0, hostID: $id, size: 1}] |
		.linux.gidMappings = .linux.uidMappings |
		.linux.namespaces = [{type: ("user", "mount", "pid", "network", "ipc", "uts")}] |
		.mounts = [
			{destination: "/proc", type: "proc", source: "proc"},
			{destination: "/dev", type: "tmpfs", source: "tmpfs"},
			{destination: "/sys", type: "sysfs", source: "sysfs", options: ["ro"]},
			($ARGS.positional[] | {destination: ., source: ., options: ["rbind"]})
		]' "$bundle/config.json" --args /usr /src /run/never "$HELD" "$@" >"$bundle/new.json"
	mv "$bundle"/{new,config}.json
}

@test "a container under crun, which sees its counters only if resctrl is bound" {
	local crun='crun --rootless=true --root=/tmp/crun.%u' id=%n.%u.%j.%s.%t
	local look='cat $SLURM_RESCTRL_GROUP/mon_data/mon_L3_00/mbm_total_bytes'

	printf '%s\n' "RunTimeQuery=\"$crun state $id\"" "RunTimeKill=\"$crun kill -a $id\"" \
		"RunTimeDelete=\"$crun delete --force $id\"" \
		"RunTimeRun=\"$crun run --bundle %b $id\"" >/etc/slurm/oci.conf
	cluster restart slurmd
	make_bundle /tmp/plain
	make_bundle /tmp/bound "$R"

	submit_script "srun --container=/tmp/plain $(command -v hold) $HELD"
	await_tasks 1
	[[ ! /proc/${tasks[0]}/ns/mnt -ef /proc/self/ns/mnt ]]
	assert_tasks "$job" node1.0
	assert_outcome "$job" 'COMPLETED 0'
	assert_recorded "$job" node1.0

	run -1 as alice srun --quiet --container=/tmp/plain /bin/sh -c "$look"
	assert_matches "$output" "$R/mon_groups/slurm.*No such file"
	run -0 as alice srun --quiet --container=/tmp/bound /bin/sh -c "$look"
	assert_matches "$output" '^[0-9]+$'
}

# On the guest's loopback, for alice's key. Sets server.
start_sshd() {
	echo 'sshd:x:990:65534::/run/sshd:/usr/sbin/nologin' >>/etc/passwd
	mkdir -p /run/sshd
	ssh-keygen -q -t ed25519 -N '' -f /run/host_key
	as alice ssh-keygen -q -t ed25519 -N '' -f key
	echo "127.0.0.1 $(</run/host_key.pub)" >/etc/ssh/ssh_known_hosts
	printf '%s\n' 'auth required pam_permit.so' 'session required pam_permit.so' \
		'account required pam_slurm_adopt.so nodename=node1' >/etc/pam.d/sshd
	printf '%s\n' 'ListenAddress 127.0.0.1' 'HostKey /run/host_key' 'UsePAM yes' \
		'AuthorizedKeysFile key.pub' 'PasswordAuthentication no' \
		'KbdInteractiveAuthentication no' >/run/sshd_config
	/usr/sbin/sshd -D -e -f /run/sshd_config 3>&- &
	server=$!
	wait_for test -s /run/sshd.pid
}

@test "an ssh session that pam_slurm_adopt gives to a job" {
	local ssh=(as alice ssh -n -i key -o BatchMode=yes 127.0.0.1) session

	start_sshd
	run -255 "${ssh[@]}" true
	assert_contains "$output" 'no active jobs'

	job=$(allocate --nodelist=node1 "--resctrl=$LIMITS")
	wait_for stepd_of "$job.extern"
	"${ssh[@]}" "exec $(command -v hold) $HELD" 3>&- &
	session=$!
	assert_tasks "$job" node1.extern
	wait "$session"
	scancel "$job"
	assert_recorded "$job" node1.extern
}

@test "a job from slurmrestd, with the option in its environment" {
	local socket=/home/alice/rest.socket request answer

	setpriv --reuid=alice --regid=alice --init-groups \
		slurmrestd -a rest_auth/local -s slurmctld "unix:$socket" 3>&- &
	server=$!
	wait_for test -S "$socket"
	request=$(jq -n --arg script $'#!/bin/sh\n'"hold $HELD & srun hold $HELD; wait" \
		--arg limits "$LIMITS" '{job: {$script, current_working_directory: "/home/alice",
			nodes: "1", environment: ["PATH=" + env.PATH,
				"_SLURM_SPANK_OPTION_resctrl_resctrl=" + $limits]}}')
	answer=$(as alice curl --silent --show-error --unix-socket "$socket" --json "$request" \
		http://localhost/slurm/v0.0.40/job/submit)
	assert_json "$answer" '.errors == []'
	job=$(jq .job_id <<<"$answer")
	assert_tasks "$job" node1.0 node1.batch
	assert_recorded "$job" node1.0 node1.batch
}

# The last, since only the end of the file brings munge back. To drain and requeue,
# slurmstepd must prove to slurmctld who it is.
@test "auth/slurm in place of munge, and a drain under it" {
	cluster stop
	head -c 1024 /dev/urandom | install -m 600 -o slurm /dev/stdin /etc/slurm/slurm.key
	install -d -o slurm /run/slurmctld
	set-slurm-conf AuthType=auth/slurm CredType=cred/slurm
	cluster start
	assert_matches "$(scontrol show config)" 'AuthType *= auth/slurm'

	submit_script "srun hold $HELD" -N2 --partition=shared
	assert_tasks "$job" node1.0 node2.0
	assert_outcome "$job" 'COMPLETED 0'
	assert_recorded "$job" node1.0 node2.0
	assert_json "$(logged "$job" .)" 'all(.class == "background")'

	unmount_resctrl
	job=$(submit --partition=shared --nodelist=node1)
	assert_outcome "$job" 'PENDING 1'
	wait_for is_drained
	assert_contains "$(drain_reason)" 'resctrl is not mounted'
}
