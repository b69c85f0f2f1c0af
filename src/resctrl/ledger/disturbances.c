/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The disturbances that slurmd has found, kept until their steps end. */

#include "src/resctrl/ledger/disturbances.h"

#include <string.h>

/* Named <node>.<job>.<step>:<number>. One for each kind needs no lock. */
static const sres_record_kind_t records = {
	.directory = "disturbances",
	.mode = 0600,
	.fields = sres_disturbance_fields,
};

extern void sres_disturbance_note(const char *root, const char *step,
				  sres_result_t result,
				  const sres_names_t *groups,
				  const char *moved_to, sres_notices_t *log)
{
	char *name = sres_format("%s:%d", step, (int) result);

	if (!sres_ledger_has(root, &records, name)) {
		sres_disturbance_t disturbance =
			sres_disturbance_make(result, groups);
		sres_error_t err;

		disturbance.group = sres_strdup(moved_to);
		sres_notice(log, SRES_NOTICE_WARNING, "step %s: %s", step,
			    disturbance.text);
		if (sres_ledger_write(root, &records, name, &disturbance, NULL,
				      &err))
			sres_notice_error(log, &err);
		sres_fields_free(sres_disturbance_fields, &disturbance);
	}
	free(name);
}

extern void sres_disturbances_read(const char *root, const char *step,
				   sres_disturbances_t *disturbances)
{
	char *prefix = sres_format("%s:", step);
	sres_names_t names = { 0 };

	sres_ledger_list(root, &records, &names, NULL);
	sres_vec_for_each (name, &names) {
		sres_disturbance_t found = { 0 };

		if (sres_starts_with(*name, prefix) &&
		    !sres_ledger_read(root, &records, *name, &found, NULL))
			*sres_vec_push(disturbances) = found;
	}
	sres_names_free(&names);
	free(prefix);
}

extern void sres_disturbances_remove_ended(const char *root)
{
	sres_names_t names = { 0 };

	sres_ledger_list(root, &records, &names, NULL);
	sres_vec_for_each (name, &names) {
		char *step = sres_strndup(*name, strcspn(*name, ":"));

		if (!sres_ledger_has(root, &sres_step_records, step))
			sres_ledger_remove(root, &records, *name);
		free(step);
	}
	sres_names_free(&names);
}
