# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# Slurm's accounting in the guest: MariaDB, slurmdbd, and the users' account.

: "${guest:?}" "${gpus:?}"

accounting_settings() {
	local tres=ic/membw,ic/llc,ic/ib,ic/neighbors,ic/crowded,ic/saturated

	! $gpus || tres+=,gres/gpu
	printf '%s\n' \
		AccountingStorageType=accounting_storage/slurmdbd \
		AccountingStorageHost=node1 \
		"AccountingStorageTRES=$tres" \
		AccountingStorageEnforce=associations,qos \
		JobAcctGatherType=jobacct_gather/cgroup \
		JobAcctGatherFrequency=task=2
}

# await_port PORT PID: until something listens there, as long as PID lives.
await_port() {
	until { : <>"/dev/tcp/127.0.0.1/$1"; } 2>/dev/null; do
		kill -0 "$2" || return
		sleep 0.5
	done
}

start_accounting() {
	printf '%s\n' \
		DbdHost=node1 \
		SlurmUser=slurm \
		LogFile=/var/log/slurm/slurmdbd.log \
		PidFile=/run/slurm/slurmdbd.pid \
		MessageTimeout=60 \
		StorageType=accounting_storage/mysql \
		StorageHost=127.0.0.1 \
		StorageUser=slurm >/etc/slurm/slurmdbd.conf
	chown slurm: /etc/slurm/slurmdbd.conf
	chmod 600 /etc/slurm/slurmdbd.conf

	mariadbd --defaults-file="$guest/mariadb.cnf" &>/var/log/slurm/mariadb.log &
	await_port 3306 $!
	cluster start slurmdbd
	sacctmgr --immediate <<-END
		add cluster testbed
		add account users
		add user alice,bob account=users
	END
}
