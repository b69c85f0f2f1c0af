/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The record of what one step used on one node, as JSON and in words. */

#ifndef SRES_USAGE_RECORD_H
#define SRES_USAGE_RECORD_H

#include <sys/types.h>

#include "src/resctrl/config/settings.h"
#include "src/resctrl/kernel/schemata.h"
#include "src/resctrl/plan/claim.h"
#include "src/resctrl/plan/grant.h"
#include "src/resctrl/usage/meter.h"
#include "src/resctrl/util/json.h"

/* A step's limits in force ("given"), as JSON and as text. */

/* Adds limits in the syntax of --resctrl; null if they are empty or NULL. */
extern void sres_given_put_asked(json_object *parent, const char *key,
				 const sres_limits_t *limits);

/* Adds "class" and "schemata" for a class, which may be NULL. */
extern void sres_given_put_class(json_object *asked, const sres_class_t *class);

/*
 * Describes the slots of a schemata that are set; the sets are as in a grant.
 * Returns NULL if values is NULL. The caller owns the result.
 */
extern json_object *sres_given_json(const sres_hardware_t *hardware,
				    const uint64_t *values,
				    const sres_bitset_t *cpus,
				    const sres_bitset_t *private_slots,
				    const sres_bitset_t *whole_domains);

/* "2 private ways (2MiB), bandwidth 30% in domain 0". The caller frees it. */
extern char *sres_given_text(json_object *given);

/* How a step's limits changed, and how long it ran under each ceiling. */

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
extern void sres_limit_watch_start(sres_limit_watch_t *watch, bool reads,
				   const sres_hardware_t *hardware,
				   const sres_grant_t *grant);
extern void sres_limit_watch_sample(sres_limit_watch_t *watch);

/* Adds changes, change_count, ceilings and limited_milliseconds. */
extern void sres_limit_watch_put(const sres_limit_watch_t *watch,
				 json_object *limits);
extern void sres_limit_watch_free(sres_limit_watch_t *watch);

/* The record of what one step used on one node, which feeds every output. */

/* New members leave this unchanged. Members are never altered or removed. */
#define SRES_USAGE_VERSION 1

/* What a record needs besides the meter. The pointers are the caller's. */
typedef struct {
	const sres_request_t *request;
	const sres_grant_t *grant;
	const sres_hardware_t *hardware;
	const sres_notices_t *notices;
	sres_moves_t moves; /* of its reservations, earlier ones included */
	const char *user;
	uid_t uid;
	const char *job_name; /* these four may be NULL */
	const char *account;
	const char *partition;
	const char *qos;
	int shared; /* another job was on the node: 1, 0, or -1 for unknown */
	json_object *cpu_frequency; /* or NULL */
	json_object *gpus; /* or NULL */
} sres_record_facts_t;

/* The meter must be stopped. The caller releases the record. */
extern json_object *sres_record_make(const sres_record_facts_t *facts,
				     const sres_meter_t *meter);

/* A usage record in words, as --resctrl=report prints it. */

/*
 * Both end in a newline, and hold only printable ASCII besides. The caller
 * frees them. The single line is for a step of several nodes.
 */
extern char *sres_summary_block(json_object *record, bool utf8);
extern char *sres_summary_line(json_object *record);

/* "private_cache=fair (job); max_bandwidth=30% (step)", or NULL. */
extern char *sres_summary_asked(json_object *asked);

#endif
