/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Has a job's extern step adopt a process, as pam_slurm_adopt does it. */

#include <stdio.h>
#include <stdlib.h>
#include <sys/types.h>

#include "slurm/slurm.h"

#include "src/resctrl/util/text.h"

/* libslurm exports these for pam_slurm_adopt, but installs no header. */
extern int slurm_stepd_connect(const char *spool, const char *node,
			       slurm_step_id_t *step, uint16_t *protocol);
extern int slurm_stepd_add_extern_pid(int fd, uint16_t protocol, pid_t pid);

int main(int argc, char **argv)
{
	slurm_step_id_t step = { .step_id = SLURM_EXTERN_CONT,
				 .step_het_comp = NO_VAL };
	uint64_t job, pid;
	uint16_t protocol;
	int fd;

	if ((argc != 4) || !sres_parse_u64(argv[2], 10, &job) ||
	    !sres_parse_u64(argv[3], 10, &pid)) {
		fputs("usage: adopt NODE JOB PID\n", stderr);
		return 2;
	}
	step.job_id = job;
	slurm_init(NULL);
	if (((fd = slurm_stepd_connect(NULL, argv[1], &step, &protocol)) < 0) ||
	    slurm_stepd_add_extern_pid(fd, protocol, (pid_t) pid)) {
		fputs("adopt: the extern step does not take the process\n",
		      stderr);
		return 1;
	}
	return 0;
}
