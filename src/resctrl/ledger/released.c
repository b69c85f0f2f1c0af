/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Sharing the ledger with the code of the first release, during an upgrade. */

#include "src/resctrl/ledger/released.h"

/* The part of a slurmd's record that every release has, and one more member. */
typedef struct {
	char *config_copy;
	sres_settings_t settings;
} daemon_t;

static const sres_field_t daemon_fields[] = {
	SRES_FIELD(daemon_t, config_copy, TEXT),
	SRES_FIELD(daemon_t, settings, STRUCT, .fields = sres_settings_fields),
	{ 0 },
};

static daemon_t _read_daemon(const char *root, const char *node)
{
	sres_record_kind_t kind = { sres_published_records.directory, 0,
				    daemon_fields, NULL };
	daemon_t daemon = { 0 };

	sres_ledger_read(root, &kind, node, &daemon, NULL);
	return daemon;
}

extern char *sres_released_config_copy(const char *root, const char *node)
{
	daemon_t daemon = _read_daemon(root, node);

	sres_settings_free(&daemon.settings);
	return daemon.config_copy;
}

extern bool sres_released_code_runs(const char *root,
				    const sres_live_steps_t *steps)
{
	sres_names_t nodes = { 0 };
	bool found = false;

	sres_vec_for_each (step, steps)
		found |= step->held && !step->record.knows_admissions;

	sres_ledger_list(root, &sres_published_records, &nodes, NULL);
	sres_vec_for_each (node, &nodes) {
		daemon_t daemon = _read_daemon(root, *node);

		found |= !daemon.settings.node &&
			 sres_ledger_held(root, &sres_published_records, *node);
		sres_fields_free(daemon_fields, &daemon);
	}
	sres_names_free(&nodes);
	return found;
}

extern bool sres_released_code_runs_job(const char *root, const char *job_name)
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

extern void sres_released_remove_digests(const char *root)
{
	sres_ledger_remove_all(root, "digests");
}
