# SPDX-License-Identifier: GPL-2.0-or-later
# The test bed is what doc/testing.md says, whatever the plugin does.

load lib/cluster

R=/sys/fs/resctrl

setup_file() {
	[[ $TESTBED_HARDWARE == none || -d $R/info ]] || mount -t resctrl resctrl $R
}

teardown() {
	[[ ! -d $R/probe ]] || rmdir $R/probe
	clean_up_test
}

# schemata_line RESOURCE: the root group's, without padding.
schemata_line() {
	local line

	while read -r line; do
		[[ $line != "$1:"* ]] || echo "${line// /}"
	done <$R/schemata
}

# in_probe COMMAND...: runs it on CPU 1, in the group "probe".
in_probe() (
	local self=$BASHPID

	taskset -pc 1 "$self" >/dev/null
	echo "$self" >$R/probe/tasks
	exec "$@"
)

@test "the CPUs have their shape" {
	local -A shapes=([icelake]='2:4:1' [sapphire]='2:2:2' [granite]='2:6:1'
		[genoa]='2:6:1' [genoa-nps2]='2:8:1' [turin]='2:6:1' [none]='1:4:1')

	assert_matches "$(slurmd -C)" \
		'SocketsPerBoard=([0-9]+) CoresPerSocket=([0-9]+) ThreadsPerCore=([0-9]+)'
	assert_equal "${BASH_REMATCH[1]}:${BASH_REMATCH[2]}:${BASH_REMATCH[3]}" \
		"${shapes[$TESTBED_HARDWARE]}"

	case $TESTBED_HARDWARE in
	icelake | sapphire | granite)
		assert_matches "$(</sys/devices/system/cpu/cpu0/cpufreq/scaling_driver)" \
			'^intel_(pstate|cpufreq)$'
		;;
	*) [[ ! -e /sys/devices/system/cpu/cpu0/cpufreq ]] ;;
	esac
}

@test "resctrl has its shape" {
	case $TESTBED_HARDWARE in
	icelake)
		assert_equal "$(schemata_line L3) $(schemata_line MB)" \
			'L3:0=fff;1=fff MB:0=100;1=100'
		assert_equal "$(<$R/info/L3/shareable_bits)" c00
		assert_equal "$(<$R/info/L3/num_closids)" 15
		;;
	sapphire)
		assert_equal "$(schemata_line L3) $(schemata_line L2)" \
			'L3:0=7fff;1=7fff L2:0=ffff;1=ffff;2=ffff;3=ffff'
		assert_equal "$(<$R/info/L3/shareable_bits)" 6000
		assert_equal "$(<$R/info/L2/num_closids)" 8
		;;
	granite)
		assert_equal "$(schemata_line L3)" 'L3:0=ffff;1=ffff'
		assert_equal "$(</sys/devices/system/node/has_cpu)" 0-5
		assert_equal "$(<$R/info/L3/shareable_bits)" c000
		;;
	genoa | turin)
		assert_equal "$(schemata_line L3)" \
			'L3:0=ffff;1=ffff;2=ffff;4=ffff;5=ffff;6=ffff'
		assert_contains "$(schemata_line MB)" 'MB:0=2048;'
		assert_equal "$(<$R/info/L3/num_closids)" 16
		;;
	genoa-nps2)
		assert_equal "$(schemata_line L3 | tr -d =f)" 'L3:0;1;2;3;4;5;6;7'
		assert_equal "$(</sys/devices/system/node/node1/cpulist)" 4-7
		;;
	none) assert_lacks "$(</proc/filesystems)" resctrl ;;
	esac
}

@test "a group's limits reach the registers, and its tasks move its counters" {
	local closid counters=$R/probe/mon_data/mon_L3_00 before unused=0

	[[ $TESTBED_HARDWARE != none ]] || skip "this hardware has no resctrl"
	mkdir $R/probe
	printf 'L3:0=1c\nMB:0=30\n' >$R/probe/schemata

	closid=$(($(in_probe read-msr 0xc8f) >> 32))
	((closid > 0))
	assert_equal "$(read-msr $((0xc90 + closid)) 1)" $((0x1c))
	if [[ $TESTBED_HARDWARE == @(genoa*|turin) ]]; then
		assert_equal "$(read-msr $((0xc0000200 + closid)) 1)" 30
		unused=Unavailable
	else
		assert_equal "$(read-msr $((0xd50 + closid)) 1)" $((100 - 30))
	fi

	before=$(<$counters/mbm_total_bytes)
	in_probe head -c 1M /dev/zero >/dev/null
	(($(<$counters/mbm_total_bytes) > before))
	(($(<$counters/mbm_local_bytes) < $(<$counters/mbm_total_bytes)))
	(($(<$counters/llc_occupancy) > 0))
	assert_equal "$(<$R/probe/mon_data/mon_L3_01/mbm_total_bytes)" $unused
}

@test "a held job runs as its user, on one core, until it is released" {
	AS=bob start_job held --partition=shared
	assert_equal "$(task_variable held SLURM_JOB_PARTITION)" shared
	assert_equal "$(stat -c %U "/proc/${TASK[held]}")" bob
	assert_matches "$(<"/proc/${TASK[held]}/status")" \
		$'Cpus_allowed_list:\t(0|0-1)\n'
	release_job held

	[[ $TESTBED_ACCOUNTING == false ]] ||
		wait_for prints 'bob|users|COMPLETED' sacct -nPX -j "${JOB[held]}" \
			--format=user,account,state
}

@test "each socket has two GPUs" {
	[[ $TESTBED_GPUS == true ]] || skip "this boot has no --gpus"
	assert_equal "$(cat /sys/bus/pci/devices/*/drm/renderD*/device/numa_node)" \
		$'0\n0\n1\n1'
	assert_contains "$(sinfo -h -n node1 -o %G)" 'gpu:4(S:0-1)'
}

@test "the InfiniBand port is up" {
	[[ $TESTBED_INFINIBAND == true ]] || skip "this boot has no --infiniband"
	assert_equal "$(</sys/class/infiniband/rxe0/ports/1/state)" '4: ACTIVE'
}
