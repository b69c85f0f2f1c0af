/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Control groups as the kernel shows them, and the names of ours. */

#ifndef SRES_MODEL_GROUP_H
#define SRES_MODEL_GROUP_H

#include "src/resctrl/base/text.h"

#define SRES_MOUNT_POINT "/sys/fs/resctrl"

/* Followed by <node>.<class>: the standing group of a class. */
#define SRES_STANDING_PREFIX "slurm-class."

/* Followed by a number: a group that lasts as long as its claims. */
#define SRES_TEMPORARY_PREFIX "slurm-group."

/* Followed by <node>.<job>.<step>: the monitoring group of a step. */
#define SRES_MONITOR_PREFIX "slurm."

typedef struct {
	char *name; /* "" is the root */
	uint64_t *values; /* its schemata */
	int monitors; /* monitoring groups below it */
	bool exclusive; /* the kernel lets no other group have its ways */

	/* Either keeps a group of ours as it is. */
	bool pinned; /* it may hold a step that the ledger cannot tell of */
	bool refused; /* the kernel would not change it */
} sres_group_t;

/* The root comes first. */
typedef SRES_VEC(sres_group_t) sres_groups_t;

extern void sres_groups_free(sres_groups_t *groups);
extern sres_group_t *sres_groups_find(const sres_groups_t *groups,
				      const char *name);

/* Whether the name of a control group is one that we make up. */
extern bool sres_group_name_is_ours(const char *name);

/* As people read it: the root is "/". */
static inline const char *sres_group_label(const char *name)
{
	return *name ? name : "/";
}

/* The caller frees these three. */
extern char *sres_monitor_name(const char *node, uint32_t job_id,
			       const char *step);

/* The directory of a group. monitor is NULL for the control group itself. */
extern char *sres_group_path(const char *root, const char *control,
			     const char *monitor);

/* Takes a monitoring group's name apart; false if it is not a step's. */
extern bool sres_monitor_name_parse(const char *name, char **node,
				    uint32_t *job_id, char **step);

#endif
