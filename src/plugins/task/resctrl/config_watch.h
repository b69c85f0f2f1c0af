/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Noticing that resctrl.yaml has been edited. */

#ifndef SRES_PLUGINS_TASK_RESCTRL_CONFIG_WATCH_H
#define SRES_PLUGINS_TASK_RESCTRL_CONFIG_WATCH_H

#include <stdbool.h>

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

#endif
