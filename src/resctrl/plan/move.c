/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Moving reservations together, so that they stay private after every write. */

#include "src/resctrl/plan/layout.h"

#include "src/resctrl/kernel/schemata.h"
#include "src/resctrl/plan/plan.h"

/* The order of moves that closes the gaps between reservations. */

/* The search runs under the host's lock. */
#define MAX_TRIES 20000

typedef struct {
	bool from_low;
	const uint64_t *masks; /* in rising order */
	size_t count;
	int tries;
} search_t;

/* How far the packing has come. */
typedef struct {
	uint64_t room; /* the reservable ways after those that are in place */
	uint64_t waiting; /* the ways of the masks that are not */
} progress_t;

/* Counts from the end that reservations begin at. */
static uint64_t _mask(const search_t *search, size_t index)
{
	return search
		->masks[search->from_low ? index : (search->count - 1 - index)];
}

/* Where so many ways would come next. */
static uint64_t _place(const search_t *search, uint64_t room, uint64_t ways)
{
	return sres_ways_from_end(room, sres_ways_count(ways),
				  search->from_low);
}

static progress_t _after(progress_t now, uint64_t from, uint64_t to)
{
	return (progress_t) { now.room & ~to, now.waiting & ~from };
}

static progress_t _skip_placed(const search_t *search, progress_t now)
{
	for (size_t i = 0; i < search->count; i++) {
		uint64_t mask = _mask(search, i);

		if ((mask & now.waiting) &&
		    (mask == _place(search, now.room, mask)))
			now = _after(now, mask, mask);
	}
	return now;
}

/* Each mask that reaches beyond the end of the finished packing must move. */
static int _least_moves(const search_t *search, progress_t now)
{
	uint64_t beyond = now.waiting & ~_place(search, now.room, now.waiting);
	int moves = 0;

	for (size_t i = 0; i < search->count; i++)
		moves += !!(search->masks[i] & beyond);
	return moves;
}

/* Tries each mask in the first gap. The depth is at most the number of ways. */
/* NOLINTNEXTLINE(misc-no-recursion) */
static bool _can_finish(search_t *search, progress_t now, int moves,
			sres_packing_move_t *first)
{
	now = _skip_placed(search, now);
	if (!now.waiting)
		return true;
	if ((SRES_MAX(_least_moves(search, now), 1) > moves) ||
	    (search->tries++ >= MAX_TRIES))
		return false;
	for (size_t i = search->count; i--;) {
		uint64_t from = _mask(search, i);
		uint64_t to = _place(search, now.room, from);

		if ((from & now.waiting) && !(to & now.waiting & ~from) &&
		    _can_finish(search, _after(now, from, to), moves - 1,
				first)) {
			*first = (sres_packing_move_t) { from, to };
			return true;
		}
	}
	return false;
}

/* One of the masks can always go to its place if all keep their order. */
static sres_packing_move_t _keep_order(const search_t *search, progress_t now)
{
	for (size_t i = 0; i < search->count; i++) {
		uint64_t from = _mask(search, i);
		uint64_t to = _place(search, now.room, from);

		if (!(from & now.waiting))
			continue;
		if ((to != from) && !(to & now.waiting & ~from))
			return (sres_packing_move_t) { from, to };
		now.room &= ~to;
	}
	return (sres_packing_move_t) { 0 };
}

static int _rising(const void *a, const void *b)
{
	uint64_t one = *(const uint64_t *) a, other = *(const uint64_t *) b;

	return (one > other) - (one < other);
}

extern sres_packing_move_t
sres_packing_next(const sres_reservable_t *reservable, uint64_t *masks,
		  size_t count)
{
	search_t search = { reservable->from_low, masks, count, 0 };
	progress_t now = { .room = reservable->ways };
	sres_packing_move_t move = { 0 };

	for (size_t i = 0; i < count; i++)
		now.waiting |= masks[i];
	if (!count ||
	    (sres_ways_count(now.waiting) > sres_ways_count(now.room)))
		return move;
	qsort(masks, count, sizeof(*masks), _rising);
	for (int moves = 0; moves <= (int) count; moves++)
		if (_can_finish(&search, now, moves, &move))
			return move;
	return _keep_order(&search, _skip_placed(&search, now));
}

/* Moving reservations, so that they stay private after every write. */

/*
 * A claim's entries for the domain go through these stages. Each is saved and
 * applied before the next, so that any plan may follow a kill.
 *
 *	old
 *	old, new	other groups leave the new ways
 *	new, old	its own groups go there
 *	new		other groups may have the old ways
 */

/* Unless other programs change their groups, it moves less often than this. */
#define MAX_MOVES_KEPT 64

/* A claim that has ways in the domain. Those of a pool have the same. */
typedef struct {
	sres_job_t *job;
	sres_claim_t *claim;
	uint64_t ways;
	uint64_t extra;
	bool in_force;
} holder_t;

typedef struct {
	sres_layout_t *layout;
	const sres_slot_t *slot; /* of L3 */
	int id;
	SRES_VEC(holder_t) holders;
} domain_t;

static void _find_holders(domain_t *domain)
{
	const sres_state_t *state = domain->layout->state;

	sres_vec_for_each (job, &state->jobs) {
		sres_vec_for_each (claim, &job->claims) {
			uint64_t ways = sres_claim_reserved(claim, domain->id);
			sres_member_t member;

			if (!ways)
				continue;
			member = sres_layout_member(domain->layout, job, claim);
			if (member.lifted)
				continue;
			*sres_vec_push(&domain->holders) = (holder_t) {
				job, claim, ways,
				sres_claim_extra(claim, domain->id),
				(domain->layout->view == SRES_VIEW_ENFORCED) &&
					!state->disabled &&
					(member.settings->mode ==
					 SRES_MODE_ENFORCE)
			};
		}
	}
}

static bool _leaves_root_a_mask(const domain_t *domain, uint64_t ways)
{
	sres_for_each_half (half, domain->slot)
		if (sres_ways_count(sres_layout_shared_without(domain->layout,
							       half, ways)) <
		    sres_cache_min_ways(half->resource))
			return false;
	return true;
}

static sres_packing_move_t _next_move(const domain_t *domain)
{
	SRES_VEC(uint64_t) masks = { 0 };
	sres_packing_move_t move;
	uint64_t seen = 0;

	sres_vec_for_each (holder, &domain->holders) {
		if (!(holder->ways & seen))
			*sres_vec_push(&masks) = holder->ways;
		seen |= holder->ways;
	}
	move = sres_packing_next(
		&domain->layout->reservable[domain->slot->index], masks.at,
		masks.count);
	sres_vec_free(&masks);
	if (move.from && !_leaves_root_a_mask(domain, move.to))
		return (sres_packing_move_t) { 0 };
	return move;
}

/* Whether the kernel has any of these ways in the root, or a group of ours. */
static bool _in_a_group(const domain_t *domain, uint64_t ways)
{
	const sres_layout_t *layout = domain->layout;

	sres_vec_for_each (group, &layout->state->groups)
		sres_for_each_half (half, domain->slot)
			if ((sres_group_ways(group, half) & ways) &&
			    sres_layout_owns(layout, group))
				return true;
	return false;
}

/* The stage that one reservation is to go to. */
typedef struct {
	uint64_t former; /* any of its ways now; 0 if no stage is due */
	uint64_t ways;
	uint64_t extra;
	bool waits; /* for the kernel to match the present stage */
} stage_t;

static stage_t _go_on(const domain_t *domain, const holder_t *moving)
{
	uint64_t ways = moving->ways, extra = moving->extra;
	stage_t same = { ways | extra, ways, extra, false };
	sres_packing_move_t move;

	/* After a kill, the claims of a pool may be at different stages. */
	sres_vec_for_each (other, &domain->holders)
		if ((other->ways & same.former) &&
		    ((other->ways != ways) || (other->extra != extra)))
			return same;
	if ((same.waits =
		     moving->in_force && _in_a_group(domain, extra & ~ways)))
		return same;
	move = _next_move(domain);
	if ((move.from == ways) && (move.to == extra))
		return (stage_t) { ways, extra, ways, false };
	return (stage_t) { ways, ways, 0, false };
}

static stage_t _next_stage(const domain_t *domain)
{
	sres_packing_move_t move;
	int claims = 0;

	sres_vec_for_each (holder, &domain->holders)
		if (holder->extra)
			return _go_on(domain, holder);

	move = _next_move(domain);
	sres_vec_for_each (holder, &domain->holders)
		claims += !!(holder->ways & move.from);
	if ((claims == 1) && !_in_a_group(domain, move.to & ~move.from))
		return (stage_t) { move.from, move.to, move.from, false };
	return (stage_t) { move.from, move.from, move.to, false };
}

static void _enter(const domain_t *domain, const stage_t *stage, uint64_t time,
		   sres_names_t *changed_jobs)
{
	sres_vec_for_each (holder, &domain->holders) {
		sres_moves_t *moves = &holder->claim->moves;
		char *name;

		if (!(holder->ways & stage->former))
			continue;
		sres_claim_reserve(holder->claim, domain->id, stage->ways,
				   stage->extra);
		if (holder->ways != stage->ways)
			*sres_vec_push(moves) =
				(sres_move_t) { time,
						{ .domain = domain->id,
						  .mask = stage->ways } };
		if (moves->count > MAX_MOVES_KEPT)
			sres_vec_remove(moves, 0);
		name = sres_job_name(holder->job->node, holder->job->id);
		if (!sres_names_has(changed_jobs, name))
			sres_names_add(changed_jobs, name);
		free(name);
	}
}

/* Observed reservations make way for others only while none is real. */
static bool _choose_view(const sres_state_t *state, sres_view_t *view)
{
	bool any = false;

	*view = SRES_VIEW_OBSERVED;
	sres_vec_for_each (job, &state->jobs) {
		sres_vec_for_each (claim, &job->claims) {
			any |= (claim->reserved.count > 0);
			if (claim->reserved.count &&
			    !sres_job_class_claim(job, claim)->observed)
				*view = SRES_VIEW_ENFORCED;
		}
	}
	return any;
}

static bool _all_groups_can_change(const sres_state_t *state)
{
	sres_vec_for_each (group, &state->groups)
		if (group->pinned || group->read_only)
			return false;
	return true;
}

/* Without changed_jobs it only looks. Returns whether a stage is due. */
static bool _slide(const sres_state_t *state, uint64_t time,
		   sres_names_t *changed_jobs)
{
	const sres_resource_t *l3 = sres_hardware_l3(state->hardware);
	sres_layout_t layout;
	sres_view_t view;
	bool due = false;

	/* Under SNC reservations overlap, and no order of moves suits all. */
	if (!l3 || sres_cache_allows_gaps(l3) || sres_cache_has_snc(l3) ||
	    !_all_groups_can_change(state) || !_choose_view(state, &view))
		return false;
	sres_layout_build(&layout, state, view);
	sres_vec_for_each (slot, &state->hardware->l3) {
		domain_t domain = { &layout, slot, slot->domain->id, { 0 } };
		stage_t stage;

		_find_holders(&domain);
		stage = _next_stage(&domain);
		due |= !!stage.former;
		if (changed_jobs && !stage.waits)
			_enter(&domain, &stage, time, changed_jobs);
		sres_vec_free(&domain.holders);
	}
	sres_layout_free(&layout);
	return due;
}

extern bool sres_plan_must_slide(const sres_state_t *state)
{
	return _slide(state, 0, NULL);
}

extern void sres_plan_slide(sres_state_t *state, uint64_t time,
			    sres_names_t *changed_jobs)
{
	_slide(state, time, changed_jobs);
}
