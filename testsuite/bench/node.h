/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A node of two sockets that exists only in memory, for the planner. */

#ifndef SRES_TESTSUITE_BENCH_NODE_H
#define SRES_TESTSUITE_BENCH_NODE_H

#include "src/resctrl/plan/plan.h"

/* Adds a copy of the model with 16 CLOSIDs, and so many domains. */
extern void node_add_resource(sres_hardware_t *hardware, sres_resource_t model,
			      int domains, int domain_cpus);
extern void node_finish(sres_hardware_t *hardware);

/* Makes a state that has only the root group. */
extern void node_begin(sres_state_t *state, const sres_hardware_t *hardware);

/* Does what the kernel and the ledger would. */
extern void node_apply(sres_state_t *state, const sres_ops_t *ops);

#endif
