# shellcheck shell=bash
# SPDX-License-Identifier: GPL-2.0-or-later
# The emulated machine: its shapes, its silicon, and QEMU's command line.

: "${cache:?}" "${scratch:?}" "${checkout:?}"

# Only this QEMU lets a plugin write registers.
readonly QEMU_PACKAGES=(
	{qemu-system-x86,qemu-system-common,qemu-system-data,seabios}/trixie-backports
)
readonly GUEST_MEMORY_MB=4096

# describe_hardware NAME: sets sockets, cores (a socket), threads (a core),
# numa_nodes (a socket), cpu (QEMU's model) and silicon (the arguments of our
# plugin, if it is needed).
describe_hardware() {
	numa_nodes=1
	case $1 in
	icelake)
		sockets=2 cores=4 threads=1 cpu=Icelake-Server,level=0x14
		silicon=vendor=intel,l3_cpus=4,ways=12,io_ways=0xc00,closids=15
		;;
	sapphire)
		sockets=2 cores=2 threads=2 cpu=Icelake-Server,level=0x14,model=143
		silicon=vendor=intel,l3_cpus=4,ways=15,io_ways=0x6000,closids=15
		silicon+=,l2_cpus=2,l2_closids=8
		;;
	granite)
		sockets=2 cores=6 threads=1 numa_nodes=3
		cpu=Icelake-Server,level=0x14,model=173
		silicon=vendor=intel,l3_cpus=6,ways=16,io_ways=0xc000,closids=15
		silicon+=,rmids=288,sparse=1,snc_nodes=$numa_nodes
		;;
	genoa | turin)
		sockets=2 cores=6 threads=1
		cpu=EPYC-Milan,level=0x10,xlevel=0x80000020,model=17
		silicon=vendor=amd,l3_cpus=2,ways=16,closids=16
		[[ $1 == genoa ]] || silicon+=,rmids=1024,counters=32
		;;
	genoa-nps2)
		sockets=2 cores=8 threads=1 numa_nodes=2
		cpu=EPYC-Milan,level=0x10,xlevel=0x80000020,model=17
		silicon=vendor=amd,l3_cpus=2,ways=16,closids=16
		;;
	none)
		sockets=1 cores=4 threads=1 cpu=Icelake-Server silicon=
		;;
	*) return 1 ;;
	esac
	silicon+=${silicon:+,core_cpus=$threads,memory_cpus=$((cores * threads / numa_nodes))}
}

# No binary package has the header, and it must match the QEMU that runs.
_fetch_plugin_header() {
	local directory=$1

	say "fetching QEMU's plugin header"
	quietly apt_get "$TOOLS_SUITE" "$(inside "$directory")" source \
		--download-only qemu/trixie-backports
	quietly in_root "$TOOLS_SUITE" "$(inside "$directory")" sh -c \
		'tar -xOf qemu_*.orig.tar.xz --occurrence=1 --wildcards \
			"*/include/plugins/qemu-plugin.h" >qemu-plugin.h'
	rm "$directory"/qemu_*
}

# Sets silicon_cflags, with which the plugin compiles in the tools' root.
prepare_silicon_headers() {
	local flag

	need_packages "$TOOLS_SUITE" gcc libc6-dev pkg-config xz-utils \
		libglib2.0-dev "${QEMU_PACKAGES[@]}"
	cached "$cache/qemu-include" _fetch_plugin_header
	silicon_cflags=(-Wall -Wextra -Werror -isystem /cache/qemu-include)
	for flag in $(in_root "$TOOLS_SUITE" / pkg-config --cflags glib-2.0); do
		silicon_cflags+=("${flag/#-I/-isystem}")
	done
}

_compile_silicon() {
	local directory=$1

	say "compiling the emulated silicon"
	cp "$checkout"/testsuite/testbed/silicon/*.[ch] "$directory"
	quietly in_root "$TOOLS_SUITE" "$(inside "$directory")" \
		sh -c 'gcc "$@" ./*.c' - "${silicon_cflags[@]}" -O2 -shared -fPIC \
		-fvisibility=hidden -o silicon.so
}

# Sets silicon_plugin, its path in the tools' root.
prepare_silicon() {
	local version

	prepare_silicon_headers
	version=$(cat "$checkout"/testsuite/testbed/silicon/*.[ch] | cksum)
	cached "$cache/silicon/${version%% *}" _compile_silicon
	silicon_plugin=/cache/silicon/${version%% *}/silicon.so
}

# add_share TAG DIRECTORY [OPTIONS]: offers a directory to the guest over 9p.
add_share() {
	local options=security_model=passthrough,multidevs=remap,${3-readonly=on}

	qemu+=(-fsdev "local,id=$1,path=$(inside "$2"),$options"
		-device "virtio-9p-pci,bus=pcie.0,fsdev=$1,mount_tag=$1")
}

# Two a socket, each pair behind a host bridge on that socket's NUMA node.
add_gpus() {
	local socket gpu

	for ((socket = 0; socket < sockets; socket++)); do
		qemu+=(-device "pxb-pcie,id=bridge$socket,bus=pcie.0,bus_nr=$((64 + 64 * socket)),numa_node=$socket")
		for gpu in $((2 * socket)) $((2 * socket + 1)); do
			qemu+=(-device "pcie-root-port,id=port$gpu,bus=bridge$socket,chassis=$((gpu + 1))"
				-device "virtio-gpu-pci,bus=port$gpu")
		done
	done
}

# new_machine KERNEL KERNEL_ARGS: starts the array qemu, for the hardware that
# was described. The kernel's console is $scratch/console.
new_machine() {
	local kernel=$1 node count=$((sockets * numa_nodes)) cpus=$((cores * threads / numa_nodes))
	local megabytes=$((GUEST_MEMORY_MB / count))
	local arguments=(
		console=ttyS0 quiet panic=-1
		# An emulated CPU stalls whenever the host is busy.
		nowatchdog no_timer_check tsc=reliable
		rcupdate.rcu_cpu_stall_suppress=1
		# These only cost time. With fixed addresses, QEMU translates a
		# program once rather than for every process.
		mitigations=off nokaslr norandmaps init_on_alloc=0 audit=0
		cryptomgr.notests lsm=capability numa_balancing=disable rodata=off
		damon_stat.enabled=0 "$2"
	)

	qemu=(
		qemu-system-x86_64 -nodefaults -no-user-config -display none -no-reboot
		-machine "q35,sata=off,smbus=off,i8042=off" -accel "tcg,thread=multi"
		-cpu "$cpu,check=off,la57=off,erms=off,fsrm=off,smap=off,smep=off"
		-smp "sockets=$sockets,cores=$cores,threads=$threads"
		-m "$((megabytes * count))" -serial file:/scratch/console
		-kernel "/cache/kernels/$kernel/vmlinuz" -initrd /scratch/initramfs
		-append "${arguments[*]}"
	)
	[[ -z $silicon ]] || qemu+=(-plugin "$silicon_plugin,$silicon")
	for ((node = 0; node < count; node++)); do
		qemu+=(-object "memory-backend-ram,id=ram$node,size=${megabytes}M"
			-numa "node,memdev=ram$node,cpus=$((node * cpus))-$((node * cpus + cpus - 1))")
	done
}

_take_guest_place() {
	local count place told=false

	count=$(nproc)
	((count > 1)) || count=2
	exec {guest_place}>/dev/null
	while :; do
		for ((place = 0; place < count; place++)); do
			exec {guest_place}>&-
			exec {guest_place}>"$cache/locks/guest-$place"
			! flock --nonblock "$guest_place" || return 0
		done
		$told || say "waiting for one of $count other guests to end"
		told=true
		sleep 1
	done
}

# Guests beyond one for each core spend their time on their own clock ticks, so
# those of all checkouts queue. The place is held until this run ends.
wait_for_guest_place() {
	locked guests _take_guest_place
}
