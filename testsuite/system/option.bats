# SPDX-License-Identifier: GPL-2.0-or-later
# --resctrl at submission and on its way to the node, and sresctrl's readers.

load lib/cluster

setup_file() {
	cat >/tmp/show-option <<-'END'
		#!/bin/sh
		echo "$1 job=$SLURM_RESCTRL_JOB_OPTION"
	END
	chmod 755 /tmp/show-option
}

@test "a malformed --resctrl is refused at submission" {
	run ! as alice srun --resctrl=max_cache=4 true
	assert_contains "$output" "max_cache: '4' has no unit; write it like fair"
	run ! as alice salloc --resctrl=privat_cache=fair true
	assert_contains "$output" "did you mean private_cache?"
	run ! as alice sbatch <<<$'#!/bin/sh\n#SBATCH --resctrl=max_bandwidth=8Gb/s'
	assert_contains "$output" "could mean bits"
	queue_is_empty
}

@test "--resctrl=help needs no script" {
	run -0 as alice sbatch --resctrl=help </dev/null
	assert_contains "$output" "private_cache=SIZE"
}

@test "a job's option and a step's stay apart, and neither leaks" {
	local out=/home/alice/option.out

	as alice sbatch --quiet --wait --export=NONE --output=$out <<-'END'
		#!/bin/sh
		#SBATCH --resctrl=private_cache=2ways
		export PATH=/usr/bin
		/tmp/show-option batch
		srun --export=ALL --resctrl=private_cache=1way sh -c '
			/tmp/show-option own
			sbatch --quiet --output=nested.out --wrap "/tmp/show-option nested"
			srun --overlap --export=NONE /tmp/show-option inner'
	END
	wait_for grep -qs ^nested /home/alice/nested.out
	assert_equal "$(grep -h job= $out /home/alice/nested.out)" "batch job=private_cache=2ways
own job=private_cache=2ways
inner job=private_cache=2ways
nested job="
	# Nobody may reserve here, so whoever asks is told so, once.
	assert_equal "$(grep -o 'asked for private_cache=[0-9]' $out)" \
		"asked for private_cache=2
asked for private_cache=1"
}

@test "any user can run info, check and plan on the real kernel" {
	cat >/tmp/half.yaml <<-END
		classes: {name: half, max_cache: 2ways}
		rules: {when: {nodes: "node[1-4]"}, class: half}
	END
	run -0 as alice sresctrl info
	if [[ $TESTBED_HARDWARE == none ]]; then
		assert_contains "$output" "Remedy:"
		run -0 as alice sresctrl check --node node1 /tmp/half.yaml
		assert_contains "$output" "half.yaml:1: this node has no resctrl controls"
		return
	fi
	assert_contains "$output" "$(</sys/fs/resctrl/info/L3/cbm_mask)"
	assert_lacks "$output" "Problem:"
	run -0 as alice sresctrl plan --node node1 --config /tmp/half.yaml
	assert_contains "$output" "rule 1, at /tmp/half.yaml:2"
	assert_contains "$output" "2 shared ways"
}
