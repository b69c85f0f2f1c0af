/* SPDX-License-Identifier: GPL-2.0-or-later */
/* resctrl.yaml, resolved once for all the nodes that it treats alike. */

#ifndef SRES_SCHEDULE_VARIANTS_H
#define SRES_SCHEDULE_VARIANTS_H

#include "src/resctrl/policy/config.h"

/* For the nodes that are in the same ones of the file's host lists. */
typedef struct {
	char *lists; /* the numbers of those, as text; NULL for none */
	sres_settings_t settings;
	sres_rules_t rules;
} sres_variant_t;

typedef struct {
	char *node;
	size_t index;
} sres_node_index_t;

typedef struct {
	SRES_VEC(sres_variant_t) all; /* the first is for nodes in no list */
	SRES_VEC(sres_node_index_t) nodes; /* sorted; each names its variant */
} sres_variants_t;

/* Adds the nodes of a Slurm host list. */
typedef void (*sres_expand_hosts_t)(const char *hostlist, sres_names_t *nodes);

extern void sres_variants_make(sres_variants_t *variants,
			       const sres_config_t *config,
			       sres_expand_hosts_t expand,
			       sres_in_hosts_t in_hosts);
extern void sres_variants_free(sres_variants_t *variants);

extern const sres_variant_t *sres_variant_of(const sres_variants_t *variants,
					     const char *node);

#endif
