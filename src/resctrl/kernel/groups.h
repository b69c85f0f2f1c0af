/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Groups in the resctrl filesystem, and the threads in them. */

#ifndef SRES_KERNEL_GROUPS_H
#define SRES_KERNEL_GROUPS_H

#include <sys/types.h>

#include "src/resctrl/kernel/schemata.h"
#include "src/resctrl/util/error.h"

/* Control groups as the kernel shows them, and the names of ours. */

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

/* The ways that a group has in a slot of a cache; 0 if that is not known. */
static inline uint64_t sres_group_ways(const sres_group_t *group,
				       const sres_slot_t *slot)
{
	return (group->values[slot->number] == SRES_UNSET) ?
		       0 :
		       group->values[slot->number];
}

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
extern char *sres_group_path(const char *control, const char *monitor);

/* The same for the monitoring group of a step, given its record's name. */
extern char *sres_monitor_path(const char *control, const char *step);

/* Groups in the resctrl filesystem: listing and changing them, moving tasks. */

/* Adds the names of the control groups, apart from the root. */
extern int sres_fs_list_controls(sres_names_t *names, sres_error_t *err);

/* Reads the control groups with their schemata. The root group is first. */
extern int sres_fs_read_groups(const sres_hardware_t *hardware,
			       sres_groups_t *groups, sres_error_t *err);

/* The same, but only their names, CPUs and numbers of monitoring groups. */
extern void sres_fs_outline_groups(sres_groups_t *groups);

/* Adds the names of a control group's monitoring groups. */
extern int sres_fs_list_monitors(const char *control, sres_names_t *names,
				 sres_error_t *err);

/*
 * The functions below take the directory of a group, from sres_group_path().
 * Their errors include the kernel's last_cmd_status.
 */

extern int sres_fs_create(const char *group, sres_error_t *err);

/* Succeeds if the group is already gone. Its tasks move to its parent. */
extern int sres_fs_remove(const char *group, sres_error_t *err);

/* Writes the values that are not SRES_UNSET to the group's schemata. */
extern int sres_fs_write(const sres_hardware_t *hardware, const char *group,
			 const uint64_t *values, sres_error_t *err);

/* A monitoring group accepts only threads that are in its control group. */
extern int sres_fs_move_thread(const char *group, const char *thread,
			       sres_error_t *err);

/* Fills an empty list with a group's threads, sorted by sres_names_sort(). */
extern int sres_fs_list_threads(const char *group, sres_names_t *threads,
				sres_error_t *err);

/* Returns the number of threads in a group: 0 if it is gone, -1 on error. */
extern int sres_fs_count_threads(const char *group);

/*
 * Moves all threads of a process into a control group, and then into monitor
 * unless that is NULL. Threads may start and exit meanwhile.
 */
extern int sres_fs_move_process(const char *control, const char *monitor,
				pid_t process, sres_error_t *err);

/*
 * Takes the flock that all programs which use resctrl share, and returns its
 * descriptor. Any user can hold it for ever, so this returns -1 with
 * EWOULDBLOCK when sres_clock_ns() reaches the deadline.
 */
extern int sres_fs_lock(uint64_t deadline);
extern void sres_fs_unlock(int lock);

/* The cgroup in which Slurm tracks a step's processes. */

/*
 * For slurmstepd: returns the cgroup v2 or v1 freezer directory that has the
 * step's processes but not slurmstepd. Returns NULL unless Slurm has made one,
 * as proctrack/cgroup does. The caller frees it.
 */
extern char *sres_cgroup_of_step(const char *step);

/*
 * Adds the ids of the threads in a cgroup and its descendants, if it still
 * exists. Threads of another pid namespace have the id 0.
 */
extern void sres_cgroup_threads(const char *directory, sres_names_t *threads);

/* Whether Slurm has suspended the step with that cgroup. */
extern bool sres_cgroup_is_frozen(const char *directory);

#endif
