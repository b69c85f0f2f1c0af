# SPDX-License-Identifier: GPL-2.0-or-later
# What the kernel shows of groups, read without any code of the product.

R=/sys/fs/resctrl
LEDGER=/run/slurm-resctrl

# groups_of PID: "res:CONTROL mon:MONITOR"
groups_of() {
	local control monitor

	{ read -r control && read -r monitor; } <"/proc/$1/cpu_resctrl_groups"
	echo "$control $monitor"
}

# control_of NAME: the directory of the control group of a job's task.
control_of() {
	local line

	read -r line <"/proc/${TASK[$1]}/cpu_resctrl_groups"
	line=${line#res:}
	[[ $line == / ]] && echo "$R" || echo "$R/$line"
}

# value_in DIRECTORY RESOURCE DOMAIN: a mask in hexadecimal, or a bandwidth.
value_in() {
	local line

	while read -r line; do
		[[ $line == "$2:"* && ";${line#*:}" =~ \;$3=\ *0*([0-9a-f]+) ]] || continue
		echo "${BASH_REMATCH[1]}"
		return 0
	done <"$1/schemata"
	return 1
}

# value_of NAME RESOURCE DOMAIN: the same for a job's task.
value_of() {
	value_in "$(control_of "$1")" "$2" "$3"
}

# domain_of NAME: the L3 domain of the first CPU that a job's task may use.
domain_of() {
	[[ $(<"/proc/${TASK[$1]}/status") =~ Cpus_allowed_list:.([0-9]+) ]] &&
		echo "$(<"/sys/devices/system/cpu/cpu${BASH_REMATCH[1]}/cache/index3/id")"
}

# count_ways MASK
count_ways() {
	local mask=$((16#$1)) count=0

	for (( ; mask; mask &= mask - 1)); do
		count=$((count + 1))
	done
	echo "$count"
}

# ways_of NAME: how many ways a job's task may fill where it runs.
ways_of() {
	count_ways "$(value_of "$1" L3 "$(domain_of "$1")")"
}

# ways_filled NAME...: how many they may fill between them, in L3 domain 0.
ways_filled() {
	local name all=0

	for name; do
		all=$((all | 16#$(value_of "$name" L3 0)))
	done
	count_ways "$(printf %x "$all")"
}

# assert_private NAME [RESOURCE]: no other group has a way that the job has.
assert_private() {
	local resource=${2-L3} own domain ways file other

	own=$(control_of "$1")
	domain=$(domain_of "$1")
	ways=$(value_in "$own" "$resource" "$domain")
	[[ $own != "$R" ]] || fail "job $1 is in the root group" || return
	for file in "$R"/schemata "$R"/*/schemata; do
		[[ $file != "$own/schemata" ]] || continue
		other=$(value_in "${file%/*}" "$resource" "$domain")
		((!(16#$ways & 16#$other))) ||
			fail "$file has $other, and job $1 has $ways" || return
	done
}

# A condition for wait_for: of ours, only standing groups are left.
no_step_groups() {
	local left

	left=$(compgen -G "$R/mon_groups/slurm.*"
		compgen -G "$R/*/mon_groups/slurm.*"
		compgen -G "$R/slurm-group.*"
		compgen -G "$LEDGER/jobs/*"
		compgen -G "$LEDGER/admissions/*"
		compgen -G "$LEDGER/steps/*") || true
	[[ -z $left ]]
}

# set_online 0|1 CPU...
set_online() {
	local cpu

	for cpu in "${@:2}"; do
		echo "$1" >"/sys/devices/system/cpu/cpu$cpu/online"
	done
}

# remount [OPTIONS]: with slurmd stopped, and left so.
remount() {
	cluster stop slurmd
	umount "$R"
	mount -t resctrl ${1:+-o "$1"} resctrl "$R"
}
