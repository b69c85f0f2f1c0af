/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A kernel that is only a list of groups, for hardware we cannot emulate. */

#include "src/resctrl/model/schemata.h"
#include "testsuite/unit/world.h"

static void _read(world_t *world)
{
	(void) world;
}

extern void model_add_group(world_t *world, const char *name,
			    const char *schemata)
{
	const sres_hardware_t *hardware = world->hardware;
	sres_group_t *group = sres_vec_push(&world->state.groups);

	group->name = sres_strdup(name);
	group->values = sres_schemata_new(hardware);
	sres_vec_for_each (resource, &hardware->resources)
		for (size_t d = 0; d < resource->domains.count; d++)
			group->values[resource->first_slot + d] =
				resource->full_mask ? resource->full_mask :
						      resource->max_value;
	sres_schemata_read(hardware, schemata, group->values);
}

static void _write(const world_t *world, sres_group_t *group,
		   const uint64_t *values)
{
	sres_vec_for_each (resource, &world->hardware->resources) {
		for (size_t d = 0; d < resource->domains.count; d++) {
			size_t slot = resource->first_slot + d;
			sres_error_t err;

			if (values[slot] == SRES_UNSET)
				continue;
			if (sres_schemata_check_value(resource, values[slot],
						      &err))
				world_fail("'%s': %s", group->name, err.text);
			group->values[slot] = values[slot];
		}
	}
}

static void _perform(world_t *world, const sres_op_t *op)
{
	sres_groups_t *groups = &world->state.groups;
	sres_group_t *group = sres_groups_find(groups, op->group);

	if (op->kind == SRES_OP_CREATE) {
		if (group ||
		    ((int) groups->count > world->hardware->control_groups))
			world_fail("cannot create '%s'", op->group);
		model_add_group(world, op->group, "");
	} else if (!group) {
		world_fail("there is no group '%s'", op->group);
	} else if (op->kind == SRES_OP_WRITE) {
		_write(world, group, op->values);
	} else {
		free(group->name);
		free(group->values);
		sres_vec_remove(groups, group - groups->at);
	}
}

static void _monitor(world_t *world, const char *control, const char *name,
		     bool make)
{
	sres_group_t *own = sres_groups_find(&world->state.groups, control);
	int most = world->hardware->monitors_per_group, used = 0;

	if (!own)
		world_fail("%s has no control group", name);
	own->monitors += make ? 1 : -1;
	sres_vec_for_each (group, &world->state.groups)
		used += 1 + group->monitors;
	if ((used > world->hardware->num_rmids) ||
	    ((most >= 0) && (own->monitors > most)))
		world_fail("no monitor is left for %s", name);
}

const kernel_t model_kernel = { _read, _perform, _monitor };
