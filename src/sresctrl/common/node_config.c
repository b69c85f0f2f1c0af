/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A node's name and its resctrl.yaml, found as slurmd finds them. */

#include "src/sresctrl/common/node_config.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "src/plugins/task/resctrl/hosts.h"
#include "src/resctrl/base/file.h"
#include "src/resctrl/model/group.h"

/* A configless slurmd links the files that it has fetched here. */
#define CONFIGLESS_DIR "/run/slurm/conf"

extern char *sres_node_name(const sres_args_t *args)
{
	const char *name = sres_flag(args, "node");
	char host[HOST_NAME_MAX + 1] = "localhost", *copied_host = NULL, *node;

	if (!name && !*args->root)
		name = getenv("SLURMD_NODENAME");
	if (name && *name)
		return sres_strdup(name);
	if (*args->root)
		copied_host = sres_file_read(
			NULL, "%s/proc/sys/kernel/hostname", args->root);
	if (!copied_host)
		gethostname(host, sizeof(host) - 1);
	name = copied_host ? copied_host : host;
	node = sres_strndup(name, strcspn(name, "."));
	free(copied_host);
	return node;
}

/* The directory of slurm.conf; NULL where that is just Slurm's sysconfdir. */
static char *_slurm_conf_dir(const char *root)
{
	const char *conf = *root ? NULL : getenv("SLURM_CONF");

	if (conf && *conf) {
		const char *slash = strrchr(conf, '/');

		return slash ? sres_strndup(conf, slash - conf) :
			       sres_strdup(".");
	}
	if (sres_file_exists("%s%s/slurm.conf", root, SRES_SLURM_SYSCONFDIR))
		return NULL;
	return sres_strdup(CONFIGLESS_DIR);
}

/* Looks beside slurm.conf, and then in Slurm's sysconfdir. */
static sres_config_t *_find_and_load(const char *root, sres_notices_t *warnings,
				     sres_error_t *err)
{
	char *dirs[] = { _slurm_conf_dir(root), SRES_SLURM_SYSCONFDIR };
	sres_error_t problem = { .code = ENOENT };
	sres_config_t *file = NULL;

	for (size_t i = dirs[0] ? 0 : 1; i < SRES_COUNT(dirs); i++) {
		char *path =
			sres_format("%s%s/" SRES_CONFIG_NAME, root, dirs[i]);

		if (!file && (problem.code == ENOENT))
			file = sres_config_load(path, warnings, &problem);
		free(path);
	}
	free(dirs[0]);
	if (file || (problem.code == ENOENT))
		return file ? file : sres_config_default();
	sres_fail(err, problem.code, "%s", problem.text);
	return NULL;
}

extern int sres_node_config_load(const sres_args_t *args, const char *path,
				 sres_node_config_t *config,
				 sres_notices_t *warnings, sres_error_t *err)
{
	char *node;

	*config = (sres_node_config_t) { 0 };
	config->file = path ? sres_config_load(path, warnings, err) :
			      _find_and_load(args->root, warnings, err);
	if (!config->file)
		return -1;
	node = sres_node_name(args);
	sres_config_resolve(config->file, node, sres_in_hosts,
			    &config->settings, &config->rules);
	free(node);
	return 0;
}

extern void sres_node_config_free(sres_node_config_t *config)
{
	sres_config_free(config->file);
	sres_settings_free(&config->settings);
	sres_fields_free(sres_rules_fields, &config->rules);
	config->file = NULL;
}

extern bool sres_node_owns_group(const sres_settings_t *settings,
				 const char *group)
{
	sres_vec_for_each (class, &settings->classes)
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
