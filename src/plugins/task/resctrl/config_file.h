/* SPDX-License-Identifier: GPL-2.0-or-later */
/* resctrl.yaml in slurmd, and the copy of it that steps go by. */

#ifndef SRES_PLUGINS_TASK_RESCTRL_CONFIG_FILE_H
#define SRES_PLUGINS_TASK_RESCTRL_CONFIG_FILE_H

#include "src/resctrl/policy/config.h"

/* Where the file is, or would be best. The caller frees it. */
extern char *sres_config_file_path(void);

/* Where the copy is. The caller frees it. */
extern char *sres_config_file_copy_path(void);

/*
 * In slurmd: checks the file against this node, mounting resctrl if need be,
 * and makes it the copy. It logs what it finds. A bad file changes nothing.
 */
extern int sres_config_file_adopt(sres_settings_t *settings);

/* The same for the last good copy. It fails if there is none. */
extern int sres_config_file_fall_back(sres_settings_t *settings);

/* In slurmstepd: the copy, or without one the defaults. */
extern sres_config_t *sres_config_file_copy(sres_error_t *err);

#endif
