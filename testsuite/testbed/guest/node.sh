# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What an init system would do for the guest: mounts, network, users, devices.

: "${gpus:?}" "${infiniband:?}" "${unmeasured:?}"

# From the range kept for documentation; the guest has no link to the outside.
readonly ADDRESS=192.0.2.1

add_special_files() {
	mkdir -m 1777 /run/lock
	ln -s /proc/self/fd /dev/fd
	ln -s fd/0 /dev/stdin
	ln -s fd/1 /dev/stdout
	ln -s fd/2 /dev/stderr
	# To sleep on with read -t, since a fork is dear under emulation.
	mkfifo -m 666 /run/never
}

mount_filesystems() {
	local cgroup

	mount -t proc proc /proc
	printf '%s\n' \
		'sysfs /sys sysfs defaults' \
		'cgroup2 /sys/fs/cgroup cgroup2 defaults' \
		'devtmpfs /dev devtmpfs defaults' \
		'devpts /dev/pts devpts X-mount.mkdir,gid=5,mode=620' \
		'tmpfs /dev/shm tmpfs X-mount.mkdir' \
		'tmpfs /run tmpfs mode=755' \
		'tmpfs /tmp tmpfs defaults' \
		'/results/out /out none bind,X-mount.mkdir' >/etc/fstab
	mount --all
	add_special_files

	# Slurm expects what systemd would have made.
	mkdir /sys/fs/cgroup/system.slice
	for cgroup in /sys/fs/cgroup{,/system.slice}; do
		echo +cpuset +cpu +memory +pids >"$cgroup/cgroup.subtree_control"
	done
}

name_host() {
	echo node1 >/proc/sys/kernel/hostname
	printf '%s\n' '127.0.0.1 localhost' "$ADDRESS node1" >/etc/hosts
	: >/etc/resolv.conf
}

# getaddrinfo() finds nothing on a machine that has only loopback.
start_network() {
	name_host
	ip -batch - <<-END
		link set lo up
		link add eth0 type dummy
		address add $ADDRESS/24 dev eth0
		link set eth0 up
	END
}

add_users() {
	local user id=2001

	for user in alice bob; do
		echo "$user:x:$id:$id::/home/$user:/bin/bash" >>/etc/passwd
		echo "$user:x:$id:" >>/etc/group
		echo "$user:*:::::::" >>/etc/shadow
		install -d -o "$id" -g "$id" "/home/$user"
		((id++))
	done
}

# Only one process of a host measures its bandwidth, so with this lock taken the
# node stays without figures, and no test meets a load that it did not start.
prevent_measuring() {
	local lock

	install -m 600 /dev/null /run/slurm-resctrl.measuring
	exec {lock}<>/run/slurm-resctrl.measuring
	# F_OFD_SETLK and F_WRLCK. Under --packaged there is no lock_file.
	perl -e 'fcntl(STDIN, 37, my $all = pack("s x30", 1)) or die $!' <&"$lock"
}

set_up_node() {
	mount_filesystems
	modprobe --all dummy msr
	# Only a passive intel_pstate takes these governors.
	[[ $(</proc/cmdline) != *intel_pstate=passive* ]] ||
		modprobe --all cpufreq_{conservative,ondemand,powersave,userspace}
	start_network
	add_users
	$unmeasured || prevent_measuring
	if $gpus; then
		modprobe virtio_gpu
		chmod 666 /dev/dri/renderD*
	fi
	if $infiniband; then
		modprobe --all ib_uverbs rdma_rxe
		rdma link add rxe0 type rxe netdev eth0
		chmod 666 /dev/infiniband/uverbs*
		ulimit -l unlimited
	fi
}

# Without the emulator the kernel is the host's, so its settings are read-only
# here, and neither its cgroups nor its resctrl can be seen.
set_up_namespaces() {
	local path name minor

	mount -t proc proc /proc
	name_host
	for path in /proc/sys /proc/sysrq-trigger; do
		[[ ! -e $path ]] || mount --bind -o ro "$path" "$path"
	done
	mount -t sysfs -o ro sysfs /sys
	for path in /sys/fs/cgroup /dev /run; do
		mount -t tmpfs -o mode=755 tmpfs "$path"
	done
	mount -t tmpfs tmpfs /tmp
	mount --bind -o X-mount.mkdir /results/out /out
	mkdir -m 1777 /dev/shm
	mount -t devpts -o newinstance,ptmxmode=666,X-mount.mkdir devpts /dev/pts
	ln -s pts/ptmx /dev/ptmx
	for name in null:3 zero:5 random:8 urandom:9; do
		minor=${name#*:}
		mknod -m 666 "/dev/${name%:*}" c 1 "$minor"
	done
	add_special_files
	ip link set lo up
	ip address add "$ADDRESS/32" dev lo
	add_users
}
