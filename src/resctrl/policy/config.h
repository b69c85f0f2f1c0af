/* SPDX-License-Identifier: GPL-2.0-or-later */
/* resctrl.yaml, read and found valid on any hardware. */

#ifndef SRES_POLICY_CONFIG_H
#define SRES_POLICY_CONFIG_H

#include "src/resctrl/model/notice.h"
#include "src/resctrl/policy/rules.h"

#define SRES_CONFIG_NAME "resctrl.yaml"

#define SRES_CONFIG_MAX_BYTES ((size_t) 1024 * 1024)
#define SRES_CONFIG_MAX_CLASSES 256
#define SRES_CONFIG_MAX_RULES 4096
#define SRES_CONFIG_MAX_OVERRIDES 4096

/* Whether a Slurm host list, such as "spr[01-64],login1", has that node. */
typedef bool (*sres_in_hosts_t)(const char *hostlist, const char *node);

typedef struct {
	char *nodes; /* a host list */
	sres_settings_t settings; /* only those that have a line count */
} sres_override_t;

typedef struct {
	sres_class_t class;
	bool selectable; /* it has an allow */
	sres_condition_t allow;

	int line;
	int private_cache_line;
	int max_cache_line;
	int max_bandwidth_line;
	int schemata_line;
} sres_config_class_t;

typedef struct {
	char *path; /* as in messages; NULL without a file */
	char *text; /* every byte that was parsed */
	size_t size;
	char *hash; /* of the text, in hexadecimal; NULL without a file */
	bool groups_form; /* it is written for Slurm 26.11's plugin */

	sres_settings_t settings; /* at the top of the file */
	SRES_VEC(sres_override_t) overrides; /* a later one wins */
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

/*
 * Works out one node's settings, and unless rules is NULL its rules. They do
 * not point into the configuration.
 */
extern void sres_config_resolve(const sres_config_t *config, const char *node,
				sres_in_hosts_t in_hosts,
				sres_settings_t *settings, sres_rules_t *rules);

#endif
