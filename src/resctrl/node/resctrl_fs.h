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

/* The control groups with their schemata, the root first. */
extern int sres_fs_read_groups(const char *root,
			       const sres_hardware_t *hardware,
			       sres_groups_t *groups, sres_error_t *err);

/* The same without the schemata: just the names and the monitors. */
extern void sres_fs_count_monitors(const char *root, sres_groups_t *groups);

/* The names of the monitoring groups of a control group. */
extern int sres_fs_list_monitors(const char *root, const char *control,
				 sres_names_t *names, sres_error_t *err);

/*
 * The next ones take the directory of a group, from sres_group_path(). Their
 * errors include the kernel's last_cmd_status.
 */

extern int sres_fs_create(const char *group, sres_error_t *err);

/* A group that is gone already is no error. Its tasks go to its parent. */
extern int sres_fs_remove(const char *group, sres_error_t *err);

/* Writes the slots that are set. */
extern int sres_fs_write(const sres_hardware_t *hardware, const char *group,
			 const uint64_t *values, sres_error_t *err);

/* A monitoring group takes only threads that are in its control group. */
extern int sres_fs_move_thread(const char *group, const char *thread,
			       sres_error_t *err);

/* Fills an empty list with a group's threads, for sres_names_search(). */
extern int sres_fs_list_threads(const char *group, sres_names_t *threads,
				sres_error_t *err);

/* How many threads are in a group: 0 if it is gone, -1 if unknown. */
extern int sres_fs_count_threads(const char *group);

/*
 * Moves all threads of a process, while more appear and others exit, into a
 * control group and then into one of its monitoring groups, unless that is
 * NULL.
 */
extern int sres_fs_move_process(const char *control, const char *monitor,
				pid_t process, sres_error_t *err);

/*
 * Takes the advisory lock that resctrl's users share. Anybody can hold it for
 * ever, so at the deadline (of sres_clock_ns) this returns -1 with EWOULDBLOCK.
 */
extern int sres_fs_lock(const char *root, uint64_t deadline);
extern void sres_fs_unlock(int lock);

#endif
