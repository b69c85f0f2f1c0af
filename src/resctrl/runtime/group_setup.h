/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What some kernels need when we make a group, beyond mkdir. */

#ifndef SRES_RUNTIME_GROUP_SETUP_H
#define SRES_RUNTIME_GROUP_SETUP_H

#include "src/resctrl/model/group.h"
#include "src/resctrl/model/notice.h"

/*
 * The kernel keeps the monitoring id of a removed group "in limbo" until its
 * lines have left the cache, which on a quiet node may be never. Every new
 * group needs such an id.
 */
extern bool sres_ids_are_in_limbo(const sres_hardware_t *hardware,
				  const sres_error_t *mkdir_error);

/*
 * Makes a group. If ids are in limbo, it has the kernel free them all, which
 * takes about a second. That needs the host's lock.
 */
extern int sres_group_create(const char *root, const sres_hardware_t *hardware,
			     const char *path, sres_notices_t *log,
			     sres_error_t *err);

/* Puts back the kernel's threshold, if a kill has left it raised. */
extern void sres_limbo_restore(const char *root);

/* Sets what a control group of ours counts. It can be repeated. */
extern void sres_control_set_up(const sres_hardware_t *hardware,
				const char *name, const char *path);

/* Gets a monitoring group its counters, as sres_counter_assign() does. */
extern int sres_monitor_set_up(const sres_hardware_t *hardware,
			       const char *path, const sres_bitset_t *cpus,
			       sres_error_t *err);

/*
 * Under mba_MBps the kernel opens a throttle by a tenth each second, and only
 * while its group exists. The next group with that id would inherit the rest.
 * So a group that has had a budget stays for that long, without one.
 */

/* Nine steps, and a margin for the two clocks involved. */
#define SRES_THROTTLE_OPENS_SECONDS 12

/* Before a write to the group. */
extern void sres_throttle_note_change(const char *root,
				      const sres_hardware_t *hardware,
				      const sres_groups_t *groups,
				      const char *name);

/* Sets may_be_throttled in each group. */
extern void sres_throttle_mark_groups(const char *root,
				      const sres_hardware_t *hardware,
				      sres_groups_t *groups);

#endif
