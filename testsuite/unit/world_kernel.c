/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kernel's side of a world: it judges, refuses and kills at each change. */

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "src/resctrl/kernel/groups.h"
#include "src/resctrl/kernel/hardware.h"
#include "src/resctrl/kernel/schemata.h"
#include "src/resctrl/util/file.h"
#include "testsuite/unit/world.h"

#define WRAP(function) \
	extern __typeof__(function) __real_##function, __wrap_##function

WRAP(sres_fs_create);
WRAP(sres_fs_remove);
WRAP(sres_fs_write);
WRAP(sres_file_replace_locked);

world_t *current_world;

extern void world_read_groups(world_t *world)
{
	sres_error_t err;

	sres_groups_free(&world->groups);
	if (sres_fs_read_groups(&world->hardware, &world->groups, &err))
		world_fail("%s", err.text);
}

static void _note(world_t *world, char *text)
{
	if (!sres_names_has(&world->served, text))
		sres_names_add(&world->served, text);
	free(text);
}

extern void world_note_claims(world_t *world)
{
	sres_names_t names = { 0 };

	if (world->moving_job)
		*sres_vec_push(&names) =
			sres_job_name(WORLD_NODE, world->moving_job);
	else
		sres_ledger_list(&sres_job_records, &names, NULL);
	sres_vec_for_each (name, &names) {
		sres_job_t job = { 0 };

		sres_ledger_read(&sres_job_records, *name, &job, NULL);
		sres_vec_for_each (claim, &job.claims) {
			const char *class =
				sres_job_class_claim(&job, claim)->class.name;

			if (!claim->control || !*claim->control)
				continue;
			_note(world,
			      sres_format("%s %u", claim->control, job.id));
			if (class)
				_note(world,
				      sres_format("%s %s", claim->control,
						  class));
		}
		sres_fields_free(sres_job_fields, &job);
	}
	sres_names_free(&names);
}

static void _must(int rc, const sres_error_t *err)
{
	if (rc)
		world_fail("%s", err->text);
}

/* Changes the slots that are set in a schemata file of the fixture tree. */
static void _model_write(const sres_hardware_t *hardware, const char *group,
			 const uint64_t *values)
{
	char *text = sres_file_read(NULL, "%s/schemata", group);
	uint64_t *all = sres_schemata_new(hardware);
	char *path = sres_path("%s", group);
	struct stat before = { 0 };
	sres_error_t err;

	sres_vec_for_each (resource, &hardware->resources)
		for (size_t d = 0; d < resource->domains.count; d++)
			all[resource->first_slot + d] =
				resource->full_mask ? resource->full_mask :
						      resource->max_value;
	sres_schemata_read(hardware, text ? text : "", all);
	sres_vec_for_each (resource, &hardware->resources) {
		for (size_t d = 0; values && (d < resource->domains.count);
		     d++) {
			size_t slot = resource->first_slot + d;

			if (values[slot] == SRES_UNSET)
				continue;
			_must(sres_schemata_check_value(resource, values[slot],
							&err),
			      &err);
			all[slot] = values[slot];
		}
	}
	free(text);
	text = sres_schemata_format(hardware, all);
	/* The kernel leaves the directory's time alone. */
	stat(path, &before);
	_must(sres_file_replace(text, strlen(text), 0644, &err, "%s/schemata",
				group),
	      &err);
	utimensat(AT_FDCWD, path,
		  (struct timespec[]) { before.st_atim, before.st_mtim }, 0);
	free(text);
	free(all);
	free(path);
}

static void _model_create(const sres_hardware_t *hardware, const char *group,
			  const uint64_t *values)
{
	sres_error_t err;

	_must(sres_dir_make(0755, &err, "%s", group) ||
		      sres_dir_make(0755, &err, "%s/mon_groups", group),
	      &err);
	_model_write(hardware, group, values);
}

extern void world_add_group(const char *name, const char *schemata)
{
	char *group = sres_group_path(name, NULL);
	sres_hardware_t hardware;
	sres_error_t err;
	uint64_t *values;

	_must(sres_hardware_read(&hardware, &err), &err);
	values = sres_schemata_new(&hardware);
	sres_schemata_read(&hardware, schemata, values);
	_model_create(&hardware, group, values);
	sres_hardware_free(&hardware);
	free(values);
	free(group);
}

static int _remove_entry(const char *path, const struct stat *status, int type,
			 struct FTW *walk)
{
	(void) status;
	(void) type;
	(void) walk;
	return remove(path);
}

static void _model_remove(const char *group)
{
	char *path = sres_path("%s", group);

	if (nftw(path, _remove_entry, 4, FTW_DEPTH))
		world_fail("cannot remove %s", path);
	free(path);
}

static bool _is_monitor(const char *group)
{
	return strstr(group, "/mon_groups/");
}

/* Returns whether this change of a control group is to be refused. */
static bool _before(world_t *world, bool refuse, sres_error_t *err)
{
	if (world->kill_after == 1)
		_exit(0);
	if (world->kill_after)
		world->kill_after--;
	world_note_claims(world);
	if (!refuse && ((int) world_random(world, 100) >= world->mishaps))
		return false;
	world->unsettled = true;
	sres_fail(err, EINVAL, "refused by the test");
	return true;
}

static int _after(world_t *world)
{
	world->operations++;
	world_read_groups(world);
	world_check(world);
	return 0;
}

static void _check_monitors(world_t *world)
{
	int most = world->hardware.monitors_per_group, used = 0;

	world_read_groups(world);
	sres_vec_for_each (group, &world->groups) {
		used += 1 + group->monitors;
		if ((used > world->hardware.num_rmids) ||
		    ((most >= 0) && (group->monitors > most)))
			world_fail("too many monitors with those of '%s'",
				   group->name);
	}
}

extern int __wrap_sres_fs_create(const char *group, sres_error_t *err)
{
	world_t *world = current_world;

	if (_is_monitor(group)) {
		int rc = __real_sres_fs_create(group, err);

		if (!rc)
			_check_monitors(world);
		return rc;
	}
	if (_before(world, world->refuses_groups, err))
		return -1;
	if (sres_file_exists("%s", group) ||
	    ((int) world->groups.count > world->hardware.control_groups))
		world_fail("cannot create %s", group);
	if (world->real_kernel)
		_must(__real_sres_fs_create(group, err), err);
	else
		_model_create(&world->hardware, group, NULL);
	return _after(world);
}

extern int __wrap_sres_fs_remove(const char *group, sres_error_t *err)
{
	world_t *world = current_world;
	sres_error_t own;

	if (_is_monitor(group))
		return __real_sres_fs_remove(group, err);
	if (_before(world, false, err))
		return -1;
	if (world->real_kernel)
		_must(__real_sres_fs_remove(group, &own), &own);
	else
		_model_remove(group);
	return _after(world);
}

extern int __wrap_sres_fs_write(const sres_hardware_t *hardware,
				const char *group, const uint64_t *values,
				sres_error_t *err)
{
	world_t *world = current_world;

	if (_before(world, world->refuses_writes, err))
		return -1;
	if (world->real_kernel)
		_must(__real_sres_fs_write(hardware, group, values, err), err);
	else
		_model_write(hardware, group, values);
	return _after(world);
}

extern int __wrap_sres_file_replace_locked(const char *path, const void *data,
					   size_t size, mode_t mode, int *lock,
					   sres_error_t *err)
{
	if (current_world && current_world->disk_full)
		return sres_fail(err, EDQUOT, "cannot write %s", path);
	return __real_sres_file_replace_locked(path, data, size, mode, lock,
					       err);
}
