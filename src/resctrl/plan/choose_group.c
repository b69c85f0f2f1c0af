/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Choosing a claim's control group, among the few that the hardware has. */

#include "src/resctrl/plan/layout.h"

#include "src/resctrl/plan/plan.h"

/* Whether claims can be in the same control group. */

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

/* The same for two of which only the "fair" ceilings may differ. */
static sres_match_t _match_shares(const sres_layout_t *layout,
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

static sres_match_t _match(const sres_layout_t *layout, const sres_member_t *a,
			   const sres_member_t *b)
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
	return _match_shares(layout, a, b);
}

/* Whether its tasks are in the domains of its CPUs, and nowhere else. */
static bool _member_stays_put(const sres_layout_t *layout,
			      const sres_member_t *member)
{
	/* "sresctrl plan --beside" makes a job without CPUs. */
	return member->confined &&
	       (sres_bitset_empty(&member->claim->cpus) ||
		sres_bitset_overlap(&member->claim->cpus,
				    &layout->hardware->cpus));
}

/* Whether no plan can change the group's values. */
static bool _group_is_fixed(const sres_planned_group_t *planned)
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
	if (!_group_is_fixed(planned))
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
	    _member_stays_put(layout, member))
		return false;
	sres_vec_for_each (other, &planned->members)
		if ((other->claim != member->claim) &&
		    (sres_member_names_fair(member) ||
		     (_match(layout, member, other) == SRES_MATCH_NONE)))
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

/* Who may take a control group once they are scarce. */

/* Whether a class's private_cache is all that it needs a group for. */
static bool _member_is_for_class(const sres_member_t *member)
{
	const sres_claim_t *reserving = sres_member_reserving_claim(member);

	return reserving && (reserving->scope == SRES_SCOPE_CLASS) &&
	       !sres_limits_any_ceiling(&member->claim->limits);
}

/* Whether the group is there only for the private_cache of classes. */
static bool _group_is_for_classes(const sres_planned_group_t *planned)
{
	sres_vec_for_each (member, &planned->members)
		if (!_member_is_for_class(member))
			return false;
	return planned->members.count;
}

/* How many jobs of the node's classes can hold ways in a domain at once. */
static int _class_reservations(const sres_layout_t *layout,
			       const sres_settings_t *settings,
			       const sres_resource_t *l3, size_t index)
{
	const sres_domain_t *domain = &l3->domains.at[index];
	int ways = sres_reservable_count(
		&layout->reservable[index],
		sres_settings_min_shared(settings, l3, index));
	int most = 0;

	/* A pool has its reservation in its standing group. */
	sres_vec_for_each (class, &settings->classes) {
		int each = sres_limit_ways(class->limits.private_cache, l3,
					   domain, SRES_ROUND_UP);

		each = SRES_MAX(each, sres_cache_min_ways(l3));
		if (class->limits.private_cache.unit && !class->pooled)
			most = SRES_MAX(most, ways / each);
	}
	return SRES_MIN(most, sres_bitset_count(&domain->cpus));
}

/* One for each such job, but at most half of all; less those that they have. */
static int _kept_for_classes(const sres_layout_t *layout)
{
	const sres_resource_t *l3 = sres_hardware_l3(layout->hardware);
	int kept = 0;

	sres_vec_for_each (settings, &layout->state->nodes)
		for (size_t d = 0; l3 && (d < l3->domains.count); d++)
			if (settings->mode == SRES_MODE_ENFORCE)
				kept += _class_reservations(layout, settings,
							    l3, d);
	kept = SRES_MIN(kept, layout->hardware->control_groups / 2);
	sres_vec_for_each (planned, &layout->groups)
		kept -= _group_is_for_classes(planned);
	return SRES_MAX(kept, 0);
}

/* Whether over half are free of those that are not kept for classes. */
static bool _ids_are_plenty(const sres_layout_t *layout)
{
	int kept = _kept_for_classes(layout);

	return 2 * (layout->spare_ids - kept) >
	       layout->hardware->control_groups - kept;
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

/* Whether it may have a new group, though they are not plenty. */
static bool _member_may_take_id(const sres_layout_t *layout,
				const sres_member_t *member)
{
	return _member_is_for_class(member) ||
	       ((layout->spare_ids > _kept_for_classes(layout)) &&
		_job_may_take_id(layout, member));
}

/* Choosing the control group of a claim. */

/* The groups that could take a claim. */
typedef struct {
	/* The root, or the standing group of its class */
	const sres_planned_group_t *by_default;
	/* A group whose claims have the same limits */
	const sres_planned_group_t *same_limits;
	/* A group whose claims are all in other domains */
	const sres_planned_group_t *other_domains;
	/* The one with the fewest claims whose "fair" shares it could add to */
	const sres_planned_group_t *sum_of_shares;
	bool default_is_enough;
	sres_result_t shortfall; /* in by_default, if it is not */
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

static const sres_planned_group_t *_default_group(const sres_layout_t *layout,
						  const sres_member_t *member)
{
	const sres_claim_t *reserving = sres_member_reserving_claim(member);
	const sres_resolved_class_t *resolved = member->resolved;
	const sres_planned_group_t *planned;

	if (sres_limits_any_ceiling(&member->claim->limits))
		return NULL;
	if (reserving &&
	    !(sres_member_pooled(member) && reserving->class.pooled))
		return NULL;
	if (!resolved ||
	    !sres_class_has_standing_group(resolved->class, layout->hardware))
		return layout->groups.at;

	planned = sres_layout_standing_group(layout, member);
	if (!planned || !sres_group_fits_limits(layout, planned, member))
		return NULL;
	return planned;
}

/* Finds out whether the member would lose something there, and what. */
static void _consider_default(const sres_layout_t *layout,
			      const sres_member_t *member, options_t *options)
{
	const sres_planned_group_t *planned = options->by_default;
	sres_match_t worst = SRES_MATCH_SAME;

	if (sres_member_pooled(member))
		return;
	if (sres_member_keeps_any_snc_node(layout, member)) {
		options->shortfall = SRES_GOT_SHARED_WAYS_ONLY;
		return;
	}
	if (sres_member_has_budget(layout, member)) {
		options->shortfall = SRES_GOT_SHARED_BUDGET;
		return;
	}

	/* A group that cannot follow its claims has the ways of its class. */
	sres_vec_for_each (other, &planned->members) {
		sres_match_t match = _match_shares(layout, member, other);

		if (other->claim || layout->state->why_no_claims ||
		    _group_is_fixed(planned))
			worst = SRES_MAX(worst, match);
	}
	options->shortfall = SRES_GOT_LEAST_CACHE;
	options->default_is_enough = (worst != SRES_MATCH_NONE);

	/* A step without CPUs goes there, and must not find others' shares. */
	if (options->default_is_enough && !sres_member_names_fair(member))
		options->same_limits = planned;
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
		sres_match_t match = _match(layout, member, other);

		if (match == SRES_MATCH_SUM)
			option = &options->sum_of_shares;
		else if (match == SRES_MATCH_SAME)
			option = (option == &options->other_domains) ?
					 &options->same_limits :
					 option;
		else if (!_member_stays_put(layout, member) ||
			 !_member_stays_put(layout, other) ||
			 sres_bitset_overlap(domain_cpus, &other->claim->cpus))
			return;
	}
	if (_group_is_for_classes(planned) && !_member_is_for_class(member))
		return;
	if (!*option ||
	    (_lacks_monitor(layout, *option) &&
	     !_lacks_monitor(layout, planned)) ||
	    ((option == &options->sum_of_shares) &&
	     (planned->members.count < (*option)->members.count)))
		*option = planned;
}

static options_t _options(const sres_layout_t *layout,
			  const sres_member_t *member)
{
	options_t options = { .by_default = _default_group(layout, member) };
	sres_bitset_t domain_cpus = { 0 };

	if (options.by_default)
		_consider_default(layout, member, &options);
	/* A temporary group could be removed under a step without a claim. */
	if (layout->state->why_no_claims)
		return options;

	_find_domain_cpus(layout, member, &domain_cpus);
	sres_vec_for_each (planned, &layout->groups)
		if (sres_starts_with(planned->name, SRES_TEMPORARY_PREFIX) &&
		    planned->members.count && planned->kernel &&
		    !_group_is_fixed(planned))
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

extern bool sres_choose_group(sres_layout_t *layout, const sres_job_t *job,
			      sres_claim_t *claim)
{
	sres_member_t member = sres_layout_member(layout, job, claim);
	options_t options = _options(layout, &member);
	int spare = layout->state->why_no_claims ? 0 : layout->spare_ids;
	/* Half of the ids are kept for claims that cannot share a group. */
	bool over_half_free = (spare > 0) && _ids_are_plenty(layout);
	const sres_planned_group_t *planned = NULL;

	if (options.by_default && sres_member_pooled(&member))
		planned = options.by_default;
	else if (options.same_limits &&
		 !(over_half_free &&
		   _lacks_monitor(layout, options.same_limits)))
		planned = options.same_limits;
	else if (!over_half_free)
		planned = options.other_domains ? options.other_domains :
						  options.sum_of_shares;

	if (!planned && (spare > 0) &&
	    (over_half_free || _member_may_take_id(layout, &member))) {
		claim->control = _new_name(layout);
		return true;
	}
	if (!planned && (planned = options.by_default) &&
	    !options.default_is_enough)
		sres_reason_add(&claim->reasons, SRES_NOTICE_SHORTFALL,
				options.shortfall,
				sres_state_why_no_group(layout->state), NULL);
	if (planned)
		claim->control = sres_strdup(planned->name);
	return planned;
}
