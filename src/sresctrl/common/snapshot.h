/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The live steps of this host, as far as the caller may know them. */

#ifndef SRES_SRESCTRL_COMMON_SNAPSHOT_H
#define SRES_SRESCTRL_COMMON_SNAPSHOT_H

#include "src/resctrl/base/json.h"
#include "src/resctrl/model/group.h"
#include "src/resctrl/model/notice.h"
#include "src/resctrl/model/schemata.h"

typedef struct {
	char *node;
	uint32_t job_id;
	char *name;
	const sres_group_t *group; /* its control group; NULL without resctrl */
	char *directory; /* with its mon_data, or NULL */

	/* From the ledger, so for root alone; otherwise NULL or empty. */
	char *user;
	char *class;
	char *asked; /* its limits, in words */
	sres_bitset_t cpus;
	bool confined;
} sres_live_step_t;

/* What a slurmd has published. */
typedef struct {
	char *name;
	const char *mode;
	char *config_path; /* NULL without a file */
	char *config_hash;
} sres_live_node_t;

typedef struct {
	sres_hardware_t hardware;
	sres_groups_t groups;
	SRES_VEC(sres_live_step_t) steps; /* by job, step and node */
	SRES_VEC(sres_live_node_t) nodes;
	bool disabled;
} sres_snapshot_t;

/* It takes no lock and reads no counter. Free it after a failure too. */
extern int sres_snapshot_take(const char *root, sres_snapshot_t *snapshot,
			      sres_error_t *err);
extern void sres_snapshot_free(sres_snapshot_t *snapshot);

/* Whether the step can run in a domain; true where its CPUs are unknown. */
extern bool sres_snapshot_step_uses(const sres_live_step_t *step,
				    const sres_domain_t *domain);

/* Whether a group's ways in a slot of L3 are ones that the root has left. */
extern bool sres_snapshot_private(const sres_snapshot_t *snapshot,
				  const sres_group_t *group, size_t slot);

/* The limits in force, as sres_given_json() gives them. */
extern json_object *sres_snapshot_given(const sres_snapshot_t *snapshot,
					const sres_live_step_t *step);

#endif
