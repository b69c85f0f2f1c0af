/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What must hold once a change is through: no idle way, and pools. */

#include <inttypes.h>

#include "src/resctrl/kernel/hardware.h"
#include "src/resctrl/plan/plan.h"
#include "src/resctrl/state/host.h"
#include "testsuite/unit/world.h"

/* One L3 domain, as the kernel and the ledger have it. */
typedef struct {
	const world_t *world;
	const sres_resource_t *l3;
	const sres_domain_t *domain;
	size_t slot;
	uint64_t original; /* the root's mask before any job */
	uint64_t held; /* by reservations */
	int min_shared; /* these tests set it in ways */
} cache_t;

/* Tries every mask without gaps that lies within these ways. */
static int _most_to_reserve(const cache_t *cache, uint64_t ways)
{
	int all = sres_ways_count(cache->l3->full_mask), most = 0;

	if (cache->l3->sparse)
		return SRES_MIN(sres_ways_count(ways),
				sres_ways_count(cache->original) -
					cache->min_shared);
	for (int low = 0; low < all; low++) {
		for (int count = most + 1; low + count <= all; count++) {
			uint64_t mask = ((UINT64_C(1) << count) - 1) << low;

			if (!(mask & ~ways) &&
			    (sres_ways_count(sres_ways_longest_run(
				     cache->original & ~mask)) >=
			     cache->min_shared))
				most = count;
		}
	}
	return most;
}

/* Without the ways of others' groups, as long as the reservations fit there. */
static uint64_t _open_ways(const cache_t *cache)
{
	uint64_t io = cache->l3->io_mask % cache->l3->full_mask;
	uint64_t open = cache->original & ~io, around = open;

	sres_vec_for_each (group, &cache->world->original)
		if (*group->name && (open & ~group->values[cache->slot]))
			around &= ~group->values[cache->slot];
	if (_most_to_reserve(cache, around) >=
	    SRES_MAX(sres_ways_count(cache->held), 1))
		return around;
	return open;
}

static void _check_idle(const cache_t *cache)
{
	uint64_t root = cache->world->groups.at[0].values[cache->slot];
	uint64_t idle = cache->original & ~(root | cache->held);
	uint64_t beside = (cache->held << 1) | (cache->held >> 1);

	/* Ways that lie beyond those of others belong to another run. */
	if (idle & (cache->held ? (beside & _open_ways(cache)) : idle))
		world_fail("domain %d has idle ways %" PRIx64
			   " beside the reserved %" PRIx64,
			   cache->domain->id, idle, cache->held);
	if (!cache->l3->sparse && !sres_ways_contiguous(cache->held | root) &&
	    cache->held)
		world_fail("domain %d has a gap in %" PRIx64, cache->domain->id,
			   cache->held | root);
}

/* Plans, without applying it, a request for all the ways that should be free.
 */
static void _check_rest_is_given(const cache_t *cache, sres_state_t *state)
{
	int rest = _most_to_reserve(cache, _open_ways(cache)) -
		   sres_ways_count(cache->held);
	sres_request_t request = {
		.settings = state->nodes.at,
		.job_id = UINT32_MAX - cache->slot,
		.step = "0",
		.confined = true,
		.job_limits.private_cache = { SRES_UNIT_WAYS, rest },
	};
	sres_grant_t grant = { 0 };

	if (rest <= 0)
		return;
	sres_bitset_add(&request.job_cpus,
			sres_bitset_next(&cache->domain->cpus, 0));
	request.step_cpus = request.job_cpus;
	state->nodes.at->max_private_cache = request.job_limits.private_cache;
	sres_plan_add_step(state, &request, &grant);

	sres_vec_for_each (reason, &grant.messages)
		if ((reason->cause == SRES_CAUSE_NO_FREE_WAYS) ||
		    (reason->cause == SRES_CAUSE_MUST_STAY_SHARED))
			world_fail("with %" PRIx64 " reserved, %s", cache->held,
				   sres_message_text(reason));
	sres_state_remove_job(
		state, sres_state_job(state, WORLD_NODE, request.job_id));
	sres_grant_free(&grant);
	sres_bitset_free(&request.job_cpus);
}

/* The pools of these tests have their ceilings in percent. */
static void _check_pool(const cache_t *cache, const sres_class_t *class)
{
	int most = (int) (sres_ways_count(cache->l3->full_mask) *
			  class->limits.max_cache.value / SRES_PERCENT_WHOLE);
	uint64_t ways = 0;

	if (!class->pooled ||
	    (class->limits.max_cache.unit != SRES_UNIT_PERCENT))
		return;
	sres_vec_for_each (step, &cache->world->steps)
		if (step_runs_in(*step, cache->domain) && !(*step)->exclusive &&
		    !step_has_cache_to_itself(cache->world, *step,
					      cache->domain) &&
		    sres_equal((*step)->real.grant.class, class->name))
			ways |= world_group_of(cache->world, *step)
					->values[cache->slot];
	if (sres_ways_count(ways) > most)
		world_fail("pool %s fills %" PRIx64 " in domain %d",
			   class->name, ways, cache->domain->id);
}

static void _check_domain(const world_t *world, sres_state_t *state,
			  const sres_resource_t *l3, size_t index)
{
	cache_t cache = {
		.world = world,
		.l3 = l3,
		.domain = &l3->domains.at[index],
		.slot = l3->first_slot + index,
		.min_shared = (int) world->settings.min_shared_cache.value
	};

	cache.original = world->original.at[0].values[cache.slot];
	sres_vec_for_each (job, &state->jobs)
		sres_vec_for_each (claim, &job->claims)
			cache.held |=
				sres_claim_reserved(claim, cache.domain->id);
	_check_idle(&cache);
	_check_rest_is_given(&cache, state);
	sres_vec_for_each (class, &world->settings.classes)
		_check_pool(&cache, class);
}

extern void world_check_settled(world_t *world)
{
	const sres_resource_t *l3;
	/* Without the lock, which a test may hold. */
	sres_host_t host = { .hardware = &world->hardware,
			     .lock = -1,
			     .forced = true };

	if (sres_host_load(&host))
		world_fail("cannot read the ledger");
	l3 = host.state.nodes.count ? sres_hardware_l3(host.hardware) : NULL;
	for (size_t d = 0; l3 && (d < l3->domains.count); d++)
		_check_domain(world, &host.state, l3, d);
	sres_host_unload(&host);
}

extern void world_check_fair_is_private(const world_t *world,
					const step_t *step)
{
	const sres_resource_t *l3 = sres_hardware_l3(&world->hardware);

	for (size_t d = 0; l3 && (d < l3->domains.count); d++) {
		const sres_bitset_t *cpus = &l3->domains.at[d].cpus;

		if (!sres_bitset_overlap(&step->cpus, cpus) ||
		    sres_bitset_has(&step->real.grant.private_slots,
				    (int) (l3->first_slot + d)))
			continue;
		sres_vec_for_each (other, &world->steps)
			if ((*other)->running &&
			    ((*other)->real.id.job != step->real.id.job) &&
			    steps_meet_in(step, *other, &l3->domains.at[d]) &&
			    sres_bitset_overlap(&(*other)->cpus, cpus))
				world_fail("step %s shares its cache, untold",
					   step->real.name);
	}
}
