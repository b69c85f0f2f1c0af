/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the scheduler is told of a node's cache. */

#include "src/resctrl/schedule/demand.h"

#include <inttypes.h>
#include <limits.h>

#include "src/resctrl/plan/layout.h"
#include "src/resctrl/schedule/gres.h"

#define FEATURE_PREFIX "llc_"

extern char *sres_offer_feature(const sres_resource_t *l3)
{
	uint64_t least = UINT64_MAX;

	/* A job in one SNC node needs more ways for a size. */
	sres_vec_for_each (domain, &l3->domains)
		least = SRES_MIN(least, sres_domain_for_cpus(
						domain, domain->snc_nodes.at)
						.bytes);
	return sres_format(FEATURE_PREFIX "%dways_%" PRIu64 "k",
			   sres_ways_count(l3->full_mask), least >> 10);
}

extern void sres_offer_read_feature(const char *features, int *ways,
				    uint64_t *bytes)
{
	sres_names_t names = { 0 };

	sres_names_split(&names, features ? features : "", ",");
	sres_vec_for_each (name, &names) {
		uint64_t count, kib;
		char *rest;

		if (!sres_starts_with(*name, FEATURE_PREFIX))
			continue;
		count = strtoull(*name + sizeof(FEATURE_PREFIX) - 1, &rest, 10);
		if (!sres_starts_with(rest, "ways_"))
			continue;
		kib = strtoull(rest + sizeof("ways_") - 1, &rest, 10);
		if (sres_equal(rest, "k") && (count < 64) &&
		    (kib < UINT32_MAX)) {
			*ways = (int) count;
			*bytes = kib << 10;
		}
	}
	sres_names_free(&names);
}

extern int sres_offer_pool_ways(const sres_settings_t *settings,
				const sres_resource_t *l3)
{
	int total = 0;

	sres_vec_for_each (class, &settings->classes) {
		int ways = sres_limit_ways(class->limits.private_cache, l3,
					   l3->domains.at, SRES_ROUND_UP);

		if (class->pooled && (ways > 0))
			total += ways;
	}
	return total;
}

extern sres_gres_counts_t sres_offer_counts(const sres_state_t *idle,
					    const sres_settings_t *settings)
{
	const sres_resource_t *l3 = sres_hardware_l3(idle->hardware);
	size_t domains =
		l3 ? l3->domains.count : idle->hardware->monitored.count;
	sres_gres_counts_t counts = { .membw = SRES_MEMBW_UNITS * domains,
				      .sockets = domains };
	sres_layout_t layout = { 0 };
	int least = INT_MAX;

	if (!l3)
		return counts;
	sres_layout_build(&layout, idle, SRES_VIEW_ENFORCED);
	sres_vec_for_each (slot, &idle->hardware->l3) {
		int ways = sres_reservable_count(
			&layout.reservable[slot->index],
			sres_settings_min_shared(settings, slot));

		least = SRES_MIN(least, ways);
	}
	sres_layout_free(&layout);
	least -= sres_offer_pool_ways(settings, l3);
	counts.llc = SRES_MAX(least, 0) * domains;
	return counts;
}
