/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sharing the ledger with the code of the first release, during an upgrade. */

#ifndef SRES_LEDGER_OLD_CODE_H
#define SRES_LEDGER_OLD_CODE_H

#include "src/resctrl/ledger/live_steps.h"

/*
 * A slurmstepd runs the code that it started with until its step ends, and
 * slurmd until it is restarted. That of the first release
 *
 *  - publishes nothing. Its steps read slurmd's copy of resctrl.yaml, and go
 *    through the planner;
 *  - drops a claim that lists no step, and members of a record that it does not
 *    know. So a job with such a step gets no admission for others to join;
 *  - changes cpufreq under the host's lock, so new code then takes that too;
 *  - keeps digests of the jobs' records, which go by the records' inodes.
 */

extern bool sres_old_code_runs(const char *root,
			       const sres_live_steps_t *steps);
extern bool sres_old_code_runs_job(const char *root, const char *job_name);

/* That code makes them again if it needs them. */
extern void sres_old_code_remove_digests(const char *root);

#endif
