/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The contents of resctrl.yaml, and whether a node can do what they say. */

#ifndef SRES_CONFIG_CONFIG_H
#define SRES_CONFIG_CONFIG_H

#include "src/resctrl/config/rules.h"
#include "src/resctrl/util/error.h"

/* The contents of resctrl.yaml, checked without regard to any hardware. */

#define SRES_CONFIG_NAME "resctrl.yaml"

#define SRES_CONFIG_MAX_BYTES ((size_t) 1024 * 1024)
#define SRES_CONFIG_MAX_CLASSES 256
#define SRES_CONFIG_MAX_RULES 4096
#define SRES_CONFIG_MAX_OVERRIDES 4096

/* Whether a Slurm host list, such as "spr[01-64],login1", has that node. */
typedef bool (*sres_in_hosts_t)(const char *hostlist, const char *node);

typedef struct {
	char *nodes; /* a host list */
	sres_settings_t settings; /* a setting applies if its line is set */
} sres_override_t;

typedef struct {
	sres_class_t class;
	bool selectable; /* it has an "allow", so users can ask for it */
	sres_condition_t allow;

	int line;
	int lines[SRES_MAX_KEYS]; /* see sres_class_line() */
} sres_config_class_t;

typedef struct {
	char *path; /* as in messages; NULL without a file */
	char *text; /* every byte that was parsed */
	size_t size;
	char *hash; /* of the text, in hexadecimal; NULL without a file */
	bool groups_form; /* it is written for Slurm 26.11's plugin */

	sres_settings_t settings; /* at the top of the file */
	char *learned_bandwidth; /* the table's path; NULL turns learning off */
	SRES_VEC(sres_override_t) overrides; /* a later one wins */
	SRES_VEC(sres_config_class_t) classes;
	SRES_VEC(sres_rule_t) rules;
} sres_config_t;

/*
 * Both return NULL for a bad file, with the error "path:line: what is wrong".
 * The code is ENOENT only if the file does not exist. warnings may be NULL.
 */
extern sres_config_t *sres_config_parse(const char *text, size_t size,
					const char *path,
					sres_notices_t *warnings,
					sres_error_t *err);
extern sres_config_t *
sres_config_load(const char *path, sres_notices_t *warnings, sres_error_t *err);

/* Returns the configuration to use when there is no file. */
extern sres_config_t *sres_config_default(void);
extern void sres_config_free(sres_config_t *config);

/* Returns the class with that name, or NULL. */
extern const sres_config_class_t *sres_config_class(const sres_config_t *config,
						    const char *name);

/* The line of the file that has a key, or 0 if there is none. */
extern int sres_settings_line(const sres_settings_t *settings, const char *key);
extern int sres_class_line(const sres_config_class_t *class, const char *key);

/*
 * Computes one node's settings and, unless rules is NULL, its rules. Both are
 * copies, which stay valid after the configuration is freed.
 */
extern void sres_config_resolve(const sres_config_t *config, const char *node,
				sres_in_hosts_t in_hosts,
				sres_settings_t *settings, sres_rules_t *rules);

/* Whether a node's hardware can do what the configuration says. */

/*
 * settings must come from sres_config_resolve() for this node. Errors and
 * warnings begin with "path:line: ". The warnings are about controls that the
 * hardware lacks, and rules that can never match.
 */
extern int sres_settings_check(const sres_config_t *config,
			       const sres_settings_t *settings,
			       const sres_hardware_t *hardware,
			       sres_notices_t *warnings, sres_error_t *err);

/*
 * Fails if a class's ceiling needs a figure that the node has not measured yet.
 * To sres_settings_check() that is only a warning, unless it never will.
 */
extern int sres_settings_check_figures(const sres_config_t *config,
				       const sres_settings_t *settings,
				       const sres_hardware_t *hardware,
				       sres_error_t *err);

/* Warns of rules that can never match, and of classes that nobody can get. */
extern void sres_config_check_rules(const sres_config_t *config,
				    sres_notices_t *warnings);

#endif
