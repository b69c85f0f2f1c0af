/* SPDX-License-Identifier: GPL-2.0-or-later */
/* resctrl.yaml in slurmd: reading it, its last good copy, and its edits. */

#include "src/plugins/task/resctrl/slurmd.h"

#include <errno.h>
#include <libgen.h>
#include <sys/inotify.h>
#include <sys/mount.h>
#include <unistd.h>

#include "src/plugins/task/resctrl/hooks.h"
#include "src/plugins/task/resctrl/hosts.h"
#include "src/plugins/task/resctrl/slurm_calls.h"
#include "src/resctrl/kernel/groups.h"
#include "src/resctrl/kernel/mount.h"
#include "src/resctrl/state/host.h"
#include "src/resctrl/state/records.h"
#include "src/resctrl/util/file.h"

/* resctrl.yaml in slurmd, and its last good copy. */

static char *_copy_path(void)
{
	return sres_format("%s/" SRES_CONFIG_NAME, conf->spooldir);
}

/* Where the file is, or where it should be created. The caller frees it. */
static char *_config_file_path(void)
{
	char *beside = get_extra_conf_path(SRES_CONFIG_NAME);
	/* In configless mode, slurm.conf lies in slurmd's cache. */
	bool local =
		!sres_file_exists("%s", beside) &&
		sres_file_exists(SRES_SLURM_SYSCONFDIR "/" SRES_CONFIG_NAME);
	char *path = sres_strdup(
		local ? SRES_SLURM_SYSCONFDIR "/" SRES_CONFIG_NAME : beside);

	xfree(beside);
	return path;
}

static void _free_resolved(sres_resolved_file_t *resolved)
{
	sres_config_free(resolved->config);
	sres_settings_free(&resolved->settings);
	sres_fields_free(sres_rules_fields, &resolved->rules);
	free(resolved->unfit);
	free(resolved->waiting);
	*resolved = (sres_resolved_file_t) { 0 };
}

extern void sres_config_file_init(sres_config_file_t *file)
{
	*file = (sres_config_file_t) { .node = sres_strdup(conf->node_name),
				       .copy_path = _copy_path() };
}

extern void sres_config_file_free(sres_config_file_t *file)
{
	_free_resolved(&file->in_force);
	free(file->node);
	free(file->copy_path);
	free(file->rejected);
	free(file->waiting);
	free(file->copy_stamp);
	*file = (sres_config_file_t) { 0 };
}

static sres_config_t *_load(const char *path, sres_notices_t *warnings,
			    sres_error_t *err)
{
	sres_config_t *config = sres_config_load(path, warnings, err);

	return (!config && (err->code == ENOENT)) ? sres_config_default() :
						    config;
}

static int _mount(const sres_settings_t *settings, sres_error_t *err)
{
	sres_mount_t mount;
	int rc = sres_mount_probe(&mount, err);

	if (!mount.supported)
		sres_info(
			"this kernel or hardware has no resctrl, so cache and bandwidth are neither limited nor measured");
	else if (mount.mounted)
		sres_mount_compare(&mount, settings->mount_options);
	else if (!rc)
		rc = sres_mount_make(settings->mount_options, err);
	sres_mount_free(&mount);
	/* Another slurmd on this host may have been quicker. */
	if (rc && (errno == EBUSY) && !sres_mount_probe(&mount, NULL)) {
		rc = mount.mounted ? 0 : rc;
		sres_mount_free(&mount);
	}
	return rc;
}

static void _add_bandwidth(sres_settings_t *settings,
			   const sres_hardware_t *hardware)
{
	sres_settings_derive_bandwidth(settings, hardware);
	SRES_CALL_FEATURES(add_bandwidth, settings, hardware);
}

static int _check(sres_resolved_file_t *resolved, sres_error_t *err)
{
	const sres_config_t *config = resolved->config;
	sres_settings_t *settings = &resolved->settings;
	sres_hardware_t hardware;
	int rc = 0;

	if (settings->mode == SRES_MODE_OFF)
		return 0;
	if (_mount(settings, err)) {
		if (settings->mount_options && (err->code == EINVAL))
			sres_fail_within(
				err, "%s:%d", config->path,
				sres_settings_line(settings, "mount_options"));
		return -1;
	}
	if (sres_hardware_read(&hardware, err))
		return -1;
	_add_bandwidth(settings, &hardware);
	if (hardware.slots.count || hardware.num_rmids)
		rc = sres_settings_check(config, settings, &hardware,
					 sres_log(), err) ||
		     sres_fitness_check(settings, &hardware, err);
	if (!rc && (settings->mode == SRES_MODE_ENFORCE) &&
	    sres_settings_check_figures(config, settings, &hardware, err))
		sres_replace(&resolved->waiting, err->text);
	sres_hardware_free(&hardware);
	return rc;
}

static void _judge(sres_resolved_file_t *resolved)
{
	sres_error_t err;
	int rc;

	sres_replace(&resolved->waiting, NULL);
	rc = _check(resolved, &err);
	sres_replace(&resolved->unfit, rc ? err.text : NULL);
}

/* resolved takes over the config. */
static void _resolve_config(sres_config_t *config, const char *node,
			    sres_resolved_file_t *resolved)
{
	resolved->config = config;
	sres_config_resolve(config, node, sres_in_hosts, &resolved->settings,
			    &resolved->rules);
	sres_schedulable_cpus(&resolved->settings.cpus);
	_judge(resolved);
}

static int _resolve(const char *path, const char *node,
		    sres_resolved_file_t *resolved, sres_error_t *err)
{
	sres_config_t *config = _load(path, sres_log(), err);

	if (!config)
		return -1;
	_resolve_config(config, node, resolved);
	return 0;
}

/* How badly the hardware suits a file. */
typedef enum {
	FITS,
	DEGRADED, /* it does not, but all jobs run */
	BLOCKS_JOBS,
} harm_t;

static harm_t _harm(const sres_resolved_file_t *resolved)
{
	if (!resolved->unfit)
		return FITS;
	return sres_settings_need_ceilings(&resolved->settings) ? BLOCKS_JOBS :
								  DEGRADED;
}

/* The settings name the administrator's file, with the copy's hash. */
static bool _fall_back(sres_config_file_t *file, const char *path)
{
	sres_error_t err;

	if (!sres_file_exists("%s", file->copy_path))
		return false;
	if (_resolve(file->copy_path, file->node, &file->in_force, &err)) {
		sres_log_error(&err);
		return false;
	}
	sres_replace(&file->in_force.settings.config_path, path);
	return true;
}

static void _take(sres_config_file_t *file, sres_resolved_file_t *next,
		  const char *path)
{
	const sres_config_t *former = file->in_force.config;

	if (!next->config->path &&
	    (former ? !!former->path : sres_file_exists("%s", file->copy_path)))
		sres_error(
			"%s is gone, so the defaults are in force and new jobs have no class",
			path);
	if (!former || !sres_equal(former->hash, next->config->hash))
		sres_replace(&file->copy_stamp, NULL);
	_free_resolved(&file->in_force);
	file->in_force = *next;
	*next = (sres_resolved_file_t) { 0 };
	sres_replace(&file->rejected, NULL);
}

static void _log_outcome(const sres_config_file_t *file, bool replaced)
{
	const sres_config_t *config = file->in_force.config;

	if (file->rejected) {
		sres_error("%s", file->rejected);
		sres_error(
			config ?
				"the last good configuration stays in force" :
				"there is no last good configuration to go on with");
	}
	if (replaced && config && config->path)
		sres_info("%s is in force (hash %s)", config->path,
			  config->hash);
	if (file->in_force.unfit)
		sres_error("%s", file->in_force.unfit);
}

/* Whether there is a last good file, and it is not this one. */
static bool _has_other_version(const sres_config_file_t *file,
			       const sres_resolved_file_t *next)
{
	const sres_config_t *last = file->in_force.config;
	sres_config_t *copy =
		last ? NULL : sres_config_load(file->copy_path, NULL, NULL);
	bool other = (last || copy) && !sres_equal((last ? last : copy)->hash,
						   next->config->hash);

	sres_config_free(copy);
	return other;
}

extern bool sres_config_file_read(sres_config_file_t *file)
{
	sres_resolved_file_t next = { 0 }, *current = &file->in_force;
	char *path = _config_file_path();
	bool was_unmounted = sres_mount_is_missing();
	bool replaced = false, unreadable, options_undone;
	sres_error_t err;

	unreadable = _resolve(path, file->node, &next, &err) &&
		     (err.code != EINVAL) && (err.code != EFBIG) &&
		     (err.code != E2BIG);

	/* The last good file must not be judged under a bad one's options. */
	options_undone = was_unmounted && next.unfit &&
			 next.settings.mount_options &&
			 _has_other_version(file, &next);
	if (options_undone)
		umount(SRES_MOUNT_POINT);
	if (!current->config && (!next.config || next.unfit || next.waiting))
		replaced = _fall_back(file, path);
	else if (current->config && (next.unfit || current->unfit))
		_judge(current);
	if (current->config ? current->waiting : next.waiting) {
		_free_resolved(current);
		_resolve_config(sres_config_default(), file->node, current);
		replaced = true;
	}

	/*
	 * Do not retry a file whose mount options we undid: it would pass on
	 * the plain mount.
	 */
	file->reread = ((next.unfit && !options_undone) || next.waiting ||
			current->unfit) ?
			       SRES_REREAD_LATER :
			       SRES_REREAD_NEVER;
	if (unreadable)
		file->reread = SRES_REREAD_SOON;
	sres_replace(&file->waiting, next.waiting);
	if (next.waiting) {
		sres_replace(&file->rejected, NULL);
	} else if (next.config &&
		   (!current->config || (_harm(&next) <= _harm(current)))) {
		_take(file, &next, path);
		replaced = true;
	} else {
		sres_replace(&file->rejected,
			     next.config ? next.unfit : err.text);
	}
	_log_outcome(file, replaced);
	_free_resolved(&next);
	free(path);
	return replaced;
}

static int _write_copy(const sres_config_file_t *file, sres_error_t *err)
{
	const sres_config_t *config = file->in_force.config;

	if (config->path)
		return sres_file_replace(config->text, config->size, 0600, err,
					 "%s", file->copy_path);
	if (unlink(file->copy_path) && (errno != ENOENT))
		return sres_fail_errno(err, "cannot remove %s",
				       file->copy_path);
	return 0;
}

extern void sres_config_file_keep_copy(sres_config_file_t *file)
{
	char *stamp = sres_file_stamp(file->copy_path);
	bool current = sres_equal(stamp, file->copy_stamp);
	sres_error_t err;

	free(stamp);
	if (current)
		return;
	if (file->copy_stamp)
		sres_warning("writing %s anew: it was missing or changed",
			     file->copy_path);
	sres_replace(&file->copy_stamp, NULL);
	if (_write_copy(file, &err))
		sres_log_error(&err);
	else
		file->copy_stamp = sres_file_stamp(file->copy_path);
}

extern int sres_config_file_read_copy(sres_settings_t *settings,
				      sres_rules_t *rules, sres_error_t *err)
{
	char *path = _copy_path();
	sres_config_t *config = _load(path, NULL, err);
	sres_hardware_t hardware;

	debug(SRES_LOG_PREFIX "slurmd has published nothing; reading %s", path);
	free(path);
	if (!config) {
		error(SRES_LOG_PREFIX "%s", err->text);
		return -1;
	}
	sres_settings_free(settings);
	sres_fields_free(sres_rules_fields, rules);
	sres_config_resolve(config, conf->node_name, sres_in_hosts, settings,
			    rules);
	sres_schedulable_cpus(&settings->cpus);
	if (!sres_hardware_read(&hardware, NULL))
		_add_bandwidth(settings, &hardware);
	sres_hardware_free(&hardware);
	sres_config_free(config);
	return 0;
}

/* Noticing that resctrl.yaml has been edited. */

extern bool sres_config_watch_is_new(sres_config_watch_t *watch, bool closed)
{
	char *path = _config_file_path(), *stamp = sres_file_stamp(path);
	bool is_new = !sres_equal(stamp, watch->read) &&
		      (closed || sres_equal(stamp, watch->seen));

	if (is_new)
		sres_replace(&watch->read, stamp);
	free(watch->seen);
	watch->seen = stamp;
	free(path);
	return is_new;
}

extern void sres_config_watch_free(sres_config_watch_t *watch)
{
	sres_replace(&watch->read, NULL);
	sres_replace(&watch->seen, NULL);
}

extern int sres_config_watch_open(void)
{
	int fd = inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
	char *path = _config_file_path();

	if (fd >= 0)
		inotify_add_watch(fd, dirname(path),
				  IN_CLOSE_WRITE | IN_MOVED_TO);
	free(path);
	return fd;
}

extern bool sres_config_watch_was_closed(int fd)
{
	union {
		struct inotify_event align;
		char bytes[4096];
	} buffer;
	bool found = false;
	ssize_t size;

	while ((size = read(fd, buffer.bytes, sizeof(buffer))) > 0) {
		for (ssize_t at = 0; at < size;) {
			const struct inotify_event *event =
				(const void *) (buffer.bytes + at);

			found |= event->len &&
				 sres_equal(event->name, SRES_CONFIG_NAME);
			at += (ssize_t) (sizeof(*event) + event->len);
		}
	}
	return found;
}
