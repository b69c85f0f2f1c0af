/* SPDX-License-Identifier: GPL-2.0-or-later */
/* How a step's limits changed, and how long it ran under each ceiling. */

#ifndef SRES_USAGE_LIMIT_WATCH_H
#define SRES_USAGE_LIMIT_WATCH_H

#include "src/resctrl/model/grant.h"
#include "src/resctrl/usage/figure.h"

typedef struct {
	bool cache; /* else it is on bandwidth */
	char *text;
	uint64_t nanoseconds;
	bool in_force;
} sres_ceiling_time_t;

typedef struct {
	const sres_hardware_t *hardware;
	const sres_grant_t *grant;
	char *group; /* the directory of the control group, if it is watched */
	char *root_group;
	uint64_t *values; /* as last seen there */
	uint64_t latest;
	json_object *changes;
	uint64_t change_count;
	SRES_VEC(sres_ceiling_time_t) ceilings;
	uint64_t limited_ns; /* under any of them */
} sres_limit_watch_t;

/* With a NULL root it reads nothing. The hardware and the grant must last. */
extern void sres_limit_watch_start(sres_limit_watch_t *watch, const char *root,
				   const sres_hardware_t *hardware,
				   const sres_grant_t *grant);
extern void sres_limit_watch_sample(sres_limit_watch_t *watch);

/* Adds changes, change_count, ceilings and limited_milliseconds. */
extern void sres_limit_watch_put(const sres_limit_watch_t *watch,
				 json_object *limits);
extern void sres_limit_watch_free(sres_limit_watch_t *watch);

#endif
