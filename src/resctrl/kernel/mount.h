/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Finding and making the resctrl mount. */

#ifndef SRES_KERNEL_MOUNT_H
#define SRES_KERNEL_MOUNT_H

#include "src/resctrl/util/error.h"

typedef struct {
	bool supported; /* the kernel has the resctrl filesystem */
	bool mounted; /* at SRES_MOUNT_POINT */
	char *options; /* resctrl's own, such as "cdp,mba_MBps"; or NULL */
} sres_mount_t;

/*
 * Fails if resctrl is mounted, but not at SRES_MOUNT_POINT. If root has no
 * mount table, a resctrl directory tree there counts as mounted.
 */
extern int sres_mount_probe(sres_mount_t *mount, sres_error_t *err);
extern void sres_mount_free(sres_mount_t *mount);

/* Whether the kernel has resctrl, and SRES_MOUNT_POINT does not show it. */
extern bool sres_mount_is_missing(void);

/* Whether a comma-separated list, which may be NULL, has that option. */
extern bool sres_mount_has_option(const char *options, const char *option);

/* Warns of each wanted option that the mount lacks. wanted may be NULL. */
extern void sres_mount_compare(const sres_mount_t *mount, const char *wanted);

/* Mounts resctrl at SRES_MOUNT_POINT. options may be NULL. */
extern int sres_mount_make(const char *options, sres_error_t *err);

#endif
