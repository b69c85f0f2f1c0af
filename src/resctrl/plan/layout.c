/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The layout of a host: which claims are in which group, and the free ways. */

#include "src/resctrl/plan/layout.h"

#include "src/resctrl/kernel/schemata.h"

/* Which ways of a cache can be reserved, and which stay shared. */

/* One L3 domain. Under CDP a reservation has the same ways in both halves. */
typedef struct {
	const sres_resource_t *cache;
	uint64_t base;
	uint64_t open; /* without I/O ways, and others' exclusive ones */
	uint64_t held; /* by reservations */
	int min_shared;
} domain_t;

extern uint64_t sres_layout_io_ways(const sres_resource_t *cache)
{
	return (cache->io_mask == cache->full_mask) ? 0 : cache->io_mask;
}

extern int sres_reservable_count(const sres_reservable_t *reservable,
				 int min_shared)
{
	int count = sres_ways_count(reservable->ways) -
		    SRES_MAX(min_shared - reservable->beside, 0);

	return SRES_MAX(count, 0);
}

/*
 * Where a mask has no gaps, the root cannot reach the ways behind the first
 * reservation. So that lies at the end of the run that has fewer behind it.
 */
static sres_reservable_t _describe(const domain_t *domain, uint64_t ways)
{
	int others = sres_ways_count(domain->base & ~ways);
	int below =
		sres_ways_count(domain->base & (sres_ways_lowest(ways, 1) - 1));
	int above = others - below;
	bool io_at_top = sres_ways_highest(domain->base, 1) &
			 sres_layout_io_ways(domain->cache);

	if (sres_cache_allows_gaps(domain->cache))
		return (sres_reservable_t) { ways, io_at_top, others };
	return (sres_reservable_t) { ways,
				     (above == below) ? io_at_top :
							(above > below),
				     SRES_MAX(above, below) };
}

/* The run of these ways of which most can be reserved. */
static sres_reservable_t _best_run(const domain_t *domain, uint64_t ways)
{
	sres_reservable_t best = { 0 };

	if (sres_cache_allows_gaps(domain->cache))
		return _describe(domain, ways);
	for (uint64_t run; (run = sres_ways_low_run(ways)); ways &= ~run) {
		sres_reservable_t next = _describe(domain, run);
		int gain = sres_reservable_count(&next, domain->min_shared) -
			   sres_reservable_count(&best, domain->min_shared);

		if ((gain > 0) || (!gain && (next.beside > best.beside)))
			best = next;
	}
	return best;
}

/* The ways of other programs' groups, apart from groups that have them all. */
static uint64_t _foreign_ways(const sres_layout_t *layout,
			      const sres_slot_t *slot, uint64_t open)
{
	uint64_t all = 0;

	sres_vec_for_each (group, &layout->state->groups) {
		uint64_t ways = 0;

		if (sres_layout_owns(layout, group))
			continue;
		sres_for_each_half (half, slot)
			ways |= sres_group_ways(group, half);
		if (open & ~ways)
			all |= ways;
	}
	return all;
}

static sres_reservable_t _reservable(const sres_layout_t *layout,
				     const sres_slot_t *slot)
{
	const sres_resource_t *l3 = slot->resource;
	domain_t domain = { .cache = l3,
			    .base = l3->full_mask,
			    .open = l3->io_alloc ? ~l3->io_mask :
						   ~sres_layout_io_ways(l3),
			    .min_shared = sres_cache_min_ways(l3) };
	sres_reservable_t around;

	sres_for_each_half (half, slot) {
		int n = half->number;

		domain.base &= layout->base[n];
		domain.open &= layout->base[n] & ~layout->foreign[n];
		domain.held |= layout->reserved[n] & ~layout->extra[n];
	}
	sres_vec_for_each (settings, &layout->state->nodes)
		domain.min_shared =
			SRES_MAX(domain.min_shared,
				 sres_settings_min_shared(settings, slot));

	around = _best_run(&domain, domain.open & ~_foreign_ways(layout, slot,
								 domain.open));
	if (sres_reservable_count(&around, domain.min_shared) >=
	    SRES_MAX(sres_ways_count(domain.held), sres_cache_min_ways(l3)))
		return around;
	return _best_run(&domain, domain.open);
}

extern uint64_t sres_layout_shared_without(const sres_layout_t *layout,
					   const sres_slot_t *slot,
					   uint64_t ways)
{
	const sres_resource_t *cache = slot->resource;
	int n = slot->number;
	uint64_t rest = layout->base[n] &
			~(layout->reserved[n] | layout->foreign[n] | ways);
	uint64_t run;

	if (sres_cache_allows_gaps(cache) || (rest == layout->base[n]))
		return rest;
	run = layout->reservable[slot->index].from_low ?
		      sres_ways_high_run(rest) :
		      sres_ways_low_run(rest);
	if (sres_ways_count(run) < sres_cache_min_ways(cache))
		return sres_ways_longest_run(rest);
	return run;
}

/* Sets reservable and shared, once the other arrays are there. */
static void _divide_ways(sres_layout_t *layout)
{
	const sres_slots_t *l3 = &layout->hardware->l3;

	layout->reservable = sres_alloc(l3->count, sizeof(*layout->reservable));
	sres_vec_for_each (slot, l3) {
		layout->reservable[slot->index] = _reservable(layout, slot);
		sres_for_each_half (half, slot) {
			uint64_t shared =
				sres_layout_shared_without(layout, half, 0);

			if (shared)
				layout->shared[half->number] = shared;
		}
	}
}

/* For claims whose slurmd has left no settings in the ledger. */
static const sres_settings_t no_settings = { .mode = SRES_MODE_ENFORCE };

static void _find_active_cpus(const sres_layout_t *layout,
			      sres_resolved_class_t *resolved)
{
	sres_bitset_t present = { 0 };

	sres_vec_for_each (job, &layout->state->jobs) {
		sres_vec_for_each (claim, &job->claims) {
			if (!sres_names_has(
				    &resolved->class->only_on_sockets_with,
				    claim->class.name))
				continue;
			sres_bitset_or(&present, &claim->cpus);
			sres_bitset_or(&present, &claim->gpu_cpus);
		}
	}
	sres_vec_for_each (socket, &layout->hardware->sockets)
		if (sres_bitset_overlap(socket, &present))
			sres_bitset_or(&resolved->active, socket);
	sres_bitset_free(&present);
}

static void _find_pool_cpus(const sres_layout_t *layout,
			    sres_resolved_class_t *resolved)
{
	sres_vec_for_each (job, &layout->state->jobs)
		sres_vec_for_each (claim, &job->claims)
			if (sres_equal(claim->class.name,
				       resolved->class->name))
				sres_bitset_or(&resolved->pool_cpus,
					       &claim->cpus);
}

static bool _limits_bandwidth(const sres_hardware_t *hardware,
			      const uint64_t *values)
{
	sres_vec_for_each (slot, &hardware->slots)
		if ((slot->resource->kind == SRES_RESOURCE_BANDWIDTH) &&
		    (values[slot->number] < slot->resource->max_value))
			return true;
	return false;
}

static const sres_resolved_class_t *_resolve_class(sres_layout_t *layout,
						   const sres_class_t *class)
{
	const sres_hardware_t *hardware = layout->hardware;
	sres_limits_t limits = class->limits;
	sres_resolved_class_t *resolved;

	sres_vec_for_each (known, &layout->classes)
		if ((*known)->class == class)
			return *known;

	resolved = sres_alloc(1, sizeof(*resolved));
	*sres_vec_push(&layout->classes) = resolved;
	resolved->class = class;
	sres_limits_drop_unlimited(&limits, hardware, 0);
	resolved->has_bandwidth = limits.max_bandwidth.unit;
	if (class->pooled) {
		_find_pool_cpus(layout, resolved);
		resolved->pool_reserved =
			sres_alloc(hardware->slots.count, sizeof(uint64_t));
		resolved->pool_claims = (const sres_claim_t **) sres_alloc(
			hardware->slots.count, sizeof(sres_claim_t *));
	}
	if (class->schemata) {
		resolved->raw = sres_schemata_new(hardware);
		sres_schemata_read(hardware, class->schemata, resolved->raw);
		resolved->has_bandwidth |=
			_limits_bandwidth(hardware, resolved->raw);
		sres_vec_for_each (slot, &hardware->slots)
			if (sres_resource_is_unknown(slot->resource) &&
			    (resolved->raw[slot->number] != SRES_UNSET))
				resolved->sets_unknown_line = true;
	}
	if (class->only_on_sockets_with.count)
		_find_active_cpus(layout, resolved);
	return resolved;
}

static bool _lifted(const sres_layout_t *layout,
		    const sres_settings_t *settings)
{
	return (layout->view == SRES_VIEW_ACTUAL) &&
	       (layout->state->disabled ||
		(settings->mode != SRES_MODE_ENFORCE));
}

extern sres_member_t sres_layout_member(sres_layout_t *layout,
					const sres_job_t *job,
					const sres_claim_t *claim)
{
	const sres_settings_t *settings =
		sres_state_settings(layout->state, job->node);
	const sres_claim_t *top = sres_job_class_claim(job, claim);
	sres_member_t member = {
		.layout = layout,
		.settings = settings ? settings : &no_settings,
		.job = job,
		.claim = claim,
		.confined = top->confined,
	};

	member.lifted = _lifted(layout, member.settings) ||
			(top->observed && (layout->view != SRES_VIEW_OBSERVED));
	if (top->class.name && !top->exclusive) {
		/* A class that has left the file keeps its ceilings. */
		const sres_class_t *class =
			sres_settings_class(member.settings, top->class.name);

		member.resolved =
			_resolve_class(layout, class ? class : &top->class);
	}
	return member;
}

extern sres_planned_group_t *sres_layout_group(const sres_layout_t *layout,
					       const char *name)
{
	sres_vec_for_each (planned, &layout->groups)
		if (sres_equal(planned->name, name))
			return planned;
	return NULL;
}

extern const sres_planned_group_t *
sres_layout_standing_group(const sres_layout_t *layout,
			   const sres_member_t *member)
{
	sres_vec_for_each (planned, &layout->groups) {
		sres_vec_for_each (other, &planned->members) {
			if (other->claim)
				break;
			if (other->resolved == member->resolved)
				return planned;
		}
	}
	return NULL;
}

static sres_planned_group_t *_add_group(sres_layout_t *layout, const char *name)
{
	sres_planned_group_t *planned = sres_layout_group(layout, name);

	if (planned)
		return planned;
	planned = sres_vec_push(&layout->groups);
	planned->name = sres_strdup(name);
	planned->kernel = sres_groups_find(&layout->state->groups, name);
	return planned;
}

static void _add_standing_groups(sres_layout_t *layout,
				 const sres_settings_t *settings)
{
	sres_vec_for_each (class, &settings->classes) {
		sres_planned_group_t *planned;
		char *name;

		if (!sres_class_has_standing_group(class, layout->hardware))
			continue;
		name = sres_standing_name(settings->node, class);
		planned = _add_group(layout, name);
		planned->standing = true;
		*sres_vec_push(&planned->members) = (sres_member_t) {
			.layout = layout,
			.settings = settings,
			.resolved = _resolve_class(layout, class),
			.lifted = _lifted(layout, settings),
		};
		free(name);
	}
}

static void _mark_reserved(sres_layout_t *layout, const sres_member_t *member)
{
	const sres_resolved_class_t *resolved = member->resolved;
	const sres_claim_t *claim = member->claim;

	sres_vec_for_each (slot, &layout->hardware->l3_halves) {
		uint64_t ways = sres_claim_reserved(claim, slot->domain->id);
		uint64_t extra = sres_claim_extra(claim, slot->domain->id);
		int n = slot->number;

		layout->claimed[n] |= ways | extra;
		layout->extra[n] |= extra & ~ways;
		if (!ways || !resolved || !resolved->class->pooled)
			continue;
		resolved->pool_reserved[n] |= ways;
		if (claim->class.pooled && (!resolved->pool_claims[n] || extra))
			resolved->pool_claims[n] = claim;
	}
}

static void _add_claims(sres_layout_t *layout, const sres_job_t *job)
{
	sres_vec_for_each (claim, &job->claims) {
		bool has_group = claim->control && *claim->control;
		sres_member_t member;
		sres_planned_group_t *planned;

		if (!has_group && !claim->reserved.count)
			continue;
		member = sres_layout_member(layout, job, claim);
		if (!member.lifted && claim->reserved.count)
			_mark_reserved(layout, &member);
		if (!has_group)
			continue;
		planned = _add_group(layout, claim->control);
		*sres_vec_push(&planned->members) = member;
	}
}

extern bool sres_layout_owns(const sres_layout_t *layout,
			     const sres_group_t *group)
{
	return sres_group_name_is_ours(group->name) ||
	       sres_layout_group(layout, group->name) ||
	       sres_names_has(&layout->state->former_groups, group->name);
}

extern bool sres_layout_removes(const sres_layout_t *layout,
				const sres_group_t *group)
{
	return !group->pinned && !group->read_only &&
	       !sres_layout_group(layout, group->name) &&
	       sres_layout_owns(layout, group);
}

/* Standing groups come first, since they are the last resort of a class. */
static void _assign_closids(sres_layout_t *layout)
{
	layout->spare_closids = layout->hardware->control_groups;
	sres_vec_for_each (group, &layout->state->groups)
		if (*group->name && !sres_layout_removes(layout, group))
			layout->spare_closids--;
	if (layout->state->mkdir_failed)
		layout->spare_closids = 0;

	sres_vec_for_each (planned, &layout->groups) {
		planned->usable =
			planned->kernel || (layout->spare_closids > 0);
		if (planned->usable && !planned->kernel)
			layout->spare_closids--;
	}
}

/* Their CLOSIDs count as spare: the groups go as soon as one is needed. */
static void _keep_throttled_groups(sres_layout_t *layout)
{
	int room = layout->spare_closids;

	sres_vec_for_each (group, &layout->state->groups)
		if (group->may_be_throttled &&
		    sres_layout_removes(layout, group) && (room-- > 0))
			_add_group(layout, group->name)->usable = true;
}

/* Sets base, foreign and reserved for a slot of L3. */
static void _survey_slot(sres_layout_t *layout, const sres_slot_t *slot)
{
	const sres_state_t *state = layout->state;
	int n = slot->number;
	uint64_t root_now = layout->base[n];

	if (state->saved_root && (state->saved_root[n] != SRES_UNSET))
		layout->base[n] = state->saved_root[n];
	else if (layout->claimed[n] & ~root_now) /* the saved root is lost */
		layout->base[n] = sres_ways_span(root_now | layout->claimed[n]);
	layout->reserved[n] = layout->claimed[n];
	sres_vec_for_each (group, &state->groups) {
		uint64_t ways = sres_group_ways(group, slot);

		if (group->exclusive && *group->name)
			layout->foreign[n] |= ways;
		/* Ways that it has and the root lacks may be a reservation. */
		if (group->pinned && !state->disabled)
			layout->reserved[n] |=
				ways & layout->base[n] & ~root_now;
	}
}

extern void sres_layout_build(sres_layout_t *layout, const sres_state_t *state,
			      sres_view_t view)
{
	const sres_hardware_t *hardware = state->hardware;
	const uint64_t *root_now = state->groups.at[0].values;

	*layout = (sres_layout_t) {
		.state = state,
		.hardware = hardware,
		.view = view,
		.base = sres_schemata_copy(hardware, root_now),
		.claimed = sres_alloc(hardware->slots.count, sizeof(uint64_t)),
		.reserved = sres_alloc(hardware->slots.count, sizeof(uint64_t)),
		.extra = sres_alloc(hardware->slots.count, sizeof(uint64_t)),
		.foreign = sres_alloc(hardware->slots.count, sizeof(uint64_t)),
		.shared = sres_schemata_copy(hardware, root_now),
	};
	_add_group(layout, "");
	sres_vec_for_each (settings, &state->nodes)
		if (settings->mode == SRES_MODE_ENFORCE)
			_add_standing_groups(layout, settings);
	sres_vec_for_each (job, &state->jobs)
		_add_claims(layout, job);
	/* Disabling lifts pinned groups too, though they have no member. */
	sres_vec_for_each (group, &state->groups)
		if (group->pinned && state->disabled &&
		    (view == SRES_VIEW_ACTUAL))
			_add_group(layout, group->name);
	_assign_closids(layout);
	_keep_throttled_groups(layout);

	sres_vec_for_each (slot, &hardware->l3_halves)
		_survey_slot(layout, slot);
	_divide_ways(layout);
	sres_layout_place_fair(layout);
}

extern void sres_layout_free(sres_layout_t *layout)
{
	sres_vec_for_each (planned, &layout->groups) {
		free(planned->name);
		sres_vec_free(&planned->members);
		free(planned->fair_ways);
	}
	sres_vec_free(&layout->groups);
	sres_vec_for_each (resolved, &layout->classes) {
		free((*resolved)->raw);
		free((*resolved)->pool_reserved);
		free((void *) (*resolved)->pool_claims);
		sres_bitset_free(&(*resolved)->active);
		sres_bitset_free(&(*resolved)->pool_cpus);
		free(*resolved);
	}
	free((void *) layout->classes.at);
	free(layout->base);
	free(layout->claimed);
	free(layout->reserved);
	free(layout->extra);
	free(layout->foreign);
	free(layout->reservable);
	free(layout->shared);
	*layout = (sres_layout_t) { 0 };
}
