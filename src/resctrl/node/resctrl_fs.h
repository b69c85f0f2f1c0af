/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Groups in the resctrl filesystem: listing and changing them, moving tasks. */

#ifndef SRES_NODE_RESCTRL_FS_H
#define SRES_NODE_RESCTRL_FS_H

#include <sys/types.h>

#include "src/resctrl/model/group.h"
#include "src/resctrl/model/hardware.h"

/* Adds the names of the control groups, apart from the root. */
extern int sres_fs_list_controls(const char *root, sres_names_t *names,
				 sres_error_t *err);

/* Reads the control groups with their schemata. The root group is first. */
extern int sres_fs_read_groups(const char *root,
			       const sres_hardware_t *hardware,
			       sres_groups_t *groups, sres_error_t *err);

/* The same, but only their names, CPUs and numbers of monitoring groups. */
extern void sres_fs_outline_groups(const char *root, sres_groups_t *groups);

/* Adds the names of a control group's monitoring groups. */
extern int sres_fs_list_monitors(const char *root, const char *control,
				 sres_names_t *names, sres_error_t *err);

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
extern int sres_fs_lock(const char *root, uint64_t deadline);
extern void sres_fs_unlock(int lock);

#endif
