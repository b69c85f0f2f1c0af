/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The planner's view of a state: who is in which group, and the free ways. */

#include "src/resctrl/plan/board.h"

#include "src/resctrl/model/schemata.h"
#include "src/resctrl/model/ways.h"

/* For claims whose slurmd has left no policy in the ledger. */
static const sres_policy_t no_policy = { .mode = SRES_MODE_ENFORCE };

static void _find_active_cpus(const sres_board_t *board, sres_terms_t *terms)
{
	sres_bitset_t present = { 0 };

	sres_vec_for_each (job, &board->state->jobs) {
		sres_vec_for_each (claim, &job->claims) {
			if (!sres_names_has(&terms->class->only_on_sockets_with,
					    claim->class.name))
				continue;
			sres_bitset_or(&present, &claim->cpus);
			sres_bitset_or(&present, &claim->gpu_cpus);
		}
	}
	sres_vec_for_each (socket, &board->hardware->sockets)
		if (sres_bitset_overlap(socket, &present))
			sres_bitset_or(&terms->active, socket);
	sres_bitset_free(&present);
}

static bool _raw_bandwidth(const sres_hardware_t *hardware, const uint64_t *raw)
{
	sres_vec_for_each (resource, &hardware->resources)
		for (size_t d = 0; d < resource->domains.count; d++)
			if ((resource->kind == SRES_RESOURCE_BANDWIDTH) &&
			    (raw[resource->first_slot + d] <
			     resource->max_value))
				return true;
	return false;
}

static const sres_terms_t *_terms(sres_board_t *board,
				  const sres_class_t *class)
{
	const sres_hardware_t *hardware = board->hardware;
	sres_terms_t *terms;

	sres_vec_for_each (known, &board->terms)
		if ((*known)->class == class)
			return *known;

	terms = sres_alloc(1, sizeof(*terms));
	*sres_vec_push(&board->terms) = terms;
	terms->class = class;
	terms->has_ceiling = sres_class_has_ceiling(class, hardware);
	terms->has_bandwidth =
		class->limits.max_bandwidth.unit && sres_hardware_mb(hardware);
	if (class->schemata) {
		terms->raw = sres_schemata_new(hardware);
		sres_schemata_read(hardware, class->schemata, terms->raw);
		terms->has_bandwidth |= _raw_bandwidth(hardware, terms->raw);
	}
	if (class->only_on_sockets_with.count)
		_find_active_cpus(board, terms);
	return terms;
}

static bool _lifted(const sres_board_t *board, const sres_policy_t *policy)
{
	return (board->view == SRES_VIEW_ACTUAL) &&
	       (board->state->disabled || (policy->mode != SRES_MODE_ENFORCE));
}

extern sres_tenant_t sres_board_tenant(sres_board_t *board,
				       const sres_job_t *job,
				       const sres_claim_t *claim)
{
	const sres_policy_t *policy =
		sres_state_policy(board->state, job->node);
	const sres_claim_t *top = sres_job_class_claim(job, claim);
	sres_tenant_t tenant = {
		.policy = policy ? policy : &no_policy,
		.job = job,
		.claim = claim,
		.confined = top->confined,
	};

	tenant.lifted = _lifted(board, tenant.policy) ||
			(top->observed && (board->view != SRES_VIEW_OBSERVED));
	if (top->class.name && !top->exclusive) {
		/* Today's ceilings, unless the class has left the file. */
		const sres_class_t *class =
			sres_policy_class(tenant.policy, top->class.name);

		tenant.terms = _terms(board, class ? class : &top->class);
	}
	return tenant;
}

extern sres_seat_t *sres_board_seat(const sres_board_t *board, const char *name)
{
	sres_vec_for_each (seat, &board->seats)
		if (sres_equal(seat->name, name))
			return seat;
	return NULL;
}

static sres_seat_t *_add_seat(sres_board_t *board, const char *name)
{
	sres_seat_t *seat = sres_board_seat(board, name);

	if (seat)
		return seat;
	seat = sres_vec_push(&board->seats);
	seat->name = sres_strdup(name);
	seat->group = sres_groups_find(&board->state->groups, name);
	return seat;
}

static void _seat_classes(sres_board_t *board, const sres_policy_t *policy)
{
	sres_vec_for_each (class, &policy->classes) {
		sres_seat_t *seat;
		char *name;

		if (!sres_class_stands(class, board->hardware))
			continue;
		name = sres_standing_name(policy->node, class);
		seat = _add_seat(board, name);
		seat->standing = true;
		*sres_vec_push(&seat->tenants) = (sres_tenant_t) {
			.policy = policy,
			.terms = _terms(board, class),
			.lifted = _lifted(board, policy),
		};
		free(name);
	}
}

static void _mark_reserved(sres_board_t *board, const sres_claim_t *claim)
{
	sres_vec_for_each (reservation, &claim->reserved) {
		sres_vec_for_each (cache, &board->hardware->resources) {
			int d;

			if (sres_resource_is_l3(cache) &&
			    ((d = sres_domains_find(&cache->domains,
						    reservation->domain)) >= 0))
				board->reserved[cache->first_slot + d] |=
					reservation->mask;
		}
	}
}

static void _seat_claims(sres_board_t *board, const sres_job_t *job)
{
	sres_vec_for_each (claim, &job->claims) {
		bool seated = claim->control && *claim->control;
		sres_tenant_t tenant;
		sres_seat_t *seat;

		if (!seated && !claim->reserved.count)
			continue;
		tenant = sres_board_tenant(board, job, claim);
		if (!tenant.lifted)
			_mark_reserved(board, claim);
		if (!seated)
			continue;
		seat = _add_seat(board, claim->control);
		*sres_vec_push(&seat->tenants) = tenant;
	}
}

extern bool sres_board_owns(const sres_board_t *board,
			    const sres_group_t *group)
{
	return sres_group_name_is_ours(group->name) ||
	       sres_board_seat(board, group->name) ||
	       sres_names_has(&board->state->released, group->name);
}

extern bool sres_board_discards(const sres_board_t *board,
				const sres_group_t *group)
{
	return !group->pinned && !group->refused &&
	       !sres_board_seat(board, group->name) &&
	       sres_board_owns(board, group);
}

/* Standing groups come first, since they are the last resort of a class. */
static void _share_out_ids(sres_board_t *board)
{
	board->spare_ids = board->hardware->control_groups;
	sres_vec_for_each (group, &board->state->groups)
		if (*group->name && !sres_board_discards(board, group))
			board->spare_ids--;
	if (board->state->no_control_groups)
		board->spare_ids = 0;

	sres_vec_for_each (seat, &board->seats) {
		seat->usable = seat->group || (board->spare_ids > 0);
		if (seat->usable && !seat->group)
			board->spare_ids--;
	}
}

extern uint64_t sres_board_io_ways(const sres_resource_t *cache)
{
	return (cache->io_mask == cache->full_mask) ? 0 : cache->io_mask;
}

extern bool sres_board_reserves_low(const sres_board_t *board,
				    const sres_resource_t *cache, size_t domain)
{
	return sres_ways_highest(board->base[cache->first_slot + domain], 1) &
	       sres_board_io_ways(cache);
}

extern uint64_t sres_board_shared_without(const sres_board_t *board,
					  const sres_resource_t *cache,
					  size_t domain, uint64_t ways)
{
	size_t slot = cache->first_slot + domain;
	uint64_t rest = board->base[slot] &
			~(board->reserved[slot] | board->barred[slot] | ways);

	if (cache->sparse)
		return rest;
	/* Free ways between two reservations wait for the next one. */
	return sres_board_reserves_low(board, cache, domain) ?
		       sres_ways_high_run(rest) :
		       sres_ways_low_run(rest);
}

static void _divide_domain(sres_board_t *board, const sres_resource_t *cache,
			   size_t domain)
{
	const sres_state_t *state = board->state;
	size_t slot = cache->first_slot + domain;
	uint64_t root = board->base[slot], shared;

	if (state->saved_root && (state->saved_root[slot] != SRES_UNSET))
		board->base[slot] = state->saved_root[slot];
	else if (board->reserved[slot] & ~root) /* The record of it is lost. */
		board->base[slot] =
			sres_ways_span(root | board->reserved[slot]);
	sres_vec_for_each (group, &state->groups) {
		if (group->values[slot] == SRES_UNSET)
			continue;
		if (group->exclusive && *group->name)
			board->barred[slot] |= group->values[slot];
		/* What it has and the root has lost may be private to it. */
		if (group->pinned && !state->disabled)
			board->reserved[slot] |=
				group->values[slot] & board->base[slot] & ~root;
	}
	shared = sres_board_shared_without(board, cache, domain, 0);
	board->shared[slot] = shared ? shared : root;
}

extern void sres_board_build(sres_board_t *board, const sres_state_t *state,
			     sres_view_t view)
{
	const sres_hardware_t *hardware = state->hardware;
	const uint64_t *root = state->groups.at[0].values;

	*board = (sres_board_t) {
		.state = state,
		.hardware = hardware,
		.view = view,
		.base = sres_schemata_copy(hardware, root),
		.reserved = sres_alloc(hardware->slots, sizeof(uint64_t)),
		.barred = sres_alloc(hardware->slots, sizeof(uint64_t)),
		.shared = sres_schemata_copy(hardware, root),
	};
	_add_seat(board, "");
	sres_vec_for_each (policy, &state->policies)
		if (policy->mode == SRES_MODE_ENFORCE)
			_seat_classes(board, policy);
	sres_vec_for_each (job, &state->jobs)
		_seat_claims(board, job);
	/* To be lifted like the rest, though nobody is known to be there. */
	sres_vec_for_each (group, &state->groups)
		if (group->pinned && state->disabled &&
		    (view == SRES_VIEW_ACTUAL))
			_add_seat(board, group->name);
	_share_out_ids(board);

	sres_vec_for_each (cache, &hardware->resources)
		for (size_t d = 0; d < cache->domains.count; d++)
			if (sres_resource_is_l3(cache))
				_divide_domain(board, cache, d);
}

extern void sres_board_free(sres_board_t *board)
{
	sres_vec_for_each (seat, &board->seats) {
		free(seat->name);
		sres_vec_free(&seat->tenants);
	}
	sres_vec_free(&board->seats);
	sres_vec_for_each (terms, &board->terms) {
		free((*terms)->raw);
		sres_bitset_free(&(*terms)->active);
		free(*terms);
	}
	free((void *) board->terms.at);
	free(board->base);
	free(board->reserved);
	free(board->barred);
	free(board->shared);
	*board = (sres_board_t) { 0 };
}
