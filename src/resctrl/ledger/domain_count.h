/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Bringing a domain's record up to date from the kernel's counters. */

#ifndef SRES_LEDGER_DOMAIN_COUNT_H
#define SRES_LEDGER_DOMAIN_COUNT_H

#include "src/resctrl/ledger/domain_totals.h"
#include "src/resctrl/ledger/records.h"

/* A monitoring group, or the part of a control group that is in none. */
typedef struct {
	char *directory;
	uint64_t bytes; /* the count so far, or SRES_UNKNOWN */
	uint64_t error; /* by how much that may be too high */
} sres_counted_group_t;

typedef struct {
	char *name;
	uint32_t job;
	uint64_t expires; /* if job is 0 */
	sres_domain_totals_t totals;
} sres_domain_watch_t;

typedef struct {
	int id;
	uint64_t time; /* of the latest reading; 0 before the first */
	uint64_t bytes_since; /* of the steps that have ended since then */
	SRES_VEC(sres_counted_group_t) groups;
	SRES_VEC(sres_domain_watch_t) watches;
} sres_domain_record_t;

/* Reads every group that can use the domain, and adds to every watch. */
extern void sres_domain_count(sres_domain_record_t *record,
			      const sres_domain_watcher_t *reader);

/* Reads the group of a step that ends, and forgets it. monitor may be NULL. */
extern void sres_domain_count_last(sres_domain_record_t *record,
				   const sres_hardware_t *hardware,
				   const sres_step_record_t *step,
				   const char *monitor);

#endif
