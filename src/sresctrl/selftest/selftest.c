/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sresctrl selftest: whether this node's hardware does what we rely on. */

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/utsname.h>

#include "src/sresctrl/commands.h"
#include "src/sresctrl/common/terminal.h"
#include "src/sresctrl/selftest/checks.h"

/* The stream is this many times its cache, so that nearly every read misses. */
#define STREAMED_CACHES 8

static const struct {
	const char *name;
	sres_check_t *run;
	const char *failure;
} checks[] = {
	{ "traffic", sres_check_traffic,
	  "Traffic and bandwidth are wrong by that factor in reports, accounting and learned needs. Limits are not affected." },
	{ "remote", sres_check_remote,
	  "Do not trust memory_remote_bytes, unless this ran under a memory policy such as numactl --interleave." },
	{ "occupancy", sres_check_occupancy,
	  "If the reservation fails too, max_cache limits nothing. Otherwise the figures of cache held are wrong." },
	{ "reservation", sres_check_reservation,
	  "private_cache takes ways from other jobs and protects nobody. Set max_private_cache: 0." },
	{ "throttle", sres_check_throttle,
	  "max_bandwidth hardly slows a job, so it does not protect the others. Look for a setting in the firmware." },
	{ "frequency", sres_check_frequency,
	  "--cpu-freq is accepted but not followed, as when the firmware controls the clock." },
	{ "many_groups", sres_check_many_groups,
	  "With many steps at once, their traffic is wrong without a sign. On AMD, switch mbm_assign_mode to mbm_event if it is offered." },
};

static const char *const result_names[] = {
	[SRES_CHECK_NOT_APPLICABLE] = "not applicable",
	[SRES_CHECK_PASS] = "pass",
	[SRES_CHECK_FAIL] = "fail",
};

static const sres_column_t columns[] = {
	{ "check", "CHECK", SRES_CELL_TEXT,
	  "traffic, remote, occupancy, reservation, throttle, frequency or many_groups" },
	{ "result", "RESULT", SRES_CELL_TEXT, "pass, fail or not applicable" },
	{ "value", NULL, SRES_CELL_NUMBER, "the figure that decides" },
	{ "meaning", NULL, SRES_CELL_TEXT, "of a failure, for the site" },
	{ "figures", "FIGURES", SRES_CELL_TEXT | SRES_CELL_WRAPS,
	  "what was measured, or why nothing was" },
	{ 0 },
};

static const sres_table_t table = { "checks", columns };

extern int sres_finding_set(sres_finding_t *finding, bool passed, double value,
			    const char *fmt, ...)
{
	va_list args;

	finding->result = passed ? SRES_CHECK_PASS : SRES_CHECK_FAIL;
	finding->value = value;
	va_start(args, fmt);
	finding->figures = sres_vformat(fmt, args);
	va_end(args);
	return 0;
}

extern int sres_finding_not_applicable(sres_finding_t *finding, const char *why)
{
	*finding = (sres_finding_t) { SRES_CHECK_NOT_APPLICABLE,
				      sres_strdup(why), -1 };
	return 0;
}

static void _put_finding(json_object *answer, size_t index,
			 const sres_finding_t *finding)
{
	json_object *row =
		sres_row_add(&table, sres_json_array(answer, table.title));

	sres_json_put_string(row, "check", checks[index].name);
	sres_json_put_string(row, "result", result_names[finding->result]);
	if (finding->value >= 0)
		sres_json_put_decimal(row, "value", finding->value, 3);
	sres_json_put_string(row, "figures", finding->figures);
	if (finding->result != SRES_CHECK_FAIL)
		return;
	sres_json_put_string(row, "meaning", checks[index].failure);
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
	if ((!force && sres_bench_check_idle(err)) ||
	    sres_trial_start_workers(
		    setup, setup->cache_bytes * SRES_CHECK_VICTIM_PERCENT / 100,
		    setup->cache_bytes * STREAMED_CACHES, err))
		return -1;
	_put_machine(answer, setup);
	sres_json_put_bool(answer, "passed", true);
	sres_json_put_array(answer, table.title);
	for (size_t i = 0; i < SRES_COUNT(checks); i++) {
		sres_finding_t finding = { 0 };

		if (!force && sres_bench_check_idle(err))
			return -1;
		fprintf(stderr, "sresctrl: check %zu of %zu: %s\n", i + 1,
			SRES_COUNT(checks), checks[i].name);
		if (checks[i].run(setup, &finding, err)) {
			if (err->code != ENOSPC)
				return sres_fail_within(err, "%s",
							checks[i].name);
			sres_finding_not_applicable(&finding, err->text);
		}
		_put_finding(answer, i, &finding);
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
		"For a bug report, send the output of \"sresctrl selftest --json\" and the directory that \"sresctrl info --save DIR\" writes.");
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
	.flags = {
		{ "domain", "ID", "the L3 domain (default: the first)" },
		SRES_BENCH_FLAG_FORCE,
		SRES_FLAG_JSON,
	},
	.tables = { &table },
	.run = _run,
};
