/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a claim gets, against what it asked for: the grant, and its messages. */

#include "src/resctrl/kernel/hardware.h"
#include "src/resctrl/kernel/schemata.h"
#include "src/resctrl/plan/layout.h"

static sres_message_t *_shortfall(sres_claim_t *claim, sres_result_t result,
				  sres_cause_t cause)
{
	return sres_message_add(&claim->messages, SRES_NOTICE_SHORTFALL, result,
				cause, NULL);
}

/* Moves one of a claim's limits, if it is set, into a new message. */
#define DROP(claim, limit, cause) \
	do { \
		if ((claim)->limits.limit.unit) \
			_shortfall(claim, SRES_GOT_NO_SUCH_LIMIT, cause) \
				->asked.limit = (claim)->limits.limit; \
		(claim)->limits.limit = (sres_amount_t) { 0 }; \
	} while (0)

extern void sres_drop_unsupported(const sres_hardware_t *hardware,
				  const sres_settings_t *settings,
				  sres_claim_t *claim)
{
	const sres_resource_t *l3 = sres_hardware_l3(hardware);
	const sres_resource_t *mb = sres_hardware_mb(hardware);
	uint64_t value;

	if (hardware->unmounted) {
		DROP(claim, private_cache, SRES_CAUSE_NOT_MOUNTED);
		DROP(claim, max_cache, SRES_CAUSE_NOT_MOUNTED);
		DROP(claim, max_bandwidth, SRES_CAUSE_NOT_MOUNTED);
	} else if (!l3) {
		DROP(claim, private_cache, SRES_CAUSE_NO_CACHE_CONTROL);
		DROP(claim, max_cache, SRES_CAUSE_NO_CACHE_CONTROL);
	} else if ((claim->limits.max_cache.unit == SRES_UNIT_BYTES) &&
		   !l3->domains.at->bytes) {
		DROP(claim, max_cache, SRES_CAUSE_CACHE_SIZE_UNKNOWN);
	}

	if (!mb)
		DROP(claim, max_bandwidth, SRES_CAUSE_NO_BANDWIDTH_CONTROL);
	else if (sres_limit_bandwidth(claim->limits.max_bandwidth, mb,
				      settings->domain_bandwidth, &value, NULL))
		DROP(claim, max_bandwidth, sres_cause_of_unit(mb->unit));
}

static void _check_cache(const sres_member_t *member, sres_claim_t *claim)
{
	sres_vec_for_each (slot, &member->layout->hardware->l3) {
		int asked =
			SRES_MIN(sres_member_own_ways(member, slot),
				 sres_ways_count(slot->resource->full_mask));
		int given = sres_ways_count(sres_member_value(member, slot));
		sres_cause_t cause = SRES_CAUSE_NO_SHARED_WAYS;
		sres_message_t *message;

		if (!sres_bitset_overlap(&claim->cpus, &slot->domain->cpus) ||
		    sres_claim_reserved(claim, slot->domain->id) ||
		    (given >= asked))
			continue;
		if (given == sres_member_class_ways(member, slot))
			cause = SRES_CAUSE_CLASS_CEILING;
		else if (sres_member_private(member, slot))
			cause = SRES_CAUSE_PRIVATE_CACHE_SMALLER;
		else if (given >= sres_member_pool_ways(member, slot))
			cause = SRES_CAUSE_POOL_CEILING;
		message = _shortfall(claim, SRES_GOT_FEWER_WAYS, cause);
		message->asked.max_cache = claim->limits.max_cache;
		message->given = given;
		sres_domain_ids_add(&message->domains, slot->domain->id);
		return;
	}
}

static void _check_bandwidth(const sres_layout_t *layout,
			     const sres_member_t *member, sres_claim_t *claim)
{
	const sres_resource_t *mb = sres_hardware_mb(layout->hardware);

	if (layout->hardware->soft_ceilings &&
	    (sres_member_own_bandwidth(member, layout->hardware->mb.at) <
	     mb->max_value))
		_shortfall(claim, SRES_GOT_SOFT_CEILING, SRES_CAUSE_NONE)
			->asked.max_bandwidth = claim->limits.max_bandwidth;
	sres_vec_for_each (slot, &layout->hardware->mb) {
		uint64_t given = sres_member_value(member, slot);
		bool by_root = (given == layout->shared[slot->number]);
		sres_message_t *message;

		if (!sres_bitset_overlap(&claim->cpus, &slot->domain->cpus) ||
		    (given >= sres_member_own_bandwidth(member, slot)))
			continue;
		message = _shortfall(claim, SRES_GOT_LESS_BANDWIDTH,
				     by_root ? SRES_CAUSE_ROOT_CEILING :
					       SRES_CAUSE_CLASS_CEILING);
		message->asked.max_bandwidth = claim->limits.max_bandwidth;
		message->bandwidth = sres_bandwidth_amount(mb, given);
		return;
	}
}

extern void sres_check_ceilings(sres_layout_t *layout, const sres_job_t *job,
				sres_claim_t *claim)
{
	sres_member_t member = sres_layout_member(layout, job, claim);

	if (claim->limits.max_cache.unit)
		_check_cache(&member, claim);
	if (claim->limits.max_bandwidth.unit)
		_check_bandwidth(layout, &member, claim);
}

/*
 * Adds the private slots in which a group has some of the ways. Returns whether
 * there are any.
 */
static bool _find_overlap(const sres_group_t *group, const uint64_t *values,
			  const sres_bitset_t *private_slots,
			  sres_bitset_t *slots)
{
	bool found = false;

	sres_bitset_for_each (slot, private_slots) {
		if ((group->values[slot] == SRES_UNSET) ||
		    !(group->values[slot] & values[slot]))
			continue;
		sres_bitset_add(slots, slot);
		found = true;
	}
	return found;
}

static void _name_groups(sres_grant_t *grant, sres_notice_level_t level,
			 sres_names_t *names)
{
	if (names->count)
		sres_message_add(&grant->messages, level,
				 SRES_GOT_FOREIGN_OVERLAP, SRES_CAUSE_NONE,
				 NULL)
			->names = sres_group_list(names);
	sres_names_free(names);
}

/* Looks for groups that have the private ways, and that we cannot change. */
static void _check_privacy(const sres_layout_t *layout, const uint64_t *values,
			   sres_grant_t *grant)
{
	sres_bitset_t lost = { 0 }, at_risk = { 0 }, kept = { 0 };
	sres_names_t used = { 0 }, unused = { 0 };
	bool refused = false;

	sres_vec_for_each (group, &layout->state->groups) {
		bool ours = sres_layout_owns(layout, group);
		bool harmless =
			!ours && sres_group_is_unused(layout->hardware, group);

		if ((ours && !group->read_only) ||
		    sres_equal(group->name, grant->control) ||
		    !_find_overlap(group, values, &grant->job_private_slots,
				   harmless ? &at_risk : &lost))
			continue;
		refused |= ours;
		if (!ours)
			sres_names_add(harmless ? &unused : &used, group->name);
	}
	_name_groups(grant, SRES_NOTICE_SHORTFALL, &used);
	_name_groups(grant, SRES_NOTICE_WARNING, &unused);
	if (refused)
		sres_message_add(&grant->messages, SRES_NOTICE_SHORTFALL,
				 SRES_GOT_WAYS_NOT_PRIVATE,
				 SRES_CAUSE_OTHER_GROUP_REFUSED, NULL);

	sres_bitset_for_each (slot, &grant->job_private_slots)
		if (!refused && !sres_bitset_has(&lost, slot))
			sres_bitset_add(&kept, slot);
	sres_bitset_free(&grant->job_private_slots);
	grant->job_private_slots = kept;
	sres_bitset_free(&lost);
	sres_bitset_free(&at_risk);
}

extern void sres_grant_fill(sres_layout_t *layout, const sres_job_t *job,
			    const sres_claim_t *claim, sres_grant_t *grant)
{
	const sres_claim_t *top = sres_job_class_claim(job, claim);
	sres_member_t member = sres_layout_member(layout, job, claim);
	const sres_planned_group_t *standing =
		sres_layout_standing_group(layout, &member);
	uint64_t *values = sres_schemata_new(layout->hardware);

	grant->class = sres_strdup(top->class.name);
	grant->control = sres_strdup(claim->control);
	grant->standing = sres_strdup(standing ? standing->name : NULL);

	sres_vec_for_each (slot, &layout->hardware->slots) {
		if (!sres_bitset_overlap(&top->cpus, &slot->domain->cpus))
			continue;
		values[slot->number] = sres_member_value(&member, slot);
		if (sres_member_private(&member, slot))
			sres_bitset_add(&grant->job_private_slots,
					slot->number);
	}
	grant->schemata = sres_schemata_format(layout->hardware, values);
	_check_privacy(layout, values, grant);
	free(values);
}
