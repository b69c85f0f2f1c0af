/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Saying what a step has been given, and where that is less than it asked. */

#include "src/resctrl/plan/grant.h"

#include "src/resctrl/model/schemata.h"
#include "src/resctrl/model/ways.h"
#include "src/resctrl/plan/choose_group.h"
#include "src/resctrl/plan/member.h"

static void _drop(sres_amount_t *amount, const char *key, const char *reason,
		  sres_notices_t *notices)
{
	if (amount->unit)
		sres_notice(notices, SRES_NOTICE_SHORTFALL,
			    "asked for %s=%s, given no such limit: %s", key,
			    sres_amount_word(*amount).text, reason);
	*amount = (sres_amount_t) { 0 };
}

extern void sres_grant_screen(const sres_hardware_t *hardware,
			      const sres_policy_t *policy,
			      sres_limits_t *limits, sres_notices_t *notices)
{
	static const char no_cache[] = "this node cannot divide its cache";
	const sres_resource_t *l3 = sres_hardware_l3(hardware);
	const sres_resource_t *mb = sres_hardware_mb(hardware);
	sres_error_t err;
	uint64_t value;

	if (!l3) {
		_drop(&limits->private_cache, "private_cache", no_cache,
		      notices);
		_drop(&limits->max_cache, "max_cache", no_cache, notices);
	} else if ((limits->max_cache.unit == SRES_UNIT_BYTES) &&
		   !l3->domains.at->bytes) {
		_drop(&limits->max_cache, "max_cache",
		      "the size of this node's cache is unknown", notices);
	}
	if (!mb)
		_drop(&limits->max_bandwidth, "max_bandwidth",
		      "this node cannot limit memory bandwidth", notices);
	else if (sres_limit_bandwidth(limits->max_bandwidth, mb,
				      policy->domain_bandwidth, &value, &err))
		_drop(&limits->max_bandwidth, "max_bandwidth", err.text,
		      notices);
}

static void _compare_cache(const sres_layout_t *layout,
			   const sres_member_t *member, sres_claim_t *claim)
{
	const sres_resource_t *l3 = sres_hardware_l3(layout->hardware);

	for (size_t d = 0; d < l3->domains.count; d++) {
		uint64_t private = sres_member_private(member, l3, d);
		int asked = sres_member_own_ways(layout, member, l3, d);
		int given = sres_ways_count(
			sres_member_value(layout, member, l3, d, private));
		const char *reason = "no more ways are shared";

		if (!sres_bitset_overlap(&claim->cpus,
					 &l3->domains.at[d].cpus) ||
		    sres_claim_reserved(claim, l3->domains.at[d].id) ||
		    (given >= SRES_MIN(asked, sres_ways_count(l3->full_mask))))
			continue;
		if (given == sres_member_class_ways(layout, member, l3, d))
			reason = "the job's class allows no more";
		else if (private)
			reason = "the job's private cache is no larger";
		sres_notice(
			&claim->notices, SRES_NOTICE_SHORTFALL,
			"asked for max_cache=%s, given %s in L3 domain %d: %s",
			sres_amount_word(claim->limits.max_cache).text,
			sres_ways_word(given).text, l3->domains.at[d].id,
			reason);
		return;
	}
}

static void _compare_bandwidth(const sres_layout_t *layout,
			       const sres_member_t *member, sres_claim_t *claim)
{
	const sres_resource_t *mb = sres_hardware_mb(layout->hardware);
	uint64_t asked = 0;

	sres_limit_bandwidth(claim->limits.max_bandwidth, mb,
			     member->policy->domain_bandwidth, &asked, NULL);
	for (size_t d = 0; d < mb->domains.count; d++) {
		uint64_t given = sres_member_value(layout, member, mb, d, 0);

		if (!sres_bitset_overlap(&claim->cpus,
					 &mb->domains.at[d].cpus) ||
		    (given >= asked))
			continue;
		sres_notice(
			&claim->notices, SRES_NOTICE_SHORTFALL,
			"asked for max_bandwidth=%s, given %s: %s allows no more",
			sres_amount_word(claim->limits.max_bandwidth).text,
			sres_amount_word(sres_bandwidth_amount(mb, given)).text,
			(given == layout->shared[mb->first_slot + d]) ?
				"this node" :
				"the job's class");
		return;
	}
}

extern void sres_grant_compare(sres_layout_t *layout, const sres_job_t *job,
			       sres_claim_t *claim)
{
	sres_member_t member = sres_layout_member(layout, job, claim);

	if (claim->limits.max_cache.unit)
		_compare_cache(layout, &member, claim);
	if (claim->limits.max_bandwidth.unit)
		_compare_bandwidth(layout, &member, claim);
}

static bool _overlaps(const sres_group_t *group, const sres_grant_t *grant)
{
	sres_bitset_for_each (slot, &grant->private_slots)
		if ((group->values[slot] != SRES_UNSET) &&
		    (group->values[slot] & grant->values[slot]))
			return true;
	return false;
}

static void _report_overlap(const sres_layout_t *layout, sres_grant_t *grant)
{
	char *names = NULL;

	sres_vec_for_each (group, &layout->state->groups) {
		char *safe;

		if (!_overlaps(group, grant) || sres_layout_owns(layout, group))
			continue;
		safe = sres_printable(group->name, 64);
		sres_append(&names, "%s%s", names ? ", " : "", safe);
		free(safe);
	}
	if (names)
		sres_notice(
			&grant->notices, SRES_NOTICE_WARNING,
			"the private ways are also in the masks of resctrl groups that are not Slurm's: %s",
			names);
	free(names);
}

/* Ways reserved by a step that was killed may never have been cleared. */
static void _report_stuck(const sres_layout_t *layout, sres_grant_t *grant)
{
	sres_vec_for_each (group, &layout->state->groups) {
		if (!group->refused || !_overlaps(group, grant) ||
		    sres_equal(group->name, grant->control))
			continue;
		sres_notice(
			&grant->notices, SRES_NOTICE_SHORTFALL,
			"the reserved ways are not private: the kernel refuses to take them from another group");
		sres_bitset_free(&grant->private_slots);
	}
}

static void _fill_values(const sres_layout_t *layout,
			 const sres_member_t *member, const sres_bitset_t *cpus,
			 sres_grant_t *grant)
{
	grant->values = sres_schemata_new(layout->hardware);
	sres_vec_for_each (resource, &layout->hardware->resources) {
		for (size_t d = 0; d < resource->domains.count; d++) {
			uint64_t private =
				sres_member_private(member, resource, d);
			size_t slot = resource->first_slot + d;

			if (!sres_bitset_overlap(cpus,
						 &resource->domains.at[d].cpus))
				continue;
			grant->values[slot] = sres_member_value(
				layout, member, resource, d, private);
			if (private)
				sres_bitset_add(&grant->private_slots,
						(int) slot);
		}
	}
}

static char *_standing_group(const sres_layout_t *layout,
			     const sres_member_t *member)
{
	sres_vec_for_each (planned, &layout->groups)
		if (planned->standing &&
		    (planned->members.at->resolved == member->resolved))
			return sres_strdup(planned->name);
	return NULL;
}

extern void sres_grant_fill(sres_layout_t *layout, const sres_job_t *job,
			    const sres_claim_t *claim,
			    const sres_request_t *request, sres_grant_t *grant)
{
	const sres_hardware_t *hardware = layout->hardware;
	sres_member_t member = sres_layout_member(layout, job, claim);
	const char *reason = NULL;

	grant->class =
		sres_strdup(sres_job_class_claim(job, claim)->class.name);
	grant->control = sres_strdup(claim->control ? claim->control : "");
	grant->standing = _standing_group(layout, &member);
	if (hardware->slots)
		_fill_values(layout, &member, &request->step_cpus, grant);
	_report_overlap(layout, grant);
	_report_stuck(layout, grant);
	if (request->idle)
		return;

	if (member.policy->mode == SRES_MODE_OFF)
		reason = "resctrl.yaml has mode: off";
	else if (!hardware->num_rmids)
		reason = "this node has no such counters";
	else if (!sres_place_has_monitor(layout, grant->control))
		reason = "no monitoring group is left";
	grant->monitored = !reason;
	if (reason)
		sres_notice(&grant->notices,
			    request->report ? SRES_NOTICE_WARNING :
					      SRES_NOTICE_INFO,
			    "cache and memory traffic are not measured: %s",
			    reason);
}
