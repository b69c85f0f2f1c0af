/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Cheap looks at a host, which take no lock, to tell when recovery is due. */

#ifndef SRES_RUNTIME_SYMPTOMS_H
#define SRES_RUNTIME_SYMPTOMS_H

#include <stdbool.h>

/*
 * Whether there may be work for sres_recover(). *seen starts as NULL, keeps
 * what has been seen, and is the caller's to free.
 */
extern bool sres_symptoms_changed(char **seen);

/* Whether the host has no node's record and no group of ours. */
extern bool sres_symptoms_bare(void);

#endif
