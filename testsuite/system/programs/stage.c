/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * stage COMMAND [ARG...]: runs it beside three steps, for the golden files.
 *
 * /sys must be a writable copy of a node's. The steps go through the real
 * runtime and meter, under /etc/slurm/resctrl.yaml; their counters and the
 * clock are made up. Their records and reports are left in the current
 * directory.
 */

#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "src/resctrl/config/option.h"
#include "src/resctrl/usage/log.h"
#include "src/resctrl/usage/meter.h"
#include "src/resctrl/usage/record.h"
#include "src/resctrl/util/clock.h"
#include "src/resctrl/util/file.h"
#include "testsuite/unit/world.h"

#define START 1790000000
#define SECONDS 20

/* Far ahead of the real clock, by which a meter's thread would wake. */
#define UPTIME 1000000000

#define MIB (UINT64_C(1) << 20)

static const struct {
	spec_t spec;
	uint64_t mebibytes; /* of traffic in each of its domains */
} steps[] = {
	{ { 11, "0", "0-1", .option = "private_cache=2ways" }, 3000 },
	{ { 12, "batch", "2-3", .class = "background" }, 15000 },
	{ { 13, "0", "4-5", .job_option = "max_cache=50%" }, 1 },
};

static time_t elapsed;

extern time_t __wrap_time(time_t *now);
extern __typeof__(clock_gettime) __real_clock_gettime, __wrap_clock_gettime;

extern time_t __wrap_time(time_t *now)
{
	if (now)
		*now = START + elapsed;
	return START + elapsed;
}

extern int __wrap_clock_gettime(clockid_t clock, struct timespec *now)
{
	if (clock != CLOCK_MONOTONIC)
		return __real_clock_gettime(clock, now);
	*now = (struct timespec) { .tv_sec = UPTIME + elapsed };
	return 0;
}

static void _write(const char *directory, const char *name, char *text)
{
	sres_error_t err;

	if (sres_dir_make(0755, &err, "%s", directory) ||
	    sres_file_replace(text, strlen(text), 0644, &err, "%s/%s",
			      directory, name))
		world_fail("%s", err.text);
	free(text);
}

static void _set_counters(const char *group, int domain, uint64_t bytes)
{
	char *directory = sres_format("%s/mon_data/mon_L3_%02d", group, domain);

	sres_dir_make(0755, NULL, "%s/mon_data", group);
	_write(directory, "mbm_total_bytes",
	       sres_format("%ju", (uintmax_t) bytes));
	_write(directory, "mbm_local_bytes",
	       sres_format("%ju", (uintmax_t) bytes / 4 * 3));
	_write(directory, "llc_occupancy",
	       sres_format("%ju", (uintmax_t) bytes / 4096));
	free(directory);
}

/* As in the kernel, a control group's counts include its monitoring groups'. */
static void _set_all_counters(const world_t *world)
{
	sres_vec_for_each (group, &world->groups) {
		char *path = sres_group_path(group->name, NULL);

		sres_vec_for_each (domain, &world->hardware.monitored) {
			uint64_t sum = 0;

			for (size_t i = 0; i < SRES_COUNT(steps); i++) {
				const step_t *step = world->steps.at[i];
				uint64_t bytes = 0;

				if (world_group_of(world, step) != group)
					continue;
				if (step_runs_in(step, domain))
					bytes = steps[i].mebibytes * MIB *
						elapsed / SECONDS;
				_set_counters(step->real.monitor, domain->id,
					      bytes);
				sum += bytes;
			}
			_set_counters(path, domain->id, sum);
		}
		free(path);
	}
}

static sres_meter_t *_start_meter(const world_t *world, step_t *step)
{
	sres_meter_setup_t setup = {
		.hardware = &world->hardware,
		.grant = &step->real.grant,
		.directory = step->real.monitor,
		.cpus = &step->cpus,
		.allocated_cpus = &step->cpus,
		.watch_limits = true,
		.port_parts = SRES_IB_ALL,
		.watcher = { &world->hardware, WORLD_NODE, step->real.name },
	};

	sres_ib_list(&world->settings.infiniband.include,
		     &world->settings.infiniband.exclude, &setup.ports);
	sres_step_read_limits(&step->real, &step->cpus);
	return sres_meter_start(&setup);
}

static sres_usage_t _make_record(const world_t *world, const step_t *step,
				 const spec_t *spec, const sres_meter_t *meter)
{
	sres_request_t request = {
		.settings = &world->settings,
		.job_id = spec->job,
		.step = spec->name,
		.uid = 2001,
		.step_cpus = step->cpus,
		.class = sres_settings_class(&world->settings, spec->class),
	};
	sres_usage_t usage = {
		.user = sres_strdup("alice"),
		.job_name = sres_strdup("mod\xc3\xa8le \"2\""),
		.account = sres_strdup("physics"),
		.partition = sres_strdup("main"),
	};
	sres_option_t job, own;

	sres_option_parse(spec->job_option, &job, NULL);
	sres_option_parse(spec->option, &own, NULL);
	sres_option_to_request(&job, &own, &request);
	sres_meter_describe(meter, 0, &usage);
	sres_usage_add_grant(&usage, &request, &step->real.grant,
			     &world->hardware, &(sres_moves_t) { 0 });
	sres_vec_for_each (notice, &step->real.grant.notices)
		sres_names_add(&usage.notices, notice->text);
	return usage;
}

static void _measure(world_t *world)
{
	sres_meter_t *meters[SRES_COUNT(steps)];
	char *blocks = NULL, *lines = NULL;
	sres_error_t err;

	_set_all_counters(world);
	for (size_t i = 0; i < SRES_COUNT(steps); i++)
		meters[i] = _start_meter(world, world->steps.at[i]);
	elapsed = SECONDS;
	_set_all_counters(world);
	for (size_t i = 0; i < SRES_COUNT(steps); i++) {
		sres_usage_t record;
		char *block, *line;

		sres_meter_stop(meters[i]);
		record = _make_record(world, world->steps.at[i], &steps[i].spec,
				      meters[i]);
		line = sres_usage_format(&record);
		if (sres_log_append("usage.jsonl", line, NULL, &err))
			world_fail("%s", err.text);
		free(line);
		sres_append(&blocks, "%s",
			    block = sres_summary_block(&record, true));
		sres_append(&lines, "%s", line = sres_summary_line(&record));
		free(block);
		free(line);
		sres_fields_free(sres_usage_fields, &record);
		sres_meter_free(meters[i]);
	}
	_write(".", "reports", blocks);
	_write(".", "report-lines", lines);
}

int main(int argc, char **argv)
{
	sres_published_t slurmd = { .jobs_are_public = true };
	char *yaml = sres_file_read(NULL, "/etc/slurm/resctrl.yaml");
	static world_t world;
	int lock = -1, status;
	pid_t child;

	if ((argc < 2) || !yaml)
		world_fail(
			"usage: stage COMMAND [ARG...], with a resctrl.yaml");
	world_begin(&world);
	world_configure(&world, yaml);
	free(yaml);
	slurmd.settings = world.settings;
	slurmd.hardware = world.hardware;
	if (sres_ledger_write(&sres_published_records, WORLD_NODE, &slurmd,
			      &lock, NULL))
		world_fail("cannot write slurmd's record");
	for (size_t i = 0; i < SRES_COUNT(steps); i++)
		world_start(&world, steps[i].spec);
	_measure(&world);

	if (!(child = fork())) {
		execvp(argv[1], argv + 1);
		world_fail("cannot run %s", argv[1]);
	}
	if ((waitpid(child, &status, 0) != child) || !WIFEXITED(status))
		world_fail("%s has crashed", argv[1]);
	return WEXITSTATUS(status);
}
