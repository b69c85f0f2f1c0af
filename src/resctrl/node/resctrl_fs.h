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

/* The names of the monitoring groups of a control group. */
extern int sres_fs_list_monitors(const char *root, const char *control,
				 sres_names_t *names, sres_error_t *err);

/*
 * In the rest, control is "" for the root, and monitor is NULL for the control
 * group itself. Their errors carry the kernel's last_cmd_status.
 */

/* Writes a file of a group. */
extern int sres_fs_command(const char *control, const char *monitor,
			   const char *file, const char *text,
			   sres_error_t *err);

extern int sres_fs_create(const char *control, const char *monitor,
			  sres_error_t *err);

/* A group that is gone already is no error. Its tasks go to its parent. */
extern int sres_fs_remove(const char *control, const char *monitor,
			  sres_error_t *err);

/* Writes the slots that are set. */
extern int sres_fs_write(const sres_hardware_t *hardware, const char *control,
			 const uint64_t *values, sres_error_t *err);

/* Fills an empty list with a group's threads, for sres_fs_has_thread(). */
extern int sres_fs_list_threads(const char *control, const char *monitor,
				sres_names_t *threads, sres_error_t *err);
extern bool sres_fs_has_thread(const sres_names_t *threads, const char *thread);

/* How many threads are in a group: 0 if it is gone, -1 if unknown. */
extern int sres_fs_count_threads(const char *control, const char *monitor);

/* A monitoring group takes only threads that are in its control group. */
extern int sres_fs_move_thread(const char *control, const char *monitor,
			       pid_t thread, sres_error_t *err);

/* Moves all threads of a process, while more appear and others exit. */
extern int sres_fs_move_process(const char *control, const char *monitor,
				pid_t process, sres_error_t *err);

/*
 * Takes the advisory lock that resctrl's users share. Anybody can hold it for
 * ever, so this gives -1 at the deadline (of sres_clock_ns), and the caller
 * goes on without it.
 */
extern int sres_fs_lock(uint64_t deadline);
extern void sres_fs_unlock(int lock);

#endif
