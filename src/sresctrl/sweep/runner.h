/* SPDX-License-Identifier: GPL-2.0-or-later */
/* One allocation, and runs of a command in it under given limits. */

#ifndef SRES_SRESCTRL_SWEEP_RUNNER_H
#define SRES_SRESCTRL_SWEEP_RUNNER_H

#include "src/resctrl/usage/figure.h"
#include "src/sresctrl/common/child.h"

typedef struct {
	const sres_names_t *options; /* for srun */
	const sres_names_t *command;
	char *job;
	sres_child_t holder; /* its output is NULL unless we made the job */
} sres_runner_t;

/*
 * Uses the job that it is called in, or waits for one. From now on SIGINT,
 * SIGTERM and SIGHUP end the running srun, and the calls fail with EINTR.
 */
extern int sres_runner_open(sres_runner_t *runner, sres_error_t *err);

/*
 * Runs the command once; limits may be NULL. Returns an array with the usage
 * record of each node. If the command fails, it prints what that last wrote to
 * stderr and returns NULL.
 */
extern json_object *sres_runner_run(sres_runner_t *runner, const char *limits,
				    sres_error_t *err);

/* Gives the job up. After a signal, this ends the process with it. */
extern void sres_runner_close(sres_runner_t *runner);

#endif
