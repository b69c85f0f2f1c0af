# SPDX-License-Identifier: GPL-2.0-or-later
# Beside pqos, job_container/tmpfs, and cgroup v1.

load lib/cluster
load lib/resctrl
load lib/promises

teardown() {
	clean_up_test
	restore_cluster
}

pqos_groups() {
	grep '' "$R"/COS*/{schemata,tasks,cpus_list,mode}
}

@test "groups that pqos made are as they were afterwards" {
	local theirs before sleeper

	sleep infinity 3>&- &
	sleeper=$!
	pqos --iface=os --alloc-class='llc:1=0xc00;mba:1=50' --alloc-assoc="pid:1=$sleeper"
	assert_equal "$(groups_of "$sleeper")" 'res:COS1 mon:'
	# It takes every id.
	rmdir "$R"/COS1[0-4]
	theirs=$(pqos_groups)

	# The few ids that are left would be kept for that class.
	site_config 3 | grep -v latency | use_config
	before=$(node_state)
	PROMISED=ways=2,bandwidth=30 launch_job capped -p shared --resctrl=max_cache=2ways,strict
	PROMISED=private=step launch_job private --resctrl=private_cache=2ways,strict
	await_job capped private
	assert_kept 2
	assert_matches "$(job_output private)" 'COS[0-9]'
	sresctrl disable
	sresctrl enable
	release_job capped private
	await_state "$before"

	run -0 sresctrl reset
	assert_contains "$output" 'slurmd on node1 still has task/resctrl'
	cluster stop slurmd
	[[ ! -e $LEDGER && ! -e /var/spool/slurmd/node1/resctrl.yaml ]]
	assert_equal "$(pqos_groups)" "$theirs"
	kill "$sleeper"
	rmdir "$R"/COS*
	cluster start slurmd
}

@test "steps have their limits inside job_container/tmpfs" {
	local before

	mkdir -p /run/containers
	printf '%s\n' AutoBasePath=true BasePath=/run/containers/%n Dirs=/dev/shm \
		EntireStepInNS=true >/etc/slurm/job_container.conf
	use_slurm_conf JobContainerType=job_container/tmpfs
	use_site_config
	before=$(node_state)

	PROMISED=ways=2,bandwidth=30,private=step start_job inside -p shared \
		--resctrl=private_cache=2ways,strict
	[[ ! /proc/${TASK[inside]}/ns/mnt -ef /proc/1/ns/mnt ]]
	[[ ! /proc/$(stepd_of "${JOB[inside]}.0")/ns/mnt -ef /proc/1/ns/mnt ]]
	assert_kept 1
	[[ -r /proc/${TASK[inside]}/root$(task_variable inside SLURM_RESCTRL_GROUP)/mon_data ]]
	release_job inside
	await_state "$before"
}

@test "with cgroup v1, strays and orphans are found through the freezer" {
	local before group stepd

	cluster stop slurmd
	mount -t tmpfs tmpfs /sys/fs/cgroup
	mount -t cgroup -o freezer,X-mount.mkdir freezer /sys/fs/cgroup/freezer
	echo CgroupPlugin=cgroup/v1 >/etc/slurm/cgroup.conf
	use_slurm_conf TaskPlugin=task/resctrl,task/affinity
	use_site_config
	before=$(node_state)

	start_job old -p shared --resctrl=max_cache=2ways
	group=$(groups_of "${TASK[old]}")
	stepd=$(pgrep -f "^slurmstepd: \\[${JOB[old]}.0\\]")
	rmdir "$(control_of old)"
	wait_for prints "$group" groups_of "${TASK[old]}"
	assert_equal "$(groups_of "$stepd")" 'res:/ mon:'

	kill -KILL "$stepd"
	wait_for slurmd_logged "step node1.${JOB[old]}.0 has lost its slurmstepd"
	assert_equal "$(groups_of "${TASK[old]}")" "$group"
	kill -KILL "${TASK[old]}"
	cancel_all_jobs
	await_state "$before"

	cluster stop slurmd
	# Slurm's cgroup/v2 refuses to start while the hierarchy lingers.
	wait_for find /sys/fs/cgroup/freezer -mindepth 1 -depth -type d -delete
	wait_for grep -Eq '^freezer\s+[0-9]+\s+1\s' /proc/cgroups
	umount /sys/fs/cgroup/freezer /sys/fs/cgroup
	wait_for not grep -q freezer /proc/self/cgroup
}
