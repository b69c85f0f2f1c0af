# SPDX-License-Identifier: GPL-2.0-or-later
# A --resctrl that nothing serves is never ignored in silence; and uninstalling.

load lib/cluster
load lib/resctrl
load lib/promises
load lib/faults

PLUGINS=/usr/lib/x86_64-linux-gnu/slurm-wlm

setup_file() {
	use_site_config
	use_slurm_conf ScronParameters=enable \
		AcctGatherInterconnectType=acct_gather_interconnect/resctrl
	mkdir -p /tmp/removed
}

teardown_file() {
	! compgen -G '/tmp/removed/*' || mv /tmp/removed/* "$PLUGINS"
	restore_cluster
}

@test "scrontab says that it drops the option, and refuses strict" {
	type -P scrontab || skip "Debian 12 does not ship scrontab"
	printf '%s\n' '#SCRON --resctrl=max_cache=1way,strict' '@yearly true' >/tmp/crontab
	run ! as alice scrontab /tmp/crontab
	assert_contains "$output" 'strict cannot be met in #SCRON'
	queue_is_empty

	sed -i s/,strict// /tmp/crontab
	run -0 as alice scrontab /tmp/crontab
	assert_contains "$output" 'this has no effect in #SCRON'
	as alice scrontab -r
}

@test "the manual's steps uninstall the plugin, and users' scripts are still accepted" {
	local job

	manual_block '## Uninstalling' >/tmp/uninstall
	set-slurm-conf 'TaskPlugin=task/cgroup,task/affinity,task/resctrl # and resctrl'
	printf '%s\n' ' JobSubmitPlugins = "resctrl,partition"' \
		'acctgatherinterconnecttype="acct_gather_interconnect/resctrl"' >>/etc/slurm/slurm.conf
	sh -e /tmp/uninstall
	assert_equal "$(grep -i -e resctrl -e JobSubmit /etc/slurm/slurm.conf)" \
		$'TaskPlugin=task/cgroup,task/affinity # and resctrl\n JobSubmitPlugins = "partition"'
	cluster restart
	sresctrl reset
	install -D -t /usr/local/lib "$PLUGINS/spank_resctrl.so"
	sed -i 's#spank_resctrl.so#/usr/local/lib/&#' /etc/slurm/plugstack.conf
	mv "$PLUGINS"/*_resctrl.so /tmp/removed
	cluster restart
	assert_equal "$(compgen -G "$R/slurm*"; compgen -G "$LEDGER")" ''

	job=$(submit -w node1 --resctrl=max_cache=1way)
	assert_outcome "$job" 'COMPLETED 0'
	assert_contains "$(batch_output "$job")" \
		'resctrl: node1: --resctrl has no effect: this node does not run task/resctrl'
	job=$(submit --resctrl=max_cache=1way,strict)
	run -1 as alice srun --quiet -n2 -w node1 --resctrl=max_cache=1way,strict echo ran
	assert_equal "$(grep -c 'error: strict: --resctrl has no effect' <<<"$output")" 1
	assert_lacks "$output" ran
	assert_outcome "$job" 'FAILED 0'
	assert_not_drained

	sed -i /spank_resctrl/d /etc/slurm/plugstack.conf
	rm /usr/local/lib/spank_resctrl.so
	assert_equal "$(as alice srun --quiet echo works)" works
}
