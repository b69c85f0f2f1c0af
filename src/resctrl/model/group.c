/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Control groups as the kernel shows them, and the names of ours. */

#include "src/resctrl/model/group.h"

#include <inttypes.h>
#include <string.h>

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

extern bool sres_group_name_is_ours(const char *name)
{
	return sres_starts_with(name, SRES_STANDING_PREFIX) ||
	       sres_starts_with(name, SRES_TEMPORARY_PREFIX);
}

extern char *sres_monitor_name(const char *node, uint32_t job_id,
			       const char *step)
{
	return sres_format(SRES_MONITOR_PREFIX "%s.%" PRIu32 ".%s", node,
			   job_id, step);
}

extern char *sres_group_path(const char *root, const char *control,
			     const char *monitor)
{
	return sres_format(
		"%s" SRES_MOUNT_POINT "%s%s%s%s", root, *control ? "/" : "",
		control, monitor ? "/mon_groups/" : "", monitor ? monitor : "");
}

/* Cuts the text at its last dot, and gives what followed; or NULL. */
static const char *_cut_last(char *text)
{
	char *dot = strrchr(text, '.');

	if (!dot || !dot[1])
		return NULL;
	*dot = '\0';
	return dot + 1;
}

extern bool sres_monitor_name_parse(const char *name, char **node,
				    uint32_t *job_id, char **step)
{
	const char *job, *last;
	uint64_t id;
	char *rest;

	if (!sres_starts_with(name, SRES_MONITOR_PREFIX))
		return false;
	/* From the right, since the name of a node may have dots. */
	rest = sres_strdup(name + strlen(SRES_MONITOR_PREFIX));
	if (!(last = _cut_last(rest)) || !(job = _cut_last(rest)) || !*rest ||
	    !sres_parse_u64(job, 10, &id) || (id > UINT32_MAX)) {
		free(rest);
		return false;
	}
	*step = sres_strdup(last);
	*job_id = (uint32_t) id;
	*node = rest;
	return true;
}
