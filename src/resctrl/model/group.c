/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Control groups as the kernel shows them, and the names of ours. */

#include "src/resctrl/model/group.h"

extern void sres_groups_free(sres_groups_t *groups)
{
	sres_vec_for_each (group, groups) {
		free(group->name);
		free(group->values);
	}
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
	return hardware->num_rmids - 1 - hardware->control_groups - monitors;
}

extern bool sres_group_name_is_ours(const char *name)
{
	return sres_starts_with(name, SRES_STANDING_PREFIX) ||
	       sres_starts_with(name, SRES_TEMPORARY_PREFIX);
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
