/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What everything but a step's own job used in the step's domains. */

#include "src/resctrl/usage/meter.h"

#include "src/resctrl/util/clock.h"

extern void sres_neighbor_use_start(sres_neighbor_use_t *use,
				    const sres_domain_watcher_t *watcher,
				    const sres_bitset_t *cpus)
{
	*use = (sres_neighbor_use_t) { .watcher = *watcher };
	sres_vec_for_each (monitored, &watcher->hardware->monitored)
		if (sres_bitset_overlap(cpus, &monitored->cpus))
			sres_vec_push(&use->domains)->id = monitored->id;
	sres_neighbor_use_sample(use, 0);
	sres_vec_for_each (domain, &use->domains)
		domain->missed_some = domain->missed_latest;
	use->start = use->latest;
}

/* Returns for how long the domain was saturated since the last sample. */
static uint64_t _sample_domain(const sres_neighbor_use_t *use,
			       sres_neighbor_domain_t *domain, uint64_t max_age)
{
	sres_domain_totals_t before = domain->totals, now;

	domain->missed_latest = sres_domain_totals_read(
		&use->watcher, domain->id, max_age, &now, NULL);
	if (domain->missed_latest)
		return 0;
	if (before.since && (now.since != before.since)) {
		domain->missed_some = true;
		return 0;
	}
	domain->totals = now;
	return now.saturated_ns - before.saturated_ns;
}

extern void sres_neighbor_use_sample(sres_neighbor_use_t *use, uint64_t max_age)
{
	uint64_t longest = 0;

	sres_vec_for_each (domain, &use->domains) {
		uint64_t saturated = _sample_domain(use, domain, max_age);

		longest = SRES_MAX(longest, saturated);
	}
	use->saturated_ns += longest;
	use->latest = sres_clock_ns();
}

/* Returns false if the domain has no two readings yet. */
static bool _add_domain(sres_neighbor_sums_t *sums,
			const sres_neighbor_domain_t *domain, uint64_t elapsed)
{
	const sres_domain_totals_t *totals = &domain->totals;
	uint64_t span = totals->until - totals->since;
	bool missed = domain->missed_latest || domain->missed_some;

	/* Readings are shared, so their times are not quite the step's. */
	double scale = missed ? 1 : ((double) elapsed / (double) span);

	if (span < SRES_NS_PER_MS)
		return false;
	sres_figure_add(&sums->bytes,
			(uint64_t) ((double) totals->bytes * scale));
	if (totals->cache_bytes != SRES_UNKNOWN)
		sres_figure_add(&sums->cache_mean_bytes,
				(totals->held / (span / SRES_NS_PER_MS)) << 10);
	sums->complete &= !missed && !totals->gaps;
	return true;
}

extern sres_neighbor_sums_t
sres_neighbor_use_sums(const sres_neighbor_use_t *use)
{
	sres_neighbor_sums_t sums = { SRES_UNKNOWN, SRES_UNKNOWN, SRES_UNKNOWN,
				      use->domains.count > 0 };
	uint64_t elapsed = use->latest - use->start;

	sres_vec_for_each (domain, &use->domains)
		if (!_add_domain(&sums, domain, elapsed))
			sums.complete = false;
	if (sums.bytes == SRES_UNKNOWN)
		return sums;
	if (!sres_counts(use->watcher.hardware, SRES_EVENT_TOTAL))
		sums.bytes = SRES_UNKNOWN;
	else if (use->watcher.bandwidth)
		sums.saturated_milliseconds =
			SRES_MIN(use->saturated_ns, elapsed) / SRES_NS_PER_MS;
	return sums;
}

extern void sres_neighbor_use_describe(const sres_neighbor_use_t *use,
				       sres_usage_t *usage)
{
	sres_neighbor_sums_t sums = sres_neighbor_use_sums(use);

	usage->neighbors.memory_bytes = sums.bytes;
	usage->neighbors.cache_mean_bytes = sums.cache_mean_bytes;
	usage->neighbors.complete = sums.complete;
	sres_vec_for_each (domain, &use->domains)
		sres_domain_ids_add(&usage->neighbors.domains, domain->id);
	usage->saturated_milliseconds = sums.saturated_milliseconds;
}

extern void sres_neighbor_use_free(sres_neighbor_use_t *use)
{
	sres_vec_free(&use->domains);
}
