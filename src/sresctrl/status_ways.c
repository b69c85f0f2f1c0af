/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The picture of each cache's ways in sresctrl status. */

#include "src/sresctrl/status_ways.h"

#include <inttypes.h>

#include "src/resctrl/model/limits.h"
#include "src/resctrl/model/schemata.h"
#include "src/resctrl/model/ways.h"
#include "src/resctrl/usage/figure.h"

static const sres_column_t ways_columns[] = {
	{ "domain", "L3", SRES_CELL_NUMBER, "the id of the cache" },
	{ "cpus", "CPUS", SRES_CELL_TEXT, "that share the cache" },
	{ "picture", "WAYS", SRES_CELL_TEXT,
	  "highest first: # private, = shared, i filled by devices" },
	{ "mask", NULL, SRES_CELL_TEXT, "the same, in hexadecimal" },
	{ "bytes", "SIZE", SRES_CELL_BYTES, "of those ways" },
	{ "kind", "KIND", SRES_CELL_TEXT,
	  "shared, ceiling, private, other (not Slurm's) or devices" },
	{ "group", "GROUP", SRES_CELL_TEXT,
	  "the control group; / is the root" },
	{ "steps", "STEPS", SRES_CELL_TEXT, "that run in it" },
	{ 0 },
};

const sres_table_t sres_ways_table = { "Ways", ways_columns };

static json_object *_add_row(json_object *rows, const sres_resource_t *l3,
			     const sres_domain_t *domain, uint64_t mask,
			     const char *kind)
{
	json_object *row = sres_row_add(&sres_ways_table, rows);
	uint64_t bytes = sres_ways_bytes(l3, domain, sres_ways_count(mask));
	char *picture = NULL;
	const char *mark = "=";

	if (sres_equal(kind, "private"))
		mark = "#";
	else if (sres_equal(kind, "devices"))
		mark = "i";
	for (int way = sres_ways_count(l3->full_mask) - 1; way >= 0; way--)
		sres_append(&picture, "%s", ((mask >> way) & 1) ? mark : ".");
	sres_json_put_u64(row, "domain", domain->id);
	sres_json_put_bitset(row, "cpus", &domain->cpus);
	sres_row_put_and_free(row, "picture", picture);
	sres_json_put_mask(row, "mask", mask);
	sres_figure_put(row, "bytes", domain->bytes ? bytes : SRES_UNKNOWN);
	sres_json_put_string(row, "kind", kind);
	return row;
}

/* Lists the group's steps in a domain. Returns whether it has any anywhere. */
static bool _find_steps(const sres_snapshot_t *snapshot,
			const sres_group_t *group, const sres_domain_t *domain,
			sres_names_t *names)
{
	bool any = false;

	sres_vec_for_each (step, &snapshot->steps) {
		char *name;

		if (step->group != group)
			continue;
		any = true;
		name = sres_format("%" PRIu32 ".%s", step->record->id.job,
				   step->record->id.step);
		if (sres_snapshot_step_uses(step, domain) &&
		    !sres_names_has(names, name))
			sres_names_add(names, name);
		free(name);
	}
	return any;
}

/* Returns NULL for a group that does not use this domain. */
static const char *_group_kind(const sres_snapshot_t *snapshot,
			       const sres_group_t *group, size_t slot,
			       bool has_steps, bool steps_here)
{
	if (!*group->name)
		return "shared";
	if (!has_steps && !sres_group_name_is_ours(group->name))
		return "other";
	if (sres_snapshot_ways_private(snapshot, group, slot))
		return "private";
	if (!steps_here)
		return NULL;
	return (group->values[slot] == snapshot->groups.at[0].values[slot]) ?
		       "shared" :
		       "ceiling";
}

static void _add_group(const sres_snapshot_t *snapshot,
		       const sres_group_t *group, size_t index,
		       json_object *rows)
{
	const sres_resource_t *l3 = sres_hardware_l3(&snapshot->hardware);
	const sres_domain_t *domain = &l3->domains.at[index];
	size_t slot = l3->first_slot + index;
	sres_names_t steps = { 0 };
	bool has_steps = _find_steps(snapshot, group, domain, &steps);
	const char *kind =
		_group_kind(snapshot, group, slot, has_steps, steps.count);

	if (kind && (group->values[slot] != SRES_UNSET)) {
		json_object *row =
			_add_row(rows, l3, domain, group->values[slot], kind);

		sres_json_put_string(row, "group",
				     sres_group_label(group->name));
		sres_json_put_names(row, "steps", &steps);
	}
	sres_names_free(&steps);
}

extern void sres_status_ways(const sres_snapshot_t *snapshot, json_object *rows)
{
	const sres_resource_t *l3 = sres_hardware_l3(&snapshot->hardware);

	for (size_t i = 0; l3 && (i < l3->domains.count); i++) {
		if (l3->io_mask && (l3->io_mask != l3->full_mask))
			_add_row(rows, l3, &l3->domains.at[i], l3->io_mask,
				 "devices");
		sres_vec_for_each (group, &snapshot->groups)
			_add_group(snapshot, group, i, rows);
	}
}
