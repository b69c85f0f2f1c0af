/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The readers of resctrl's files, on fixtures modelled on real machines. */

#include "src/resctrl/config/settings.h"
#include "src/resctrl/kernel/groups.h"
#include "src/resctrl/kernel/mount.h"
#include "src/resctrl/kernel/schemata.h"
#include "testsuite/unit/harness.h"
#include "testsuite/unit/machines.h"

static const struct {
	machine_t machine;
	int control_groups;
	sres_bandwidth_unit_t unit;
	bool group_is_budget;
	int monitors_per_group;
	const char *last_mb_cpus;
} machines[] = {
	{ ICE_LAKE, 14, SRES_BANDWIDTH_PERCENT, false, -1, "4-7" },
	{ ICE_LAKE_MBPS, 14, SRES_BANDWIDTH_MIBPS, true, -1, "4-7" },
	{ SAPPHIRE_RAPIDS, 7, SRES_BANDWIDTH_PERCENT, false, -1, "4-7" },
	{ LARGE_GENOA, 15, SRES_BANDWIDTH_EIGHTH_GBPS, true, -1, "184-191" },
	{ CASCADE_LAKE, 7, SRES_BANDWIDTH_PERCENT, false, -1, "4-7" },
	{ ARM, 31, SRES_BANDWIDTH_PERCENT, true, 1, "4-7" },
	{ ARM_NUMA, 31, SRES_BANDWIDTH_PERCENT, true, 1, "0-7" },
};

START_TEST(kinds_of_hardware)
{
	const sres_resource_t *mb;
	sres_hardware_t hardware;

	machine_write(machines[_i].machine);
	machine_read(&hardware);
	mb = sres_hardware_mb(&hardware);
	ck_assert_int_eq(hardware.control_groups, machines[_i].control_groups);
	ck_assert_int_eq(mb->unit, machines[_i].unit);
	ck_assert_int_eq(hardware.group_is_budget,
			 machines[_i].group_is_budget);
	ck_assert_int_eq(hardware.monitors_per_group,
			 machines[_i].monitors_per_group);
	assert_takes(
		sres_bitset_format(&mb->domains.at[mb->domains.count - 1].cpus),
		machines[_i].last_mb_cpus);
	ck_assert_uint_eq(hardware.sockets.count, 2);
	assert_takes(sres_names_join(&hardware.events, " "),
		     "llc_occupancy mbm_total_bytes");
	sres_hardware_free(&hardware);
}
END_TEST

START_TEST(padding_gaps_and_unknown_lines)
{
	sres_groups_t groups = { 0 };
	sres_hardware_t hardware;

	machine_write(ICE_LAKE);
	tree_put(
		"    MB:0= 40;1=  100\nMB_HLIM:0=1;1=0\n  NEW:0=on\nL3:uninitialized\n"
		"    L3:0=00ff;1=0fff\n",
		"/sys/fs/resctrl/schemata");
	tree_put("L3:0=8388608;1=12582912\n", "/sys/fs/resctrl/size");
	tree_put("1\n", "/sys/fs/resctrl/info/PERF_PKG_MON/num_rmids");
	tree_put("L3:0=f00;16=1\n", "/sys/fs/resctrl/theirs/schemata");
	tree_put("exclusive\n", "/sys/fs/resctrl/theirs/mode");
	machine_read(&hardware);
	ck_assert_uint_eq(sres_hardware_l3(&hardware)->domains.at[0].bytes,
			  12 << 20);

	ck_assert(!sres_fs_read_groups(&hardware, &groups, NULL));
	ck_assert_uint_eq(groups.count, 2);
	assert_takes(sres_schemata_format(&hardware, groups.at[0].values),
		     "MB:0=40;1=100\nMB_HLIM:0=1;1=0\nL3:0=ff;1=fff\n");
	assert_takes(sres_schemata_format(&hardware, groups.at[1].values),
		     "L3:0=f00\n");
	ck_assert(groups.at[1].exclusive);
	sres_groups_free(&groups);
	sres_hardware_free(&hardware);
}
END_TEST

START_TEST(a_hundred_is_not_no_limit_on_amd)
{
	sres_hardware_t hardware;
	sres_word_t word;

	machine_write(SMALL_GENOA);
	tree_put("MB:0=100;1=100;2=100;4=100;5=100;6=100\n",
		 "/sys/fs/resctrl/schemata");
	machine_read(&hardware);
	word = sres_amount_word(
		sres_bandwidth_amount(sres_hardware_mb(&hardware), 100));
	ck_assert_str_eq(word.text, "12.5GB/s");
	sres_hardware_free(&hardware);
}
END_TEST

static const struct {
	const char *text;
	const char *error; /* NULL if it is valid */
	const char *lacking;
} raw_lines[] = {
	{ "L3:0=0xf0; 1 = 3;\n\n MB:1=10", NULL, "" },
	{ "L3:0=f;7=f\nL2:0=1;1=1\nSMBA:0=8", NULL, "L3:7 L2 SMBA" },
	{ "L3:0=5", "L3:0: the mask 5 has a gap", "" },
	{ "L3:1=1fff", "outside this cache's fff", "" },
	{ "L3:0=0", "fewer than the 1", "" },
	{ "MB:0=5", "range, 10 to 100", "" },
	{ "MB:0=ff", "'ff' is not a decimal number", "" },
	{ "L3 0=f", "not a schemata line", "" },
	{ "L3:x=f", "'x' is not the id", "" },
};

START_TEST(raw_schemata)
{
	sres_names_t lacking = { 0 };
	sres_hardware_t hardware;
	sres_error_t err;
	int rc;

	machine_write(ICE_LAKE);
	machine_read(&hardware);
	rc = sres_schemata_check(&hardware, raw_lines[_i].text, &lacking, &err);
	ck_assert_int_eq(rc, raw_lines[_i].error ? -1 : 0);
	if (rc)
		assert_contains(err.text, raw_lines[_i].error);
	assert_takes(sres_names_join(&lacking, " "), raw_lines[_i].lacking);
	sres_names_free(&lacking);
	sres_hardware_free(&hardware);
}
END_TEST

#define MOUNT(id, where, options) \
	id " 1 0:9 / " where " rw - resctrl resctrl " options "\n"

static const struct {
	const char *mountinfo;
	bool mounted;
	const char *options;
	const char *error;
} mounts[] = {
	{ "", false, NULL, NULL },
	{ MOUNT("2", "/sys/fs/resctrl", "rw"), true, NULL, NULL },
	{ MOUNT("2", "/sys/fs/resctrl", "rw,cdp") MOUNT("3", "/mnt", "rw,cdp"),
	  true, "cdp", NULL },
	{ MOUNT("2", "/mnt/r", "rw"), false, NULL, "mounted at /mnt/r" },
};

START_TEST(finding_the_mount)
{
	char *text = sres_format("1 0 0:1 / / rw - ext4 /dev/sda rw\n%s",
				 mounts[_i].mountinfo);
	sres_mount_t mount;
	sres_error_t err;
	int rc;

	tree_put(text, "/proc/self/mountinfo");
	tree_put("nodev\tproc\nnodev\tresctrl\n", "/proc/filesystems");
	rc = sres_mount_probe(&mount, &err);
	ck_assert_int_eq(rc, mounts[_i].error ? -1 : 0);
	if (rc)
		assert_contains(err.text, mounts[_i].error);
	ck_assert(mount.supported);
	ck_assert_int_eq(mount.mounted, mounts[_i].mounted);
	ck_assert_pstr_eq(mount.options, mounts[_i].options);
	sres_mount_free(&mount);
	free(text);
}
END_TEST

extern void add_tests(TCase *tests)
{
	add_table_test(tests, kinds_of_hardware, machines);
	tcase_add_test(tests, padding_gaps_and_unknown_lines);
	tcase_add_test(tests, a_hundred_is_not_no_limit_on_amd);
	add_table_test(tests, raw_schemata, raw_lines);
	add_table_test(tests, finding_the_mount, mounts);
}
