/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Choosing the private ways of a claim. */

#include "src/resctrl/kernel/hardware.h"
#include "src/resctrl/kernel/schemata.h"
#include "src/resctrl/plan/layout.h"

/* One claim in one domain. */
typedef struct {
	const sres_layout_t *layout;
	const sres_member_t *member;
	const sres_slot_t *slot; /* of L3 */
	const sres_domain_t *domain;
} target_t;

static int _min_ways(const target_t *target)
{
	return sres_cache_min_ways(target->slot->resource);
}

static int _class_ways(const target_t *target)
{
	return sres_member_class_ways(target->member, target->slot);
}

static int _reservable(const target_t *target)
{
	return sres_member_reservable(target->member, target->slot);
}

/* -1 if the amount is a size and that of the cache is unknown. */
static int _ways(const target_t *target, sres_amount_t amount,
		 const sres_bitset_t *cpus)
{
	if (amount.unit == SRES_UNIT_FAIR)
		return sres_member_share(target->member, target->domain, cpus,
					 _reservable(target));
	if (!amount.unit)
		return 0;
	/* A pool's reservation is for its jobs in every SNC node. */
	return sres_member_amount_ways(
		target->member, target->slot, amount,
		sres_claim_is_for_pool(target->member->claim) ? NULL : cpus,
		SRES_ROUND_UP);
}

/* The ways here that --resctrl has reserved for the job and its steps. */
static int _reserved_by_user(const target_t *target)
{
	int ways = 0;

	sres_vec_for_each (claim, &target->member->job->claims)
		if (claim->scope != SRES_SCOPE_CLASS)
			ways += sres_ways_count(
				sres_claim_reserved(claim, target->domain->id));
	return ways;
}

/* Lowers *ways to most, and then sets the cause. */
static void _cap(int *ways, int most, sres_cause_t *cause, sres_cause_t why)
{
	if (*ways <= most)
		return;
	*ways = SRES_MAX(most, 0);
	*cause = why;
}

static void _cap_by_allowance(const target_t *target, int *ways,
			      sres_cause_t *cause)
{
	const sres_member_t *member = target->member;
	const sres_claim_t *top =
		sres_job_class_claim(member->job, member->claim);
	int allowed =
		_ways(target, member->settings->max_private_cache, &top->cpus);
	int before = _reserved_by_user(target);

	_cap(ways, allowed - before, cause,
	     !member->settings->max_private_cache.unit ?
		     SRES_CAUSE_NO_ALLOWANCE :
	     before ? SRES_CAUSE_ALLOWANCE_USED :
		      SRES_CAUSE_ABOVE_ALLOWANCE);
	_cap(ways, _class_ways(target) - before, cause,
	     SRES_CAUSE_CLASS_CEILING);
}

/* Ways that nobody holds, and that every group of ours can be made to leave. */
static uint64_t _free_ways(const target_t *target)
{
	const sres_layout_t *layout = target->layout;
	uint64_t ways = layout->reservable[target->slot->index].ways;

	sres_for_each_half (half, target->slot) {
		ways &= ~sres_member_reserved_near(target->member, half);
		sres_vec_for_each (group, &layout->state->groups)
			if (group->pinned || group->read_only)
				ways &= ~sres_group_ways(group, half);
	}
	return ways;
}

static bool _leaves_enough(const target_t *target, uint64_t ways)
{
	int least = sres_settings_min_shared(target->member->settings,
					     target->slot);

	sres_for_each_half (half, target->slot) {
		uint64_t before = target->layout->shared[half->number];
		uint64_t after =
			sres_layout_shared_without(target->layout, half, ways);

		if ((after != before) && (sres_ways_count(after) < least))
			return false;
	}
	return true;
}

/* Returns that many free ways, far from the shared end; or 0. */
static uint64_t _find_ways(const target_t *target, int count)
{
	bool low = target->layout->reservable[target->slot->index].from_low;
	bool gaps = sres_cache_allows_gaps(target->slot->resource);

	for (uint64_t rest = _free_ways(target), run; rest; rest &= ~run) {
		uint64_t ways;

		run = gaps ? rest :
		      low  ? sres_ways_low_run(rest) :
			     sres_ways_high_run(rest);
		if (sres_ways_count(run) < count)
			continue;
		ways = sres_ways_from_end(run, count, low);
		if (_leaves_enough(target, ways))
			return ways;
	}
	return 0;
}

/* The claim of another job, if the class has ways here for the whole pool. */
static const sres_claim_t *_pool_claim(const target_t *target)
{
	if (!sres_member_pooled(target->member))
		return NULL;
	return target->member->resolved->pool_claims[target->slot->number];
}

/* The pool's other jobs need some ways, unless the class has reserved those. */
static void _cap_by_pool(const target_t *target, int *ways, sres_cause_t *cause)
{
	int left = sres_member_pool_ways(target->member, target->slot);

	if ((target->member->claim->scope != SRES_SCOPE_CLASS) &&
	    !_pool_claim(target))
		left -= _min_ways(target);
	_cap(ways, left, cause, SRES_CAUSE_POOL_CEILING);
}

/*
 * A job with every CPU of a domain has its cache without reserving any, unless
 * it may have to share the CPUs, or a suspended job still holds ways.
 */
static bool _has_whole_domain(const target_t *target, const sres_bitset_t *cpus)
{
	const sres_member_t *member = target->member;
	uint64_t others = sres_member_reserved_near(member, target->slot);

	sres_vec_for_each (claim, &member->job->claims)
		others &= ~sres_claim_reserved(claim, target->domain->id);
	return !others &&
	       !sres_job_class_claim(member->job, member->claim)
			->oversubscribed &&
	       sres_member_fills_domain(member, target->domain, cpus) &&
	       !sres_member_private(member, target->slot) &&
	       (_class_ways(target) >=
		sres_ways_count(target->slot->resource->full_mask));
}

static uint64_t _choose(const target_t *target, const sres_bitset_t *cpus,
			sres_amount_t amount, sres_message_t *shortfall)
{
	const sres_claim_t *claim = target->member->claim;
	int count = _ways(target, amount, cpus), own_ceiling;
	uint64_t ways = 0;

	if ((amount.unit == SRES_UNIT_FAIR) && _has_whole_domain(target, cpus))
		return 0;
	if (count < 0) {
		shortfall->cause = SRES_CAUSE_CACHE_SIZE_UNKNOWN;
		return 0;
	}
	if ((amount.unit == SRES_UNIT_FAIR) && (count < _min_ways(target))) {
		shortfall->cause = SRES_CAUSE_SHARE_TOO_SMALL;
		return 0;
	}

	/* Ways beyond its own max_cache would be used by nobody. */
	own_ceiling = sres_member_own_ways(target->member, target->slot);
	if ((claim->scope == SRES_SCOPE_CLASS) &&
	    sres_member_pooled(target->member))
		own_ceiling = _class_ways(target);
	count = SRES_MIN(count, own_ceiling);
	shortfall->wanted = count = SRES_MAX(count, _min_ways(target));

	_cap(&count, _reservable(target), &shortfall->cause,
	     SRES_CAUSE_MUST_STAY_SHARED);
	if (claim->scope != SRES_SCOPE_CLASS)
		_cap_by_allowance(target, &count, &shortfall->cause);
	_cap_by_pool(target, &count, &shortfall->cause);
	for (; count >= _min_ways(target); count--) {
		if ((ways = _find_ways(target, count)))
			break;
		shortfall->cause = SRES_CAUSE_NO_FREE_WAYS;
	}
	shortfall->given = sres_ways_count(ways);
	return ways;
}

/* Domains that fell short in the same way share one message. */
static void _add_shortfall(sres_messages_t *messages,
			   const sres_message_t *shortfall, int domain)
{
	sres_message_t *same = NULL;

	sres_vec_for_each (known, messages)
		if ((known->wanted == shortfall->wanted) &&
		    (known->given == shortfall->given) &&
		    (known->cause == shortfall->cause))
			same = known;
	if (!same) {
		same = sres_vec_push(messages);
		*same = *shortfall;
	}
	sres_domain_ids_add(&same->domains, domain);
}

extern void sres_reserve(sres_planning_t *p, sres_claim_t *claim,
			 sres_amount_t amount)
{
	sres_layout_t *layout = sres_planning_layout(p);
	sres_member_t member = sres_layout_member(layout, p->job, claim);
	target_t target = {
		.layout = layout,
		.member = &member,
	};
	sres_messages_t messages = { 0 };
	int total = 0;

	sres_vec_for_each (slot, &layout->hardware->l3) {
		sres_message_t shortfall = { .level = SRES_NOTICE_SHORTFALL };
		const sres_claim_t *pool;
		uint64_t ways, extra = 0;

		target.slot = slot;
		target.domain = slot->domain;
		pool = _pool_claim(&target);
		if (!sres_bitset_overlap(&claim->cpus, &target.domain->cpus))
			continue;
		if (pool && (claim->scope == SRES_SCOPE_CLASS)) {
			ways = sres_claim_reserved(pool, target.domain->id);
			extra = sres_claim_extra(pool, target.domain->id);
		} else {
			ways = _choose(&target, &claim->cpus, amount,
				       &shortfall);
		}
		if (ways)
			sres_claim_reserve(claim, target.domain->id, ways,
					   extra);
		if (shortfall.cause)
			_add_shortfall(&messages, &shortfall,
				       target.domain->id);
		total += sres_ways_count(ways);
	}

	sres_vec_for_each (message, &messages) {
		message->result = message->given ? SRES_GOT_FEWER_PRIVATE_WAYS :
						   SRES_GOT_NO_PRIVATE_WAYS;
		message->asked.private_cache = amount;
		message->asked_by_class = (claim->scope == SRES_SCOPE_CLASS);
		message->total = total;
	}
	sres_messages_copy(&claim->messages, &messages, false);
	sres_messages_free(&messages);
}
