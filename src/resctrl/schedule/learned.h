/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The table of the bandwidth that recurring jobs have needed. */

#ifndef SRES_SCHEDULE_LEARNED_H
#define SRES_SCHEDULE_LEARNED_H

#include <sys/types.h>

#include "src/resctrl/util/error.h"

/*
 * The file has a JSON object on each line. The first has "version" and the
 * number of "names", and each of the others has the members below.
 */

typedef struct {
	uint32_t uid;
	char *name;
	uint64_t runs;
	uint64_t core_bytes_per_second;
} sres_learned_need_t;

typedef SRES_VEC(sres_learned_need_t) sres_learned_t;

/* Orders two needs by user and name. */
extern int sres_learned_compare(const void *first, const void *second);

/* If any part of the file is damaged, this fails and the table is empty. */
extern int sres_learned_read(const char *path, sres_learned_t *table,
			     sres_error_t *err);

/* Replaces the file in one step. Only its owner and root can read it. */
extern int sres_learned_write(const char *path, const sres_learned_t *table,
			      uid_t owner, sres_error_t *err);
extern void sres_learned_free(sres_learned_t *table);

/* In a table that was read: a job's bytes a second for each CPU, or 0. */
extern uint64_t sres_learned_find(const sres_learned_t *table, uint32_t uid,
				  const char *name);

#endif
