/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Choosing the control group of a claim. */

#include "src/resctrl/model/schemata.h"
#include "src/resctrl/model/ways.h"
#include "src/resctrl/plan/member.h"
#include "src/resctrl/plan/planning.h"

/* The groups that could take a claim. */
typedef struct {
	/* The root, or the standing group of its class */
	const sres_planned_group_t *by_default;
	/* A group whose claims have the same limits */
	const sres_planned_group_t *same_limits;
	/* A group whose claims are all in other domains */
	const sres_planned_group_t *other_domains;
	sres_result_t shortfall; /* in by_default, unless that is same_limits */
} options_t;

/* On MPAM: whether the group has no monitor left for another step. */
static bool _lacks_monitor(const sres_layout_t *layout,
			   const sres_planned_group_t *planned)
{
	return (layout->hardware->monitors_per_group > 0) &&
	       (sres_groups_monitors_left(layout->hardware,
					  &layout->state->groups,
					  planned->name) <= 0);
}

static bool _unchangeable(const sres_planned_group_t *planned)
{
	return planned->kernel &&
	       (planned->kernel->pinned || planned->kernel->read_only);
}

/* Whether "fair" ceilings are the same number of ways where both run. */
static bool _same_shares(const sres_layout_t *layout, const sres_member_t *a,
			 const sres_member_t *b)
{
	const sres_resource_t *l3;

	if ((a->claim->limits.max_cache.unit != SRES_UNIT_FAIR) &&
	    (!a->resolved ||
	     (a->resolved->class->limits.max_cache.unit != SRES_UNIT_FAIR)))
		return true;
	l3 = sres_hardware_l3(layout->hardware);
	for (size_t d = 0; l3 && (d < l3->domains.count); d++) {
		if (!sres_member_runs_in(a, &l3->domains.at[d]) ||
		    !sres_member_runs_in(b, &l3->domains.at[d]))
			continue;
		if ((sres_member_own_ways(layout, a, l3, d) !=
		     sres_member_own_ways(layout, b, l3, d)) ||
		    (sres_member_class_ways(layout, a, l3, d) !=
		     sres_member_class_ways(layout, b, l3, d)))
			return false;
	}
	return true;
}

/* Whether both need the same values, now and after any later plan. */
static bool _same_limits(const sres_layout_t *layout, const sres_member_t *a,
			 const sres_member_t *b)
{
	const sres_limits_t *a_limits = &a->claim->limits;

	return (a->settings == b->settings) && (a->resolved == b->resolved) &&
	       sres_limits_same_ceilings(a_limits, &b->claim->limits) &&
	       (sres_member_reserving_claim(a) ==
		sres_member_reserving_claim(b)) &&
	       (!sres_member_has_budget(layout, a) ||
		((a->job == b->job) && !a_limits->max_bandwidth.unit)) &&
	       _same_shares(layout, a, b);
}

static bool _value_fits_limits(const sres_layout_t *layout,
			       const sres_member_t *member,
			       const sres_resource_t *resource, size_t domain,
			       uint64_t value)
{
	uint64_t private = sres_member_private(member, resource, domain);
	uint64_t others =
		layout->reserved[resource->first_slot + domain] & ~private;
	uint64_t most =
		sres_member_value(layout, member, resource, domain, private);
	int max_ways = sres_ways_count(most);

	if (resource->kind != SRES_RESOURCE_CACHE)
		return value <= most;
	if (sres_resource_is_l3(resource))
		max_ways =
			sres_member_max_ways(layout, member, resource, domain);
	return (sres_ways_count(value) <= max_ways) && !(value & others) &&
	       !(private && (value & ~private));
}

extern bool sres_group_fits_limits(const sres_layout_t *layout,
				   const sres_planned_group_t *planned,
				   const sres_member_t *member)
{
	if (!_unchangeable(planned))
		return planned->usable;
	sres_vec_for_each (resource, &layout->hardware->resources)
		for (size_t d = 0; d < resource->domains.count; d++)
			if (sres_member_runs_in(member,
						&resource->domains.at[d]) &&
			    !_value_fits_limits(
				    layout, member, resource, d,
				    planned->kernel
					    ->values[resource->first_slot + d]))
				return false;
	return true;
}

static const sres_planned_group_t *_default_group(const sres_layout_t *layout,
						  const sres_member_t *member)
{
	const sres_claim_t *reserving = sres_member_reserving_claim(member);
	const sres_resolved_class_t *resolved = member->resolved;
	const sres_planned_group_t *planned;
	char *name;

	if (sres_limits_any_ceiling(&member->claim->limits))
		return NULL;
	if (reserving &&
	    !(sres_member_pooled(member) && reserving->class.pooled))
		return NULL;
	if (!resolved ||
	    !sres_class_has_standing_group(resolved->class, layout->hardware))
		return layout->groups.at;

	name = sres_standing_name(member->job->node, resolved->class);
	planned = sres_layout_group(layout, name);
	free(name);
	if (!planned || !planned->standing ||
	    !sres_group_fits_limits(layout, planned, member))
		return NULL;
	return planned;
}

/* Whether the member would lose something in its default group, and what. */
static bool _loses_by_default(const sres_layout_t *layout,
			      const sres_member_t *member,
			      const sres_planned_group_t *by_default,
			      sres_result_t *shortfall)
{
	bool budgeted = sres_member_has_budget(layout, member);

	*shortfall = budgeted ? SRES_GOT_SHARED_BUDGET : SRES_GOT_LEAST_CACHE;
	return !sres_member_pooled(member) &&
	       (budgeted ||
		(by_default->standing &&
		 !_same_shares(layout, member, by_default->members.at)));
}

/* The CPUs that have a domain of any resource in common with the member. */
static void _find_domain_cpus(const sres_layout_t *layout,
			      const sres_member_t *member,
			      sres_bitset_t *domain_cpus)
{
	sres_vec_for_each (resource, &layout->hardware->resources)
		sres_vec_for_each (domain, &resource->domains)
			if (sres_member_runs_in(member, domain))
				sres_bitset_or(domain_cpus, &domain->cpus);
}

static void _consider(const sres_layout_t *layout, const sres_member_t *member,
		      const sres_bitset_t *domain_cpus,
		      const sres_planned_group_t *planned, options_t *options)
{
	const sres_planned_group_t **option = &options->other_domains;

	sres_vec_for_each (other, &planned->members) {
		if (_same_limits(layout, member, other))
			option = &options->same_limits;
		else if (!member->confined || !other->confined ||
			 sres_bitset_overlap(domain_cpus, &other->claim->cpus))
			return;
	}
	if (!*option || (_lacks_monitor(layout, *option) &&
			 !_lacks_monitor(layout, planned)))
		*option = planned;
}

static options_t _options(const sres_layout_t *layout,
			  const sres_member_t *member)
{
	options_t options = { .by_default = _default_group(layout, member) };
	sres_bitset_t domain_cpus = { 0 };

	if (options.by_default &&
	    !_loses_by_default(layout, member, options.by_default,
			       &options.shortfall))
		options.same_limits = options.by_default;
	/* A temporary group could be removed under a step without a claim. */
	if (layout->state->why_no_claims)
		return options;

	_find_domain_cpus(layout, member, &domain_cpus);
	sres_vec_for_each (planned, &layout->groups)
		if (sres_starts_with(planned->name, SRES_TEMPORARY_PREFIX) &&
		    planned->kernel && !_unchangeable(planned))
			_consider(layout, member, &domain_cpus, planned,
				  &options);
	sres_bitset_free(&domain_cpus);
	return options;
}

static char *_new_name(const sres_layout_t *layout)
{
	for (int number = 1;; number++) {
		char *name = sres_format(SRES_TEMPORARY_PREFIX "%d", number);

		if (!sres_layout_group(layout, name) &&
		    !sres_groups_find(&layout->state->groups, name))
			return name;
		free(name);
	}
}

/* A job's steps may have two groups, or the job's share of them by CPUs. */
static bool _job_may_take_id(const sres_layout_t *layout,
			     const sres_member_t *member)
{
	const sres_hardware_t *hardware = layout->hardware;
	const sres_claim_t *top =
		sres_job_class_claim(member->job, member->claim);
	int job_groups = 0;

	if (member->claim->scope != SRES_SCOPE_STEP)
		return true;
	sres_vec_for_each (planned, &layout->groups) {
		bool there = false;

		sres_vec_for_each (other, &planned->members)
			there |= (other->job == member->job);
		job_groups += there && !planned->standing;
	}
	return (job_groups < 2) ||
	       ((job_groups * sres_bitset_count(&hardware->cpus)) <
		(hardware->control_groups * sres_bitset_count(&top->cpus)));
}

extern bool sres_choose_group(sres_layout_t *layout, const sres_job_t *job,
			      sres_claim_t *claim)
{
	sres_member_t member = sres_layout_member(layout, job, claim);
	options_t options = _options(layout, &member);
	int spare = layout->state->why_no_claims ? 0 : layout->spare_ids;
	/* Half of the ids are kept for claims that cannot share a group. */
	bool over_half_free = (2 * spare) > layout->hardware->control_groups;
	const sres_planned_group_t *planned = NULL;

	if (options.by_default && sres_member_pooled(&member))
		planned = options.by_default;
	else if (options.same_limits &&
		 !(over_half_free &&
		   _lacks_monitor(layout, options.same_limits)))
		planned = options.same_limits;
	else if (!over_half_free)
		planned = options.other_domains;

	if (!planned && (spare > 0) &&
	    (over_half_free || _job_may_take_id(layout, &member))) {
		claim->control = _new_name(layout);
		return true;
	}
	if (!planned && (planned = options.by_default))
		sres_reason_add(&claim->reasons, SRES_NOTICE_SHORTFALL,
				options.shortfall,
				sres_state_why_no_group(layout->state), NULL);
	if (planned)
		claim->control = sres_strdup(planned->name);
	return planned;
}
