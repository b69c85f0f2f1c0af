/* SPDX-License-Identifier: GPL-2.0-or-later */
/* resctrl.yaml in slurmd, and its last good copy. */

#include "src/plugins/task/resctrl/config_file.h"

#include <errno.h>
#include <unistd.h>

#include "src/plugins/task/resctrl/compat.h"
#include "src/plugins/task/resctrl/hosts.h"
#include "src/plugins/task/resctrl/messages.h"
#include "src/resctrl/base/file.h"
#include "src/resctrl/node/resctrl_info.h"
#include "src/resctrl/node/resctrl_mount.h"
#include "src/resctrl/policy/check.h"

extern char *sres_config_file_copy_path(void)
{
	return sres_format("%s/" SRES_CONFIG_NAME, conf->spooldir);
}

extern char *sres_config_file_path(void)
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

static sres_config_t *_load(const char *path, sres_notices_t *log,
			    sres_error_t *err)
{
	sres_config_t *config = sres_config_load(path, log, err);

	return (!config && (err->code == ENOENT)) ? sres_config_default() :
						    config;
}

static int _mount(const sres_settings_t *settings, sres_notices_t *log,
		  sres_error_t *err)
{
	sres_mount_t mount;
	int rc = sres_mount_probe("", &mount, err);

	if (!mount.supported)
		sres_notice(
			log, SRES_NOTICE_INFO,
			"this kernel or hardware has no resctrl, so cache and bandwidth are neither limited nor measured");
	else if (mount.mounted)
		sres_mount_compare(&mount, settings->mount_options, log);
	else if (!rc)
		rc = sres_mount_make(settings->mount_options, err);
	sres_mount_free(&mount);
	/* Another slurmd on this host may have been quicker. */
	if (rc && (errno == EBUSY) && !sres_mount_probe("", &mount, NULL)) {
		rc = mount.mounted ? 0 : rc;
		sres_mount_free(&mount);
	}
	return rc;
}

static int _check(const sres_config_t *config, const sres_settings_t *settings,
		  sres_notices_t *log, sres_error_t *err)
{
	sres_hardware_t hardware;
	int rc = 0;

	if (settings->mode == SRES_MODE_OFF)
		return 0;
	if (_mount(settings, log, err)) {
		if (settings->mount_options && (err->code == EINVAL))
			return sres_fail_within(
				err, "%s:%d", config->path,
				settings->lines[SRES_SET_MOUNT_OPTIONS]);
		/* Without classes, jobs can run without resctrl. */
		if (settings->classes.count)
			return -1;
		sres_notice(log, SRES_NOTICE_ERROR, "%s", err->text);
	}
	if (sres_hardware_read("", &hardware, err))
		return -1;
	if (hardware.slots || hardware.num_rmids)
		rc = sres_settings_check(config, settings, &hardware, log, err);
	sres_hardware_free(&hardware);
	return rc;
}

static int _keep(const sres_config_t *config, sres_error_t *err)
{
	char *path = sres_config_file_copy_path();
	int rc = 0;

	if (config->path)
		rc = sres_file_replace(config->text, config->size, 0600, err,
				       "%s", path);
	else if (unlink(path) && (errno != ENOENT))
		rc = sres_fail_errno(err, "cannot remove %s", path);
	free(path);
	return rc;
}

/* Frees the path. */
static int _apply(char *path, bool is_copy, sres_settings_t *settings,
		  sres_rules_t *rules)
{
	sres_settings_t next = { 0 };
	sres_rules_t next_rules = { 0 };
	sres_notices_t log = { 0 };
	sres_error_t err;
	sres_config_t *config = _load(path, &log, &err);
	int rc = -1;

	if (config) {
		sres_config_resolve(config, conf->node_name, sres_in_hosts,
				    &next, &next_rules);
		rc = _check(config, &next, &log, &err);
	}
	if (!rc && !is_copy)
		rc = _keep(config, &err);
	if (rc) {
		sres_notice(&log, SRES_NOTICE_ERROR, "%s", err.text);
		sres_settings_free(&next);
		sres_fields_free(sres_rules_fields, &next_rules);
	} else {
		if (config->path)
			sres_notice(&log, SRES_NOTICE_INFO,
				    "%s is in force (hash %s)", path,
				    config->hash);
		sres_settings_free(settings);
		*settings = next;
		sres_fields_free(sres_rules_fields, rules);
		*rules = next_rules;
	}
	sres_log_notices(&log);
	sres_config_free(config);
	free(path);
	return rc;
}

extern int sres_config_file_apply(sres_settings_t *settings,
				  sres_rules_t *rules)
{
	return _apply(sres_config_file_path(), false, settings, rules);
}

extern int sres_config_file_fall_back(sres_settings_t *settings,
				      sres_rules_t *rules)
{
	char *path = sres_config_file_copy_path();

	if (sres_file_exists("%s", path))
		return _apply(path, true, settings, rules);
	free(path);
	return -1;
}

extern int sres_config_file_read_copy(sres_settings_t *settings,
				      sres_rules_t *rules, sres_error_t *err)
{
	char *path = sres_config_file_copy_path();
	sres_config_t *config = _load(path, NULL, err);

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
	sres_config_free(config);
	return 0;
}
