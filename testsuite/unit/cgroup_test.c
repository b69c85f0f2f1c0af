/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finding a step's cgroup, and the threads in it. */

#include "src/resctrl/kernel/groups.h"
#include "testsuite/unit/harness.h"

#define V2 "/system.slice/slurmstepd.scope/job_7/step_0"
#define V1 "/slurm/uid_1000/job_7"

static const struct {
	const char *own; /* /proc/self/cgroup */
	const char *found; /* below /sys/fs/cgroup */
} places[] = {
	{ "0::" V2 "/slurm\n", V2 "/user" },
	{ "5:cpuset:/\n4:freezer:" V1 "\n0::/system.slice/slurmd.service\n",
	  "/freezer" V1 "/step_0" },
	/* Without proctrack/cgroup, slurmstepd is not in its step's. */
	{ "0::/system.slice/slurmstepd.scope/system\n", NULL },
	{ "4:freezer:/\n", NULL },
	{ "0::/slurm\n", NULL },
	{ "0::/gone/job_7/step_0/slurm\n", NULL },
	{ "nonsense\n\n0:\n", NULL },
};

START_TEST(finds_the_cgroup_of_a_step)
{
	char *expected = NULL;

	tree_put("", "/sys/fs/cgroup" V2 "/user/cgroup.threads");
	tree_put("", "/sys/fs/cgroup/freezer" V1 "/step_0/tasks");
	tree_put(places[_i].own, "/proc/self/cgroup");
	if (places[_i].found)
		expected = sres_format("/sys/fs/cgroup%s", places[_i].found);
	assert_takes(sres_cgroup_of_step("0"), expected);
	free(expected);
}
END_TEST

START_TEST(lists_threads_at_every_level)
{
	sres_names_t threads = { 0 };

	tree_put("", "/cgroup.threads");
	tree_put("11\n12\n", "/task_0/cgroup.threads");
	tree_put("13\n", "/task_0/container/tasks");
	sres_cgroup_threads("/", &threads);
	sres_cgroup_threads("/nowhere", &threads);
	assert_takes(sres_names_join(&threads, " "), "11 12 13");
	sres_names_free(&threads);
}
END_TEST

extern void add_tests(TCase *tests)
{
	add_table_test(tests, finds_the_cgroup_of_a_step, places);
	tcase_add_test(tests, lists_threads_at_every_level);
}
