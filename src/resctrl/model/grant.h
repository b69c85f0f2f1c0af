/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A decision applied to one step: whether it starts, and its messages. */

#ifndef SRES_MODEL_GRANT_H
#define SRES_MODEL_GRANT_H

#include "src/resctrl/model/disturbance.h"
#include "src/resctrl/model/group.h"
#include "src/resctrl/model/request.h"

typedef struct {
	bool may_start; /* otherwise the notices say why not */
	bool node_at_fault; /* it may not start, but could on a healthy node */
	/* Unless it is NONE: why its class's ceiling needs an administrator. */
	sres_cause_t drain_for;
	char *class; /* its name, or NULL */
	char *control; /* the control group; "" is the root */
	char *standing; /* the group of its class, or NULL */
	bool monitored; /* it gets a monitoring group there */
	/*
	 * For each slot of the hardware, or NULL if it has none. Slots that
	 * the step's cores do not use are SRES_UNSET. If limits are not
	 * enforced, these are what the step would get.
	 */
	uint64_t *values;
	sres_bitset_t private_slots; /* those whose ways are reserved */
	sres_bitset_t reserved_domains; /* the L3 ids of those slots */
	sres_bitset_t whole_domains; /* other L3 ids that its job has alone */
	sres_bitset_t cpus; /* the step's, if it cannot leave them */
	bool enforced; /* false in observe mode, and while disabled */
	sres_disturbances_t disturbances;
	sres_notices_t notices;
} sres_grant_t;

/* The state of the node that a grant depends on. */
typedef struct {
	const sres_hardware_t *hardware;
	const sres_groups_t *groups; /* with their CPUs and monitors */
	bool disabled; /* the administrator has lifted every limit */
	/* L3 ids. Only a step that is due a whole cache needs them. */
	sres_bitset_t reserved_by_others;
	bool job_was_told; /* a running step has shown the job's reasons */
} sres_node_status_t;

/* Replaces a grant, which may be all zeros. */
extern void sres_grant_make(sres_grant_t *grant,
			    const sres_decision_t *decision,
			    const sres_request_t *request,
			    const sres_node_status_t *now);

/* Sets the values from a schemata's text, in the domains of these CPUs. */
extern void sres_grant_set_values(sres_grant_t *grant,
				  const sres_hardware_t *hardware,
				  const char *schemata,
				  const sres_bitset_t *cpus);

/* Takes away the monitoring group, and says why. */
extern void sres_grant_unmeasured(sres_grant_t *grant,
				  const sres_request_t *request,
				  sres_cause_t cause);

/* Says why its monitoring group counts no traffic. */
extern void sres_grant_uncounted(sres_grant_t *grant,
				 const sres_request_t *request,
				 sres_cause_t cause);

extern void sres_grant_free(sres_grant_t *grant);

#endif
