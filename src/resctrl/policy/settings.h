/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What resctrl.yaml says about one node. */

#ifndef SRES_POLICY_SETTINGS_H
#define SRES_POLICY_SETTINGS_H

#include "src/resctrl/model/policy.h"

#define SRES_DEFAULT_SAMPLE_SECONDS 30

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
} sres_settings_t;

extern void sres_settings_free(sres_settings_t *settings);

#endif
