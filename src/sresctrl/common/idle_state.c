/* SPDX-License-Identifier: GPL-2.0-or-later */
/* This node as the planner would find it if no job were on it. */

#include "src/sresctrl/common/idle_state.h"

#include <errno.h>

#include "src/resctrl/ledger/records.h"
#include "src/resctrl/model/schemata.h"
#include "src/resctrl/node/resctrl_fs.h"
#include "src/sresctrl/common/node_config.h"

/* Drops our groups from the state, and returns reserved ways to the root. */
static void _remove_our_groups(sres_state_t *state, bool reserved)
{
	sres_groups_t *groups = &state->groups;

	for (size_t i = groups->count; i-- > 1;) {
		sres_group_t *group = &groups->at[i];

		if (!sres_node_owns_group(state->nodes.at, group->name))
			continue;
		reserved |=
			sres_starts_with(group->name, SRES_TEMPORARY_PREFIX);
		sres_group_free(group);
		sres_vec_remove(groups, i);
	}
	sres_vec_for_each (cache, &state->hardware->resources)
		for (size_t d = 0; d < cache->domains.count; d++)
			if (reserved && sres_resource_is_l3(cache))
				groups->at->values[cache->first_slot + d] =
					cache->full_mask;
}

static bool _root_is_saved(const char *root)
{
	return sres_ledger_has(root, &sres_saved_root_records, SRES_SAVED_ROOT);
}

extern int sres_idle_state_read(const char *root,
				const sres_hardware_t *hardware,
				const sres_settings_t *settings,
				sres_state_t *state, sres_error_t *err)
{
	bool saved_before = _root_is_saved(root);

	*state = (sres_state_t) { .hardware = hardware };
	sres_state_set_settings(state, settings);
	if (!hardware->slots) {
		sres_group_t *group = sres_vec_push(&state->groups);

		group->name = sres_strdup("");
		group->values = sres_schemata_new(hardware);
		return 0;
	}
	if (sres_bitset_empty(&hardware->cpus))
		return sres_fail(
			err, ENOENT,
			"cannot tell which CPUs share a cache: %s/sys/devices/system/cpu lacks \"online\"",
			root);
	if (sres_fs_read_groups(root, hardware, &state->groups, err))
		return -1;
	_remove_our_groups(state, saved_before || _root_is_saved(root));
	return 0;
}
