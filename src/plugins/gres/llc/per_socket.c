/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The hooks of a GRES whose count is divided among a node's sockets. */

#include <string.h>

#include "src/plugins/task/resctrl/compat.h"

/*
 * Slurm ties a GRES to cores only if it has device files. So this replaces the
 * node's one record with one for each socket, which claims to have files. There
 * is no device to bind, and no variable to set.
 */

/* Only slurmd has it, and slurmctld loads this plugin too. */
#pragma weak conf

extern const char plugin_type[];

static int _is_undivided(void *item, void *name)
{
	const gres_slurmd_conf_t *record = item;

	return !xstrcmp(record->name, name) && !record->cpus &&
	       (record->count >= conf->sockets);
}

static void _take_socket(gres_slurmd_conf_t *record, int socket)
{
	record->config_flags |= GRES_CONF_HAS_FILE;
	record->cpus = xstrdup_printf("%d-%d", socket * conf->cores,
				      ((socket + 1) * conf->cores) - 1);
}

SRES_EXPORT int gres_p_node_config_load(struct xlist *records,
					node_config_load_t *node)
{
	char *name = strchr(plugin_type, '/') + 1;
	gres_slurmd_conf_t *whole;
	uint64_t each;

	(void) node;
	if (!running_in_slurmd() ||
	    !(whole = list_remove_first(records, _is_undivided, name)))
		return SLURM_SUCCESS;
	each = whole->count / conf->sockets;
	for (int socket = 0; socket < conf->sockets - 1; socket++) {
		gres_slurmd_conf_t *part = xmalloc(sizeof(*part));

		part->name = xstrdup(name);
		part->plugin_id = whole->plugin_id;
		part->config_flags = whole->config_flags;
		part->cpu_cnt = whole->cpu_cnt;
		part->count = each;
		_take_socket(part, socket);
		list_append(records, part);
		whole->count -= each;
	}

	/* It keeps any remainder, or Slurm would find too few and drain. */
	_take_socket(whole, conf->sockets - 1);
	list_append(records, whole);
	return SLURM_SUCCESS;
}

static struct xlist *no_devices;

SRES_EXPORT int init(void)
{
	no_devices = list_create(NULL);
	return SLURM_SUCCESS;
}

SRES_EXPORT int fini(void)
{
	FREE_NULL_LIST(no_devices);
	return SLURM_SUCCESS;
}

/* For NULL, Slurm logs an error at every step. */
SRES_EXPORT struct xlist *gres_p_get_devices(void)
{
	return no_devices;
}

/* The arguments of the rest differ between releases, and are not needed. */

#define DO_NOTHING(hook) \
	SRES_EXPORT void hook(void) \
	{ \
	}

DO_NOTHING(gres_p_job_set_env)
DO_NOTHING(gres_p_step_set_env)
DO_NOTHING(gres_p_task_set_env)
DO_NOTHING(gres_p_send_stepd)
DO_NOTHING(gres_p_recv_stepd)
DO_NOTHING(gres_p_step_hardware_init)
DO_NOTHING(gres_p_step_hardware_fini)

#if SRES_SLURM(23, 2)
DO_NOTHING(gres_p_prep_set_env)

SRES_EXPORT void *gres_p_prep_build_env(void)
#else
DO_NOTHING(gres_p_epilog_set_env)

SRES_EXPORT void *gres_p_epilog_build_env(void)
#endif
{
	return NULL;
}

#if !SRES_SLURM(24, 11)
SRES_EXPORT int gres_p_get_job_info(void)
{
	return EINVAL;
}

SRES_EXPORT int gres_p_get_step_info(void)
{
	return EINVAL;
}
#endif
