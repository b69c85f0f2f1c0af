# SPDX-License-Identifier: GPL-2.0-or-later
# sresctrl metrics, as promtool and collectd judge it.

load lib/cluster

# Root can give a group any name but one with a newline.
ODD=/sys/fs/resctrl/mon_groups/$'slurm.a"b\\c \e[2J\xff.999999.0'

setup_file() {
	[[ $TESTBED_INFINIBAND == true ]] || skip "this boot has no --infiniband"
	hash promtool collectd ||
		skip "this boot lacks the packages promtool and collectd-core"
}

teardown() {
	[[ -z ${collectd-} ]] || kill "$collectd" 2>/dev/null || true
	[[ ! -d $ODD ]] || rmdir "$ODD"
	clean_up_test
}

# run_collectd NAME FILE <CONFIGURATION: until it has stored that file of the
# host, and one round more. Its data and its log are left in NAME/.
run_collectd() {
	local dir=$BATS_TEST_TMPDIR/$1

	mkdir "$dir"
	cat >"$dir/conf" <<-END
		Hostname "host"
		BaseDir "$dir"
		Interval 2
		LoadPlugin logfile
		<Plugin logfile>
			File "$dir/log"
		</Plugin>
		LoadPlugin csv
		<Plugin csv>
			DataDir "$dir"
		</Plugin>
		$(cat)
	END
	collectd -f -C "$dir/conf" 3>&- &
	collectd=$!
	wait_for has_two_values "$dir/host/$2"
	kill "$collectd"
	wait "$collectd"
}

has_two_values() {
	(($(cat "$1"-2* 2>/dev/null | wc -l) > 2))
}

# The last values of each series of the port, without their dates and times.
port_series() {
	local file

	for file in "$BATS_TEST_TMPDIR/$1"/host/infiniband-rxe0:1/*; do
		echo "$(basename "${file%-*-*-*}") $(tail -n 1 "$file" | cut -d, -f2-)"
	done
}

@test "promtool and collectd accept the figures of a step and a port" {
	local file=$BATS_TEST_TMPDIR/resctrl.prom step ours theirs

	start_job held -w node1 --resctrl=max_cache=3ways,max_bandwidth=30%
	step="job_id=\"${JOB[held]}\",step=\"0\",node=\"node1\""
	mkdir "$ODD"
	echo "$BASHPID" >"$ODD/tasks"

	sresctrl metrics --output="$file"
	promtool check metrics <"$file"
	assert_equal "$(ls -A "$BATS_TEST_TMPDIR")" resctrl.prom
	run -0 cat "$file"
	assert_contains "$output" "_step_info{$step,user=\"alice\""
	assert_matches "$output" "_step_memory_bytes_total.$step,domain=\"0\". [1-9]"
	assert_contains "$output" "_step_cache_limit_ways{$step,domain=\"0\"} 3"
	assert_contains "$output" "_step_bandwidth_limit_ratio{$step,domain=\"0\"} 0.3"
	assert_contains "$output" 'slurm_resctrl_infiniband_state{port="rxe0:1"} 4'
	assert_contains "$output" 'node="a\"b\\c \\x1b[2J\\xff"'
	assert_omits alice as bob sresctrl metrics

	run_collectd ours infiniband-rxe0:1/ib_state <<-END
		LoadPlugin exec
		<Plugin exec>
			Exec "nobody" "$(command -v sresctrl)" "metrics" "--format=collectd"
		</Plugin>
	END
	not grep -iE 'error|fail|unable|invalid' "$BATS_TEST_TMPDIR/ours/log"
	grep -qE ',[1-9][0-9]*$' \
		"$BATS_TEST_TMPDIR/ours/host/slurm_resctrl-${JOB[held]}.0.node1/memory_bandwidth-total_0"-*

	# Its own plugin cuts a rate of 2.5 to 2.
	run_collectd theirs infiniband-rxe0:1/ib_state <<<'LoadPlugin infiniband'
	ours=$(port_series ours | sed -E 's/^(ib_rate [0-9]+).*/\1/')
	theirs=$(port_series theirs | sed -E 's/^(ib_rate [0-9]+).*/\1/')
	assert_contains "$ours" ib_octets
	assert_equal "$ours" "$theirs"
}

# series BEFORE AFTER: for promtool, each sample rising evenly for two hours.
series() {
	jq --null-input --rawfile before "$1" --rawfile after "$2" '
		def samples: [splits("\n") | select(test("^slurm")) |
			capture("^(?<key>.*) (?<value>[^ ]+)$") | .value |= tonumber] | from_entries;
		($before | samples) as $old | $after | samples | to_entries | map({
			series: (.key | if test("[{]") then sub("[{]"; "{instance=\"n1\",") else . + "{instance=\"n1\"}" end),
			values: "\(.value)+\(if .key | test("_total") then .value - ($old[.key] // 0) else 0 end)x120"})'
}

@test "every query of the dashboard finds real metrics, and a healthy node raises no alert" {
	local dir=$BATS_TEST_TMPDIR

	use_config <<<'domain_bandwidth: 1GB/s'
	start_job held -w node1
	sresctrl metrics --output="$dir/before"
	as alice srun -w node1 workload rate 50 2
	sresctrl metrics --output="$dir/after"
	promtool check metrics <"$dir/after"
	assert_matches "$(<"$dir/after")" 'domain_memory_bytes_total.domain="0". [1-9][0-9]{8}'
	assert_omits domain_memory_bytes_total as bob sresctrl metrics

	series "$dir/before" "$dir/after" >"$dir/series"
	jq --slurpfile series "$dir/series" --arg rules "$PWD/etc/slurm-resctrl.alerts.yml" '{
		rule_files: [$rules],
		tests: [{interval: "1m", input_series: $series[0], promql_expr_test: [
			(.panels[].targets[].expr | gsub("[$]instance"; ".*") | {
				expr: "count(\(.)) > bool 0", eval_time: "100m",
				exp_samples: [{labels: "{}", value: 1}]}),
			{expr: "ALERTS", eval_time: "100m", exp_samples: []}]}]}' \
		etc/slurm-resctrl.grafana.json >"$dir/test.yml"
	promtool test rules "$dir/test.yml"
}

@test "each alert fires for its cause, from metrics that exist" {
	local name

	use_config <<<'domain_bandwidth: 1GB/s'
	promtool test rules testsuite/system/alerts.yml
	run -0 sresctrl metrics
	while read -r name; do
		assert_contains "$output" "# TYPE $name "
	done < <(grep -oE 'slurm_resctrl_[a-z_]+' etc/slurm-resctrl.alerts.yml)
}

@test "under PrivateData=jobs, the metrics name no user and no class" {
	write_config <<<'{classes: [{name: secret, max_cache: 25%}], rules: [{class: secret}]}'
	use_slurm_conf PrivateData=jobs
	start_job held -w node1
	run -0 sresctrl metrics
	assert_contains "$output" "_step_info{job_id=\"${JOB[held]}\",step=\"0\",node=\"node1\"} 1"
	assert_lacks "$output" alice
	assert_lacks "$output" secret
}
