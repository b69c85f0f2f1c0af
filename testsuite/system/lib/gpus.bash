# SPDX-License-Identifier: GPL-2.0-or-later
# For tests under --gpus: GPUs 0 and 1 are near CPUs 0-3, and 2 and 3 near 4-7.

RESCTRL=/sys/fs/resctrl

# control_group NAME: of the job's task; / is the root.
control_group() {
	local group

	read -r group <"/proc/${TASK[$1]}/cpu_resctrl_groups"
	group=${group#res:}
	[[ $group == / ]] || group=${group#/}
	echo "$group"
}

# values_of GROUP RESOURCE: like "0=100;1=30", without the padding of older kernels.
values_of() {
	tr -d ' ' <"$RESCTRL/$1/schemata" | sed -En "s/=0+([^;])/=\\1/g; s/^$2://p"
}
