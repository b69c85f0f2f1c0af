/* SPDX-License-Identifier: GPL-2.0-or-later */
/* This host's groups and running steps, as far as the caller may read them. */

#ifndef SRES_SRESCTRL_COMMON_SNAPSHOT_H
#define SRES_SRESCTRL_COMMON_SNAPSHOT_H

#include "src/resctrl/ledger/live_steps.h"
#include "src/resctrl/model/group.h"

/* A running step, with what the commands show of it. */
typedef struct {
	const sres_step_record_t *record;
	const char *monitor; /* its monitoring group's directory, or NULL */
	const sres_group_t *group; /* its control group; NULL without resctrl */
	json_object *given; /* the limits in force; see sres_given_json() */
	sres_bitset_t cpus; /* where it can run; empty for any or unknown */

	/* Only root can read these from the ledger; else NULL or false. */
	char *user;
	char *asked; /* its limits, in words */
	json_object *would_get; /* in observe mode; like given */
	bool confined; /* its tasks cannot leave its CPUs */
} sres_snapshot_step_t;

typedef struct {
	sres_hardware_t hardware;
	sres_groups_t groups;
	sres_live_steps_t live_steps;
	SRES_VEC(sres_snapshot_step_t) steps; /* those with processes */
	SRES_VEC(sres_settings_t) nodes;
	bool disabled;
} sres_snapshot_t;

/* Takes no lock and reads no counter. Free it after a failure too. */
extern int sres_snapshot_take(const char *root, sres_snapshot_t *snapshot,
			      sres_error_t *err);
extern void sres_snapshot_free(sres_snapshot_t *snapshot);

/* As the first of its nodes has it; 0 if that is unknown. */
extern uint64_t sres_snapshot_domain_bandwidth(const sres_snapshot_t *snapshot);

/* Whether the step can run in a domain; true where its CPUs are unknown. */
extern bool sres_snapshot_step_uses(const sres_snapshot_step_t *step,
				    const sres_domain_t *domain);

/* Whether a group has ways in a slot of L3, and shares none with the root. */
extern bool sres_snapshot_ways_private(const sres_snapshot_t *snapshot,
				       const sres_group_t *group, size_t slot);

#endif
