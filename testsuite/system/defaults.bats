# SPDX-License-Identifier: GPL-2.0-or-later
# Defaults for --resctrl: the three variables, and default= in plugstack.conf.
# shellcheck disable=SC2016,SC2154 # $ is for the job; bats sets stderr

load lib/cluster

# batch [NAME=VALUE] -- [OPTION...]: what a script that asks for 2 ways gets.
batch() {
	local job

	job=$(as alice env "$1" sbatch --parsable "${@:2}" <<-'END'
		#!/bin/sh
		#SBATCH --resctrl=max_cache=2ways
		echo "got $SLURM_RESCTRL_JOB_OPTION"
	END
	)
	wait_for grep -s got "/home/alice/slurm-$job.out"
}

@test "a variable overrides #SBATCH, and the command line overrides it" {
	assert_equal "$(batch SBATCH_RESCTRL=)" 'got max_cache=2ways'
	assert_equal "$(batch SBATCH_RESCTRL=max_cache=3ways)" 'got max_cache=3ways'
	assert_equal "$(batch SBATCH_RESCTRL=max_cache=3ways --resctrl=max_cache=4ways)" \
		'got max_cache=4ways'
	run -1 as alice env SBATCH_RESCTRL=reprot sbatch --wrap true
	assert_contains "$output" 'SBATCH_RESCTRL: '
}

@test "salloc's variable is the job's option, srun's the step's, and report=no ends a report" {
	run -0 as alice env SALLOC_RESCTRL=report,max_cache=4ways SLURM_RESCTRL=max_cache=3ways \
		salloc --quiet sh -c 'srun true; srun --resctrl=report=no true'
	assert_equal "$(grep -c '^resctrl: step' <<<"$output")" 1
	assert_contains "$output" 'max_cache=4ways (job); max_cache=3ways (step)'
}

@test "the site's default is for jobs that have no option of their own" {
	local job

	sed -i '/spank_resctrl/s/$/ default=report,max_cache=5ways/' /etc/slurm/plugstack.conf
	run -0 as alice srun true
	assert_contains "$output" 'Limits given:   5 shared ways'
	run -0 as alice env SLURM_RESCTRL=report=no srun --quiet true
	assert_equal "$output" ''
	job=$(as alice sbatch --parsable --wait --export=NONE --wrap 'srun --resctrl=max_cache=3ways /bin/true')
	assert_contains "$(<"/home/alice/slurm-$job.out")" 'max_cache=5ways (job); max_cache=3ways (step)'

	sed -i 's/default=report/default=reprot/' /etc/slurm/plugstack.conf
	run -0 as alice srun true
	assert_contains "$output" 'ignoring default= in plugstack.conf'
}
