/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a starting step asks for, and what it is granted. */

#ifndef SRES_PLAN_GRANT_H
#define SRES_PLAN_GRANT_H

#include "src/resctrl/config/option.h"
#include "src/resctrl/config/settings.h"
#include "src/resctrl/kernel/groups.h"
#include "src/resctrl/plan/claim.h"
#include "src/resctrl/plan/message.h"

/* It owns nothing: all pointers and sets are the caller's. */
typedef struct {
	const sres_settings_t *settings; /* of the node that runs the step */
	uint32_t job_id;
	uint32_t array_job; /* 0 outside an array */
	uint32_t array_task;
	const char *step; /* as in sres_step_id_t */
	uint32_t uid;
	const char *user; /* its name; may be NULL */
	const char *qos; /* kept for the job's later steps; may be NULL */
	/* The extern step before its first adoption: it has no process. */
	bool idle;

	sres_bitset_t job_cpus;
	sres_bitset_t step_cpus;
	sres_bitset_t gpu_cpus; /* those near the job's GPUs */
	bool confined; /* tasks cannot leave their CPUs */
	bool exclusive; /* the job has the node to itself */
	bool oversubscribed; /* Slurm may give its CPUs to other jobs too */

	const sres_class_t *class; /* NULL for none */
	bool class_chosen; /* with class=, not by a rule */
	bool class_for_step; /* and by this srun, not by the job */
	const char *job_option; /* the job's --resctrl as text, or NULL */
	sres_limits_t job_limits;
	sres_limits_t step_limits;
	/* Then records show the job's option as the step's. */
	bool srun_made_job;
	bool strict;
	bool report; /* the user will notice if the step is not measured */
} sres_request_t;

/* Whether the step asks for limits, or a class, other than its job's. */
static inline bool sres_request_has_own_limits(const sres_request_t *request)
{
	return request->class_for_step ||
	       sres_limits_any(&request->step_limits);
}

/* The limits that records show as the job's, or NULL. */
static inline const sres_limits_t *
sres_request_shown_for_job(const sres_request_t *request)
{
	return request->srun_made_job ? NULL : &request->job_limits;
}

static inline const sres_limits_t *
sres_request_shown_for_step(const sres_request_t *request)
{
	return request->srun_made_job ? &request->job_limits :
					&request->step_limits;
}

/* Whether the step, its job or its class has private_cache=fair. */
extern bool sres_request_asks_fair_private(const sres_request_t *request);

/* Adds the ids of the L3 domains in which no other job can run beside it. */
extern void sres_request_whole_domains(const sres_request_t *request,
				       const sres_hardware_t *hardware,
				       sres_domain_ids_t *ids);

/* The step's limits if it asks for any, or else the job's. */
static inline const sres_limits_t *
sres_request_limits(const sres_request_t *request)
{
	return sres_limits_any(&request->step_limits) ? &request->step_limits :
							&request->job_limits;
}

/*
 * Sets the limits and switches of a request from both options. Returns the name
 * of the chosen class, which is "" if there is none.
 */
extern const char *sres_option_to_request(const sres_option_t *job,
					  const sres_option_t *step,
					  sres_request_t *request);

/* Where a step runs, whether it starts, and what its user is told. */
typedef struct {
	/* From the planner. The job's other steps can have the same. */
	char *class; /* its name, or NULL */
	char *control; /* the control group; "" is the root */
	char *standing; /* the group of its class, or NULL */
	/* In the domains of the job's CPUs, as if all limits were in force. */
	char *schemata;
	sres_bitset_t job_private_slots; /* those whose ways are reserved */
	sres_messages_t messages;

	/* For this one step, from sres_grant_finish() */
	bool may_start; /* otherwise the notices say why not */
	bool node_at_fault; /* it may not start, but could on a healthy node */
	/* Unless it is NONE: why its class's ceiling needs an administrator. */
	sres_cause_t drain_for;
	bool monitored; /* it gets a monitoring group there */
	/*
	 * For each slot of the hardware, or NULL if it has none. Slots that
	 * the step's cores do not use are SRES_UNSET. If limits are not
	 * enforced, these are what the step would get.
	 */
	uint64_t *values;
	sres_bitset_t private_slots; /* those whose ways are reserved */
	sres_domain_ids_t reserved_domains; /* the L3 of those slots */
	sres_domain_ids_t whole_domains; /* other L3 that its job has alone */
	sres_bitset_t cpus; /* the step's, if it cannot leave them */
	bool enforced; /* false in observe mode, and while disabled */
	sres_messages_t disturbances;
	sres_notices_t notices;
} sres_grant_t;

/* Only the planner's part. */
extern const sres_field_t sres_grant_fields[];

/* The state of the node that a grant depends on. */
typedef struct {
	const sres_hardware_t *hardware;
	const sres_groups_t *groups; /* with their CPUs and monitors */
	bool disabled; /* the administrator has lifted every limit */
	/* Of L3. Only a step that is due a whole cache needs them. */
	sres_domain_ids_t reserved_by_others;
	bool job_was_told; /* a running step has shown the job's messages */
} sres_node_status_t;

/* Completes a grant that has only the planner's part. */
extern void sres_grant_finish(sres_grant_t *grant,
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
