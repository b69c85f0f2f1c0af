/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The planner's input: steps' names, jobs' claims, and the kernel's groups. */

#ifndef SRES_PLAN_CLAIM_H
#define SRES_PLAN_CLAIM_H

#include "src/resctrl/config/settings.h"
#include "src/resctrl/kernel/groups.h"
#include "src/resctrl/plan/message.h"
#include "src/resctrl/util/fields.h"

/* The identity of a step on a host, and the names that are made from it. */

#define SRES_STEP_EXTERN "extern"

typedef struct {
	char *node; /* a host can have several slurmd */
	uint32_t job;
	char *step; /* "0", "0+1", "batch", ...; no spaces, dots or slashes */
} sres_step_id_t;

extern const sres_field_t sres_step_id_fields[];

/* <node>.<job> and <node>.<job>.<step>. The caller frees them. */
extern char *sres_job_name(const char *node, uint32_t job);
extern char *sres_step_name(const sres_step_id_t *id);

/* The reverse of sres_step_name(). Returns false for any other text. */
extern bool sres_step_name_parse(const char *name, sres_step_id_t *id);

/* The <step> of a step's name if it belongs to the named job, or else NULL. */
extern const char *sres_step_in_job(const char *name, const char *job_name);

/* What the jobs on a host hold: their claims, reservations and groups. */

/*
 * Who set a claim's limits. A step may raise or lower the ceilings of its job,
 * but neither can raise those of the class.
 */
typedef enum {
	SRES_SCOPE_CLASS,
	SRES_SCOPE_JOB,
	SRES_SCOPE_STEP,
} sres_scope_t;

typedef struct {
	int domain; /* the id of an L3 domain */
	uint64_t mask;
	/*
	 * While the reservation moves: the ways that it is going to, or coming
	 * from. They are kept from other groups too.
	 */
	uint64_t extra;
} sres_reservation_t;

typedef struct {
	uint64_t time; /* a time_t */
	sres_reservation_t to;
} sres_move_t;

typedef SRES_VEC(sres_move_t) sres_moves_t;

extern const sres_field_t sres_move_fields[];

/*
 * A set of limits on some CPUs. A job's claims form a tree with a class at the
 * top, and each of its steps runs under one of them. A claim lasts while a
 * step runs under it or below it, or while it is a running job's default.
 */
typedef struct {
	sres_scope_t scope;
	int parent; /* an index in the job, lower than this claim's; or -1 */
	sres_bitset_t cpus;
	sres_names_t steps; /* those that are known to run under it */
	/* Steps join this one, and are added to steps at the next plan. */
	bool job_default;
	bool kept_by_idle_extern;
	char *control; /* its control group, "" for the root; or NULL */
	SRES_VEC(sres_reservation_t) reserved; /* at most one for a domain */
	sres_moves_t moves; /* the oldest first */
	sres_messages_t messages; /* why it has less than was asked for */

	sres_limits_t limits; /* in the job and step scopes */

	/* In the class scope */
	sres_class_t class; /* as it was when the claim was made */
	sres_bitset_t gpu_cpus;
	bool chosen; /* with class= */
	bool exclusive; /* it is alone, so the class's ceilings are dropped */
	bool oversubscribed; /* other jobs may get its CPUs too */
	bool confined; /* tasks cannot leave their CPUs */
	bool observed; /* made in observe mode: it has no effect */
} sres_claim_t;

typedef struct {
	char *node;
	uint32_t id;
	char *qos; /* NULL unless a step has looked it up */
	SRES_VEC(sres_claim_t) claims;
} sres_job_t;

extern const sres_field_t sres_job_fields[];

extern void sres_claim_free(sres_claim_t *claim);

/* The ways that the claim itself has reserved in a domain, or 0. */
extern uint64_t sres_claim_reserved(const sres_claim_t *claim, int domain);

/* The extra ways of a reservation that is moving, or 0. */
extern uint64_t sres_claim_extra(const sres_claim_t *claim, int domain);

/* Sets or replaces the reservation in a domain. extra may be 0. */
extern void sres_claim_reserve(sres_claim_t *claim, int domain, uint64_t ways,
			       uint64_t extra);

/* Whether its reservation is the one that all jobs of a pooled class share. */
static inline bool sres_claim_is_for_pool(const sres_claim_t *claim)
{
	return (claim->scope == SRES_SCOPE_CLASS) && claim->class.pooled;
}

/* The ways of a domain that are reserved for this job alone. */
extern int sres_job_own_ways(const sres_job_t *job, int domain);

/* The claim above this one, or NULL. */
static inline const sres_claim_t *
sres_job_parent_claim(const sres_job_t *job, const sres_claim_t *claim)
{
	return (claim->parent < 0) ? NULL : &job->claims.at[claim->parent];
}

/* The claim at the top of the tree that this one is in. */
extern const sres_claim_t *sres_job_class_claim(const sres_job_t *job,
						const sres_claim_t *claim);

/* The claim that steps join, or NULL. */
extern sres_claim_t *sres_job_default_claim(const sres_job_t *job);

/* The claim that a step runs under, or NULL. */
extern const sres_claim_t *sres_job_claim_of_step(const sres_job_t *job,
						  const char *step);

/* The planner's input: the kernel's groups and the ledger's records. */

typedef struct {
	const sres_hardware_t *hardware; /* the caller's */
	sres_groups_t groups; /* the root at least */

	SRES_VEC(sres_settings_t) nodes; /* one for each slurmd */
	SRES_VEC(sres_job_t) jobs;
	/* The root's schemata before the first reservation, or NULL. */
	uint64_t *saved_root;
	/* Groups that were ours until this change, whatever their names. */
	sres_names_t former_groups;
	bool disabled; /* the administrator has lifted every limit */
	bool mkdir_failed; /* the kernel has refused to make one */
	bool ids_in_limbo; /* because ended steps' ids are not free yet */
	/* Unless it is NONE: why no new claim can be kept in the ledger. */
	sres_cause_t ledger_error;
} sres_state_t;

extern void sres_state_free(sres_state_t *state);

/* Both return NULL if there is none. */
extern sres_job_t *sres_state_job(const sres_state_t *state, const char *node,
				  uint32_t id);
extern sres_settings_t *sres_state_settings(const sres_state_t *state,
					    const char *node);

/* Replaces a node's settings with a copy of these. */
extern void sres_state_set_settings(sres_state_t *state,
				    const sres_settings_t *settings);

extern void sres_state_remove_job(sres_state_t *state, sres_job_t *job);

/* Whether a claim or a class names this control group. */
extern bool sres_state_uses_group(const sres_state_t *state, const char *name);

static inline sres_cause_t sres_state_why_no_group(const sres_state_t *state)
{
	if (state->ledger_error)
		return state->ledger_error;
	return state->ids_in_limbo ? SRES_CAUSE_IDS_IN_LIMBO :
				     SRES_CAUSE_NO_CONTROL_GROUP;
}

/* The name of a class's standing group. The caller frees it. */
extern char *sres_standing_name(const char *node, const sres_class_t *class);

#endif
