# SPDX-License-Identifier: GPL-2.0-or-later
# sresctrl info --save: the copy gives the answers of the node.

load lib/cluster

setup() {
	COPY=$BATS_TEST_TMPDIR/copy
}

# assert_same STATUS COMMAND [ARG...]: but for the copy's place in paths, and for
# the answer of NVML, which is no file.
assert_same() {
	local node

	run "-$1" sresctrl "${@:2}"
	node=$output
	run "-$1" sresctrl "${@:2}" --root "$COPY"
	[[ $output ]]
	diff --ignore-matching-lines='"clocks_error":' \
		<(echo "$node") <(echo "${output//"$COPY"/}")
}

@test "info, check and plan answer the same from a copy" {
	use_config <<-END
		max_private_cache: fair
		domain_bandwidth: 100GB/s
		memory_bandwidth: 200GB/s
		classes: [{name: low, max_cache: 25%, max_bandwidth: 30%, cpu_freq: low, allow: {partition: shared}}]
	END
	sresctrl info --save "$COPY"
	assert_same 0 info
	assert_same 0 info --json
	assert_same 0 info --slurm-conf
	assert_same 0 check
	assert_same 0 plan --cpus 2 --resctrl private_cache=fair --json
	assert_same 0 plan --partition shared --cpu-list 0,3 --resctrl class=low,max_cache=4MiB
	assert_same 1 plan --cpu-list 0,3 --resctrl class=low
}

@test "a copy names no user and no job, and replaces nothing" {
	write_config <<<'{classes: [{name: a}], rules: [{when: {user: alice}, class: a}]}'
	start_job secret_project
	run -0 sresctrl info --save "$COPY"
	assert_contains "$output" 'resctrl.yaml is left out, since it names users or accounts'
	run -1 grep -rE 'alice|secret_project' "$COPY"
	assert_omits alice find "$COPY" -printf '%P\n'

	run -1 sresctrl info --save "$COPY"
	assert_contains "$output" 'is not empty'
}
