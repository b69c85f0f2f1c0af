# SPDX-License-Identifier: GPL-2.0-or-later
# sresctrl setup against a running slurmctld, and finding Slurm's commands.

load lib/cluster
load lib/usage

setup() {
	[[ $TESTBED_EMULATED == false && $TESTBED_ACCOUNTING == true ]] ||
		skip "it needs tools/testbed --scheduler-only --accounting"
	cp /etc/testbed/slurm/{slurm,plugstack}.conf /etc/slurm
}

# configure KEY=VALUE...
configure() {
	set-slurm-conf "$@"
	cluster restart slurmctld
}

lines_to_paste() {
	grep '^[^#]' <<<"$output"
}

@test "it merges ours with what the site has, changes nothing, and is content after the paste" {
	local before lines

	: >/etc/slurm/plugstack.conf
	configure TaskPlugin=affinity AccountingStorageTRES=fs/lustre,ic/llc \
		AcctGatherInterconnectType=acct_gather_interconnect/none
	before=$(cat /etc/slurm/*.conf)
	run -1 as alice sresctrl setup
	assert_equal "$(cat /etc/slurm/*.conf)" "$before"
	assert_matches "$(lines_to_paste)" '^TaskPlugin=task/resctrl,(task/)?affinity
AccountingStorageTRES=fs/lustre,ic/llc,ic/membw,ic/ib,ic/neighbors,ic/crowded,ic/saturated
JobAcctGatherType=jobacct_gather/linux
AcctGatherInterconnectType=acct_gather_interconnect/resctrl
optional spank_resctrl.so$'
	assert_contains "$output" '# The running slurmctld lacks these.'
	assert_contains "$output" 'keep its arguments'
	assert_contains "$output" '# Then restart slurmctld'
	assert_fits "$(grep '^#' <<<"$output")"

	mapfile -t lines < <(lines_to_paste | grep '=')
	configure "${lines[@]}"
	run -1 sresctrl setup --json
	assert_json "$output" '. == {complete: false, slurm_conf: [], node_gres: [], restart: false,
		plugstack_conf: ["optional spank_resctrl.so"], notes: []}'

	echo 'optional spank_resctrl.so' >/run/included.conf
	echo 'include /run/included.conf' >/etc/slurm/plugstack.conf
	run -0 sresctrl setup
	assert_matches "$output" '^# Nothing is missing\..*"sresctrl health"'
	assert_equal "$(lines_to_paste)" ''
}

@test "without slurmdbd it asks for no TRES, with which slurmctld would not start" {
	sed -i '/^AccountingStorage/d' /etc/slurm/slurm.conf
	configure TaskPlugin=resctrl
	run -0 sresctrl setup
	assert_contains "$output" 'no slurmdbd'
}

@test "--scheduling keeps each kind of node's GRES, and guesses no count" {
	local shape='NodeHostname=node1 RealMemory=3000 CoresPerSocket'

	configure GresTypes=fs,mem_bw JobSubmitPlugins=resctrl,partition \
		"NodeName=a[1-2] Port=[7011-7012] $shape=2 Gres=fs:fast:4" \
		"NodeName=b1 Port=7013 $shape=3 State=FUTURE" "NodeName=c1 Port=7014 $shape=3 Gres=mem_bw:100"
	run -1 sresctrl setup --scheduling --json
	if [[ $TESTBED_SLURM == 22.05 ]]; then
		assert_contains "$output" 'Slurm 24.11 or later'
		return
	fi
	assert_json "$output" '(.slurm_conf | index("JobSubmitPlugins=partition,job_submit/resctrl") and
			any(endswith(",gres/mem_bw")) and all(startswith("GresTypes") | not)) and
		(.node_gres | any(contains("of a[1-2], set Gres=fs:fast:4,mem_bw:COUNT")) and
			any(contains("of b1, set Gres=mem_bw:COUNT")) and all(contains("c1") | not))'

	configure SelectTypeParameters=CR_Socket
	run -1 sresctrl setup --scheduling
	assert_contains "$output" 'not whole sockets'
}

@test "ours must be the first task plugin only on 22.05" {
	configure TaskPlugin=task/affinity,task/resctrl
	run -1 sresctrl setup
	if [[ $TESTBED_SLURM == 22.05 ]]; then
		assert_contains "$output" TaskPlugin=task/resctrl,task/affinity
	else
		assert_lacks "$output" TaskPlugin
	fi
}

@test "it says so if slurmctld does not answer" {
	sed 's/^MessageTimeout=.*/MessageTimeout=1\nSlurmctldPort=1\nSlurmctldTimeout=1/' /etc/slurm/slurm.conf >/run/deaf.conf
	SLURM_CONF=/run/deaf.conf run -1 sresctrl setup
	assert_contains "$output" '"scontrol show config" failed'
	assert_lacks "$output" TaskPlugin
}

@test "a service whose PATH lacks Slurm's commands finds them" {
	env -i PATH=/usr/local/sbin "$(command -v sresctrl)" rank --since=now-1hour
}
