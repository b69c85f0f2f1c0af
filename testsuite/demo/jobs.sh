#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-or-later
# What tools/demo runs in the guest.
set -eu

# shellcheck source-path=SCRIPTDIR/../system/lib
{
	source testsuite/system/lib/check.bash
	source testsuite/system/lib/jobs.bash
	source testsuite/system/lib/resctrl.bash
}

show() {
	printf '\n$ %s\n' "$*"
	"$@"
}

echo "This node is emulated: its masks are real, its figures are not."
show cat /etc/slurm/resctrl.yaml

# They run until released, and both on the first socket.
printf '\n%s\n' 'alice$ srun -c2 --resctrl=private_cache=fair,report ./app &'
launch_job solver -c2 --distribution=block:block --resctrl=private_cache=fair,report
await_job solver
printf '%s\n' 'bob$ srun -c2 --partition=shared ./app &'
AS=bob start_job filler -c2 --distribution=block:block --partition=shared

printf '\n$ sresctrl status\n'
script --quiet --return --command 'stty cols 80 -onlcr; sresctrl status' /dev/null
printf '\nThe same from the kernel:\n'
for name in solver filler; do
	printf '\njob %s: %s\n' "${JOB[$name]}" "$(groups_of "${TASK[$name]}")"
	cat "$(control_of "$name")/schemata"
done
printf '\nthe root group\n'
cat "$R/schemata"

release_job solver filler
printf '\nWhat alice reads when her step ends:\n\n'
job_output solver

wait_for no_step_groups
printf '\nAfterwards no step has a group, and the root has its ways back:\n'
cat "$R/schemata"
