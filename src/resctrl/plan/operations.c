/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Making the claims follow the steps, and the kernel's groups the claims. */

#include "src/resctrl/kernel/hardware.h"
#include "src/resctrl/kernel/schemata.h"
#include "src/resctrl/plan/layout.h"
#include "src/resctrl/plan/plan.h"

/* Making a job's claims follow the steps that have joined and left. */

static bool _has_child(const sres_job_t *job, size_t index)
{
	sres_vec_for_each (claim, &job->claims)
		if (claim->parent == (int) index)
			return true;
	return false;
}

extern void sres_plan_prune(sres_job_t *job)
{
	/* Children come after their parents. */
	for (size_t i = job->claims.count; i--;) {
		sres_claim_t *claim = &job->claims.at[i];

		if (claim->steps.count || claim->job_default)
			continue;
		if (claim->kept_by_idle_extern || _has_child(job, i)) {
			/* A class can always go back to its standing group. */
			if ((claim->scope == SRES_SCOPE_CLASS) &&
			    !claim->reserved.count)
				sres_replace(&claim->control, NULL);
			continue;
		}
		sres_claim_free(claim);
		sres_vec_remove(&job->claims, i);
		sres_vec_for_each (other, &job->claims)
			if (other->parent > (int) i)
				other->parent--;
	}
}

static bool _is_listed(const sres_job_t *job, const char *step)
{
	sres_vec_for_each (claim, &job->claims)
		if (sres_names_has(&claim->steps, step) ||
		    (claim->kept_by_idle_extern &&
		     sres_equal(step, SRES_STEP_EXTERN)))
			return true;
	return false;
}

static bool _unlist_ended(sres_claim_t *claim, const sres_names_t *steps,
			  bool extern_is_idle)
{
	bool changed = false;

	for (size_t i = claim->steps.count; i--;) {
		if (sres_names_has(steps, claim->steps.at[i]))
			continue;
		sres_names_remove(&claim->steps, i);
		changed = true;
	}
	if ((claim->kept_by_idle_extern && !extern_is_idle) ||
	    (claim->job_default && !steps->count))
		changed = true;
	claim->kept_by_idle_extern &= extern_is_idle;
	claim->job_default &= (steps->count > 0);
	return changed;
}

extern bool sres_plan_sync_job(sres_state_t *state, sres_job_t *job,
			       const sres_names_t *steps, bool extern_is_idle)
{
	sres_claim_t *current = sres_job_default_claim(job);
	size_t before = job->claims.count;
	bool changed = false;

	sres_vec_for_each (claim, &job->claims) {
		if (claim->control && *claim->control)
			sres_names_add(&state->former_groups, claim->control);
		changed |= _unlist_ended(claim, steps, extern_is_idle);
	}
	sres_vec_for_each (step, steps) {
		if (!current || _is_listed(job, *step))
			continue;
		if (extern_is_idle && sres_equal(*step, SRES_STEP_EXTERN))
			current->kept_by_idle_extern = true;
		else
			sres_names_add(&current->steps, *step);
		changed = true;
	}

	sres_plan_prune(job);
	changed |= (job->claims.count != before);
	if (!job->claims.count)
		sres_state_remove_job(state, job);
	return changed;
}

/* The ordered operations that make the kernel's groups match the claims. */

/* What must be written to one group. */
typedef struct {
	const sres_planned_group_t *planned;
	uint64_t *shared; /* all but private ways; NULL if nothing */
	uint64_t *private; /* the same, for private ways */
} change_t;

static void _add_operation(sres_ops_t *ops, sres_op_kind_t kind,
			   const char *group, uint64_t *values)
{
	sres_op_t *op = sres_vec_push(ops);

	*op = (sres_op_t) { kind, sres_strdup(group), values };
}

static bool _tighter(const sres_resource_t *resource, uint64_t a, uint64_t b)
{
	if (resource->kind == SRES_RESOURCE_CACHE)
		return sres_ways_count(a) < sres_ways_count(b);
	return (resource->kind == SRES_RESOURCE_HARD_LIMIT) ? (a > b) : (a < b);
}

/*
 * A class whose ways go by a job's CPUs has the fewest ways in its standing
 * group. That value counts only in a domain where the group has no job. Nor
 * does any class's ceiling count in a cache that one job has to itself.
 */
static bool _gives_way_to_jobs(const sres_planned_group_t *planned,
			       const sres_member_t *member,
			       const sres_slot_t *slot)
{
	if (member->claim || !sres_resource_is_l3(slot->resource))
		return false;
	sres_vec_for_each (other, &planned->members)
		if (other->claim && (other->resolved == member->resolved) &&
		    sres_member_runs_in(other, slot->domain) &&
		    (sres_member_goes_by_cpus(member, slot) ||
		     sres_member_has_cache_to_itself(other, slot->domain)))
			return true;
	return false;
}

/*
 * The members that run in a domain need the same value, with two exceptions. In
 * a pool, private ways take precedence. If their class has changed, or is no
 * longer configured, the lowest ceiling does.
 */
static uint64_t _group_value(const sres_layout_t *layout,
			     const sres_planned_group_t *planned,
			     const sres_slot_t *slot, bool *is_private)
{
	uint64_t value = SRES_UNSET;

	sres_vec_for_each (member, &planned->members) {
		uint64_t private, wanted;

		if (!sres_member_runs_in(member, slot->domain) ||
		    _gives_way_to_jobs(planned, member, slot))
			continue;
		private = sres_member_private(member, slot);
		wanted = sres_member_value(member, slot);
		if (private) {
			*is_private = true;
			return wanted;
		}
		if ((value == SRES_UNSET) ||
		    _tighter(slot->resource, wanted, value))
			value = wanted;
	}
	if (value != SRES_UNSET)
		return value;
	/* No task of the group runs here. */
	if (planned->members.count)
		return sres_member_value(planned->members.at, slot);
	return sres_resource_is_unknown(slot->resource) ?
		       SRES_UNSET :
		       layout->shared[slot->number];
}

static change_t _change(const sres_layout_t *layout,
			const sres_planned_group_t *planned)
{
	const sres_group_t *group = planned->kernel;
	change_t change = { .planned = planned };

	if (!planned->usable || (group && group->read_only) ||
	    (group && group->pinned && !layout->state->disabled))
		return change;
	sres_vec_for_each (slot, &layout->hardware->slots) {
		bool is_private = false;
		uint64_t value =
			_group_value(layout, planned, slot, &is_private);
		uint64_t **values =
			is_private ? &change.private : &change.shared;

		/* A new group does not start as a copy of the root. */
		if ((value == SRES_UNSET) ||
		    (group && (group->values[slot->number] == value)))
			continue;
		if (!*values)
			*values = sres_schemata_new(layout->hardware);
		(*values)[slot->number] = value;
	}

	/* It must be made even if all the hardware's lines are unknown. */
	if (!group && !change.shared && !change.private)
		change.shared = sres_schemata_new(layout->hardware);

	/* A new group has no tasks, so one write will do. */
	if (!group && change.shared && change.private) {
		for (size_t slot = 0; slot < layout->hardware->slots.count;
		     slot++)
			if (change.shared[slot] != SRES_UNSET)
				change.private[slot] = change.shared[slot];
		free(change.shared);
		change.shared = NULL;
	}
	return change;
}

static bool _anything_reserved(const sres_layout_t *layout)
{
	for (size_t slot = 0; slot < layout->hardware->slots.count; slot++)
		if (layout->reserved[slot])
			return true;
	return false;
}

/* Saves the root's masks, unless every domain's is saved already. */
static void _save_root(const sres_layout_t *layout, sres_ops_t *ops)
{
	const uint64_t *saved = layout->state->saved_root;
	uint64_t *values = sres_schemata_new(layout->hardware);
	bool missing = false;

	sres_vec_for_each (slot, &layout->hardware->l3_halves) {
		values[slot->number] = layout->base[slot->number];
		missing |= !saved || (saved[slot->number] == SRES_UNSET);
	}
	if (missing)
		_add_operation(ops, SRES_OP_SAVE_ROOT, "", values);
	else
		free(values);
}

static void _write(sres_ops_t *ops, const sres_planned_group_t *planned,
		   uint64_t *values)
{
	if (!values)
		return;
	if (!planned->kernel)
		_add_operation(ops, SRES_OP_CREATE, planned->name, NULL);
	_add_operation(ops, SRES_OP_WRITE, planned->name, values);
}

extern void sres_plan_operations(const sres_state_t *state, sres_ops_t *ops)
{
	SRES_VEC(change_t) changes = { 0 };
	sres_layout_t layout;
	bool reserved;

	sres_layout_build(&layout, state, SRES_VIEW_ACTUAL);
	reserved = _anything_reserved(&layout);
	if (reserved)
		_save_root(&layout, ops);
	sres_vec_for_each (group, &state->groups)
		if (sres_layout_removes(&layout, group))
			_add_operation(ops, SRES_OP_REMOVE, group->name, NULL);

	/* Take private ways from all other groups before giving them out. */
	sres_vec_for_each (planned, &layout.groups)
		*sres_vec_push(&changes) = _change(&layout, planned);
	sres_vec_for_each (change, &changes)
		_write(ops, change->planned, change->shared);
	sres_vec_for_each (change, &changes)
		_write(ops, change->planned, change->private);

	if (!reserved && state->saved_root && !state->groups.at[0].read_only)
		_add_operation(ops, SRES_OP_FORGET_ROOT, "", NULL);
	sres_vec_free(&changes);
	sres_layout_free(&layout);
}

extern void sres_ops_free(sres_ops_t *ops)
{
	sres_vec_for_each (op, ops) {
		free(op->group);
		free(op->values);
	}
	sres_vec_free(ops);
}
