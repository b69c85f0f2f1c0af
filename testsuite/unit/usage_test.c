/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tests of sampling, and of the record and its summary. */

#include "src/resctrl/kernel/schemata.h"
#include "src/resctrl/usage/meter.h"
#include "src/resctrl/usage/record.h"
#include "src/resctrl/util/clock.h"
#include "testsuite/unit/harness.h"

#define GROUP "/sys/fs/resctrl/g"
#define SECONDS(count) ((count) * SRES_NS_PER_SECOND)
#define U SRES_UNKNOWN

static sres_hardware_t hardware;
static char *directory;

/* Two caches of 8 ways of 1 MiB, with the ids 0 and 16 and one CPU each. */
static void _setup(void)
{
	sres_resource_t *l3 = sres_vec_push(&hardware.resources);
	sres_domain_t *memory = sres_vec_push(&hardware.memory_domains);

	*l3 = (sres_resource_t) { .name = "L3", .level = 3, .full_mask = 0xff };
	for (int cpu = 0; cpu < 2; cpu++) {
		sres_domain_t *cache = sres_vec_push(&l3->domains);
		sres_domain_t *monitored = sres_vec_push(&hardware.monitored);
		sres_cell_t *cell = sres_vec_push(&hardware.cells);

		cache->id = monitored->id = cpu * 16;
		cache->bytes = 8 << 20;
		sres_bitset_add(&monitored->cpus, cpu);
		sres_bitset_add(&memory->cpus, cpu);
		*cell = (sres_cell_t) { .l3 = monitored->id };
		sres_bitset_add(&cell->cpus, cpu);
		snprintf(cell->directory, sizeof(cell->directory),
			 "mon_L3_%02d", cell->l3);
	}
	sres_hardware_finish(&hardware);
	sres_names_add(&hardware.events, "llc_occupancy");
	sres_names_add(&hardware.events, "mbm_total_bytes");
	sres_names_add(&hardware.events, "mbm_local_bytes");
	directory = sres_strdup(GROUP);
}

static void _teardown(void)
{
	sres_hardware_free(&hardware);
	free(directory);
}

static void _set(int domain, const char *total, const char *local,
		 const char *occupancy)
{
	tree_put(total, GROUP "/mon_data/mon_L3_%02d/mbm_total_bytes", domain);
	tree_put(local, GROUP "/mon_data/mon_L3_%02d/mbm_local_bytes", domain);
	tree_put(occupancy, GROUP "/mon_data/mon_L3_%02d/llc_occupancy",
		 domain);
}

/* Readings ten seconds apart. */
static const struct {
	const char *readings[4];
	uint64_t bytes;
	uint64_t peak;
	bool complete;
} series[] = {
	{ { "0", "100", "700", "900" }, 900, 60, true },
	{ { "5000", "5100", "5200", "5300" }, 300, 10, true },
	{ { "0", "0", "0", "0" }, 0, 0, true },
	{ { "Unavailable", "100", "200", "300" }, 300, 10, true },
	{ { "Error", "1000", "1100", "1200" }, 200, 10, false },
	{ { "0", "100", "Unavailable", "300" }, 300, 10, false },
	{ { "0", "600", "50", "150" }, 700, 60, false },
	{ { "0", "100", "1125899906842724", "1125899906842824" },
	  200,
	  10,
	  false },
	{ { "0", "300", "18446744073709551615", "" }, 300, 30, false },
	{ { "0", "Unavailable", "Unavailable", "Unavailable" }, U, U, false },
	{ { "Unassigned", "Unassigned", "Unassigned", "Error" }, U, U, false },
};

START_TEST(counters_that_misbehave)
{
	sres_usage_t usage = { 0 };
	sres_bitset_t cpus = { 0 };
	sres_traffic_t traffic;

	_setup();
	sres_bitset_add(&cpus, 1);
	_set(16, series[_i].readings[0], "0", "0");
	sres_traffic_start(&traffic, &hardware, directory, &cpus, SECONDS(1));
	for (int i = 1; i < 4; i++) {
		_set(16, series[_i].readings[i], "0", "0");
		sres_traffic_sample(&traffic, SECONDS(1 + (10 * i)));
		sres_traffic_close_window(&traffic);
	}
	sres_traffic_describe(&traffic, &usage);
	ck_assert_uint_eq(usage.domains.count, 1);
	ck_assert_uint_eq(usage.total.memory_bytes, series[_i].bytes);
	ck_assert_uint_eq(usage.total.memory_peak_bytes_per_second,
			  series[_i].peak);
	ck_assert(usage.total.memory_complete == series[_i].complete);
	ck_assert_uint_eq(usage.total.memory_remote_bytes,
			  series[_i].complete ? series[_i].bytes : U);
	sres_fields_free(sres_usage_fields, &usage);
	sres_traffic_free(&traffic);
	sres_bitset_free(&cpus);
	_teardown();
}
END_TEST

/* AMD has no count in a domain until the group has run there. */
START_TEST(a_domain_in_which_a_step_never_ran_has_no_traffic)
{
	sres_traffic_sums_t sums;
	sres_traffic_t traffic;

	_setup();
	_set(0, "Unavailable", "Unavailable", "0");
	_set(16, "Unavailable", "Unavailable", "0");
	sres_traffic_start(&traffic, &hardware, directory, NULL, SECONDS(1));
	sres_traffic_sample(&traffic, SECONDS(2));
	ck_assert_uint_eq(sres_traffic_sums(&traffic, NULL).bytes, U);

	_set(0, "1000", "900", "0");
	sres_traffic_sample(&traffic, SECONDS(3));
	sums = sres_traffic_sums(&traffic, NULL);
	ck_assert_uint_eq(sums.bytes, 1000);
	ck_assert_uint_eq(sums.remote_bytes, 100);
	ck_assert(sums.complete);
	sres_traffic_free(&traffic);
	_teardown();
}
END_TEST

START_TEST(domains_add_up_and_sub_numa_counts_once)
{
	sres_traffic_sums_t sums;
	sres_traffic_t traffic;

	_setup();
	_set(0, "0", "0", "999");
	_set(16, "0", "0", "999");
	sres_traffic_start(&traffic, &hardware, directory, NULL, SECONDS(1));
	_set(0, "1000", "900", "70");
	_set(16, "0", "0", "10");
	tree_put("600",
		 GROUP "/mon_data/mon_L3_00/mon_sub_L3_00/mbm_total_bytes");
	tree_put("400",
		 GROUP "/mon_data/mon_L3_00/mon_sub_L3_01/mbm_total_bytes");
	sres_traffic_sample(&traffic, SECONDS(2));
	sres_traffic_close_window(&traffic);
	_set(0, "1000", "900", "10");
	_set(16, "800", "500", "50");
	sres_traffic_sample(&traffic, SECONDS(3));
	sres_traffic_close_window(&traffic);

	sums = sres_traffic_sums(&traffic, NULL);
	ck_assert_uint_eq(sums.bytes, 1800);
	ck_assert_uint_eq(sums.remote_bytes, 400);
	ck_assert_uint_eq(sums.occupancy, 60);
	/* The peaks are of the sums, not sums of the peaks. */
	ck_assert_uint_eq(traffic.peak_occupancy, 80);
	ck_assert_uint_eq(traffic.peak_rate, 1000);
	sres_traffic_free(&traffic);
	_teardown();
}
END_TEST

/* A step with two private ways in domain 0, which are lifted as it runs. */
static sres_usage_t _record(const char *group, char *class)
{
	uint64_t values[] = { 0x03, SRES_UNSET };
	sres_settings_t settings = { .node = "n1", .memory_bandwidth = 1000 };
	sres_request_t request = {
		.settings = &settings,
		.job_id = 7,
		.step = "0",
		.step_limits.private_cache = { SRES_UNIT_WAYS, 2 },
	};
	sres_grant_t grant = { .class = class,
			       .control = "g",
			       .values = values,
			       .enforced = true };
	sres_meter_setup_t setup = { .hardware = &hardware,
				     .grant = &grant,
				     .directory = group,
				     .watch_limits = true,
				     .interval = SECONDS(3600) };
	sres_usage_t usage = { 0 };
	sres_meter_t *meter;

	sres_bitset_add(&grant.private_slots, 0);
	_set(0, "0", "0", "0");
	_set(16, "0", "0", "0");
	tree_put("L3:0=03;16=ff\n", GROUP "/schemata");
	tree_put("L3:0=fc;16=ff\n", "/sys/fs/resctrl/schemata");
	meter = sres_meter_start(&setup);
	_set(0, "4096", "3072", "3145728");
	tree_put("L3:0=ff;16=0f\n", GROUP "/schemata");
	tree_put("L3:0=ff;16=ff\n", "/sys/fs/resctrl/schemata");
	sres_meter_stop(meter);
	_set(0, "9999", "9999", "9999999");
	ck_assert_uint_eq(sres_meter_totals(meter).memory_bytes,
			  group ? 4096 : U);
	sres_meter_describe(meter, 0, &usage);
	sres_usage_add_grant(&usage, &request, &grant, &hardware,
			     &(sres_moves_t) { 0 });
	sres_meter_free(meter);
	sres_bitset_free(&grant.private_slots);
	return usage;
}

START_TEST(a_timeline_stays_short_and_loses_nothing)
{
	sres_timeline_t timeline = { 0 };
	uint64_t bytes = 0;

	for (uint64_t i = 1; i <= 1000; i++)
		sres_timeline_add(&timeline, (sres_point_t) { 1, i, i % 16 });
	ck_assert_uint_eq(timeline.count, 32);
	for (size_t i = 0; i < timeline.count; i++) {
		ck_assert_uint_eq(timeline.points[i].span, (i < 31) ? 32 : 8);
		bytes += timeline.points[i].bytes;
	}
	ck_assert_uint_eq(bytes, 500500);
	ck_assert_uint_eq(timeline.points[0].cache_bytes, 15);
}
END_TEST

START_TEST(a_summary_tells_limits_and_use)
{
	sres_usage_t usage;
	char *text;

	_setup();
	usage = _record(directory, "fast");
	text = sres_summary_block(&usage, false);
	assert_contains(text, "resctrl: step 7.0 on n1, ");
	assert_contains(text, "Limits asked:   private_cache=2ways (step)\n");
	assert_contains(
		text,
		"Limits given:   2 private ways (2MiB) in domain 0, at the start\n");
	assert_contains(text, "Limits changed: 1 time, last to none\n");
	/* More than the ways hold: lines from before a mask are not evicted. */
	assert_contains(text, "Cache held:     3MiB at the peak\n");
	assert_contains(text, "Memory traffic: 4KiB, 25% of it remote\n");
	assert_contains(text, "% of 1kB/s in");
	free(text);
	sres_fields_free(sres_usage_fields, &usage);
	_teardown();
}
END_TEST

START_TEST(a_summary_tells_frequency_gpus_and_fabric_errors)
{
	const char *record =
		"{'job':7,'start':1,'end':2,'step':'0','node':'n1','cpus':'0-3',"
		"'memory_bytes':2048,'memory_complete':false,"
		"'energy_joules':1500,'elapsed_milliseconds':10000,"
		"'limits':{'disturbances':['tasks of the step were taken out of their resctrl group, and have been put back']},"
		"'cpu_frequency':{'asked':'low','given':[{'cpus':'0-3',"
		"'governor':'powersave','min_khz':800000,'max_khz':900000}]},"
		"'gpus':[{'device':'/dev/g0','cpus':'3-7'},{'device':null}],"
		"'infiniband':[{'port':'hca0:1','rx_bytes':1024,'errors':3,"
		"'errors_by_kind':{'rx_errors':0,'link_downed':3}}]}";
	sres_usage_t usage = { 0 };
	char *text;

	ck_assert(!sres_fields_parse(sres_usage_fields, record, &usage, NULL));
	text = sres_summary_block(&usage, false);

	assert_contains(text, "traffic: at least 2KiB\n");
	assert_contains(text, "1.5kJ for the whole node\n");
	assert_contains(
		text,
		"resctrl group, and\n                  have been put back\n");
	assert_contains(text,
			"asked low; powersave, 800-900 MHz on CPUs 0-3\n");
	assert_contains(text, "/dev/g0 near 1 of the step's 4 CPUs; "
			      "one in an unknown place\n");
	assert_contains(text,
			"hca0:1 received 1KiB, sent unknown, 3 link_downed\n");
	free(text);
	sres_fields_free(sres_usage_fields, &usage);
}
END_TEST

START_TEST(unknown_is_null_and_names_stay_text)
{
	sres_usage_t usage, again = { 0 };
	char *json, *line;

	_setup();
	usage = _record(NULL, "a\"b\n\033[2J");
	json = sres_usage_format(&usage);
	assert_contains(json, "\"memory_bytes\":null");
	assert_contains(json, "\"cache_peak_bytes\":null");
	ck_assert_ptr_null(strpbrk(json, "\n\033"));
	ck_assert(!sres_fields_parse(sres_usage_fields, json, &again, NULL));
	assert_takes(sres_usage_format(&again), json);
	free(json);

	line = sres_summary_line(&usage);
	assert_contains(line, "n1: unknown, cache unknown, not judged\n");
	ck_assert_ptr_eq(strpbrk(line, "\n\033"), line + strlen(line) - 1);
	free(line);
	sres_fields_free(sres_usage_fields, &again);
	sres_fields_free(sres_usage_fields, &usage);
	_teardown();
}
END_TEST

extern void add_tests(TCase *tests)
{
	add_table_test(tests, counters_that_misbehave, series);
	tcase_add_test(tests,
		       a_domain_in_which_a_step_never_ran_has_no_traffic);
	tcase_add_test(tests, domains_add_up_and_sub_numa_counts_once);
	tcase_add_test(tests, a_timeline_stays_short_and_loses_nothing);
	tcase_add_test(tests, a_summary_tells_limits_and_use);
	tcase_add_test(tests, a_summary_tells_frequency_gpus_and_fabric_errors);
	tcase_add_test(tests, unknown_is_null_and_names_stay_text);
}
