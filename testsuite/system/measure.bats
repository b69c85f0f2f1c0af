# SPDX-License-Identifier: GPL-2.0-or-later
# A node measures its bandwidth when it is idle, and gives way to any step.

load lib/cluster
load lib/resctrl

STATE=/var/lib/slurm-resctrl
GROUP=$R/slurm-measuring
MEASURING='^sresctrl bench bandwidth'

setup_file() {
	$TESTBED_UNMEASURED || skip "needs tools/testbed --unmeasured"
}

# start_unmeasured: with the standard input as the file, and no last good copy.
start_unmeasured() {
	cluster stop slurmd
	rm -rf "$STATE" /var/spool/slurmd/node1/resctrl.yaml
	write_config
	cluster start slurmd
}

nothing_is_left() {
	[[ ! -e $GROUP && -z $(ls -A "$STATE" 2>/dev/null) ]] && not pgrep -f "$MEASURING" >/dev/null
}

source_of_figures() {
	sresctrl info --json | jq -r '[.memory_domains[0].source, .domains[0].source] | join(" ")'
}

# A condition for wait_for: it has stopped the measuring in the middle of its work.
freeze_measuring() {
	[[ -e $GROUP ]] && pkill -STOP -of "$MEASURING"
}

@test "the README's file waits for an idle node, drains nothing, and then comes into force" {
	use_config <<<'measure_bandwidth: false'
	start_job other
	# shellcheck disable=SC2016 # the backticks are Markdown
	sed -n '/^```yaml$/,/^```$/{/```/!p}' README.md | start_unmeasured

	run -1 sresctrl health
	assert_contains "$output" 'the file is not yet in force'
	sresctrl health --ceilings
	run -0 sresctrl check
	assert_contains "$output" 'waits until this node has measured its bandwidth'
	run -1 as alice srun --quiet -p shared printenv SLURM_RESCTRL_CLASS
	assert_not_drained
	assert_equal "$(source_of_figures)" ' '
	assert_lacks "$(slurmd_log)" 'measuring the bandwidth'

	release_job other
	wait_for sresctrl health
	run -0 as alice srun --quiet -p shared printenv SLURM_RESCTRL_CLASS
	assert_equal "$output" background
	assert_not_drained
	assert_equal "$(source_of_figures)" 'measured measured'
}

@test "a saved copy has the figures, and a key overrides one" {
	sresctrl info --save /tmp/copy
	assert_equal "$(sresctrl info --json --root /tmp/copy | jq -c .memory_domains)" \
		"$(sresctrl info --json | jq -c .memory_domains)"
	assert_equal "$(sresctrl check --json --root /tmp/copy | jq .domain_bandwidth)" \
		"$(jq .domain_bandwidth "$LEDGER/nodes/node1")"

	assert_matches "$(sresctrl info --slurm-conf)" 'Gres=mem_bw:[1-9]'

	write_config <<<'memory_bandwidth: 7GB/s'
	wait_for prints 7000000000 jq .memory_bandwidth "$LEDGER/nodes/node1"
	assert_equal "$(source_of_figures)" 'configured measured'
}

@test "with another size of memory, it measures again" {
	cluster stop slurmd
	sed -i 's/"memory_bytes":/&1/' "$STATE/bandwidth"
	assert_equal "$(source_of_figures)" 'configured '
	cluster start slurmd
	wait_for slurmd_logged 'measured: a memory domain moves'
	assert_equal "$(source_of_figures)" 'configured measured'
}

# Since the measuring is stopped, a step that waited for it would never start.
@test "a step ends the measuring without waiting for it, and it resumes afterwards" {
	start_unmeasured <<<'mode: enforce'
	wait_for freeze_measuring
	start_job first --resctrl=max_cache=2ways,strict
	assert_equal "$(job_output first)" ''
	[[ ! -e $GROUP ]]
	wait_for nothing_is_left

	release_job first
	wait_for test -e "$STATE/bandwidth"
}

@test "the measuring ends with slurmd" {
	start_unmeasured <<<'mode: enforce'
	wait_for test -e "$GROUP"
	pkill -KILL -x slurmd
	wait_for nothing_is_left
}

@test "a kill at any stage leaves no group, process or figure" {
	local stage

	start_unmeasured <<<'measure_bandwidth: false'
	for stage in mkdir:when=1 clone:when=1 clone:when=4 kill:when=1 kill:when=12 fchmod:when=1 rename:when=1; do
		run -137 strace -o /dev/null -e "trace=${stage%%:*}" -e "inject=$stage:signal=KILL" \
			sresctrl bench bandwidth
		wait_for nothing_is_left
	done
	assert_lacks "$(slurmd_log)" 'measuring the bandwidth'
}

@test "it asks for no memory that the node lacks, and reset removes the figures" {
	sed 's/^MemAvailable:.*/MemAvailable: 102400 kB/' /proc/meminfo >/tmp/meminfo
	run -1 unshare --mount sh -c 'mount --bind /tmp/meminfo /proc/meminfo && sresctrl bench bandwidth'
	assert_contains "$output" 'more than half of the 100MiB available'
	nothing_is_left

	wait_for sresctrl bench bandwidth
	cluster stop slurmd
	sresctrl reset
	[[ ! -e $STATE && ! -e $LEDGER.measuring ]]
	cluster start slurmd
}
