/* SPDX-License-Identifier: GPL-2.0-or-later */
/* resctrl.yaml and the learned table, kept in memory for slurmctld. */

#ifndef SRES_PLUGINS_JOB_SUBMIT_RESCTRL_SITE_H
#define SRES_PLUGINS_JOB_SUBMIT_RESCTRL_SITE_H

#include <sys/types.h>

#include "src/plugins/job_submit/resctrl/compat.h"
#include "src/resctrl/config/config.h"
#include "src/resctrl/schedule/learned.h"

/*
 * job_submit runs under slurmctld's locks, and so must wait for no filesystem
 * and no directory of users. A thread does all the reading.
 */

typedef struct {
	uid_t uid;
	char *name;
} sres_named_user_t;

typedef struct {
	sres_config_t *config; /* NULL until a valid file has been read */
	SRES_VEC(sres_named_user_t) users; /* those that the file names */
	bool classes_have_needs; /* one has need_bandwidth */
	unsigned int generation; /* it changes with the file */
} sres_site_t;

/* It waits a few seconds at most for the first reading. */
extern int sres_site_start(void);
extern void sres_site_stop(void);

/* One caller at a time has the site, and may call sres_site_learned(). */
extern const sres_site_t *sres_site_lock(void);
extern void sres_site_unlock(void);

extern const sres_learned_t *sres_site_learned(void);

#endif
