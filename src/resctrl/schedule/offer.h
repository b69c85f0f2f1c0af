/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the scheduler is told of a node's cache. */

#ifndef SRES_SCHEDULE_OFFER_H
#define SRES_SCHEDULE_OFFER_H

#include "src/resctrl/plan/state.h"

/*
 * GRES cannot say how large a way is, so a node has a feature for that, such as
 * llc_12ways_24576k. The caller frees it.
 */
extern char *sres_offer_feature(const sres_resource_t *l3);

/* Finds that among a node's features. Both stay 0 if it is not there. */
extern void sres_offer_read_feature(const char *features, int *ways,
				    uint64_t *bytes);

/* The ways of a domain that pooled classes reserve, for no job in particular.
 */
extern int sres_offer_pool_ways(const sres_settings_t *settings,
				const sres_resource_t *l3);

/* The counts that slurm.conf should have, from the state of an idle node. */
extern sres_gres_counts_t sres_offer_counts(const sres_state_t *idle,
					    const sres_settings_t *settings);

#endif
