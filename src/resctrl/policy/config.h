/* SPDX-License-Identifier: GPL-2.0-or-later */
/* resctrl.yaml, read and found valid on any hardware. */

#ifndef SRES_POLICY_CONFIG_H
#define SRES_POLICY_CONFIG_H

#include "src/resctrl/model/notice.h"
#include "src/resctrl/policy/condition.h"

#define SRES_CONFIG_NAME "resctrl.yaml"

#define SRES_CONFIG_MAX_BYTES ((size_t) 1024 * 1024)
#define SRES_CONFIG_MAX_CLASSES 256
#define SRES_CONFIG_MAX_RULES 4096
#define SRES_CONFIG_MAX_OVERRIDES 4096

/* The settings at the top of the file, or those of one override. */
typedef struct {
	char *nodes; /* NULL at the top */
	sres_settings_t values;
} sres_layer_t;

typedef struct {
	sres_class_t class;
	char *cpu_freq; /* or NULL */
	char *gpu_freq; /* or NULL */
	bool selectable; /* it has an allow */
	sres_condition_t allow;

	int line;
	int private_cache_line;
	int max_cache_line;
	int max_bandwidth_line;
	int schemata_line;
} sres_config_class_t;

typedef struct {
	sres_condition_t when;
	size_t class; /* its index */
	int line;
} sres_rule_t;

typedef struct {
	char *path; /* as in messages; NULL without a file */
	char *text; /* every byte that was parsed */
	size_t size;
	char *hash; /* of the text, in hexadecimal; NULL without a file */
	bool groups_form; /* it is written for Slurm 26.11's plugin */

	sres_layer_t top;
	SRES_VEC(sres_layer_t) overrides; /* a later one wins */
	SRES_VEC(sres_config_class_t) classes;
	SRES_VEC(sres_rule_t) rules;
} sres_config_t;

/*
 * Both give NULL for a bad file, with "path:line: what is wrong". Only a file
 * that does not exist gives ENOENT. warnings may be NULL.
 */
extern sres_config_t *sres_config_parse(const char *text, size_t size,
					const char *path,
					sres_notices_t *warnings,
					sres_error_t *err);
extern sres_config_t *
sres_config_load(const char *path, sres_notices_t *warnings, sres_error_t *err);

/* What holds without a file. */
extern sres_config_t *sres_config_default(void);
extern void sres_config_free(sres_config_t *config);

/* By name, or NULL. */
extern const sres_config_class_t *sres_config_class(const sres_config_t *config,
						    const char *name);

/* The settings of one node. They do not point into the configuration. */
extern void sres_config_resolve(const sres_config_t *config, const char *node,
				sres_in_hosts_t in_hosts,
				sres_settings_t *settings);

#endif
