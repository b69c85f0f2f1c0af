/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A node's name and its resctrl.yaml, found as slurmd finds them. */

#ifndef SRES_SRESCTRL_COMMON_NODE_CONFIG_H
#define SRES_SRESCTRL_COMMON_NODE_CONFIG_H

#include "src/resctrl/policy/config.h"
#include "src/sresctrl/common/command.h"

#define SRES_FLAG_NODE \
	{ "node", "NAME", "the node's name in Slurm (default: this host's)" }
#define SRES_FLAG_CONFIG \
	{ "config", "FILE", "read this in place of the node's resctrl.yaml" }

typedef struct {
	sres_config_t *file; /* the default one if there is no file */
	sres_settings_t settings;
	sres_rules_t rules;
} sres_node_config_t;

/* Returns --node, or else slurmd's name for this host. The caller frees it. */
extern char *sres_node_name(const sres_args_t *args);

/*
 * Reads the file at path, which must exist. With a NULL path, looks where
 * slurmd does. Free the config after a failure too.
 */
extern int sres_node_config_load(const sres_args_t *args, const char *path,
				 sres_node_config_t *config,
				 sres_notices_t *warnings, sres_error_t *err);
extern void sres_node_config_free(sres_node_config_t *config);

/* Whether a control group is ours, by its name or by the configuration. */
extern bool sres_node_owns_group(const sres_settings_t *settings,
				 const char *group);

/* The last-level caches, from whichever resource or counter shows them. */
extern const sres_domains_t *sres_l3_domains(const sres_hardware_t *hardware);

#endif
