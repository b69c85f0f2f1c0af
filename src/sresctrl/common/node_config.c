/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The node that a subcommand speaks of: its name, and its resctrl.yaml. */

#include "src/sresctrl/common/node_config.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "src/plugins/task/resctrl/hosts.h"
#include "src/resctrl/base/file.h"
#include "src/resctrl/model/group.h"

/* Where a configless slurmd shows what it has fetched. */
#define CONFIGLESS_DIR "/run/slurm/conf"

extern char *sres_node_name(const sres_args_t *args)
{
	const char *name = sres_flag(args, "node");
	char host[HOST_NAME_MAX + 1] = "localhost", *copied = NULL, *node;

	if (!name && !*args->root)
		name = getenv("SLURMD_NODENAME");
	if (name && *name)
		return sres_strdup(name);
	if (*args->root)
		copied = sres_file_read(NULL, "%s/proc/sys/kernel/hostname",
					args->root);
	if (!copied)
		gethostname(host, sizeof(host) - 1);
	name = copied ? copied : host;
	node = sres_strndup(name, strcspn(name, "."));
	free(copied);
	return node;
}

static void _add_place(sres_names_t *places, const char *root, const char *dir)
{
	char **place = sres_vec_push(places);

	*place = sres_format("%s%s/%s", root, dir, SRES_CONFIG_NAME);
}

/* Beside slurm.conf, and then in Slurm's sysconfdir. */
static void _places(const char *root, sres_names_t *places)
{
	const char *conf = *root ? NULL : getenv("SLURM_CONF");

	if (conf && *conf) {
		const char *slash = strrchr(conf, '/');
		char *dir = slash ? sres_strndup(conf, slash - conf) :
				    sres_strdup(".");

		_add_place(places, root, dir);
		free(dir);
	} else if (!sres_file_exists("%s%s/slurm.conf", root,
				     SRES_SLURM_SYSCONFDIR)) {
		_add_place(places, root, CONFIGLESS_DIR);
	}
	_add_place(places, root, SRES_SLURM_SYSCONFDIR);
}

static sres_config_t *_find(const char *root, sres_notices_t *warnings,
			    sres_error_t *err)
{
	sres_error_t problem = { .code = ENOENT };
	sres_config_t *config = NULL;
	sres_names_t places = { 0 };

	_places(root, &places);
	sres_vec_for_each (place, &places)
		if (!config && (problem.code == ENOENT))
			config = sres_config_load(*place, warnings, &problem);
	sres_names_free(&places);
	if (config)
		return config;
	if (problem.code == ENOENT)
		return sres_config_default();
	sres_fail(err, problem.code, "%s", problem.text);
	return NULL;
}

extern int sres_node_config_load(const sres_args_t *args, const char *path,
				 sres_node_config_t *local,
				 sres_notices_t *warnings, sres_error_t *err)
{
	char *node;

	*local = (sres_node_config_t) { 0 };
	local->file = path ? sres_config_load(path, warnings, err) :
			     _find(args->root, warnings, err);
	if (!local->file)
		return -1;
	node = sres_node_name(args);
	sres_config_resolve(local->file, node, sres_in_hosts, &local->settings,
			    &local->rules);
	free(node);
	return 0;
}

extern void sres_node_config_free(sres_node_config_t *local)
{
	sres_config_free(local->file);
	sres_settings_free(&local->settings);
	sres_fields_free(sres_rules_fields, &local->rules);
	local->file = NULL;
}

extern bool sres_node_config_owns(const sres_node_config_t *local,
				  const char *group)
{
	sres_vec_for_each (class, &local->settings.classes)
		if (sres_equal(class->directory, group))
			return true;
	return sres_group_name_is_ours(group);
}

extern const sres_domains_t *sres_l3_domains(const sres_hardware_t *hardware)
{
	const sres_resource_t *l3 = sres_hardware_l3(hardware);
	const sres_resource_t *mb = sres_hardware_mb(hardware);

	if (l3)
		return &l3->domains;
	return (mb && !hardware->monitored.count) ? &mb->domains :
						    &hardware->monitored;
}
