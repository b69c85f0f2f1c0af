/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which counters are taken for true, on each kind of processor and kernel. */

#include "src/resctrl/kernel/counters.h"
#include "src/resctrl/kernel/groups.h"
#include "src/resctrl/state/host.h"
#include "src/resctrl/util/clock.h"
#include "src/resctrl/util/file.h"
#include "testsuite/unit/harness.h"
#include "testsuite/unit/machines.h"

#define RESCTRL "/sys/fs/resctrl"
#define L3_MON RESCTRL "/info/L3_MON"
#define LOCAL_KINDS "local_reads,local_non_temporal_writes"
#define ALL_READS LOCAL_KINDS ",remote_reads,remote_non_temporal_writes"

static const struct {
	machine_t machine;
	const char *suffix; /* of the file that says what an event counts */
	const char *total;
	const char *local;
	bool remote_unknown;
} events[] = {
	{ ICE_LAKE, NULL, NULL, NULL, false },
	{ SMALL_GENOA, NULL, NULL, NULL, true },
	{ SMALL_GENOA, "_config", "0=0x7f;1=0x7f\n", "0=0x15;1=0x15\n", true },
	{ SMALL_GENOA, "_config", "0=0x3f;1=0x3f\n", "0=0x15;1=0x15\n", false },
	{ SMALL_GENOA, "_config", "0=0x3f;1=0x7f\n", "0=0x15;1=0x15\n", true },
	{ SMALL_GENOA, "_config", "0=0x7f;1=0x7f\n", "0=0x3f;1=0x3f\n", true },
	{ SMALL_GENOA, "/event_filter", ALL_READS ",dirty_victim_writes_all\n",
	  LOCAL_KINDS "\n", true },
	{ SMALL_GENOA, "/event_filter", ALL_READS "\n", LOCAL_KINDS "\n",
	  false },
};

START_TEST(remote_traffic_is_known_only_where_the_events_give_it)
{
	const char *suffix = events[_i].suffix;
	sres_hardware_t hardware;

	machine_write(events[_i].machine);
	if (suffix) {
		const char *directory =
			(*suffix == '/') ? L3_MON "/event_configs" : L3_MON;

		tree_put(events[_i].total, "%s/mbm_total_bytes%s", directory,
			 suffix);
		tree_put(events[_i].local, "%s/mbm_local_bytes%s", directory,
			 suffix);
	}
	machine_read(&hardware);
	ck_assert(hardware.remote_unknown == events[_i].remote_unknown);
	sres_hardware_free(&hardware);
}
END_TEST

/* Of 128 or 256 ids, the root and 14 or 15 control groups take one each. */
static const struct {
	machine_t machine;
	const char *modes;
	int monitors;
} pools[] = {
	{ ICE_LAKE, NULL, 113 },
	{ LARGE_GENOA, NULL, 48 },
	{ LARGE_GENOA, "[default]\nmbm_event\n", 48 },
	{ LARGE_GENOA, "[mbm_event]\ndefault\n", 240 },
};

START_TEST(no_more_groups_than_are_counted_truly)
{
	const sres_groups_t none = { 0 };
	sres_hardware_t hardware;

	machine_write(pools[_i].machine);
	if (pools[_i].modes)
		tree_put(pools[_i].modes, L3_MON "/mbm_assign_mode");
	machine_read(&hardware);
	ck_assert_int_eq(sres_groups_monitors_left(&hardware, &none, ""),
			 pools[_i].monitors);
	sres_hardware_free(&hardware);
}
END_TEST

START_TEST(a_false_wrap_is_unknown_after_any_time)
{
	const uint64_t day = 86400 * SRES_NS_PER_SECOND;
	const uint64_t terabyte = UINT64_C(1) << 40;
	sres_hardware_t hardware;

	machine_write(SMALL_GENOA);
	machine_read(&hardware);
	ck_assert_uint_eq(sres_counter_rise(&hardware, terabyte,
					    (UINT64_C(1) << 50) + 4096, day),
			  SRES_UNKNOWN);
	ck_assert_uint_eq(sres_counter_rise(&hardware, 0, 30 * terabyte, day),
			  30 * terabyte);
	sres_hardware_free(&hardware);
}
END_TEST

START_TEST(io_alloc_takes_an_id_and_names_the_ways_of_devices)
{
	sres_hardware_t hardware;

	machine_write(SMALL_GENOA);
	tree_put(_i ? "enabled\n" : "disabled\n", RESCTRL "/info/L3/io_alloc");
	tree_put("0=c000;1=8000\n", RESCTRL "/info/L3/io_alloc_cbm");
	machine_read(&hardware);
	ck_assert_int_eq(hardware.control_groups, _i ? 14 : 15);
	ck_assert_uint_eq(sres_hardware_l3(&hardware)->io_mask,
			  _i ? 0xc000 : 0);
	sres_hardware_free(&hardware);
}
END_TEST

static uint64_t _root_traffic(int domain)
{
	char *root = sres_group_path("", NULL);
	sres_hardware_t hardware;
	sres_counters_t counters;

	machine_read(&hardware);
	sres_counters_read(&hardware, root, domain, &counters);
	sres_hardware_free(&hardware);
	free(root);
	return counters.bytes[SRES_EVENT_TOTAL];
}

START_TEST(a_kernel_that_knows_no_snc_counts_nothing_there)
{
	machine_write(ICE_LAKE);
	tree_put("4096\n", RESCTRL "/mon_data/mon_L3_00/mbm_total_bytes");
	tree_put("0-1\n", "/sys/devices/system/node/has_cpu");
	tree_put("0-3\n", "/sys/devices/system/node/node0/cpulist");
	ck_assert_uint_eq(_root_traffic(0), 4096);

	tree_put("0-1\n", "/sys/devices/system/node/node0/cpulist");
	tree_put("2-3\n", "/sys/devices/system/node/node1/cpulist");
	ck_assert_uint_eq(_root_traffic(0), SRES_UNKNOWN);

	tree_put("0\n",
		 RESCTRL "/mon_data/mon_L3_00/mon_sub_L3_00/mbm_total_bytes");
	ck_assert_uint_eq(_root_traffic(0), 4096);
}
END_TEST

START_TEST(memory_controllers_count_for_the_cache_beside_them)
{
	machine_write(ARM_NUMA);
	tree_put("llc_occupancy\n", L3_MON "/mon_features");
	tree_put("mbm_total_bytes\n", RESCTRL "/info/MB_MON/mon_features");
	tree_put("0-3\n", "/sys/devices/system/node/node0/cpulist");
	tree_put("4-7\n", "/sys/devices/system/node/node1/cpulist");
	ck_assert_uint_eq(_root_traffic(1), SRES_UNKNOWN);
	tree_put("100\n", RESCTRL "/mon_data/mon_MB_00/mbm_total_bytes");
	tree_put("20\n", RESCTRL "/mon_data/mon_MB_01/mbm_total_bytes");
	tree_put("3\n", RESCTRL "/mon_data/mon_MB_10/mbm_total_bytes");
	ck_assert_uint_eq(_root_traffic(1), 103);
	ck_assert_uint_eq(_root_traffic(2), 20);
}
END_TEST

static const struct {
	const char *cpuinfo;
	bool zen_2_or_3;
} epycs[] = {
	{ "cpu family\t: 23\nmodel\t\t: 49\nmodel name\t: Rome\n", true },
	{ "cpu family\t: 25\nmodel\t\t: 1\nmodel name\t: Milan\n", true },
	{ "cpu family\t: 25\nmodel\t\t: 17\nmodel name\t: Genoa\n", false },
	{ "cpu family\t: 25\nmodel\t\t: 160\nmodel name\t: Bergamo\n", false },
	{ "cpu family\t: 26\nmodel\t\t: 2\nmodel name\t: Turin\n", false },
};

START_TEST(before_zen_4_no_event_counts_write_backs)
{
	sres_hardware_t hardware;

	machine_write(SMALL_GENOA);
	tree_put(epycs[_i].cpuinfo, "/proc/cpuinfo");
	machine_read(&hardware);
	ck_assert(hardware.lacks_write_backs == epycs[_i].zen_2_or_3);
	ck_assert(hardware.remote_unknown != epycs[_i].zen_2_or_3);
	sres_hardware_free(&hardware);
}
END_TEST

/* Grace assigns its counters by L3, and Vera by memory controller. */
static const struct {
	const char *resource;
	const char *counters;
	const char *root_after; /* what is written to it; "" for nothing */
	const char *step_after;
} assignments[] = {
	{ "L3", "1=1;2=1\n", "mbm_total_bytes:*=_", "mbm_total_bytes:1=e" },
	{ "L3", "1=8;2=8\n", "", "mbm_total_bytes:1=e" },
	{ "MB", "0=1;1=1\n", "mbm_total_bytes:*=_", "mbm_total_bytes:*=e" },
};

static void _put_assigning_arm(const char *resource, const char *counters)
{
	machine_write(ARM);
	tree_put("llc_occupancy\n", L3_MON "/mon_features");
	tree_put("mbm_total_bytes\n", RESCTRL "/info/%s_MON/mon_features",
		 resource);
	tree_put("[mbm_event]\n", RESCTRL "/info/%s_MON/mbm_assign_mode",
		 resource);
	tree_put(counters, RESCTRL "/info/%s_MON/num_mbm_cntrs", resource);
	tree_put("0=0;1=0;2=0\n", RESCTRL "/info/%s_MON/available_mbm_cntrs",
		 resource);
	if (sres_equal(resource, "MB"))
		tree_put("0\n", RESCTRL "/mon_data/mon_MB_00/mbm_total_bytes");
}

START_TEST(a_step_takes_the_roots_counters_only_where_they_are_scarce)
{
	const char *resource = assignments[_i].resource;
	sres_hardware_t hardware;
	sres_bitset_t cpus = { 0 };

	_put_assigning_arm(resource, assignments[_i].counters);
	tree_put("", RESCTRL "/mbm_%s_assignments", resource);
	tree_put("", RESCTRL "/step/mbm_%s_assignments", resource);
	machine_read(&hardware);
	sres_bitset_add(&cpus, 0);
	ck_assert(
		!sres_monitor_set_up(&hardware, RESCTRL "/step", &cpus, NULL));
	assert_takes(
		sres_file_read(NULL, RESCTRL "/mbm_%s_assignments", resource),
		assignments[_i].root_after);
	assert_takes(sres_file_read(NULL, RESCTRL "/step/mbm_%s_assignments",
				    resource),
		     assignments[_i].step_after);
	sres_bitset_free(&cpus);
	sres_hardware_free(&hardware);
}
END_TEST

START_TEST(the_roots_scarce_counter_is_as_good_as_free)
{
	sres_hardware_t hardware;

	_put_assigning_arm("MB", "0=1;1=1\n");
	machine_read(&hardware);
	tree_put("mbm_total_bytes:0=e;1=e\n", RESCTRL "/mbm_MB_assignments");
	ck_assert_int_eq(sres_counters_available(&hardware, 2), 1);
	tree_put("mbm_total_bytes:0=_;1=e\n", RESCTRL "/mbm_MB_assignments");
	ck_assert_int_eq(sres_counters_available(&hardware, 2), 0);
	sres_hardware_free(&hardware);
}
END_TEST

extern void add_tests(TCase *tests)
{
	add_table_test(tests,
		       remote_traffic_is_known_only_where_the_events_give_it,
		       events);
	add_table_test(tests, no_more_groups_than_are_counted_truly, pools);
	add_table_test(tests, before_zen_4_no_event_counts_write_backs, epycs);
	add_table_test(
		tests,
		a_step_takes_the_roots_counters_only_where_they_are_scarce,
		assignments);
	tcase_add_test(tests, the_roots_scarce_counter_is_as_good_as_free);
	tcase_add_test(tests, a_false_wrap_is_unknown_after_any_time);
	tcase_add_loop_test(tests,
			    io_alloc_takes_an_id_and_names_the_ways_of_devices,
			    0, 2);
	tcase_add_test(tests, a_kernel_that_knows_no_snc_counts_nothing_there);
	tcase_add_test(tests,
		       memory_controllers_count_for_the_cache_beside_them);
}
