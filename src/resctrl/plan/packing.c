/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The order of moves that closes the gaps between reservations. */

#include "src/resctrl/plan/packing.h"

#include "src/resctrl/model/ways.h"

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
