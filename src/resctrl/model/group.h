/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Control groups as the kernel shows them, and the names of ours. */

#ifndef SRES_MODEL_GROUP_H
#define SRES_MODEL_GROUP_H

#include "src/resctrl/model/hardware.h"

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
	bool may_be_throttled; /* under mba_MBps, whatever its values say */

	/* Only in groups that are not ours by name */
	bool exclusive; /* the kernel lets no other group have its ways */
	bool has_tasks;
	sres_bitset_t cpus; /* on these, its values replace the root's */

	/* With either of these, no plan changes or removes a group of ours. */
	bool pinned; /* it may hold a step whose claim cannot be read */
	bool read_only; /* the kernel refused a change, or we lack the lock */
} sres_group_t;

/* The root comes first. */
typedef SRES_VEC(sres_group_t) sres_groups_t;

extern void sres_group_free(sres_group_t *group);
extern void sres_groups_free(sres_groups_t *groups);
extern sres_group_t *sres_groups_find(const sres_groups_t *groups,
				      const char *name);

/* How many more monitoring groups a control group may get; can be negative. */
extern int sres_groups_monitors_left(const sres_hardware_t *hardware,
				     const sres_groups_t *groups,
				     const char *control);

/* Whether the name of a control group has one of our prefixes. */
extern bool sres_group_name_is_ours(const char *name);

/* Tools such as pqos leave groups behind that nobody has set up or uses. */
extern bool sres_group_is_unused(const sres_hardware_t *hardware,
				 const sres_group_t *group);

/* Names of others' groups, made safe for a message. The caller frees it. */
extern char *sres_group_list(const sres_names_t *names);

/*
 * Adds the groups that own some of these CPUs, or with NULL any. A task of the
 * root group has their values there.
 */
extern void sres_groups_owning(const sres_groups_t *groups,
			       const sres_bitset_t *cpus, sres_names_t *names);

/* As people read it: the root is "/". */
static inline const char *sres_group_label(const char *name)
{
	return *name ? name : "/";
}

/*
 * The directory of a group; the caller frees it. monitor is NULL for the
 * control group itself.
 */
extern char *sres_group_path(const char *root, const char *control,
			     const char *monitor);

/* The same for the monitoring group of a step, given its record's name. */
extern char *sres_monitor_path(const char *root, const char *control,
			       const char *step);

#endif
