/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Choosing the control group of a claim. */

#include "src/resctrl/plan/place.h"

#include "src/resctrl/model/schemata.h"
#include "src/resctrl/model/ways.h"
#include "src/resctrl/plan/tenant.h"

/* The groups that could take a claim. */
typedef struct {
	const sres_seat_t *home; /* the root, or its class's standing group */
	const sres_seat_t *shared; /* others there have the same limits */
	const sres_seat_t *packed; /* others there are in other domains */
} options_t;

extern bool sres_place_has_monitor(const sres_board_t *board,
				   const char *control)
{
	const sres_hardware_t *hardware = board->hardware;
	const sres_state_t *state = board->state;
	const sres_group_t *own = sres_groups_find(&state->groups, control);
	int monitors = 0;

	if (state->no_monitors || state->no_records)
		return false;
	if (hardware->monitors_per_group >= 0)
		return (own ? own->monitors : 0) < hardware->monitors_per_group;

	/* The root takes an RMID, and one is kept for every control group. */
	sres_vec_for_each (group, &state->groups)
		monitors += group->monitors;
	return 1 + hardware->control_groups + monitors < hardware->num_rmids;
}

/* Whether a claim there would go unmeasured, when elsewhere it need not. */
static bool _crowded(const sres_board_t *board, const sres_seat_t *seat)
{
	return (board->hardware->monitors_per_group > 0) &&
	       !sres_place_has_monitor(board, seat->name);
}

static bool _frozen(const sres_seat_t *seat)
{
	return seat->group && (seat->group->pinned || seat->group->refused);
}

/* Whether ceilings of "fair", if a has any, come to the same where both run. */
static bool _same_shares(const sres_board_t *board, const sres_tenant_t *a,
			 const sres_tenant_t *b)
{
	const sres_resource_t *l3;

	if ((a->claim->limits.max_cache.unit != SRES_UNIT_FAIR) &&
	    (!a->terms ||
	     (a->terms->class->limits.max_cache.unit != SRES_UNIT_FAIR)))
		return true;
	l3 = sres_hardware_l3(board->hardware);
	for (size_t d = 0; l3 && (d < l3->domains.count); d++) {
		if (!sres_tenant_reaches(a, &l3->domains.at[d]) ||
		    !sres_tenant_reaches(b, &l3->domains.at[d]))
			continue;
		if ((sres_tenant_own_ways(board, a, l3, d) !=
		     sres_tenant_own_ways(board, b, l3, d)) ||
		    (sres_tenant_class_ways(board, a, l3, d) !=
		     sres_tenant_class_ways(board, b, l3, d)))
			return false;
	}
	return true;
}

/* Whether the same values will serve both, whatever comes and goes. */
static bool _alike(const sres_board_t *board, const sres_tenant_t *a,
		   const sres_tenant_t *b)
{
	const sres_limits_t *mine = &a->claim->limits;
	const sres_limits_t *theirs = &b->claim->limits;

	return (a->policy == b->policy) && (a->terms == b->terms) &&
	       sres_amount_equal(mine->max_cache, theirs->max_cache) &&
	       sres_amount_equal(mine->max_bandwidth, theirs->max_bandwidth) &&
	       (sres_tenant_holder(a) == sres_tenant_holder(b)) &&
	       (!sres_tenant_budgeted(board, a) ||
		((a->job == b->job) && !mine->max_bandwidth.unit)) &&
	       _same_shares(board, a, b);
}

static bool _slot_holds(const sres_board_t *board, const sres_tenant_t *tenant,
			const sres_resource_t *resource, size_t domain,
			uint64_t value)
{
	uint64_t private = sres_tenant_private(tenant, resource, domain);
	uint64_t others =
		board->reserved[resource->first_slot + domain] & ~private;
	uint64_t most =
		sres_tenant_value(board, tenant, resource, domain, private);

	if (resource->kind != SRES_RESOURCE_CACHE)
		return value <= most;
	return (sres_ways_count(value) <= sres_ways_count(most)) &&
	       !(value & others) && !(private && (value & ~private));
}

extern bool sres_place_holds(const sres_board_t *board, const sres_seat_t *seat,
			     const sres_tenant_t *tenant)
{
	if (!_frozen(seat))
		return seat->usable;
	sres_vec_for_each (resource, &board->hardware->resources)
		for (size_t d = 0; d < resource->domains.count; d++)
			if (sres_tenant_reaches(tenant,
						&resource->domains.at[d]) &&
			    !_slot_holds(
				    board, tenant, resource, d,
				    seat->group
					    ->values[resource->first_slot + d]))
				return false;
	return true;
}

static const sres_seat_t *_home(const sres_board_t *board,
				const sres_tenant_t *tenant)
{
	const sres_claim_t *holder = sres_tenant_holder(tenant);
	const sres_limits_t *own = &tenant->claim->limits;
	const sres_terms_t *terms = tenant->terms;
	const sres_seat_t *seat;
	char *name;

	if (own->max_cache.unit || own->max_bandwidth.unit)
		return NULL;
	if (holder && !(sres_tenant_pooled(tenant) && holder->class.pooled))
		return NULL;
	if (!terms || !sres_class_stands(terms->class, board->hardware))
		return board->seats.at;

	name = sres_standing_name(tenant->job->node, terms->class);
	seat = sres_board_seat(board, name);
	free(name);
	if (!seat || !seat->standing || !sres_place_holds(board, seat, tenant))
		return NULL;
	return seat;
}

/* What the tenant would lose in its home, or NULL. */
static const char *_drawback(const sres_board_t *board,
			     const sres_tenant_t *tenant,
			     const sres_seat_t *home)
{
	if (sres_tenant_pooled(tenant))
		return NULL;
	if (sres_tenant_budgeted(board, tenant))
		return "the job shares one bandwidth budget with others of its class";
	if (home->standing && !_same_shares(board, tenant, home->tenants.at))
		return "the job gets the least cache, not its fair share";
	return NULL;
}

/* The CPUs that have a domain of any resource in common with the tenant. */
static void _find_extent(const sres_board_t *board, const sres_tenant_t *tenant,
			 sres_bitset_t *extent)
{
	sres_vec_for_each (resource, &board->hardware->resources)
		sres_vec_for_each (domain, &resource->domains)
			if (sres_tenant_reaches(tenant, domain))
				sres_bitset_or(extent, &domain->cpus);
}

static void _consider(const sres_board_t *board, const sres_tenant_t *tenant,
		      const sres_bitset_t *extent, const sres_seat_t *seat,
		      options_t *options)
{
	const sres_seat_t **option = &options->packed;

	sres_vec_for_each (other, &seat->tenants) {
		if (_alike(board, tenant, other))
			option = &options->shared;
		else if (!tenant->confined || !other->confined ||
			 sres_bitset_overlap(extent, &other->claim->cpus))
			return;
	}
	if (!*option || (_crowded(board, *option) && !_crowded(board, seat)))
		*option = seat;
}

static options_t _options(const sres_board_t *board,
			  const sres_tenant_t *tenant)
{
	options_t options = { .home = _home(board, tenant) };
	sres_bitset_t extent = { 0 };

	if (options.home && !_drawback(board, tenant, options.home))
		options.shared = options.home;
	/* Only those two are sure to outlive a step that has no record. */
	if (board->state->no_records)
		return options;

	_find_extent(board, tenant, &extent);
	sres_vec_for_each (seat, &board->seats)
		if (sres_starts_with(seat->name, SRES_PASSING_PREFIX) &&
		    seat->group && !_frozen(seat))
			_consider(board, tenant, &extent, seat, &options);
	sres_bitset_free(&extent);
	return options;
}

static char *_new_name(const sres_board_t *board)
{
	for (int number = 1;; number++) {
		char *name = sres_format(SRES_PASSING_PREFIX "%d", number);

		if (!sres_board_seat(board, name) &&
		    !sres_groups_find(&board->state->groups, name))
			return name;
		free(name);
	}
}

/* A job's steps could otherwise take every id, each for limits of its own. */
static bool _within_share(const sres_board_t *board,
			  const sres_tenant_t *tenant)
{
	const sres_hardware_t *hardware = board->hardware;
	const sres_claim_t *top =
		sres_job_class_claim(tenant->job, tenant->claim);
	int held = 0;

	if (tenant->claim->scope != SRES_SCOPE_STEP)
		return true;
	sres_vec_for_each (seat, &board->seats) {
		bool there = false;

		sres_vec_for_each (other, &seat->tenants)
			there |= (other->job == tenant->job);
		held += there && !seat->standing;
	}
	return (held < 2) ||
	       ((held * sres_bitset_count(&hardware->cpus)) <
		(hardware->control_groups * sres_bitset_count(&top->cpus)));
}

extern bool sres_place(sres_board_t *board, const sres_job_t *job,
		       sres_claim_t *claim)
{
	sres_tenant_t tenant = sres_board_tenant(board, job, claim);
	options_t options = _options(board, &tenant);
	int spare = board->state->no_records ? 0 : board->spare_ids;
	/* The second half is for claims that can share with nobody. */
	bool plenty = (2 * spare) > board->hardware->control_groups;
	const sres_seat_t *seat = NULL;

	if (options.home && sres_tenant_pooled(&tenant))
		seat = options.home;
	else if (options.shared && !(plenty && _crowded(board, options.shared)))
		seat = options.shared;
	else if (!plenty)
		seat = options.packed;

	if (!seat && (spare > 0) && (plenty || _within_share(board, &tenant))) {
		claim->control = _new_name(board);
		return true;
	}
	if (!seat && (seat = options.home))
		sres_notice(&claim->notices, SRES_NOTICE_SHORTFALL,
			    "%s: the hardware has no control group left",
			    _drawback(board, &tenant, seat));
	if (seat)
		claim->control = sres_strdup(seat->name);
	return seat;
}
