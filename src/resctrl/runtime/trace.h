/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The steps of a host, as the ledger and the kernel tell of them. */

#ifndef SRES_RUNTIME_TRACE_H
#define SRES_RUNTIME_TRACE_H

#include "src/resctrl/runtime/host.h"

/* A step that a job's record, its own, or a monitoring group tells of. */
typedef struct {
	char *name; /* of its record */
	char *node;
	uint32_t job_id;
	char *step;
	char *control; /* where it runs, or NULL if that is not known */
	char *cgroup; /* that holds its processes, or NULL */
	bool idle; /* the extern step, before its first adoption */
	bool superseded; /* its cgroup now belongs to a later step */
	bool granted_monitor;
	bool monitored; /* the kernel has its monitoring group */
	bool held; /* its slurmstepd lives */
	bool dead;
} sres_trace_t;

typedef SRES_VEC(sres_trace_t) sres_traces_t;

/* Replaces the traces with those of a loaded host. */
extern void sres_traces_find(const sres_host_t *host, sres_traces_t *traces);

/* Adds what a step's own record says; NULL if the name is no step's. */
extern sres_trace_t *sres_traces_add(sres_traces_t *traces, const char *name,
				     sres_notices_t *log);
extern void sres_traces_free(sres_traces_t *traces);

/* Adds the threads in its cgroup, if it has one. */
extern void sres_trace_threads(const sres_trace_t *trace,
			       sres_names_t *threads);

/* Whether a process of the step is left. */
extern bool sres_trace_populated(const sres_trace_t *trace);

#endif
