/* SPDX-License-Identifier: GPL-2.0-or-later */
/* resctrl.yaml in slurmd, and its last good copy. */

#ifndef SRES_PLUGINS_TASK_RESCTRL_CONFIG_FILE_H
#define SRES_PLUGINS_TASK_RESCTRL_CONFIG_FILE_H

#include "src/resctrl/policy/config.h"

/* Where the file is, or where it should be created. The caller frees it. */
extern char *sres_config_file_path(void);

/* Where the copy is. The caller frees it. */
extern char *sres_config_file_copy_path(void);

/*
 * In slurmd: checks the file against this node, mounting resctrl if need be,
 * makes it the copy, and replaces the settings and the rules. It logs what it
 * finds. A bad file changes nothing.
 */
extern int sres_config_file_apply(sres_settings_t *settings,
				  sres_rules_t *rules);

/* The same for the last good copy. It fails if there is none. */
extern int sres_config_file_fall_back(sres_settings_t *settings,
				      sres_rules_t *rules);

/*
 * In slurmstepd, if slurmd has published nothing: replaces both from the copy,
 * or without one by the defaults.
 */
extern int sres_config_file_read_copy(sres_settings_t *settings,
				      sres_rules_t *rules, sres_error_t *err);

#endif
