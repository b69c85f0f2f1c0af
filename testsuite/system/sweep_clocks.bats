# SPDX-License-Identifier: GPL-2.0-or-later
# The clocks of sresctrl sweep, with Slurm's RAPL plugin. The emulated CPU's speed
# never changes, so a program whose time is to follow its clock reads that and sleeps.
# shellcheck disable=SC2016,SC2154 # $ is for jq and the job; bats sets stderr

load lib/cluster
load lib/usage

CPU=/sys/devices/system/cpu

setup_file() {
	use_slurm_conf AcctGatherEnergyType=acct_gather_energy/rapl JobAcctGatherType=jobacct_gather/cgroup
}

teardown() {
	break-silicon
	clean_up_test
}

# sweep_clocks ARGUMENT...
sweep_clocks() {
	run -0 --separate-stderr as alice sresctrl sweep --rounds=2 --only=frequency "$@"
	echo "$output"
}

settings() {
	grep . $CPU/cpufreq/policy*/{scaling_{governor,m??_freq},energy_*_preference}
}

@test "a program whose time does not follow the clock is advised a lower one" {
	local saving

	sweep_clocks --exclusive --json -- sleep 20
	assert_equal "$stderr" 'The command will run at most 13 times.'
	assert_json "$output" '[.clocks[].khz] == [null, 3500000, 3200000, 2800000, 2500000, 2100000]'
	assert_json "$output" '.cpu_freq == 2100000 and .resctrl == null'
	# A socket draws 30 W, and 40 W times the cube of 2.1 / 3.5 in place of 40 W.
	saving=$(jq '.clocks[-1].saving_percent' <<<"$output")
	echo "# emulated: $saving% saved, of 44.8%" >&3
	assert_json "$saving" '. > 44.8 * 0.9 and . < 44.8 * 1.1'
}

@test "a program whose time follows the clock is advised none" {
	sweep_clocks --exclusive -- bash -c \
		'sleep $((8 * 3500000000 / $(<"$0"/cpu0/cpufreq/scaling_max_freq)))e-3' $CPU
	assert_contains "$output" 'No lower clock saves energy for at most 5% more time.'
	assert_contains "$output" 'Use: no option'
	assert_fits "$output"
}

@test "on a shared node only the first step down is advised, without a saving" {
	sweep_clocks -- sleep 10
	assert_contains "$output" 'Its energy is unknown.'
	assert_lacks "$output" ENERGY
	assert_equal "${lines[-1]}" 'Use: --cpu-freq=3200000'
	assert_fits "$output"
}

@test "runs at another clock than was asked for do not count" {
	break-silicon frequency-ignored
	sweep_clocks --exclusive -- timeout --preserve-status 3 sh -c 'trap exit TERM; while :; do :; done'
	assert_contains "$output" 'The runs at 2.10GHz do not count: the CPUs were seen at 3.'
	assert_contains "$output" 'Use: no option'
}

@test "Ctrl-C during a run at a lower clock leaves the CPUs as they were" {
	local before status=0 sweep

	before=$(settings)
	as alice env --default-signal=INT sresctrl sweep --only=frequency --exclusive -- \
		bash -c '(($(<"$0"/cpu0/cpufreq/scaling_max_freq) > 3000000)) || exec hold /tmp/slowed' $CPU 3>&- &
	sweep=$!
	wait_for test -s /tmp/slowed
	[[ $(settings) != "$before" ]]
	pkill -INT -x sresctrl
	wait "$sweep" || status=$?
	assert_equal "$status" 130
	wait_for queue_is_empty
	wait_for prints "$before" settings
}

@test "clocks are left out in a job whose steps all inherit one" {
	run -1 as alice srun --cpu-freq=1500000 sresctrl sweep --only=frequency -- true
	assert_contains "$output" 'since this job has --cpu-freq'
}

# Last, since the file keeps this slurm.conf to its end.
@test "a sweep says why a site lets it set no clock" {
	use_slurm_conf CpuFreqGovernors=Performance
	run -1 as alice sresctrl sweep --only=frequency -- true
	assert_contains "$output" 'Clocks are left out: srun: error: governor of high is not allowed'
	assert_fits "$output"
}
