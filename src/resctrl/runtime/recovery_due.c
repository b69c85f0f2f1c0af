/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Cheap checks, which take no lock, for whether recovery has work. */

#include <inttypes.h>
#include <sys/stat.h>
#include <time.h>

#include "src/resctrl/base/file.h"
#include "src/resctrl/ledger/lock.h"
#include "src/resctrl/node/resctrl_fs.h"
#include "src/resctrl/runtime/recovery.h"

extern bool sres_recovery_host_is_unused(const char *root)
{
	sres_live_steps_t steps = { 0 };
	sres_names_t controls = { 0 };
	bool unused = true;

	if (sres_ledger_has(root, &sres_node_records, ""))
		return false;
	sres_fs_list_controls(root, &controls, NULL);
	sres_vec_for_each (control, &controls)
		unused &= !sres_group_name_is_ours(*control);
	sres_live_steps_read(root, &steps, NULL);
	unused &= !steps.count;
	sres_live_steps_free(&steps);
	sres_names_free(&controls);
	return unused;
}

extern bool sres_recovery_has_settings(const char *root,
				       const sres_settings_t *settings)
{
	sres_settings_t found = { 0 };
	bool same = !sres_ledger_read(root, &sres_node_records, settings->node,
				      &found, NULL) &&
		    sres_bitset_equal(&found.cpus, &settings->cpus) &&
		    (found.gres.llc == settings->gres.llc) &&
		    (found.gres.membw == settings->gres.membw) &&
		    (found.gres.sockets == settings->gres.sockets) &&
		    sres_equal(found.config_path, settings->config_path) &&
		    sres_equal(found.config_hash, settings->config_hash);

	sres_settings_free(&found);
	return same;
}

/*
 * A group that has been removed and made again has another inode. One whose
 * time is still to come waits for its throttle to open.
 */
static void _describe_groups(const char *root, char **text)
{
	sres_names_t controls = { 0 };

	sres_names_add(&controls, "");
	sres_fs_list_controls(root, &controls, NULL);
	sres_vec_for_each (control, &controls) {
		char *path = sres_group_path(root, *control, NULL);
		struct stat status;

		if (!stat(path, &status))
			sres_append(text, "\n%s %ju %d", *control,
				    (uintmax_t) status.st_ino,
				    status.st_mtime > time(NULL));
		free(path);
	}
	sres_names_free(&controls);
}

/* Its last step may have been killed just after it removed its own record. */
static bool _has_job_without_steps(const char *root,
				   const sres_record_kind_t *kind,
				   const sres_live_steps_t *steps)
{
	sres_names_t jobs = { 0 };
	bool found = false;

	sres_ledger_list(root, kind, &jobs, NULL);
	sres_vec_for_each (job, &jobs)
		found |= !sres_live_steps_have_job(steps, *job);
	sres_names_free(&jobs);
	return found;
}

/* Steps that begin and end normally do not change *seen. */
extern bool sres_recovery_is_due(const char *root,
				 const sres_live_steps_t *steps, char **seen)
{
	char *now =
		sres_file_read(NULL, "%s/sys/devices/system/cpu/online", root);
	bool due =
		_has_job_without_steps(root, &sres_job_records, steps) ||
		_has_job_without_steps(root, &sres_admission_records, steps) ||
		sres_lock_seems_stuck(root, SRES_HOST_LOCK);

	sres_append(&now, "\ndisabled %d",
		    sres_file_exists("%s" SRES_DISABLED_FILE, root));
	_describe_groups(root, &now);
	sres_vec_for_each (step, steps) {
		if (step->record.monitored && !step->monitor)
			sres_append(&now, "\nno monitor %s", step->name);
		if (step->recorded && !step->readable)
			sres_append(&now, "\nunreadable %s", step->name);
		if (step->stepd_alive)
			continue;
		/* Its processes may run for days; only their end means work. */
		sres_append(&now, "\nno slurmstepd %s", step->name);
		due = due || !sres_live_step_has_processes(root, step);
	}

	due = due || !sres_equal(now, *seen);
	free(*seen);
	*seen = now;
	return due;
}
