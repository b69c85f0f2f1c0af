/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Control groups as the kernel shows them, and the names of ours. */

#include "src/resctrl/model/group.h"

extern void sres_group_free(sres_group_t *group)
{
	free(group->name);
	free(group->values);
	sres_bitset_free(&group->cpus);
}

extern void sres_groups_free(sres_groups_t *groups)
{
	sres_vec_for_each (group, groups)
		sres_group_free(group);
	sres_vec_free(groups);
}

extern sres_group_t *sres_groups_find(const sres_groups_t *groups,
				      const char *name)
{
	sres_vec_for_each (group, groups)
		if (sres_equal(group->name, name))
			return group;
	return NULL;
}

extern int sres_groups_monitors_left(const sres_hardware_t *hardware,
				     const sres_groups_t *groups,
				     const char *control)
{
	const sres_group_t *own = sres_groups_find(groups, control);
	int monitors = 0;

	if (hardware->monitors_per_group >= 0)
		return hardware->monitors_per_group - (own ? own->monitors : 0);

	/* The root takes an RMID, and one is kept for every control group. */
	sres_vec_for_each (group, groups)
		monitors += group->monitors;
	return sres_hardware_monitoring_ids(hardware) - 1 -
	       hardware->control_groups - monitors;
}

extern bool sres_group_name_is_ours(const char *name)
{
	return sres_starts_with(name, SRES_STANDING_PREFIX) ||
	       sres_starts_with(name, SRES_TEMPORARY_PREFIX);
}

extern bool sres_group_is_unused(const sres_hardware_t *hardware,
				 const sres_group_t *group)
{
	sres_vec_for_each (cache, &hardware->resources)
		for (size_t d = 0; d < cache->domains.count; d++)
			if (sres_resource_is_l3(cache) &&
			    (group->values[cache->first_slot + d] !=
			     cache->full_mask))
				return false;
	return !group->has_tasks && sres_bitset_empty(&group->cpus);
}

extern char *sres_group_list(const sres_names_t *names)
{
	char *text = NULL;

	sres_vec_for_each (name, names) {
		char *safe = sres_printable(*name, 64);

		sres_append(&text, "%s%s", text ? ", " : "", safe);
		free(safe);
	}
	return text;
}

extern void sres_groups_owning(const sres_groups_t *groups,
			       const sres_bitset_t *cpus, sres_names_t *names)
{
	sres_vec_for_each (group, groups)
		if (sres_bitset_overlap(&group->cpus,
					cpus ? cpus : &group->cpus))
			sres_names_add(names, group->name);
}

extern char *sres_group_path(const char *root, const char *control,
			     const char *monitor)
{
	return sres_format(
		"%s" SRES_MOUNT_POINT "%s%s%s%s", root, *control ? "/" : "",
		control, monitor ? "/mon_groups/" : "", monitor ? monitor : "");
}

extern char *sres_monitor_path(const char *root, const char *control,
			       const char *step)
{
	char *path = sres_group_path(root, control, SRES_MONITOR_PREFIX);

	sres_append(&path, "%s", step);
	return path;
}
