/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sresctrl health: one line and an exit status, for a node's health check. */

#include <stdio.h>

#include "src/sresctrl/commands.h"
#include "src/sresctrl/common/faults.h"
#include "src/sresctrl/common/node_config.h"

#define TEXT_LIMIT 1024

static const sres_column_t health_columns[] = {
	{ "healthy", NULL, SRES_CELL_TEXT, "there is no fault" },
	{ "ceilings_lost", NULL, SRES_CELL_TEXT,
	  "steps that are due a class's ceiling cannot start" },
	{ "unknown", NULL, SRES_CELL_TEXT,
	  "the codes of faults that could not be looked for" },
	{ 0 },
};

static const sres_column_t fault_columns[] = {
	{ "code", NULL, SRES_CELL_TEXT, "a fixed word for its kind" },
	{ "text", NULL, SRES_CELL_TEXT, "what is wrong" },
	{ 0 },
};

static const sres_table_t health_table = { "the node", health_columns };
static const sres_table_t fault_table = { "faults", fault_columns };

static void _print_json(const sres_faults_t *faults)
{
	json_object *answer = sres_row_new(&health_table);
	json_object *rows = sres_json_put_array(answer, "faults");
	sres_names_t unknown = { 0 };

	for (sres_fault_t fault = 0; fault < SRES_FAULTS; fault++) {
		json_object *row;

		if (faults->unknown[fault])
			sres_names_add(&unknown, sres_fault_code(fault));
		if (!faults->texts[fault])
			continue;
		row = sres_row_add(&fault_table, rows);
		sres_json_put_string(row, "code", sres_fault_code(fault));
		sres_json_put_string(row, "text", faults->texts[fault]);
	}
	sres_json_put_bool(answer, "healthy", !faults->any);
	sres_json_put_bool(answer, "ceilings_lost", faults->ceilings_lost);
	sres_json_put_names(answer, "unknown", &unknown);
	sres_print_json(answer);
	sres_names_free(&unknown);
	json_object_put(answer);
}

static void _print_line(const sres_faults_t *faults)
{
	const char *separator = "";

	printf("resctrl: %s", faults->any ? "" : "healthy");
	for (sres_fault_t fault = 0; fault < SRES_FAULTS; fault++) {
		char *safe;

		if (!faults->texts[fault])
			continue;
		safe = sres_printable(faults->texts[fault], TEXT_LIMIT);
		printf("%s%s", separator, safe);
		separator = ". ";
		free(safe);
	}
	putchar('\n');
}

static int _run(const sres_args_t *args)
{
	sres_faults_t faults;
	bool failed;

	sres_faults_find(args, &faults);
	if (args->json)
		_print_json(&faults);
	else
		_print_line(&faults);
	failed =
		sres_flag(args, "ceilings") ? faults.ceilings_lost : faults.any;
	sres_faults_free(&faults);
	return failed ? SRES_EXIT_FAILURE : SRES_EXIT_OK;
}

const sres_command_t sres_health_command = {
	.name = "health",
	.summary = "say in one line whether anything is wrong on this node",
	.flags = {
		{ "ceilings", NULL,
		  "fail only if the node cannot hold its classes' ceilings" },
		SRES_FLAG_JSON,
		SRES_FLAG_NODE,
	},
	.tables = { &health_table, &fault_table },
	.run = _run,
};
