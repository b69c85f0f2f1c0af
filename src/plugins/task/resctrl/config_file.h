/* SPDX-License-Identifier: GPL-2.0-or-later */
/* resctrl.yaml in slurmd, and its last good copy. */

#ifndef SRES_PLUGINS_TASK_RESCTRL_CONFIG_FILE_H
#define SRES_PLUGINS_TASK_RESCTRL_CONFIG_FILE_H

#include "src/resctrl/policy/config.h"

/* A valid file, as it applies to this node. All zeros is none. */
typedef struct {
	sres_config_t *config;
	sres_settings_t settings;
	sres_rules_t rules;
	char *unfit; /* what this hardware cannot do of it, or NULL */
} sres_resolved_file_t;

typedef struct {
	/* Copied at the start, since a reconfigure may free slurmd's own. */
	char *node;
	char *copy_path;

	sres_resolved_file_t in_force;
	char *rejected; /* why that is not the file as last read, or NULL */
	enum {
		SRES_REREAD_NEVER, /* until it is edited */
		SRES_REREAD_LATER, /* the hardware may change */
		SRES_REREAD_SOON, /* it could not be read */
	} reread;
	char *copy_stamp; /* NULL until the copy has been written */
} sres_config_file_t;

/* Where the file is, or where it should be created. The caller frees it. */
extern char *sres_config_file_path(void);

extern void sres_config_file_init(sres_config_file_t *file);
extern void sres_config_file_free(sres_config_file_t *file);

/*
 * Reads the file and checks it against this node, mounting resctrl if need be.
 * It comes into force unless it is invalid, or suits the hardware worse than
 * the last good one. Returns whether in_force was replaced; it stays all zeros
 * if the file is invalid and there is no copy.
 */
extern bool sres_config_file_read(sres_config_file_t *file,
				  sres_notices_t *log);

/* Writes the copy, unless it is what is in force already. */
extern void sres_config_file_keep_copy(sres_config_file_t *file,
				       sres_notices_t *log);

/*
 * In slurmstepd, if slurmd has published nothing: replaces both from the copy,
 * or without one by the defaults.
 */
extern int sres_config_file_read_copy(sres_settings_t *settings,
				      sres_rules_t *rules, sres_error_t *err);

#endif
