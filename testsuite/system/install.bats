# SPDX-License-Identifier: GPL-2.0-or-later
# Installing and removing as doc/installing.md says, in a clean root with no checkout.

load lib/cluster
load lib/resctrl

PACKAGES=/var/lib/packages
PATH=$PATH:/usr/local/bin

setup() {
	[[ -d $PACKAGES ]] || skip "this boot lacks --packaged"
	[[ ! -e /src/src && ! -e /usr/bin/gcc ]]
	assert_equal "$(our_files)" ''
}

our_files() {
	compgen -G '/usr/lib/*/slurm-wlm/*_resctrl.so' || true
	type -P sresctrl || true
}

# switch_on EXAMPLES
switch_on() {
	cat "$1/resctrl.plugstack.conf" >>/etc/slurm/plugstack.conf
	write_config <<-END
		classes: [{name: background, max_cache: 25%}]
		rules: [{when: {partition: shared}, class: background}]
	END
	use_slurm_conf TaskPlugin=task/resctrl,task/cgroup,task/affinity
}

run_limited_step() {
	# shellcheck disable=SC2016 # for the task
	run -0 as alice srun --resctrl=max_cache=2ways,report \
		sh -c 'grep -qx $$ "$SLURM_RESCTRL_GROUP/tasks" &&
			cat "$SLURM_RESCTRL_GROUP/../../schemata"'
	assert_matches "$output" 'L3:0=0*3;'
	assert_contains "$output" 'Limits asked:   max_cache=2ways'
	assert_contains "$output" 'Memory traffic:'
}

switch_off() {
	# slurmd would not stop while an extern step waits for slurmctld.
	wait_for queue_is_empty
	sed -i /spank_resctrl.so/d /etc/slurm/plugstack.conf
	use_slurm_conf TaskPlugin=task/cgroup,task/affinity
	sresctrl reset
	hash -r
}

install_deb() {
	dpkg --path-include='/usr/share/*' --install "$PACKAGES"/*.deb
	switch_on /usr/share/doc/slurm-resctrl/examples
}

purge_deb() {
	switch_off
	dpkg --purge slurm-resctrl
}

assert_only_slurm_is_left() {
	assert_equal "$(our_files)" ''
	assert_equal "$(compgen -G '/sys/fs/resctrl/slurm*')" ''
	cluster restart slurmd
	run -0 as alice srun echo works
	assert_equal "$output" works
}

# try_build WAY: copying its files stands for "make install".
try_build() {
	cp -r "$PACKAGES/$1/usr" /
	switch_on /usr/local/share/doc/slurm-resctrl/examples
	run_limited_step
	switch_off
	find "$PACKAGES/$1" -type f -printf '/%P\0' | xargs -0 rm
	assert_only_slurm_is_left
}

@test "the .deb runs a limited step, and purging it leaves a working Slurm" {
	install_deb
	run_limited_step
	purge_deb
	[[ ! -e /etc/logrotate.d/slurm-resctrl ]]
	assert_only_slurm_is_left
}

@test "a step keeps its limit while the .deb is installed anew and slurmd restarts" {
	local before

	install_deb
	start_job a --resctrl=max_cache=2ways,report
	before=$(groups_of "${TASK[a]}")

	dpkg --install "$PACKAGES"/*.deb
	grep -q 'task_resctrl.so.*(deleted)' "/proc/$(slurmd_pid)/maps"
	cluster restart slurmd
	run_limited_step
	assert_equal "$(groups_of "${TASK[a]}")" "$before"
	assert_equal "$(count_ways "$(value_of a L3 "$(domain_of a)")")" 2

	release_job a
	assert_contains "$(job_output a)" 'Memory traffic:'
	wait_for no_step_groups
	purge_deb
}

@test "a build from the tarball runs a limited step" {
	try_build tarball
}

@test "a build from a clone runs a limited step" {
	try_build clone
}
