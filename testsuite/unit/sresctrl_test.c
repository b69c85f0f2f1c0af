/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tests of the built sresctrl's info, check and plan, on copied nodes. */

#include "src/resctrl/bandwidth/measured.h"
#include "src/resctrl/util/json.h"
#include "testsuite/unit/harness.h"

#define RESCTRL "/sys/fs/resctrl"
#define CPU "/sys/devices/system/cpu"
#define XEON_FLAGS "flags\t\t: fpu cat_l3 mba cqm_occup_llc rdt_a\n"

static char output[16384];

/* Runs of spaces in the output become one. */
static void _run(int status, const char *words)
{
	char *text = tree_run(status, "$SRESCTRL %s 2>&1", words);
	size_t used = 0;

	for (const char *c = text; *c && (used < sizeof(output) - 1); c++)
		if ((*c != ' ') || !used || (output[used - 1] != ' '))
			output[used++] = *c;
	output[used] = '\0';
	free(text);
}

static void _put_bandwidth(bool amd)
{
	tree_put("4", RESCTRL "/info/MB/num_closids");
	tree_put(amd ? "0" : "10", RESCTRL "/info/MB/min_bandwidth");
	tree_put(amd ? "1" : "10", RESCTRL "/info/MB/bandwidth_gran");
	tree_put(amd ? "0" : "1", RESCTRL "/info/MB/delay_linear");
}

/* Two sockets of four CPUs, each with 12 ways of 1 MiB; three groups fit. */
static void _put_node(bool amd)
{
	tree_put("spr07.example.org\n", "/proc/sys/kernel/hostname");
	tree_put("0-7\n", CPU "/online");
	for (int cpu = 0; cpu < 8; cpu++) {
		const char *siblings = (cpu < 4) ? "0-3\n" : "4-7\n";

		tree_put(siblings, CPU "/cpu%d/topology/package_cpus_list",
			 cpu);
		tree_put(siblings, CPU "/cpu%d/cache/index3/shared_cpu_list",
			 cpu);
		tree_put("3\n", CPU "/cpu%d/cache/index3/level", cpu);
		tree_put((cpu < 4) ? "0\n" : "1\n",
			 CPU "/cpu%d/cache/index3/id", cpu);
		tree_put("12288K\n", CPU "/cpu%d/cache/index3/size", cpu);
	}
	tree_put(amd ? "MB:0=2048;1=2048\nL3:0=fff;1=fff\n" :
		       "MB:0=100;1=100\nL3:0=fff;1=fff\n",
		 RESCTRL "/schemata");
	tree_put("16", RESCTRL "/info/L3/num_closids");
	tree_put("fff", RESCTRL "/info/L3/cbm_mask");
	tree_put("c00", RESCTRL "/info/L3/shareable_bits");
	_put_bandwidth(amd);
}

static const struct {
	const char *cpuinfo;
	const char *filesystems;
	const char *file; /* one more, with its text */
	const char *text;
	const char *expected;
} reasons[] = {
	{ NULL, NULL, NULL, NULL, "neither sys/fs/resctrl nor proc/cpuinfo" },
	{ "flags : fpu hypervisor\n", "\text4\n", NULL, NULL,
	  "a virtual machine" },
	{ "flags : fpu\n", "\text4\n", NULL, NULL,
	  "reports no cache or bandwidth" },
	{ "Features : fp asimd\n", "\text4\n", NULL, NULL,
	  "CONFIG_ARM64_MPAM=y" },
	{ "Features : cpucfg fpu\n", "\text4\n", NULL, NULL,
	  "resctrl needs Intel RDT" },
	{ "cpu : POWER9\n", "\text4\n", NULL, NULL, "resctrl needs Intel RDT" },
	{ "flags : fpu rdt_a cat_l2\n", "\text4\n", NULL, NULL,
	  "built with CONFIG_X86_CPU_RESCTRL=y" },
	{ XEON_FLAGS, "\text4\n", NULL, NULL,
	  "built with CONFIG_X86_CPU_RESCTRL=y" },
	{ XEON_FLAGS, "\text4\n", "/proc/cmdline", "ro rdt=!l3cat,!mba,!cmt\n",
	  "boot with rdt=l3cat,mba,cmt on the kernel's command line, in place" },
	{ XEON_FLAGS, "\text4\n", "/boot/config-6.1",
	  "CONFIG_X86_CPU_RESCTRL=y\n", "Skylake and Cascade Lake" },
	{ XEON_FLAGS, "nodev\tresctrl\n", "/proc/mounts",
	  "proc /proc proc rw 0 0\n",
	  "mount -t resctrl resctrl /sys/fs/resctrl" },
	{ XEON_FLAGS, "nodev\tresctrl\n", "/proc/mounts",
	  "resctrl /mnt/rdt resctrl rw 0 0\n", "mounted at /mnt/rdt" },
};

START_TEST(info_explains_a_node_that_offers_nothing)
{
	tree_put("6.1\n", "/proc/sys/kernel/osrelease");
	if (reasons[_i].cpuinfo) {
		tree_put(reasons[_i].cpuinfo, "/proc/cpuinfo");
		tree_put(reasons[_i].filesystems, "/proc/filesystems");
	}
	if (reasons[_i].file)
		tree_put(reasons[_i].text, "%s", reasons[_i].file);
	_run(0, "info --root .");
	assert_contains(output, reasons[_i].expected);
}
END_TEST

START_TEST(info_trusts_the_kernel_over_the_flags)
{
	tree_put(XEON_FLAGS, "/proc/cpuinfo");
	tree_put("MB:0=100\n", RESCTRL "/schemata");
	_put_bandwidth(false);
	_run(0, "info --root .");
	assert_contains(output, "MB 1 4 percent 10 100 10");
	assert_contains(output, "boot with rdt=l3cat,cmt on");
}
END_TEST

START_TEST(info_names_a_control_mode_that_hides_mb)
{
	_put_node(false);
	tree_put("flags : cat_l3 mba\n", "/proc/cpuinfo");
	tree_put("MB_REGION0_MAX:0=255;1=255\nL3:0=fff;1=fff\n",
		 RESCTRL "/schemata");
	tree_put("legacy [native]\n", RESCTRL "/info/MB/control_mode");
	_run(0, "info --root .");
	assert_contains(output, "control_mode is native");
	ck_assert_ptr_null(strstr(output, "rdt="));
}
END_TEST

START_TEST(info_advises_a_newer_kernel_for_snc_only_where_that_helps)
{
	_put_node(false);
	tree_put(_i ? "model\t: 106\n" : "model\t: 85\n", "/proc/cpuinfo");
	tree_put("mbm_total_bytes\n", RESCTRL "/info/L3_MON/mon_features");
	tree_put("0\n", RESCTRL "/mon_data/mon_L3_00/mbm_total_bytes");
	tree_put("0\n", RESCTRL "/mon_data/mon_L3_01/mbm_total_bytes");
	tree_put("0-3\n", "/sys/devices/system/node/has_cpu");
	for (int node = 0; node < 4; node++) {
		char *cpus = sres_format("%d-%d\n", 2 * node, (2 * node) + 1);

		tree_put(cpus, "/sys/devices/system/node/node%d/cpulist", node);
		free(cpus);
	}
	_run(0, "info --root .");
	assert_contains(output, "switch sub-NUMA clustering off");
	ck_assert_int_eq(!!strstr(output, "6.11"), _i);
}
END_TEST

/* Some firmware numbers the CPUs of two sockets in turn. */
START_TEST(info_fits_80_columns_with_long_lists)
{
	char *even = sres_strdup("0"), *width;

	_put_node(false);
	for (int cpu = 2; cpu < 112; cpu += 2)
		sres_append(&even, ",%d", cpu);
	tree_put(even, CPU "/online");
	tree_put(even, CPU "/cpu0/topology/package_cpus_list");
	tree_put(even, CPU "/cpu0/cache/index3/shared_cpu_list");
	tree_put("ondemand", CPU "/cpu0/cpufreq/scaling_governor");
	tree_put("intel_cpufreq", CPU "/cpu0/cpufreq/scaling_driver");
	tree_put(
		"conservative ondemand userspace powersave performance schedutil",
		CPU "/cpu0/cpufreq/scaling_available_governors");
	tree_put(XEON_FLAGS, "/proc/cpuinfo");
	width = tree_run(
		0,
		"script -qec \"stty cols 80; $SRESCTRL info --root .\" /dev/null </dev/null | tr -d '\\r' | tee out | wc -L");
	ck_assert_int_le(strtol(width, NULL, 10), 80);
	free(width);
	free(tree_run(
		0,
		"grep 108,110 out && grep schedutil out && grep Remedy out"));
	free(even);
}
END_TEST

START_TEST(plan_tells_of_a_group_that_owns_the_cpus)
{
	_put_node(false);
	tree_put("L3:0=1;1=1\n", RESCTRL "/COS1/schemata");
	tree_put("0-1\n", RESCTRL "/COS1/cpus_list");
	_run(0, "plan --root . --cpu-list 1");
	assert_contains(output, "that own its CPUs: COS1\n");
	_run(0, "plan --root . --cpu-list 2");
	ck_assert_ptr_null(strstr(output, "COS1"));
}
END_TEST

START_TEST(plan_names_a_whole_cache_and_raw_limits)
{
	_put_node(false);
	tree_put("MB:0=100;1=100\nL3:0=fff;1=fff\nL2:0=ff\n",
		 RESCTRL "/schemata");
	tree_put("ff", RESCTRL "/info/L2/cbm_mask");
	tree_put("4", RESCTRL "/info/L2/num_closids");
	_run(0, "plan --root . --cpus 5");
	assert_contains(
		output,
		"Limits: the whole cache to itself (12MiB) in domain 0, 24MiB in all\n");

	tree_put(
		"classes: [{name: a, schemata: 'L2:0=3'}]\nrules: [{class: a}]",
		"/c.yaml");
	_run(0, "plan --root . --config c.yaml");
	assert_contains(output, "Limits: 2 L2 ways in domain 0\n");

	/* With every CPU it is alone, and so has no ceiling. */
	_run(0, "plan --root . --config c.yaml --cpus 8");
	assert_contains(output, "L2:0=ff\n");
}
END_TEST

START_TEST(info_names_who_has_all_the_ids)
{
	json_object *answer, *problems;

	_put_node(false);
	tree_put("L3:0=f;1=f\n", RESCTRL "/COS1/schemata");
	tree_put("L3:0=f;1=f\n", RESCTRL "/COS2/schemata");
	_run(0, "info --root .");
	assert_contains(output, "Control groups: 3\n free: 1\n");
	assert_contains(output, "L3 2 16 way 1 12 1 1MiB fff c00 no");
	assert_contains(output, "1 1 12MiB 4-7");
	ck_assert_ptr_null(strstr(output, "Problem"));

	tree_put("L3:0=f;1=f\n", RESCTRL "/x\033[2J/schemata");
	_run(0, "info --root .");
	assert_contains(output,
			"no step can be limited: COS1, COS2, x\\x1b[2J");
	assert_contains(output, "pqos makes such groups");

	_run(0, "info --root . --json");
	ck_assert_ptr_nonnull(answer = sres_json_parse(output, NULL));
	ck_assert_str_eq(sres_json_get_string(answer, "node", NULL), "spr07");
	problems = sres_json_get(answer, "problems", json_type_array, NULL);
	ck_assert_uint_eq(sres_json_length(problems), 1);
	ck_assert_str_eq(
		sres_json_get_string(json_object_array_get_idx(problems, 0),
				     "code", NULL),
		"ids_taken");
	json_object_put(answer);
}
END_TEST

#define OPEN(name, rest) "- {name: " name ", allow: {}, " rest "}\n"
#define ONE(rest) "classes:\n" OPEN("a", rest)
#define THREE_STANDING \
	ONE("max_cache: 1way") \
	OPEN("b", "pooled: yes") OPEN("c", "max_bandwidth: 10%")

static const struct {
	const char *file;
	const char *expected;
	int status;
	bool amd;
} files[] = {
	{ "mode: observe", "mode: observe", 0, false },
	{ "\nmode: obsrve", "error: f:2: mode: 'obsrve'", 1, false },
	{ ONE("schemata: 'L3:0=f0f'"),
	  "f:2: schemata: L3:0: the mask f0f has a gap", 1, false },
	{ ONE("schemata: 'MB:1=5'"), "outside this hardware's range, 10 to 100",
	  1, false },
	{ ONE("schemata: 'L2:0=f'"), "warning: f:2: this node has no L2,", 0,
	  false },
	{ ONE("schemata: 'MB:0=100'"), "100 means 12.5GB/s", 0, true },
	{ ONE("max_cache: 13MiB"), "more than a whole L3", 0, false },
	{ ONE("max_bandwidth: 8GB/s"),
	  "warning: f:2: max_bandwidth: 8GB/s waits until", 0, false },
	{ ONE("max_bandwidth: 8GB/s") "measure_bandwidth: false",
	  "f:2: max_bandwidth: this hardware counts in percent", 1, false },
	{ ONE("max_bandwidth: 30%") "measure_bandwidth: false",
	  "no domain_bandwidth is set", 1, true },
	{ ONE("max_bandwidth: 30%") "overrides: {nodes: 'spr[01-07]', domain_bandwidth: 60GB/s}",
	  "domain_bandwidth: 60GB/s", 0, true },
	{ ONE("max_bandwidth: 30%") "overrides: {nodes: 'spr[08-64],spr7', domain_bandwidth: 60GB/s}",
	  "30% waits until", 0, true },
	{ THREE_STANDING OPEN("d", "private_cache: fair"), "Valid: yes", 0,
	  false },
	{ THREE_STANDING OPEN("d", "max_cache: 2ways"),
	  "f:5: classes: 4 classes on this node", 1, false },
	{ THREE_STANDING "- {name: d, max_cache: 2ways, allow: {nodes: other}}",
	  "d no yes no no", 0, false },
};

START_TEST(check_goes_by_the_hardware)
{
	_put_node(files[_i].amd);
	tree_put(files[_i].file, "/f");
	_run(files[_i].status, "check --root . f");
	assert_contains(output, files[_i].expected);
}
END_TEST

static const struct {
	const char *path;
	const char *text;
	bool still_valid;
} changes[] = {
	{ "/proc/cpuinfo", "model name\t: A\ncpu MHz\t\t: 800\n", true },
	{ "/proc/meminfo", "MemTotal: 99500000 kB\n", true },
	{ CPU "/online", "0-6\n", true },
	{ "/proc/cpuinfo", "model name\t: B\n", false },
	{ "/proc/meminfo", "MemTotal: 96000000 kB\n", false },
	{ "/sys/devices/system/node/has_memory", "0-3\n", false },
	{ SRES_MEASURED_FILE, "{\"domain_bandwidth\":5", false },
};

START_TEST(figures_last_until_the_hardware_changes)
{
	sres_measured_t measured = { .domain_bandwidth = 50000000000,
				     .memory_bandwidth = 50000000000 };

	_put_node(true);
	tree_put("model name\t: A\ncpu MHz\t\t: 2400\n", "/proc/cpuinfo");
	tree_put("MemTotal: 100000000 kB\n", "/proc/meminfo");
	tree_put("", SRES_MEASURED_FILE);
	ck_assert(!sres_measured_write(&measured, NULL));
	sres_measured_free(&measured);

	tree_put(changes[_i].text, "%s", changes[_i].path);
	_run(0, "info --root .");
	ck_assert_int_eq(!!strstr(output, "50GB/s measured"),
			 changes[_i].still_valid);
	tree_put(ONE("max_bandwidth: 30%"), "/f");
	_run(0, "check --root . f");
	assert_contains(output, changes[_i].still_valid ?
					"domain_bandwidth: 50GB/s" :
					"waits until");
}
END_TEST

#define PLAN "plan --root . --config '" EXAMPLE "' "

static const struct {
	const char *words;
	int status;
	const char *expected;
} runs[] = {
	{ "check --root . '" EXAMPLE "'", 0, "Valid: yes" },
	{ "check --root .", 0, "there is no resctrl.yaml" },
	{ "check --root . missing", 1, "cannot read missing" },
	{ "check --json --root . missing", 1, "\"valid\": false" },
	{ PLAN, 0, "no rule matches" },
	{ PLAN "--gpus 1 --partition shared", 0,
	  "Class: gpu\nReason: rule 1, at" },
	{ PLAN "--partition shared", 0, "MB:0=100\nL3:0=fff\n" },
	{ PLAN "--partition shared --beside gpu", 0, "MB:0=30\nL3:0=" },
	{ PLAN "--partition shared --beside gpu", 0, "3 shared ways (3MiB)" },
	{ PLAN "--partition shared --beside gpu --exclusive", 0,
	  "Limits: the whole cache" },
	{ PLAN "--account free --cpu-list 5", 0, "MB:1=10\n" },
	{ PLAN "--account free --node spr65", 0, "no rule matches" },
	{ PLAN "--cpus 2 --resctrl private_cache=fair", 0,
	  "5 private ways (5MiB)" },
	{ PLAN "--resctrl private_cache=9ways,strict", 1,
	  "asked for private_cache=9ways" },
	{ PLAN "--step-resctrl max_bandwidth=33%", 0, "MB:0=30\n" },
	{ PLAN "--resctrl class=latency --qos realtime", 0, "6 private ways" },
	{ PLAN "--resctrl class=latency", 1, "not allowed for this job" },
	{ PLAN "--resctrl max_cache=4", 2,
	  "--resctrl: max_cache: '4' has no unit" },
	{ PLAN "--cpus 9", 2, "this node's 8 CPUs (0-7)" },
	{ PLAN "--cpus 0", 2, "this node's 8 CPUs" },
	{ PLAN "--cpu-list 8", 2, "this node's 8 CPUs" },
	{ PLAN "--beside gpus", 2, "'gpus' is no class" },
	{ "", 2, "Usage: sresctrl COMMAND" },
	{ "inof", 2, "did you mean info?" },
	{ "info --frob", 2, "info has no option --frob" },
	{ "info --root", 2, "--root needs a value" },
	{ "info --root missing", 1, "is not a directory" },
	{ "check a b", 2, "'b' is one argument too many" },
	{ "info --help", 0, "WAY one way" },
	{ "help info", 0, "Usage: sresctrl info" },
	{ "help bench pipe", 0, "Usage: sresctrl bench pipe" },
	{ "help inof", 2, "did you mean info?" },
	{ "bench", 2, "Usage: sresctrl bench COMMAND" },
	{ "bench pip", 2, "bench has no command 'pip'" },
	{ "bench pipe --help", 0, "-s, --write-size=BYTES" },
	{ "bench pipe -l 9", 0, "9 pipe operations between two processes" },
	{ "bench pipe -Tnl9", 0, "9 pipe operations between two threads" },
	{ "bench pipe -l 2 -n -s 3MiB --json", 0, "\"write_size\": 3145728" },
	{ "bench pipe -l 2 -T -s 3000001", 0, "usecs/op" },
	{ "bench pipe -l 0", 2, "'0' is not a whole number from 1" },
	{ "bench pipe -s 0", 2, "'0' is not a size" },
	{ "bench pipe -G one", 2, "not of the form SEND,RECV" },
	{ "bench pipe --groups ..,/", 2, "not the name of a resctrl group" },
	{ "bench pipe --cpus 30000", 1, "cannot run on CPU 30000" },
	{ "bench pipe -T --cpus 30000", 1, "cannot run on CPU 30000" },
	{ "bench pipe --compare --cpus 0,1", 2, "runs on one CPU" },
	{ "bench isolation --private-cache 4", 2, "'4' has no unit" },
};

START_TEST(command_lines)
{
	_put_node(false);
	tree_put("8", RESCTRL "/info/MB/num_closids");
	_run(runs[_i].status, runs[_i].words);
	assert_contains(output, runs[_i].expected);
}
END_TEST

extern void add_tests(TCase *tests)
{
	add_table_test(tests, info_explains_a_node_that_offers_nothing,
		       reasons);
	tcase_add_test(tests, info_trusts_the_kernel_over_the_flags);
	tcase_add_test(tests, info_names_who_has_all_the_ids);
	tcase_add_test(tests, info_fits_80_columns_with_long_lists);
	tcase_add_test(tests, info_names_a_control_mode_that_hides_mb);
	tcase_add_loop_test(
		tests,
		info_advises_a_newer_kernel_for_snc_only_where_that_helps, 0,
		2);
	tcase_add_test(tests, plan_tells_of_a_group_that_owns_the_cpus);
	tcase_add_test(tests, plan_names_a_whole_cache_and_raw_limits);
	add_table_test(tests, figures_last_until_the_hardware_changes, changes);
	add_table_test(tests, check_goes_by_the_hardware, files);
	add_table_test(tests, command_lines, runs);
}
