/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Choosing the control group of a claim. */

#include "src/resctrl/plan/match.h"
#include "src/resctrl/plan/planning.h"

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
		sres_match_t match = sres_match_shares(layout, member, other);

		if (other->claim || layout->state->why_no_claims ||
		    sres_group_is_fixed(planned))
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
		sres_match_t match = sres_match(layout, member, other);

		if (match == SRES_MATCH_SUM)
			option = &options->sum_of_shares;
		else if (match == SRES_MATCH_SAME)
			option = (option == &options->other_domains) ?
					 &options->same_limits :
					 option;
		else if (!sres_member_stays_put(layout, member) ||
			 !sres_member_stays_put(layout, other) ||
			 sres_bitset_overlap(domain_cpus, &other->claim->cpus))
			return;
	}
	if (sres_group_is_for_classes(planned) &&
	    !sres_member_is_for_class(member))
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
		    !sres_group_is_fixed(planned))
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
	bool over_half_free = (spare > 0) && sres_ids_are_plenty(layout);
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
	    (over_half_free || sres_member_may_take_id(layout, &member))) {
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
