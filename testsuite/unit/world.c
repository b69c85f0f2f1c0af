/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs steps through the real runtime, and checks the promises at each move. */

#include "testsuite/unit/world.h"

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utime.h>

#include "src/resctrl/config/config.h"
#include "src/resctrl/config/option.h"
#include "src/resctrl/kernel/groups.h"
#include "src/resctrl/kernel/hardware.h"
#include "src/resctrl/state/recovery.h"
#include "src/resctrl/util/file.h"

extern void world_fail(const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vfprintf(stderr, fmt, args);
	va_end(args);
	fputc('\n', stderr);
	abort();
}

extern unsigned int world_random(world_t *world, unsigned int below)
{
	world->random = (world->random * UINT64_C(6364136223846793005)) + 1;
	return (unsigned int) (world->random >> 33) % below;
}

static void _begin_move(world_t *world, const step_t *step)
{
	world->moving_job = step ? step->real.id.job : 0;
	if (step)
		sres_bitset_or(&world->moving_cpus, &step->job_cpus);
	sres_notices_free(sres_log());
}

static void _end_move(world_t *world)
{
	world_read_groups(world);
	world_note_claims(world);
	sres_bitset_free(&world->moving_cpus);
	world_check(world);
	if (!world->unsettled && (world->settings.mode == SRES_MODE_ENFORCE))
		world_check_settled(world);
}

/*
 * Now and then a move is made by a child, which is killed before one of its
 * operations, or after the last. Returns true once that has happened; otherwise
 * the caller makes the move, and then calls _end_of_child().
 */
static bool _was_killed(world_t *world)
{
	int operations = 1 + (int) world_random(world, 4), status;
	pid_t child;

	if ((int) world_random(world, 200) >= world->mishaps)
		return false;
	world->unsettled = true;
	if (!(child = fork())) {
		world->kill_after = operations;
		return false;
	}
	if ((waitpid(child, &status, 0) != child) || status)
		world_fail("a child has failed");
	return true;
}

static void _end_of_child(const world_t *world)
{
	if (world->kill_after)
		_exit(0);
}

static void _recover(world_t *world, bool new_settings)
{
	int before, mishaps = world->mishaps;

	_begin_move(world, NULL);
	if (sres_recover(&world->settings, new_settings)) {
		_end_move(world);
		return;
	}
	world->unsettled = false;
	sres_names_free(&world->served);
	_end_move(world);

	before = world->operations;
	world->mishaps = 0;
	sres_recover(&world->settings, false);
	world->mishaps = mishaps;
	if (world->operations != before)
		world_fail("a second recovery had more to do");
}

extern void world_recover(world_t *world)
{
	_recover(world, false);
}

/* It takes each CPU for a core, whose rate is in proportion to its throttle. */
static void _add_throttle(world_t *world)
{
	sres_throttle_t *throttle = &world->settings.throttle;

	for (unsigned int percent = 10; percent <= 100; percent += 10)
		*sres_vec_push(&throttle->rates) = (sres_throttle_rate_t) {
			percent, world->core_rate * percent / 100
		};
	sres_bitset_or(&throttle->first_threads, &world->hardware.cpus);
}

extern void world_configure(world_t *world, const char *yaml)
{
	sres_published_t published = { .hardware = world->hardware };
	sres_error_t err;
	sres_config_t *config =
		sres_config_parse(yaml, strlen(yaml), "test.yaml", NULL, &err);

	if (!config)
		world_fail("%s", err.text);
	sres_settings_free(&world->settings);
	sres_config_resolve(config, WORLD_NODE, sres_equal, &world->settings,
			    NULL);
	sres_config_free(config);
	sres_settings_derive_bandwidth(&world->settings, &world->hardware);
	sres_bitset_or(&world->settings.cpus, &world->cpus);

	if (world->core_rate && sres_hardware_throttles_cores(&world->hardware))
		_add_throttle(world);
	published.settings = world->settings;
	if (sres_ledger_write(&sres_published_records, WORLD_NODE, &published,
			      NULL, &err))
		world_fail("%s", err.text);
	world->unsettled = true;
	_recover(world, true);
}

extern void world_begin(world_t *world)
{
	sres_error_t err;

	current_world = world;
	if (sres_dir_make(0755, &err, "/run") ||
	    sres_hardware_read(&world->hardware, &err) ||
	    sres_fs_read_groups(&world->hardware, &world->original, &err))
		world_fail("%s", err.text);
	if (sres_bitset_empty(&world->cpus))
		sres_bitset_or(&world->cpus, &world->hardware.cpus);
	world_read_groups(world);
	world_configure(world, "");
}

static sres_option_t _option(const char *text)
{
	sres_option_t option;
	sres_error_t err;

	if (sres_option_parse(text, &option, &err))
		world_fail("%s", err.text);
	return option;
}

static void _begin(step_t *step, const spec_t *spec, const char *name)
{
	sres_option_t job = _option(spec->job_option),
		      own = _option(spec->option);
	sres_request_t request = {
		.idle = spec->idle,
		.job_cpus = step->job_cpus,
		.step_cpus = step->cpus,
		.confined = step->confined,
		.exclusive = step->exclusive,
		.oversubscribed = spec->oversubscribed,
		.job_option = spec->job_option,
	};
	const char *chosen = sres_option_to_request(&job, &own, &request);

	sres_step_prepare(&step->real, WORLD_NODE, spec->job, name);
	request.class = sres_settings_class(&step->real.node.settings,
					    *chosen ? chosen : spec->class);
	request.class_chosen &= !!request.class;
	sres_step_begin(&step->real, &request);
	step->running = step->real.grant.may_start && !spec->idle;
}

extern step_t *world_start(world_t *world, spec_t spec)
{
	char *name = spec.name ? sres_strdup(spec.name) :
				 sres_format("%d", world->next_step++);
	step_t *step = sres_alloc(1, sizeof(*step));

	step->confined = !spec.unconfined;
	step->exclusive = spec.exclusive;
	step->oversubscribed = spec.oversubscribed;
	sres_bitset_parse(&step->cpus,
			  spec.step_cpus ? spec.step_cpus : spec.cpus, NULL);
	sres_bitset_parse(&step->job_cpus, spec.cpus, NULL);
	step->real.id.job = spec.job;

	_begin_move(world, step);
	if (!_was_killed(world))
		_begin(step, &spec, name);
	_end_of_child(world);
	*sres_vec_push(&world->steps) = step;
	_end_move(world);
	if (step->running && !step->real.grant.notices.count && !spec.option &&
	    spec.job_option &&
	    sres_starts_with(spec.job_option, "private_cache=fair"))
		world_check_fair_is_private(world, step);
	free(name);
	return step;
}

extern void world_adopt(world_t *world, step_t *step, spec_t spec)
{
	_begin_move(world, step);
	_begin(step, &spec, SRES_STEP_EXTERN);
	_end_move(world);
}

static void _end(world_t *world, step_t *step, bool killed)
{
	for (size_t i = 0; i < world->steps.count; i++)
		if (world->steps.at[i] == step)
			sres_vec_remove(&world->steps, i);

	_begin_move(world, step);
	if (step->real.name && (killed || _was_killed(world)))
		sres_close(&step->real.record_fd);
	sres_step_end(&step->real);
	_end_of_child(world);
	_end_move(world);

	sres_bitset_free(&step->cpus);
	sres_bitset_free(&step->job_cpus);
	free(step);
}

extern void world_end(world_t *world, step_t *step)
{
	_end(world, step, false);
}

extern void world_kill(world_t *world, step_t *step)
{
	world->unsettled = true;
	_end(world, step, true);
}

static void _check_none_left(const sres_record_kind_t *kind)
{
	sres_names_t names = { 0 };

	sres_ledger_list(kind, &names, NULL);
	if (names.count)
		world_fail("%s/%s is left", kind->directory, names.at[0]);
	sres_names_free(&names);
}

/* Under mba_MBps, a group stays until the time of its directory. */
static void _let_throttles_open(world_t *world)
{
	sres_vec_for_each (group, &world->groups) {
		char *path = sres_path(SRES_MOUNT_POINT "/%s", group->name);

		utime(path, NULL);
		free(path);
	}
	if (sres_hardware_mb(&world->hardware) &&
	    (sres_hardware_mb(&world->hardware)->unit == SRES_BANDWIDTH_MIBPS))
		world_recover(world);
}

extern void world_finish(world_t *world)
{
	world->mishaps = 0;
	world->refuses_groups = world->disk_full = false;
	while (world->steps.count)
		world_end(world, world->steps.at[0]);

	/* Unless something went wrong, the steps clean up by themselves. */
	if (world->unsettled)
		world_recover(world);
	_check_none_left(&sres_job_records);
	_check_none_left(&sres_admission_records);
	_check_none_left(&sres_step_records);
	_check_none_left(&sres_saved_root_records);

	world_configure(world, "");
	_let_throttles_open(world);
	if ((world->groups.count != world->original.count) ||
	    world->groups.at->monitors)
		world_fail("groups are left");
	if (memcmp(world->groups.at->values, world->original.at->values,
		   world->hardware.slots.count * sizeof(uint64_t)) != 0)
		world_fail("the root is not as it was");

	free((void *) world->steps.at);
	sres_groups_free(&world->groups);
	sres_groups_free(&world->original);
	sres_bitset_free(&world->cpus);
	sres_settings_free(&world->settings);
	sres_hardware_free(&world->hardware);
	sres_names_free(&world->served);
	sres_notices_free(sres_log());
	current_world = NULL;
}
