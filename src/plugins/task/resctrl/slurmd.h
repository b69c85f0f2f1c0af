/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The plugin in slurmd. */

#ifndef SRES_PLUGINS_TASK_RESCTRL_SLURMD_H
#define SRES_PLUGINS_TASK_RESCTRL_SLURMD_H

#include <stdbool.h>

#include "src/plugins/task/resctrl/compat.h"
#include "src/resctrl/config/config.h"
#include "src/resctrl/config/settings.h"

/* Noticing that resctrl.yaml has been edited. */

typedef struct {
	char *read; /* the stamp of the file that was last read */
	char *seen; /* and of the file at the last look */
} sres_config_watch_t;

/*
 * Whether to read the file now: it has changed, and has then been closed or
 * left alone since the last call.
 */
extern bool sres_config_watch_is_new(sres_config_watch_t *watch, bool closed);
extern void sres_config_watch_free(sres_config_watch_t *watch);

/* Returns a descriptor to poll, or -1. It stays silent on NFS. */
extern int sres_config_watch_open(void);

/* Reads that descriptor's events, and returns whether one is for the file. */
extern bool sres_config_watch_was_closed(int fd);

/* resctrl.yaml in slurmd, and its last good copy. */

/* A valid file, as it applies to this node. All zeros is none. */
typedef struct {
	sres_config_t *config;
	sres_settings_t settings;
	sres_rules_t rules;
	char *unfit; /* what this hardware cannot do of it, or NULL */
	char *waiting; /* the ceiling that lacks a measured figure, or NULL */
} sres_resolved_file_t;

typedef struct {
	/* Copied at the start, since a reconfigure may free slurmd's own. */
	char *node;
	char *copy_path;

	sres_resolved_file_t in_force;
	char *rejected; /* why that is not the file as last read, or NULL */
	char *waiting; /* the same, if the file only lacks a measured figure */
	enum {
		SRES_REREAD_NEVER, /* until it is edited */
		SRES_REREAD_LATER, /* the hardware may change */
		SRES_REREAD_SOON, /* it could not be read */
	} reread;
	char *copy_stamp; /* NULL until the copy has been written */
} sres_config_file_t;

extern void sres_config_file_init(sres_config_file_t *file);
extern void sres_config_file_free(sres_config_file_t *file);

/*
 * Reads the file and checks it against this node, mounting resctrl if need be.
 * It comes into force unless it is invalid, or suits the hardware worse than
 * the last good one. Returns whether in_force was replaced; it stays all zeros
 * if the file is invalid and there is no copy. While a file waits for a figure,
 * the last good one is in force, or else the defaults.
 */
extern bool sres_config_file_read(sres_config_file_t *file);

/* Writes the copy, unless it is what is in force already. */
extern void sres_config_file_keep_copy(sres_config_file_t *file);

/*
 * In slurmstepd, if slurmd has published nothing: replaces both from the copy,
 * or without one by the defaults.
 */
extern int sres_config_file_read_copy(sres_settings_t *settings,
				      sres_rules_t *rules, sres_error_t *err);

/* The plugin in slurmd: its start, and the thread that runs recovery. */

/* It fails only if there is no good configuration, and has then logged why. */
extern int sres_slurmd_start(void);

/* Leaves the kernel alone: steps go on, and the next slurmd finds them. */
extern void sres_slurmd_stop(void);

#endif
