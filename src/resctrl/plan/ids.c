/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Who may take a control group once they are scarce. */

#include "src/resctrl/plan/member.h"
#include "src/resctrl/plan/planning.h"

extern bool sres_member_is_for_class(const sres_member_t *member)
{
	const sres_claim_t *reserving = sres_member_reserving_claim(member);

	return reserving && (reserving->scope == SRES_SCOPE_CLASS) &&
	       !sres_limits_any_ceiling(&member->claim->limits);
}

extern bool sres_group_is_for_classes(const sres_planned_group_t *planned)
{
	sres_vec_for_each (member, &planned->members)
		if (!sres_member_is_for_class(member))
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
		kept -= sres_group_is_for_classes(planned);
	return SRES_MAX(kept, 0);
}

extern bool sres_ids_are_plenty(const sres_layout_t *layout)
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

extern bool sres_member_may_take_id(const sres_layout_t *layout,
				    const sres_member_t *member)
{
	return sres_member_is_for_class(member) ||
	       ((layout->spare_ids > _kept_for_classes(layout)) &&
		_job_may_take_id(layout, member));
}
