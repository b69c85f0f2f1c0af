/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sharing the ledger with the code of the first release, during an upgrade. */

#include "src/resctrl/ledger/old_code.h"

extern bool sres_old_code_runs(const char *root, const sres_live_steps_t *steps)
{
	sres_names_t nodes = { 0 };
	bool found = false;

	sres_vec_for_each (step, steps)
		found |= step->stepd_alive && !step->record.knows_admissions;

	sres_ledger_list(root, &sres_published_records, &nodes, NULL);
	sres_vec_for_each (node, &nodes) {
		sres_published_t daemon = { 0 };

		sres_ledger_read(root, &sres_published_records, *node, &daemon,
				 NULL);
		found |= !daemon.settings.node &&
			 sres_ledger_is_locked(root, &sres_published_records,
					       *node);
		sres_fields_free(sres_published_records.fields, &daemon);
	}
	sres_names_free(&nodes);
	return found;
}

extern bool sres_old_code_runs_job(const char *root, const char *job_name)
{
	sres_names_t names = { 0 };
	bool found = false;

	sres_ledger_list(root, &sres_step_records, &names, NULL);
	sres_vec_for_each (name, &names) {
		sres_step_record_t record = { 0 };

		if (!found && sres_step_in_job(*name, job_name) &&
		    !sres_ledger_read(root, &sres_step_records, *name, &record,
				      NULL))
			found = !record.knows_admissions;
		sres_fields_free(sres_step_records.fields, &record);
	}
	sres_names_free(&names);
	return found;
}

extern void sres_old_code_remove_digests(const char *root)
{
	sres_ledger_remove_all(root, "digests");
}
