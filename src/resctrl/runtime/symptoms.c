/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Cheap looks at a host, which take no lock, to tell when recovery is due. */

#include "src/resctrl/runtime/symptoms.h"

#include <string.h>
#include <sys/stat.h>

#include "src/resctrl/base/file.h"
#include "src/resctrl/ledger/ledger.h"
#include "src/resctrl/node/resctrl_fs.h"
#include "src/resctrl/runtime/trace.h"

typedef struct {
	char *controls; /* a line for each */
	bool ours; /* one of them is */
	sres_names_t monitored; /* steps, by the names of their records */
} look_t;

static void _look_at_control(look_t *look, const char *control)
{
	char *path = sres_group_path("", control, NULL);
	sres_names_t monitors = { 0 };
	struct stat status;

	/* A group that has been made again has another inode. */
	if (!stat(path, &status))
		sres_append(&look->controls, "%s %ju\n", control,
			    (uintmax_t) status.st_ino);
	look->ours |= sres_group_name_is_ours(control);
	sres_fs_list_monitors("", control, &monitors, NULL);
	sres_vec_for_each (monitor, &monitors)
		if (sres_starts_with(*monitor, SRES_MONITOR_PREFIX))
			sres_names_add(&look->monitored,
				       *monitor + strlen(SRES_MONITOR_PREFIX));
	sres_names_free(&monitors);
	free(path);
}

static look_t _look(void)
{
	sres_names_t controls = { 0 };
	look_t look = { 0 };

	sres_names_add(&controls, "");
	sres_fs_list_controls("", &controls, NULL);
	sres_vec_for_each (control, &controls)
		_look_at_control(&look, *control);
	sres_names_free(&controls);
	return look;
}

static void _free_look(look_t *look)
{
	free(look->controls);
	sres_names_free(&look->monitored);
}

extern bool sres_symptoms_bare(void)
{
	look_t look;
	bool bare;

	if (sres_file_exists(SRES_LEDGER_DIR "/" SRES_RECORD_NODE))
		return false;
	look = _look();
	bare = !look.ours && !look.monitored.count;
	_free_look(&look);
	return bare;
}

/* Orphans can last for days, and nothing is to be done while they do. */
static bool _has_orphans(const char *name)
{
	sres_traces_t traces = { 0 };
	const sres_trace_t *trace = sres_traces_add(&traces, name, NULL);
	bool found = !trace || (trace->cgroup && sres_trace_populated(trace));

	sres_traces_free(&traces);
	return found;
}

/*
 * What is seen leaves out the steps that have both a record and a monitoring
 * group, so that their coming and going calls for nothing.
 */
extern bool sres_symptoms_changed(char **seen)
{
	char *now = sres_file_read(NULL, "/sys/devices/system/cpu/online");
	sres_names_t steps = { 0 };
	look_t look = _look();
	bool due = false;

	sres_append(&now, "\n%s%s", look.controls ? look.controls : "",
		    sres_file_exists(SRES_DISABLED_FILE) ? "disabled\n" : "");
	sres_ledger_list(SRES_RECORD_STEP, &steps, NULL);
	sres_vec_for_each (name, &steps) {
		if (!sres_names_has(&look.monitored, *name))
			sres_append(&now, "unmonitored %s\n", *name);
		if (sres_ledger_held(SRES_RECORD_STEP, *name))
			continue;
		sres_append(&now, "unheld %s\n", *name);
		due = due || !_has_orphans(*name);
	}
	/* Only its monitoring group can tell when such a step is over. */
	sres_vec_for_each (name, &look.monitored)
		due = due || !sres_names_has(&steps, *name);

	due = due || !sres_equal(now, *seen);
	free(*seen);
	*seen = now;
	sres_names_free(&steps);
	_free_look(&look);
	return due;
}
