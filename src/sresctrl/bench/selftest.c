/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sresctrl selftest: whether this node's hardware does what we rely on. */

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/utsname.h>

#include "src/resctrl/kernel/hardware.h"
#include "src/sresctrl/bench/bench.h"
#include "src/sresctrl/command.h"
#include "src/sresctrl/output.h"

static const char *const result_names[] = {
	[SRES_CHECK_NOT_APPLICABLE] = "not applicable",
	[SRES_CHECK_PASS] = "pass",
	[SRES_CHECK_FAIL] = "fail",
};

static const sres_field_t columns[] = {
	SRES_COLUMN(
		"check", "CHECK", SRES_CELL_TEXT,
		"traffic, remote, occupancy, reservation, throttle, frequency or many_groups"),
	SRES_COLUMN("result", "RESULT", SRES_CELL_TEXT,
		    "pass, fail or not applicable"),
	SRES_JSON_ONLY("value"),
	SRES_JSON_ONLY("meaning"),
	SRES_COLUMN("figures", "FIGURES", SRES_CELL_TEXT | SRES_CELL_WRAPS,
		    "what was measured, or why nothing was"),
	{ 0 },
};

static const sres_table_t table = { "checks", columns };

static void _put_finding(json_object *answer, const sres_check_t *check,
			 const sres_finding_t *finding)
{
	json_object *row =
		sres_row_add(&table, sres_json_array(answer, table.title));

	sres_json_put_string(row, "check", check->name);
	sres_json_put_string(row, "result", result_names[finding->result]);
	if (finding->value >= 0)
		sres_json_put_decimal(row, "value", finding->value, 3);
	sres_json_put_string(row, "figures", finding->figures);
	if (finding->result != SRES_CHECK_FAIL)
		return;
	sres_json_put_string(row, "meaning", check->failure);
	sres_json_put_bool(answer, "passed", false);
}

static void _put_machine(json_object *answer, const sres_trial_setup_t *setup)
{
	struct utsname kernel = { 0 };

	uname(&kernel);
	sres_json_put_string(answer, "version", SRES_VERSION);
	sres_json_put_string(answer, "kernel", kernel.release);
	sres_json_put_u64(answer, "domain", setup->domain->id);
	sres_json_put_u64(answer, "cache_bytes", setup->cache_bytes);
	sres_json_put_bitset(answer, "victim_cpus", &setup->victim_cpu);
	sres_json_put_bitset(answer, "aggressor_cpus", &setup->aggressor_cpus);
}

static int _run_checks(sres_trial_setup_t *setup, bool force,
		       json_object *answer, sres_error_t *err)
{
	if ((!force && sres_bench_check_idle("--force", err)) ||
	    sres_checks_start_workers(setup, err))
		return -1;
	_put_machine(answer, setup);
	sres_json_put_bool(answer, "passed", true);
	sres_json_put_array(answer, table.title);
	for (int i = 0; i < SRES_CHECKS; i++) {
		const sres_check_t *check = &sres_checks[i];
		sres_finding_t finding = { 0 };

		if (!force && sres_bench_check_idle("--force", err))
			return -1;
		fprintf(stderr, "sresctrl: check %d of %d: %s\n", i + 1,
			SRES_CHECKS, check->name);
		if (check->run(setup, &finding, err)) {
			if (err->code != ENOSPC)
				return sres_fail_within(err, "%s", check->name);
			finding =
				(sres_finding_t) { SRES_CHECK_NOT_APPLICABLE,
						   sres_strdup(err->text), -1 };
		}
		_put_finding(answer, check, &finding);
		free(finding.figures);
	}
	return 0;
}

static void _print_text(json_object *answer)
{
	json_object *rows = sres_json_array(answer, table.title);

	sres_table_print(&table, rows);
	sres_json_for_each (row, rows) {
		const char *meaning =
			sres_json_get_string(row, "meaning", NULL);

		if (!meaning)
			continue;
		putchar('\n');
		sres_print_paragraph("%s: %s",
				     sres_json_get_string(row, "check", NULL),
				     meaning);
	}
	if (sres_json_get_bool(answer, "passed", NULL))
		return;
	putchar('\n');
	sres_print_paragraph(
		"The margins of these checks have not been confirmed on real processors, so the fault may be the check's. Please report it before you switch anything off: send the output of \"sresctrl selftest --json\" and the directory that \"sresctrl info --save DIR\" writes.");
}

static int _run(const sres_args_t *args)
{
	sres_trial_setup_t setup = { 0 };
	uint64_t domain = UINT64_MAX;
	sres_hardware_t hardware;
	json_object *answer;
	sres_error_t err;
	bool passed = false;

	if (sres_flag_number(args, "domain", 0, INT_MAX, &domain))
		return SRES_EXIT_USAGE;
	answer = json_object_new_object();
	sres_workers_block_signals();
	if (sres_bench_hardware(&hardware, &err) ||
	    sres_trial_choose_cpus(&setup, &hardware,
				   (domain > INT_MAX) ? -1 : (int) domain,
				   &err) ||
	    _run_checks(&setup, sres_flag(args, "force"), answer, &err)) {
		sres_print_error("%s", err.text);
	} else {
		(args->json ? sres_print_json : _print_text)(answer);
		passed = sres_json_get_bool(answer, "passed", NULL);
	}
	sres_trial_setup_free(&setup);
	sres_hardware_free(&hardware);
	json_object_put(answer);
	return passed ? SRES_EXIT_OK : SRES_EXIT_FAILURE;
}

const sres_command_t sres_selftest_command = {
	.name = "selftest",
	.summary = "check counters and limits against known loads (root)",
	.example = "--domain=0",
	.flags = {
		{ "domain", "ID", "the L3 domain (default: the first)" },
		SRES_BENCH_FLAG_FORCE,
		SRES_FLAG_JSON,
	},
	.tables = { &table },
	.run = _run,
};
