/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Choosing a claim's control group, among the few that the hardware has. */

#include "src/resctrl/plan/layout.h"

#include "src/resctrl/kernel/schemata.h"
#include "src/resctrl/plan/plan.h"

/* Whether claims can be in the same control group. */

/* From the best to the worst. */
typedef enum {
	MATCH_SAME, /* they need the same values, also after later plans */
	MATCH_SUM, /* the same, but they would share the sum of "fair" */
	MATCH_NONE,
} match_t;

/*
 * Such a step must not share a group by the sum of "fair": a job could then add
 * the shares of many other jobs to its own.
 */
static bool _is_step_of_fair_class(const sres_member_t *member)
{
	return (member->claim->scope == SRES_SCOPE_STEP) && member->resolved &&
	       (member->resolved->class->limits.max_cache.unit ==
		SRES_UNIT_FAIR);
}

static match_t _match_in_domain(const sres_member_t *a, const sres_member_t *b,
				const sres_slot_t *slot)
{
	const sres_bitset_t *a_cpus = sres_member_fair_cpus(a, slot);
	const sres_bitset_t *b_cpus = sres_member_fair_cpus(b, slot);

	if (a_cpus && b_cpus &&
	    ((a->job != b->job) || !sres_bitset_equal(a_cpus, b_cpus)))
		return (_is_step_of_fair_class(a) ||
			_is_step_of_fair_class(b)) ?
			       MATCH_NONE :
			       MATCH_SUM;
	if ((sres_member_keeps_snc_nodes(a, slot->domain) ==
	     sres_member_keeps_snc_nodes(b, slot->domain)) &&
	    (sres_member_own_ways(a, slot) == sres_member_own_ways(b, slot)) &&
	    (sres_member_class_ways(a, slot) ==
	     sres_member_class_ways(b, slot)))
		return MATCH_SAME;
	return MATCH_NONE;
}

/* How two members match whose limits are equal, but may go by their CPUs. */
static match_t _match_shares(const sres_member_t *a, const sres_member_t *b)
{
	match_t worst = MATCH_SAME;

	sres_vec_for_each (slot, &a->layout->hardware->l3) {
		match_t here;

		if (!sres_member_goes_by_cpus(a, slot))
			break;
		if (!sres_member_runs_in(a, slot->domain) ||
		    !sres_member_runs_in(b, slot->domain))
			continue;
		here = _match_in_domain(a, b, slot);
		worst = SRES_MAX(worst, here);
	}
	return worst;
}

/* Equal ceilings in GB/s need other throttles on other numbers of cores. */
static bool _same_throttles(const sres_member_t *a, const sres_member_t *b)
{
	if (!a->settings->throttle.rates.count)
		return true;
	sres_vec_for_each (slot, &a->layout->hardware->mb)
		if (sres_member_runs_in(a, slot->domain) &&
		    sres_member_runs_in(b, slot->domain) &&
		    ((sres_member_own_bandwidth(a, slot) !=
		      sres_member_own_bandwidth(b, slot)) ||
		     (sres_member_class_bandwidth(a, slot) !=
		      sres_member_class_bandwidth(b, slot))))
			return false;
	return true;
}

static match_t _match(const sres_member_t *a, const sres_member_t *b)
{
	const sres_limits_t *limits = &a->claim->limits;

	if ((a->settings != b->settings) || (a->resolved != b->resolved) ||
	    (sres_member_reserving_claim(a) !=
	     sres_member_reserving_claim(b)) ||
	    !sres_settings_same_ceilings(a->settings, a->layout->hardware,
					 limits, &b->claim->limits) ||
	    !_same_throttles(a, b))
		return MATCH_NONE;
	if (sres_member_has_budget(a) &&
	    ((a->job != b->job) || limits->max_bandwidth.unit))
		return MATCH_NONE;
	return _match_shares(a, b);
}

/* Whether its tasks are in the domains of its CPUs, and nowhere else. */
static bool _member_stays_put(const sres_member_t *member)
{
	/* "sresctrl plan --beside" makes a job without CPUs. */
	return member->confined &&
	       (sres_bitset_empty(&member->claim->cpus) ||
		sres_bitset_overlap(&member->claim->cpus,
				    &member->layout->hardware->cpus));
}

/* Whether no plan can change the group's values. */
static bool _group_is_fixed(const sres_planned_group_t *planned)
{
	return planned->kernel &&
	       (planned->kernel->pinned || planned->kernel->read_only);
}

/* planned is how many ways the layout gives it. */
static int _most_ways(const sres_member_t *member, const sres_slot_t *slot,
		      int planned)
{
	/* The claims, and so the sum of their shares, may be unknown. */
	if (member->layout->state->ledger_error &&
	    sres_member_fair_cpus(member, slot))
		return sres_ways_count(slot->resource->full_mask) - 1;
	return SRES_MAX(planned, sres_member_max_ways(member, slot));
}

static bool _value_fits_limits(const sres_member_t *member,
			       const sres_slot_t *slot,
			       const sres_group_t *group)
{
	/* The ways that a pinned group may have reserved are its own. */
	const uint64_t *reserved = group->pinned ? member->layout->claimed :
						   member->layout->reserved;
	uint64_t value = group->values[slot->number];
	uint64_t private = sres_member_private(member, slot);
	uint64_t most = sres_member_value(member, slot);
	int max_ways = sres_ways_count(most);

	if (most == SRES_UNSET)
		return true;
	if (slot->resource->kind == SRES_RESOURCE_HARD_LIMIT)
		return value >= most;
	if (slot->resource->kind != SRES_RESOURCE_CACHE)
		return value <= most;
	if (sres_resource_is_l3(slot->resource))
		max_ways = _most_ways(member, slot, max_ways);
	if (sres_ways_count(value) > max_ways)
		return false;
	return private ? !(value & ~private) :
			 !(value & reserved[slot->number]);
}

extern bool sres_group_fits_limits(const sres_planned_group_t *planned,
				   const sres_member_t *member)
{
	if (!_group_is_fixed(planned))
		return planned->usable;
	sres_vec_for_each (slot, &member->layout->hardware->slots)
		if (sres_member_runs_in(member, slot->domain) &&
		    !_value_fits_limits(member, slot, planned->kernel))
			return false;
	return true;
}

static bool _must_leave_group(const sres_member_t *member)
{
	const sres_planned_group_t *planned =
		sres_layout_group(member->layout, member->claim->control);

	if (!planned || planned->standing || !member->confined ||
	    _member_stays_put(member))
		return false;
	sres_vec_for_each (other, &planned->members)
		if ((other->claim != member->claim) &&
		    (sres_member_has_fair_ceiling(member) ||
		     (_match(member, other) == MATCH_NONE)))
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
	if (_must_leave_group(&member)) {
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
			       const sres_slot_t *slot)
{
	const sres_resource_t *l3 = slot->resource;
	const sres_domain_t *domain = slot->domain;
	int ways =
		sres_reservable_count(&layout->reservable[slot->index],
				      sres_settings_min_shared(settings, slot));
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

/*
 * How many CLOSIDs to keep free for classes with private_cache: one for each
 * job that fits, but at most half of all. Those that they use already count.
 */
static int _kept_for_classes(const sres_layout_t *layout)
{
	int kept = 0;

	sres_vec_for_each (settings, &layout->state->nodes)
		sres_vec_for_each (slot, &layout->hardware->l3)
			if (settings->mode == SRES_MODE_ENFORCE)
				kept += _class_reservations(layout, settings,
							    slot);
	kept = SRES_MIN(kept, layout->hardware->control_groups / 2);
	sres_vec_for_each (planned, &layout->groups)
		kept -= _group_is_for_classes(planned);
	return SRES_MAX(kept, 0);
}

/* Whether over half of the CLOSIDs are free, those for classes aside. */
static bool _closids_are_plenty(const sres_layout_t *layout)
{
	int kept = _kept_for_classes(layout);

	return 2 * (layout->spare_closids - kept) >
	       layout->hardware->control_groups - kept;
}

/* A job's steps may have two groups, or the job's share of them by CPUs. */
static bool _job_may_take_closid(const sres_layout_t *layout,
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

/* Whether the member may have a new group, though CLOSIDs are scarce. */
static bool _member_may_take_closid(const sres_layout_t *layout,
				    const sres_member_t *member)
{
	return _member_is_for_class(member) ||
	       ((layout->spare_closids > _kept_for_classes(layout)) &&
		_job_may_take_closid(layout, member));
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
	if (!planned || !sres_group_fits_limits(planned, member))
		return NULL;
	return planned;
}

/* Finds out whether the member would lose something there, and what. */
static void _consider_default(const sres_layout_t *layout,
			      const sres_member_t *member, options_t *options)
{
	const sres_planned_group_t *planned = options->by_default;
	match_t worst = MATCH_SAME;

	if (sres_member_pooled(member))
		return;
	if (sres_member_keeps_any_snc_node(member)) {
		options->shortfall = SRES_GOT_SHARED_WAYS_ONLY;
		return;
	}
	if (sres_member_has_budget(member)) {
		options->shortfall = SRES_GOT_SHARED_BUDGET;
		return;
	}

	if (planned->standing &&
	    !_same_throttles(member, planned->members.at)) {
		options->shortfall = SRES_GOT_TIGHTEST_THROTTLE;
		return;
	}

	/* A group that cannot follow its claims has the ways of its class. */
	sres_vec_for_each (other, &planned->members) {
		match_t match = _match_shares(member, other);

		if (other->claim || layout->state->ledger_error ||
		    _group_is_fixed(planned))
			worst = SRES_MAX(worst, match);
	}
	options->shortfall = SRES_GOT_LEAST_CACHE;
	options->default_is_enough = (worst != MATCH_NONE);

	/*
	 * Keep fair claims out of the class's group: steps whose CPUs go
	 * offline are moved there.
	 */
	if (options->default_is_enough && !sres_member_has_fair_ceiling(member))
		options->same_limits = planned;
}

/* The CPUs that have a domain of a known resource in common with the member. */
static void _find_domain_cpus(const sres_layout_t *layout,
			      const sres_member_t *member,
			      sres_bitset_t *domain_cpus)
{
	sres_vec_for_each (slot, &layout->hardware->slots)
		if (!sres_resource_is_unknown(slot->resource) &&
		    sres_member_runs_in(member, slot->domain))
			sres_bitset_or(domain_cpus, &slot->domain->cpus);
}

/*
 * Whether its group can have other values in other domains. We know neither the
 * domains of an unknown line, nor the value that undoes it.
 */
static bool _can_share_by_domains(const sres_member_t *member)
{
	return _member_stays_put(member) &&
	       !(member->resolved && member->resolved->sets_unknown_line);
}

static void _consider(const sres_layout_t *layout, const sres_member_t *member,
		      const sres_bitset_t *domain_cpus,
		      const sres_planned_group_t *planned, options_t *options)
{
	const sres_planned_group_t **option = &options->other_domains;

	sres_vec_for_each (other, &planned->members) {
		match_t match = _match(member, other);

		if (match == MATCH_SUM)
			option = &options->sum_of_shares;
		else if (match == MATCH_SAME)
			option = (option == &options->other_domains) ?
					 &options->same_limits :
					 option;
		else if (!_can_share_by_domains(member) ||
			 !_can_share_by_domains(other) ||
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
	if (layout->state->ledger_error)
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
	int spare = layout->state->ledger_error ? 0 : layout->spare_closids;
	/* Half of the CLOSIDs are kept for claims that cannot share a group. */
	bool over_half_free = (spare > 0) && _closids_are_plenty(layout);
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
	    (over_half_free || _member_may_take_closid(layout, &member))) {
		claim->control = _new_name(layout);
		return true;
	}
	if (!planned && (planned = options.by_default) &&
	    !options.default_is_enough)
		sres_message_add(&claim->messages, SRES_NOTICE_SHORTFALL,
				 options.shortfall,
				 sres_state_why_no_group(layout->state), NULL);
	if (planned)
		claim->control = sres_strdup(planned->name);
	return planned;
}
