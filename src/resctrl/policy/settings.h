/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What resctrl.yaml says about one node. */

#ifndef SRES_POLICY_SETTINGS_H
#define SRES_POLICY_SETTINGS_H

#include "src/resctrl/model/policy.h"

#define SRES_DEFAULT_SAMPLE_SECONDS 30

typedef enum {
	SRES_SET_MODE,
	SRES_SET_MAX_PRIVATE_CACHE,
	SRES_SET_MIN_SHARED_CACHE,
	SRES_SET_DOMAIN_BANDWIDTH,
	SRES_SET_MOUNT_OPTIONS,
	SRES_SET_USAGE_LOG,
	SRES_SET_SAMPLE_INTERVAL,
	SRES_SET_INFINIBAND,
	SRES_SET_COUNT,
} sres_setting_t;

/* Whether a Slurm host list, such as "spr[01-64],login1", has that node. */
typedef bool (*sres_in_hosts_t)(const char *hostlist, const char *node);

typedef struct {
	/* Its classes are only those that a job on this node can get. */
	sres_policy_t policy;

	char *mount_options; /* NULL for none */
	char *usage_log; /* an absolute path, or NULL */
	unsigned int sample_seconds; /* at least 1 */

	/* Shell patterns of device:port. No include at all means every port. */
	sres_names_t infiniband_include;
	sres_names_t infiniband_exclude;

	int lines[SRES_SET_COUNT]; /* in the file; 0 where it is silent */
} sres_settings_t;

extern void sres_settings_free(sres_settings_t *settings);

#endif
