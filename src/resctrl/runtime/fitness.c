/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Whether a mounted resctrl leaves room for a node's standing groups. */

#include "src/resctrl/runtime/fitness.h"

#include <errno.h>
#include <unistd.h>

#include "src/resctrl/model/reason.h"
#include "src/resctrl/node/resctrl_fs.h"

static bool _is_read_only(const char *root)
{
	char *path = sres_group_path(root, "", NULL);
	bool read_only = access(path, W_OK) && (errno != ENOENT);

	free(path);
	return read_only;
}

extern int sres_fitness_check(const char *root, const sres_settings_t *settings,
			      const sres_hardware_t *hardware,
			      sres_error_t *err)
{
	int left = hardware->control_groups, needed = 0;
	sres_names_t controls = { 0 };

	if (!hardware->slots || (settings->mode != SRES_MODE_ENFORCE))
		return 0;
	if (_is_read_only(root))
		return sres_fail(err, EROFS, "%s; %s",
				 sres_cause_text(SRES_CAUSE_READ_ONLY),
				 sres_cause_remedy(SRES_CAUSE_READ_ONLY));

	sres_fs_list_controls(root, &controls, NULL);
	sres_vec_for_each (control, &controls)
		left -= !sres_group_name_is_ours(*control);
	sres_vec_for_each (class, &settings->classes) {
		needed += sres_class_has_standing_group(class, hardware);
		left += sres_names_has(&controls, class->directory);
	}
	sres_names_free(&controls);
	if (needed <= SRES_MAX(left, 0))
		return 0;
	return sres_fail(
		err, ENOSPC,
		"too few control groups are left: %d, and the classes need %d; %s",
		left, needed, sres_cause_remedy(SRES_CAUSE_NO_CONTROL_GROUP));
}
