# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Configures Slurm in the guest, for low latency, and starts it.

: "${sockets:?}" "${cores:?}" "${threads:?}" "${nodes:?}" "${task_plugins?}"
: "${gpus:?}" "${accounting:?}" "${slurm_plugins:?}" "${slurm_conf[*]-}"
: "${scheduling:?}" "${emulated:?}" "${slurm:?}"

readonly SHARDS_PER_GPU=4

gpu_gres() {
	echo "gpu:$((2 * sockets)),shard:$((2 * sockets * SHARDS_PER_GPU))"
}

slurm_settings() {
	local node gres=''

	printf '%s\n' \
		ClusterName=testbed \
		SlurmctldHost=node1 \
		SlurmUser=slurm \
		StateSaveLocation=/var/spool/slurmctld \
		SlurmdSpoolDir=/var/spool/slurmd/%n \
		SlurmctldPidFile=/run/slurm/slurmctld.pid \
		SlurmdPidFile=/run/slurm/slurmd-%n.pid \
		SlurmctldLogFile=/var/log/slurm/slurmctld.log \
		SlurmdLogFile=/var/log/slurm/slurmd-%n.log \
		"TaskPlugin=$task_plugins" \
		ProctrackType=proctrack/cgroup \
		PrologFlags=Contain \
		SelectType=select/cons_tres \
		SelectTypeParameters=CR_Core \
		CpuFreqGovernors=Conservative,OnDemand,Performance,PowerSave,SchedUtil,UserSpace \
		SchedulerType=sched/builtin \
		SchedulerParameters=batch_sched_delay=0,sched_min_interval=1,sched_interval=3 \
		MpiDefault=none \
		MailProg=/bin/true \
		ReturnToService=2 \
		KillWait=2 \
		MessageTimeout=60
	if $gpus; then
		echo GresTypes=gpu,shard
		gres=" Gres=$(gpu_gres)"
	fi
	! $accounting || accounting_settings
	for ((node = 1; node <= nodes; node++)); do
		echo "NodeName=node$node NodeHostname=node1 Port=$((7000 + node))" \
			"Sockets=$sockets CoresPerSocket=$cores" \
			"ThreadsPerCore=$threads RealMemory=3000$gres"
	done
	echo "PartitionName=main Nodes=ALL Default=YES"
	echo "PartitionName=shared Nodes=ALL"
}

# In PCI order, which is by socket; the minor numbers are in any order.
gres_settings() {
	local device socket

	for device in /sys/bus/pci/devices/*/drm/renderD*; do
		read -r socket <"${device%/drm/*}/numa_node"
		echo "Name=gpu File=/dev/dri/${device##*/}" \
			"Cores=$((socket * cores))-$((socket * cores + cores - 1))"
	done
	echo "Name=shard Count=$((2 * sockets * SHARDS_PER_GPU))"
}

# A node that knows no bandwidth counts as having 100 GB/s in each memory domain.
scheduling_lines() {
	sresctrl info --slurm-conf --node="$1" 2>/dev/null && return
	mkdir -p /run/assumed
	echo 'memory_bandwidth: 100GB/s' >/run/assumed/resctrl.yaml
	SLURM_CONF=/run/assumed/slurm.conf sresctrl info --slurm-conf --node="$1"
}

# Takes the lines of "sresctrl info --slurm-conf" into those that are there.
add_scheduling() {
	local node line

	# slurmd is left to mount it, with the options of resctrl.yaml.
	mount -t resctrl resctrl /sys/fs/resctrl
	for ((node = 1; node <= nodes; node++)); do
		scheduling_lines "node$node" >/run/lines
		line=$(grep ^NodeName= /run/lines)
		sed -Ei "/^NodeName=node$node /{s/ Gres=/&${line#*Gres=},/; t; s/\$/ ${line#* }/}" \
			/etc/slurm/slurm.conf
	done
	umount /sys/fs/resctrl
	while read -r line; do
		! $gpus || line=${line/GresTypes=/&gpu,shard,}
		[[ $line == NodeName=* ]] || set-slurm-conf "$line"
	done </run/lines
	! $accounting || sed -i '/^AccountingStorageTRES=/s|$|,gres/mem_bw|' /etc/slurm/slurm.conf
}

# Nodes may have any shape, and jobs are held to nothing.
do_without_hardware() {
	local cgroups=disabled

	sed -i '/^PrologFlags=/d' /etc/slurm/slurm.conf
	set-slurm-conf TaskPlugin=task/none ProctrackType=proctrack/linuxproc \
		SlurmdParameters=config_overrides
	! $accounting || set-slurm-conf JobAcctGatherType=jobacct_gather/none
	[[ $slurm != 22.05 ]] || cgroups=cgroup/v1
	echo "CgroupPlugin=$cgroups" >/etc/slurm/cgroup.conf
}

configure_slurm() {
	slurm_settings >/etc/slurm/slurm.conf
	printf '%s\n' CgroupPlugin=cgroup/v2 IgnoreSystemd=yes ConstrainCores=yes \
		>/etc/slurm/cgroup.conf
	! $gpus || gres_settings >/etc/slurm/gres.conf
	: >/etc/slurm/plugstack.conf
	[[ ! -e $slurm_plugins/spank_resctrl.so ]] ||
		echo "optional spank_resctrl.so" >/etc/slurm/plugstack.conf
	[[ ! -e /etc/testbed/resctrl.yaml ]] || cp /etc/testbed/resctrl.yaml /etc/slurm
	! $scheduling || add_scheduling
	$emulated || do_without_hardware
	((${#slurm_conf[@]} == 0)) || set-slurm-conf "${slurm_conf[@]}"
}

start_cluster() {
	local node

	install -d -o slurm -g slurm /var/spool/slurmctld /run/slurm /var/log/slurm
	install -d -o munge -g munge /run/munge
	for ((node = 1; node <= nodes; node++)); do
		mkdir -p "/var/spool/slurmd/node$node"
	done
	# Every daemon and step would load these, to no purpose.
	rm -f /usr/lib/*/hwloc/*.so "$slurm_plugins"/mpi_cray*.so
	[[ ${slurm_conf[*]} == *pmix* ]] || rm -f "$slurm_plugins"/mpi_pmix*.so
	configure_slurm
	setpriv --reuid=munge --regid=munge --clear-groups munged
	! $accounting || start_accounting
	cp -a /etc/slurm /etc/testbed/slurm
	cluster start || {
		tail -n 15 /var/log/slurm/*.log
		return 1
	}
}
