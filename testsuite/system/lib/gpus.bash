# SPDX-License-Identifier: GPL-2.0-or-later
# For tests under --gpus: GPUs 0 and 1 are near CPUs 0-3, and 2 and 3 near 4-7.
# Needs resctrl.bash.

# control_group NAME: of the job's task; / is the root.
control_group() {
	local group

	group=$(control_of "$1") group=${group#"$R"} group=${group#/}
	echo "${group:-/}"
}

# values_of GROUP RESOURCE: like "0=100;1=30", without the padding of older kernels.
values_of() {
	tr -d ' ' <"$R/$1/schemata" | sed -En "s/=0+([^;])/=\\1/g; s/^$2://p"
}
