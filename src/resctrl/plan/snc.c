/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reservations under sub-NUMA clustering, where nodes divide every way. */

#include "src/resctrl/plan/layout.h"

static bool _asks_fair_private(const sres_claim_t *claim)
{
	return (claim->limits.private_cache.unit == SRES_UNIT_FAIR) ||
	       (claim->class.limits.private_cache.unit == SRES_UNIT_FAIR);
}

/* Whether these CPUs fill some SNC nodes of the domain, but not all. */
static bool _fills_snc_nodes(const sres_member_t *member,
			     const sres_domain_t *domain,
			     const sres_bitset_t *cpus)
{
	bool has_others = false;

	sres_vec_for_each (node, &domain->snc_nodes)
		has_others |= !sres_bitset_overlap(node, cpus);
	return has_others && sres_member_fills_domain(member, domain, cpus);
}

extern bool sres_member_keeps_snc_nodes(const sres_member_t *member,
					const sres_domain_t *domain)
{
	if (!domain->snc_nodes.count || !member->claim || !member->confined ||
	    sres_member_pooled(member) ||
	    sres_job_class_claim(member->job, member->claim)->oversubscribed)
		return false;
	for (const sres_claim_t *claim = member->claim; claim;
	     claim = sres_job_parent_claim(member->job, claim))
		if (_asks_fair_private(claim) &&
		    _fills_snc_nodes(member, domain, &claim->cpus))
			return true;
	return false;
}

extern bool sres_member_keeps_any_snc_node(const sres_member_t *member)
{
	sres_vec_for_each (slot, &member->layout->hardware->l3)
		if (sres_member_keeps_snc_nodes(member, slot->domain))
			return true;
	return false;
}

extern uint64_t sres_member_reserved_near(const sres_member_t *member,
					  const sres_slot_t *slot)
{
	const sres_domain_t *where = slot->domain;
	uint64_t all = member->layout->reserved[slot->number];
	uint64_t near = 0, far = 0;

	if (!where->snc_nodes.count || !member->claim || !member->confined ||
	    sres_claim_is_for_pool(member->claim))
		return all;
	sres_vec_for_each (job, &member->layout->state->jobs) {
		sres_vec_for_each (claim, &job->claims) {
			bool is_far =
				sres_job_class_claim(job, claim)->confined &&
				!sres_claim_is_for_pool(claim) &&
				sres_domain_separates(where, &claim->cpus,
						      &member->claim->cpus);

			*(is_far ? &far : &near) |=
				sres_claim_reserved(claim, where->id);
		}
	}
	return all & (near | ~far);
}
