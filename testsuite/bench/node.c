/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A node of two sockets that exists only in memory, for the planner. */

#include "testsuite/bench/node.h"

#include "src/resctrl/kernel/schemata.h"

extern void node_add_resource(sres_hardware_t *hardware, sres_resource_t model,
			      int domains, int domain_cpus)
{
	sres_resource_t *resource = sres_vec_push(&hardware->resources);

	*resource = model;
	resource->num_closids = 16;
	for (int id = 0; id < domains; id++) {
		sres_domain_t *domain = sres_vec_push(&resource->domains);

		*domain = (sres_domain_t) { .id = id, .bytes = 32 << 20 };
		for (int i = 0; i < domain_cpus; i++)
			sres_bitset_add(&domain->cpus, (id * domain_cpus) + i);
		sres_bitset_or(&hardware->cpus, &domain->cpus);
	}
}

extern void node_finish(sres_hardware_t *hardware)
{
	int each = sres_bitset_count(&hardware->cpus) / 2;

	for (int socket = 0; socket < 2; socket++) {
		sres_bitset_t *cpus = sres_vec_push(&hardware->sockets);

		for (int i = 0; i < each; i++)
			sres_bitset_add(cpus, (socket * each) + i);
	}
	hardware->num_rmids = 4096;
	hardware->monitors_per_group = -1;
	sres_hardware_finish(hardware);
}

static void _add_group(sres_state_t *state, const char *name)
{
	sres_group_t *group = sres_vec_push(&state->groups);

	group->name = sres_strdup(name);
	group->values = sres_schemata_new(state->hardware);
	sres_vec_for_each (resource, &state->hardware->resources)
		for (size_t d = 0; d < resource->domains.count; d++)
			group->values[resource->first_slot + d] =
				resource->full_mask ? resource->full_mask :
						      resource->max_value;
}

extern void node_begin(sres_state_t *state, const sres_hardware_t *hardware)
{
	*state = (sres_state_t) { .hardware = hardware };
	_add_group(state, "");
}

static void _apply(sres_state_t *state, const sres_op_t *op)
{
	sres_group_t *group = sres_groups_find(&state->groups, op->group);

	switch (op->kind) {
	case SRES_OP_SAVE_ROOT:
		state->saved_root =
			sres_schemata_copy(state->hardware, op->values);
		break;
	case SRES_OP_FORGET_ROOT:
		free(state->saved_root);
		state->saved_root = NULL;
		break;
	case SRES_OP_CREATE:
		_add_group(state, op->group);
		break;
	case SRES_OP_REMOVE:
		sres_group_free(group);
		sres_vec_remove(&state->groups, group - state->groups.at);
		break;
	default:
		for (size_t slot = 0; slot < state->hardware->slots.count;
		     slot++)
			if (op->values[slot] != SRES_UNSET)
				group->values[slot] = op->values[slot];
	}
}

extern void node_apply(sres_state_t *state, const sres_ops_t *ops)
{
	sres_vec_for_each (op, ops)
		_apply(state, op);
	sres_names_free(&state->former_groups);
}
