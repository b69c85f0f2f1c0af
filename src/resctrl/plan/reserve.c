/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Choosing the private ways of a claim. */

#include "src/resctrl/plan/reserve.h"

#include <limits.h>

#include "src/resctrl/model/schemata.h"
#include "src/resctrl/model/ways.h"
#include "src/resctrl/plan/tenant.h"

/* One claim in one domain. */
typedef struct {
	const sres_board_t *board;
	const sres_tenant_t *tenant;
	const sres_resource_t *cache;
	size_t index;
	const sres_domain_t *domain;
} site_t;

/* Domains that fell short alike, so that one line tells of them all. */
typedef struct {
	int wanted;
	int given;
	const char *reason;
	char *domains;
	int count;
} shortfall_t;

typedef SRES_VEC(shortfall_t) shortfalls_t;

static int _least_ways(const site_t *site)
{
	return SRES_MAX(site->cache->min_ways, 1);
}

static int _class_ways(const site_t *site)
{
	return sres_tenant_class_ways(site->board, site->tenant, site->cache,
				      site->index);
}

/* -1 if the amount is a size and that of the cache is unknown. */
static int _ways(const site_t *site, sres_amount_t amount,
		 const sres_bitset_t *cpus)
{
	if (amount.unit == SRES_UNIT_FAIR)
		return sres_tenant_fair_ways(site->board, site->tenant,
					     site->cache, site->index, cpus);
	if (!amount.unit)
		return 0;
	return sres_limit_ways(amount, site->cache, site->domain,
			       SRES_ROUND_UP);
}

/* What the job has reserved here by asking. */
static int _asked_before(const site_t *site)
{
	int ways = 0;

	sres_vec_for_each (claim, &site->tenant->job->claims)
		if (claim->scope != SRES_SCOPE_CLASS)
			ways += sres_ways_count(
				sres_claim_reserved(claim, site->domain->id));
	return ways;
}

/* Lowers *ways to most, and then gives the reason for that. */
static void _cap(int *ways, int most, const char **reason, const char *why)
{
	if (*ways <= most)
		return;
	*ways = SRES_MAX(most, 0);
	*reason = why;
}

static void _cap_by_policy(const site_t *site, int *ways, const char **reason)
{
	const sres_tenant_t *tenant = site->tenant;
	const sres_claim_t *top =
		sres_job_class_claim(tenant->job, tenant->claim);
	int allowed =
		_ways(site, tenant->policy->max_private_cache, &top->cpus);
	int before = _asked_before(site);

	_cap(ways, allowed - before, reason,
	     !tenant->policy->max_private_cache.unit ?
		     "this node lets no job reserve cache (max_private_cache)" :
	     before ?
		     "the job has used up its allowance (max_private_cache)" :
		     "that is more than the job may reserve (max_private_cache)");
	_cap(ways, _class_ways(site) - before, reason,
	     "the job's class allows it no more cache");
}

/* Ways that nobody holds, and that every group of ours can be made to leave. */
static uint64_t _free_ways(const site_t *site)
{
	const sres_board_t *board = site->board;
	uint64_t ways = ~sres_board_io_ways(site->cache);

	sres_vec_for_each (half, &board->hardware->resources) {
		size_t slot = half->first_slot + site->index;

		if (!sres_resource_is_l3(half))
			continue;
		ways &= board->base[slot] &
			~(board->reserved[slot] | board->barred[slot]);
		sres_vec_for_each (group, &board->state->groups)
			if ((group->pinned || group->refused) &&
			    (group->values[slot] != SRES_UNSET))
				ways &= ~group->values[slot];
	}
	return ways;
}

static bool _leaves_enough(const site_t *site, uint64_t ways)
{
	int least = sres_tenant_least_shared(site->tenant, site->cache,
					     site->index);

	sres_vec_for_each (half, &site->board->hardware->resources) {
		uint64_t before, after;

		if (!sres_resource_is_l3(half))
			continue;
		before = site->board->shared[half->first_slot + site->index];
		after = sres_board_shared_without(site->board, half,
						  site->index, ways);
		if ((after != before) && (sres_ways_count(after) < least))
			return false;
	}
	return true;
}

/* So many ways, as far from the shared end as they can be; or 0. */
static uint64_t _find_ways(const site_t *site, int count)
{
	bool low =
		sres_board_reserves_low(site->board, site->cache, site->index);
	bool gaps = site->cache->sparse && (site->cache->min_ways <= 1);

	for (uint64_t rest = _free_ways(site), run; rest; rest &= ~run) {
		uint64_t ways;

		run = gaps ? rest :
		      low  ? sres_ways_low_run(rest) :
			     sres_ways_high_run(rest);
		if (sres_ways_count(run) < count)
			continue;
		ways = low ? sres_ways_lowest(run, count) :
			     sres_ways_highest(run, count);
		if (_leaves_enough(site, ways))
			return ways;
	}
	return 0;
}

/* The ways that another job of the same pool has here, or 0. */
static uint64_t _pool_ways(const site_t *site)
{
	const sres_tenant_t *tenant = site->tenant;

	sres_vec_for_each (job, &site->board->state->jobs) {
		sres_vec_for_each (claim, &job->claims) {
			uint64_t ways =
				sres_claim_reserved(claim, site->domain->id);

			if (ways && claim->class.pooled && !claim->exclusive &&
			    (claim->observed == tenant->claim->observed) &&
			    sres_equal(claim->class.name,
				       tenant->claim->class.name) &&
			    sres_equal(job->node, tenant->job->node))
				return ways;
		}
	}
	return 0;
}

/* Nobody else runs in a domain that it holds whole, so all of it is its own. */
static bool _has_it_all(const site_t *site, const sres_bitset_t *cpus)
{
	return sres_bitset_within(&site->domain->cpus, cpus) &&
	       !sres_tenant_private(site->tenant, site->cache, site->index) &&
	       (_class_ways(site) == INT_MAX);
}

static uint64_t _choose(const site_t *site, const sres_bitset_t *cpus,
			sres_amount_t amount, shortfall_t *lack)
{
	const sres_claim_t *claim = site->tenant->claim;
	int count = _ways(site, amount, cpus), own_ceiling;
	uint64_t ways = 0;

	if ((amount.unit == SRES_UNIT_FAIR) && _has_it_all(site, cpus))
		return 0;
	if ((claim->scope == SRES_SCOPE_CLASS) &&
	    sres_tenant_pooled(site->tenant) && (ways = _pool_ways(site)))
		return ways;
	if (count < 0) {
		lack->reason =
			"the size of the cache is unknown; ask in ways or percent";
		return 0;
	}
	if ((amount.unit == SRES_UNIT_FAIR) && (count < _least_ways(site))) {
		lack->reason =
			"the share of so few cores is less than can be reserved";
		return 0;
	}

	/* Ways above a ceiling of its own would be lost to everybody. */
	own_ceiling = sres_tenant_own_ways(site->board, site->tenant,
					   site->cache, site->index);
	count = SRES_MIN(count, own_ceiling);
	lack->wanted = count = SRES_MAX(count, _least_ways(site));

	_cap(&count,
	     sres_tenant_reservable(site->board, site->tenant, site->cache,
				    site->index),
	     &lack->reason, "the other ways must stay shared");
	if (claim->scope != SRES_SCOPE_CLASS)
		_cap_by_policy(site, &count, &lack->reason);
	for (; count >= _least_ways(site); count--) {
		if ((ways = _find_ways(site, count)))
			break;
		lack->reason = "no more ways are free";
	}
	lack->given = sres_ways_count(ways);
	return ways;
}

static void _note(shortfalls_t *shortfalls, const shortfall_t *lack, int domain)
{
	shortfall_t *same = NULL;

	sres_vec_for_each (known, shortfalls)
		if ((known->wanted == lack->wanted) &&
		    (known->given == lack->given) &&
		    sres_equal(known->reason, lack->reason))
			same = known;
	if (!same) {
		same = sres_vec_push(shortfalls);
		*same = *lack;
	}
	sres_append(&same->domains, "%s%d", same->count++ ? "," : "", domain);
}

static void _tell(sres_claim_t *claim, sres_amount_t amount,
		  const shortfall_t *lack, int total)
{
	char *given = lack->given ?
			      sres_format("%d of %s", lack->given,
					  sres_ways_word(lack->wanted).text) :
			      sres_strdup("no private ways");

	sres_notice(
		&claim->notices, SRES_NOTICE_SHORTFALL,
		"%sasked for private_cache=%s, given %s in L3 domain%s %s (%s in all): %s",
		(claim->scope == SRES_SCOPE_CLASS) ? "the class " : "",
		sres_amount_word(amount).text, given,
		(lack->count > 1) ? "s" : "", lack->domains,
		sres_ways_word(total).text, lack->reason);
	free(given);
}

extern void sres_reserve(sres_board_t *board, const sres_job_t *job,
			 sres_claim_t *claim, const sres_bitset_t *cpus,
			 sres_amount_t amount)
{
	sres_tenant_t tenant = sres_board_tenant(board, job, claim);
	site_t site = {
		.board = board,
		.tenant = &tenant,
		.cache = sres_hardware_l3(board->hardware),
	};
	shortfalls_t shortfalls = { 0 };
	int total = 0;

	for (; site.cache && (site.index < site.cache->domains.count);
	     site.index++) {
		shortfall_t lack = { 0 };
		uint64_t ways;

		site.domain = &site.cache->domains.at[site.index];
		if (!sres_bitset_overlap(cpus, &site.domain->cpus))
			continue;
		if ((ways = _choose(&site, cpus, amount, &lack)))
			*sres_vec_push(&claim->reserved) =
				(sres_reservation_t) { site.domain->id, ways };
		if (lack.reason)
			_note(&shortfalls, &lack, site.domain->id);
		total += sres_ways_count(ways);
	}
	sres_vec_for_each (lack, &shortfalls) {
		_tell(claim, amount, lack, total);
		free(lack->domains);
	}
	sres_vec_free(&shortfalls);
}
