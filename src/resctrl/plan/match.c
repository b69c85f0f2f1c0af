/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether claims can be in the same control group. */

#include "src/resctrl/plan/match.h"

#include "src/resctrl/model/ways.h"
#include "src/resctrl/plan/plan.h"

/* Its steps could otherwise add the shares of many jobs to that of its own. */
static bool _is_step_of_fair_class(const sres_member_t *member)
{
	return (member->claim->scope == SRES_SCOPE_STEP) && member->resolved &&
	       (member->resolved->class->limits.max_cache.unit ==
		SRES_UNIT_FAIR);
}

static sres_match_t _match_in_domain(const sres_layout_t *layout,
				     const sres_member_t *a,
				     const sres_member_t *b,
				     const sres_resource_t *l3, size_t d)
{
	const sres_bitset_t *a_cpus = sres_member_fair_cpus(layout, a, l3, d);
	const sres_bitset_t *b_cpus = sres_member_fair_cpus(layout, b, l3, d);

	if (a_cpus && b_cpus &&
	    ((a->job != b->job) || !sres_bitset_equal(a_cpus, b_cpus)))
		return (_is_step_of_fair_class(a) ||
			_is_step_of_fair_class(b)) ?
			       SRES_MATCH_NONE :
			       SRES_MATCH_SUM;
	if ((sres_member_keeps_snc_nodes(a, &l3->domains.at[d]) ==
	     sres_member_keeps_snc_nodes(b, &l3->domains.at[d])) &&
	    (sres_member_own_ways(layout, a, l3, d) ==
	     sres_member_own_ways(layout, b, l3, d)) &&
	    (sres_member_class_ways(layout, a, l3, d) ==
	     sres_member_class_ways(layout, b, l3, d)))
		return SRES_MATCH_SAME;
	return SRES_MATCH_NONE;
}

extern sres_match_t sres_match_shares(const sres_layout_t *layout,
				      const sres_member_t *a,
				      const sres_member_t *b)
{
	const sres_resource_t *l3 = sres_hardware_l3(layout->hardware);
	sres_match_t worst = SRES_MATCH_SAME;

	if (!l3 || !sres_member_goes_by_cpus(a, l3))
		return worst;
	for (size_t d = 0; d < l3->domains.count; d++) {
		sres_match_t here;

		if (!sres_member_runs_in(a, &l3->domains.at[d]) ||
		    !sres_member_runs_in(b, &l3->domains.at[d]))
			continue;
		here = _match_in_domain(layout, a, b, l3, d);
		worst = SRES_MAX(worst, here);
	}
	return worst;
}

extern sres_match_t sres_match(const sres_layout_t *layout,
			       const sres_member_t *a, const sres_member_t *b)
{
	const sres_limits_t *limits = &a->claim->limits;

	if ((a->settings != b->settings) || (a->resolved != b->resolved) ||
	    (sres_member_reserving_claim(a) !=
	     sres_member_reserving_claim(b)) ||
	    !sres_limits_same_ceilings(limits, &b->claim->limits,
				       layout->hardware,
				       a->settings->domain_bandwidth))
		return SRES_MATCH_NONE;
	if (sres_member_has_budget(layout, a) &&
	    ((a->job != b->job) || limits->max_bandwidth.unit))
		return SRES_MATCH_NONE;
	return sres_match_shares(layout, a, b);
}

extern bool sres_member_stays_put(const sres_layout_t *layout,
				  const sres_member_t *member)
{
	/* "sresctrl plan --beside" makes a job without CPUs. */
	return member->confined &&
	       (sres_bitset_empty(&member->claim->cpus) ||
		sres_bitset_overlap(&member->claim->cpus,
				    &layout->hardware->cpus));
}

extern bool sres_group_is_fixed(const sres_planned_group_t *planned)
{
	return planned->kernel &&
	       (planned->kernel->pinned || planned->kernel->read_only);
}

/* planned is how many ways the layout gives it. */
static int _most_ways(const sres_layout_t *layout, const sres_member_t *member,
		      const sres_resource_t *l3, size_t domain, int planned)
{
	/* The claims, and so the sum of their shares, may be unknown. */
	if (layout->state->why_no_claims &&
	    sres_member_fair_cpus(layout, member, l3, domain))
		return sres_ways_count(l3->full_mask) - 1;
	return SRES_MAX(planned,
			sres_member_max_ways(layout, member, l3, domain));
}

static bool _value_fits_limits(const sres_layout_t *layout,
			       const sres_member_t *member,
			       const sres_resource_t *resource, size_t domain,
			       const sres_group_t *group)
{
	size_t slot = resource->first_slot + domain;
	uint64_t value = group->values[slot];
	uint64_t private = sres_member_private(member, resource, domain);
	/* A pinned group's ways count as reserved, but for that very group. */
	uint64_t others =
		group->pinned ? 0 : (layout->reserved[slot] & ~private);
	uint64_t most =
		sres_member_value(layout, member, resource, domain, private);
	int max_ways = sres_ways_count(most);

	if (resource->kind != SRES_RESOURCE_CACHE)
		return value <= most;
	if (sres_resource_is_l3(resource))
		max_ways =
			_most_ways(layout, member, resource, domain, max_ways);
	return (sres_ways_count(value) <= max_ways) && !(value & others) &&
	       !(private && (value & ~private));
}

extern bool sres_group_fits_limits(const sres_layout_t *layout,
				   const sres_planned_group_t *planned,
				   const sres_member_t *member)
{
	if (!sres_group_is_fixed(planned))
		return planned->usable;
	sres_vec_for_each (resource, &layout->hardware->resources)
		for (size_t d = 0; d < resource->domains.count; d++)
			if (sres_member_runs_in(member,
						&resource->domains.at[d]) &&
			    !_value_fits_limits(layout, member, resource, d,
						planned->kernel))
				return false;
	return true;
}

static bool _must_leave_group(const sres_layout_t *layout,
			      const sres_member_t *member)
{
	const sres_planned_group_t *planned =
		sres_layout_group(layout, member->claim->control);

	if (!planned || planned->standing || !member->confined ||
	    sres_member_stays_put(layout, member))
		return false;
	sres_vec_for_each (other, &planned->members)
		if ((other->claim != member->claim) &&
		    (sres_member_names_fair(member) ||
		     (sres_match(layout, member, other) == SRES_MATCH_NONE)))
			return true;
	return false;
}

extern char *sres_plan_group_without_cpus(const sres_state_t *state,
					  const sres_step_id_t *step)
{
	const sres_job_t *job = sres_state_job(state, step->node, step->job);
	const sres_claim_t *claim =
		job ? sres_job_claim_of_step(job, step->step) : NULL;
	sres_layout_t layout;
	sres_member_t member;
	char *name = NULL;

	if (!claim || sres_bitset_overlap(&claim->cpus, &state->hardware->cpus))
		return NULL;
	sres_layout_build(&layout, state, SRES_VIEW_ENFORCED);
	member = sres_layout_member(&layout, job, claim);
	if (_must_leave_group(&layout, &member)) {
		const sres_planned_group_t *standing =
			sres_layout_standing_group(&layout, &member);

		name = sres_strdup(standing ? standing->name : "");
	}
	sres_layout_free(&layout);
	return name;
}
