/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tests of memory domains, and of how a job's time in them is judged. */

#include <sys/inotify.h>
#include <unistd.h>

#include "src/resctrl/usage/meter.h"
#include "src/resctrl/util/clock.h"
#include "testsuite/unit/harness.h"
#include "testsuite/unit/machines.h"

#define NODE "/sys/devices/system/node"

/* A NUMA node is "CPUS", and then "!" if it has no memory. */
static const struct {
	machine_t machine;
	const char *nodes;
	int near; /* so many in a row are at distance 11; 0 for no distances */
	const char *memory_domains;
} layouts[] = {
	/* No NUMA in the kernel, NPS1, NPS2 and NPS4 */
	{ LARGE_GENOA, "", 1, "0-95 96-191" },
	{ LARGE_GENOA, "0-95 96-191", 1, "0-95 96-191" },
	{ LARGE_GENOA, "0-47 48-95 96-143 144-191", 1,
	  "0-47 48-95 96-143 144-191" },
	{ LARGE_GENOA, "0-23 24-47 48-71 72-95 96-119 120-143 144-167 168-191",
	  1, "0-23 24-47 48-71 72-95 96-119 120-143 144-167 168-191" },
	/* "L3 as NUMA" under NPS1, without distances, and with a node each */
	{ SMALL_GENOA, "0-1 2-3 4-5 6-7 8-9 10-11", 3, "0-5 6-11" },
	{ SMALL_GENOA, "0-1 2-3 4-5 6-7 8-9 10-11", 0, "0-5 6-11" },
	{ SMALL_GENOA, "0-1 2-3 4-5 6-7 8-9 10-11", 1,
	  "0-1 2-3 4-5 6-7 8-9 10-11" },
	/* Empty slots, and memory without CPUs */
	{ LARGE_GENOA, "0-47 48-95! 96-143! 144-191", 2, "0-95 96-191" },
	{ ICE_LAKE, "0-3 4-7 - -", 1, "0-3 4-7" },
	{ GRANITE_RAPIDS, "0-1 2-3 4-5 6-7 8-9 10-11", 3,
	  "0-1 2-3 4-5 6-7 8-9 10-11" },
	{ ARM, "0-3 4-7", 1, "0-3 4-7" },
};

static void _put_nodes_list(const sres_bitset_t *nodes, const char *file)
{
	char *text = sres_bitset_format(nodes);

	tree_put(text, NODE "/%s", file);
	free(text);
}

static void _put_distances(int node, int count, int near)
{
	char *text = NULL;

	for (int to = 0; to < count; to++)
		sres_append(&text, "%s%d", to ? " " : "",
			    (to == node)	       ? 10 :
			    (to / near == node / near) ? 11 :
							 12);
	tree_put(text, NODE "/node%d/distance", node);
	free(text);
}

static void _put_nodes(const char *list, int near)
{
	sres_bitset_t online = { 0 }, with_cpus = { 0 }, with_memory = { 0 };
	sres_names_t nodes = { 0 };

	sres_names_split(&nodes, list, " ");
	for (int node = 0; node < (int) nodes.count; node++) {
		char *rest = nodes.at[node], *cpus = strsep(&rest, "!");

		sres_bitset_add(&online, node);
		if (!rest)
			sres_bitset_add(&with_memory, node);
		if (*cpus != '-')
			sres_bitset_add(&with_cpus, node);
		tree_put((*cpus == '-') ? "\n" : cpus, NODE "/node%d/cpulist",
			 node);
		if (near)
			_put_distances(node, (int) nodes.count, near);
	}
	if (nodes.count) {
		_put_nodes_list(&online, "online");
		_put_nodes_list(&with_cpus, "has_cpu");
		_put_nodes_list(&with_memory, "has_memory");
	}
	sres_bitset_free(&online);
	sres_bitset_free(&with_cpus);
	sres_bitset_free(&with_memory);
	sres_names_free(&nodes);
}

START_TEST(memory_domains_follow_the_controllers)
{
	sres_hardware_t hardware = { 0 };
	char *found = NULL;

	machine_write(layouts[_i].machine);
	_put_nodes(layouts[_i].nodes, layouts[_i].near);
	machine_read(&hardware);
	sres_vec_for_each (domain, &hardware.memory_domains) {
		char *cpus = sres_bitset_format(&domain->cpus);

		sres_append(&found, "%s%s", found ? " " : "", cpus);
		free(cpus);
	}
	assert_takes(found, layouts[_i].memory_domains);
	sres_hardware_free(&hardware);
}
END_TEST

/* One second of a job with 1 of 10 CPUs, in a place that can move 1000. */
#define SEEN(all, jobs, own, ...) \
	{ .bytes = (all), \
	  .job_bytes = (jobs), \
	  .own_bytes = (own), \
	  .own_cpus = 1, \
	  .cpus = 10, \
	  __VA_ARGS__ }
#define KNOWN .capacity = 1000

typedef enum {
	NOT_JUDGED,
	FREE,
	SATURATED,
	CROWDED,
} level_t;

static const struct {
	sres_place_seen_t places[2];
	level_t level;
} intervals[] = {
	{ { SEEN(799, 799, 100, KNOWN) }, FREE },
	{ { SEEN(800, 800, 100, KNOWN) }, CROWDED },
	{ { SEEN(1000, 1000, 800, KNOWN) }, CROWDED },
	{ { SEEN(1000, 1000, 801, KNOWN) }, SATURATED },
	/* The system's traffic is no other job's. */
	{ { SEEN(1000, 100, 100, KNOWN) }, SATURATED },
	/* It sleeps. */
	{ { SEEN(1000, 1000, 0, KNOWN) }, FREE },
	{ { SEEN(1000, 1000, 100, .capacity = 0) }, NOT_JUDGED },
	/* What went uncounted could only add to the crowding. */
	{ { SEEN(500, 500, 100, KNOWN, .gap = true) }, NOT_JUDGED },
	{ { SEEN(900, 900, 900, KNOWN, .gap = true) }, NOT_JUDGED },
	{ { SEEN(900, 900, 100, KNOWN, .gap = true) }, CROWDED },
	/* Its worst place decides. */
	{ { SEEN(200, 200, 100, KNOWN),
	    SEEN(900, 900, 100, KNOWN, .is_link = true) },
	  CROWDED },
	{ { SEEN(200, 200, 100, KNOWN), SEEN(0, 0, 0, .capacity = 0) },
	  NOT_JUDGED },
};

START_TEST(an_interval_is_judged_by_what_is_proved)
{
	const sres_place_seen_t *places = intervals[_i].places;
	level_t level = intervals[_i].level;
	sres_judged_t totals = { 0 }, handed = { 0 };

	sres_judge(places, places[1].cpus ? 2 : 1, 1000, 600, &totals);
	ck_assert_uint_eq(totals.judged_ms, (level >= FREE) ? 600 : 0);
	ck_assert_uint_eq(totals.saturated_ms, (level >= SATURATED) ? 600 : 0);
	ck_assert_uint_eq(totals.crowded_ms, (level == CROWDED) ? 600 : 0);
	ck_assert_uint_eq(totals.other_job_bytes,
			  places->job_bytes - places->own_bytes);

	ck_assert_uint_eq(sres_hand_over(&totals, &handed).judged_ms,
			  totals.judged_ms);
	ck_assert_uint_eq(sres_hand_over(&totals, &handed).judged_ms, 0);
}
END_TEST

#define JOBS 192
#define RESCTRL "/sys/fs/resctrl"
#define ANY_AGE_MS 60000

static void _put_counters(const char *group, int l3)
{
	static const char *const events[] = { "llc_occupancy",
					      "mbm_total_bytes",
					      "mbm_local_bytes" };

	for (size_t i = 0; i < SRES_COUNT(events); i++)
		tree_put("0\n", "%s/mon_data/mon_L3_%02d/%s", group, l3,
			 events[i]);
}

/* Returns a descriptor that reports each open and close in the tree. */
static int _watch_tree(void)
{
	char *list = tree_run(0, "find \"$PWD\" -type d"), *rest = list, *path;
	int fd = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);

	while ((path = strsep(&rest, "\n")) && *path)
		ck_assert_int_ge(
			inotify_add_watch(fd, path, IN_OPEN | IN_CLOSE), 0);
	free(list);
	return fd;
}

static int _count_opens(int fd)
{
	char buffer[4096] __attribute__((aligned(8)));
	const struct inotify_event *event;
	ssize_t size;
	int count = 0;

	while ((size = read(fd, buffer, sizeof(buffer))) > 0) {
		for (ssize_t at = 0; at < size;
		     at += (ssize_t) (sizeof(*event) + event->len)) {
			event = (const struct inotify_event *) (buffer + at);
			ck_assert(!(event->mask & IN_Q_OVERFLOW));
			count += event->len && (event->mask & IN_OPEN);
		}
	}
	close(fd);
	return count;
}

typedef struct {
	char *name;
	char *group;
	sres_bitset_t cpus;
	sres_traffic_t traffic;
} step_t;

static void _put_step(step_t *step, int cpu, int l3)
{
	sres_step_record_t record = {
		.id = { .node = "n", .job = cpu + 1, .step = "0" },
		.confined = true,
		.control = "",
		.monitored = true,
	};

	sres_bitset_add(&step->cpus, cpu);
	record.cpus = step->cpus;
	step->name = sres_step_name(&record.id);
	step->group = sres_format(
		RESCTRL "/mon_groups/" SRES_MONITOR_PREFIX "%s", step->name);
	ck_assert(!sres_ledger_write(&sres_step_records, step->name, &record,
				     NULL, NULL));
	_put_counters(step->group, l3);
}

static void _read_host(const sres_hardware_t *hardware, const step_t *step,
		       uint64_t max_age_ms)
{
	sres_watcher_t watcher = { hardware, "n", step->name };
	sres_host_counters_t host = { 0 };

	ck_assert(!sres_host_counters_read(&watcher, max_age_ms, &host, NULL));
	ck_assert_uint_eq(host.jobs.count, JOBS);
	sres_host_counters_free(&host);
}

START_TEST(a_round_of_samples_reads_each_group_once)
{
	step_t steps[JOBS] = { 0 };
	sres_hardware_t hardware;
	int opens, watch;

	machine_write(LARGE_GENOA);
	tree_put("llc_occupancy\nmbm_total_bytes\nmbm_local_bytes\n",
		 RESCTRL "/info/L3_MON/mon_features");
	tree_put("", "/run/made");
	machine_read(&hardware);
	sres_vec_for_each (l3, &hardware.monitored) {
		_put_counters(RESCTRL, l3->id);
		sres_bitset_for_each (cpu, &l3->cpus)
			_put_step(&steps[cpu], cpu, l3->id);
	}
	for (step_t *step = steps; step < steps + JOBS; step++) {
		sres_traffic_start(&step->traffic, &hardware, step->group,
				   &step->cpus, sres_clock_ns());
		_read_host(&hardware, step, ANY_AGE_MS);
	}

	/* The first to sample finds the host's totals too old. */
	watch = _watch_tree();
	for (step_t *step = steps; step < steps + JOBS; step++) {
		sres_traffic_sample(&step->traffic, sres_clock_ns());
		_read_host(&hardware, step, (step == steps) ? 0 : ANY_AGE_MS);
		sres_traffic_free(&step->traffic);
		sres_bitset_free(&step->cpus);
		free(step->group);
		free(step->name);
	}
	opens = _count_opens(watch);
	ck_assert_int_gt(opens, 1000);
	ck_assert_int_le(opens, 1500);
	sres_hardware_free(&hardware);
}
END_TEST

/* AMD takes the counter of a group that does not run. */
START_TEST(a_lost_counter_is_one_gap_however_long_it_stays_lost)
{
	static const char *const readings[] = { "0",	       "500",
						"Unavailable", "Unavailable",
						"Unavailable", "700" };
	sres_host_counters_t host = { 0 };
	sres_hardware_t hardware;
	step_t step = { 0 };

	machine_write(SMALL_GENOA);
	tree_put("", "/run/made");
	machine_read(&hardware);
	sres_vec_for_each (l3, &hardware.monitored)
		_put_counters(RESCTRL, l3->id);
	_put_step(&step, 0, 0);
	for (size_t i = 0; i < SRES_COUNT(readings); i++) {
		sres_watcher_t watcher = { &hardware, "n", step.name };

		tree_put(readings[i], "%s/mon_data/mon_L3_00/mbm_total_bytes",
			 step.group);
		sres_host_counters_free(&host);
		ck_assert(!sres_host_counters_read(&watcher, 0, &host, NULL));
	}
	ck_assert_uint_eq(host.places.at[0].gaps, 1);
	ck_assert_uint_eq(host.places.at[0].job_bytes, 700);
	sres_host_counters_free(&host);
	sres_bitset_free(&step.cpus);
	free(step.group);
	free(step.name);
	sres_hardware_free(&hardware);
}
END_TEST

extern void add_tests(TCase *tests)
{
	add_table_test(tests, memory_domains_follow_the_controllers, layouts);
	add_table_test(tests, an_interval_is_judged_by_what_is_proved,
		       intervals);
	tcase_add_test(tests, a_round_of_samples_reads_each_group_once);
	tcase_add_test(tests,
		       a_lost_counter_is_one_gap_however_long_it_stays_lost);
}
