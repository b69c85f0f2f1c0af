/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The record of what one step used on one node, which feeds every output. */

#ifndef SRES_USAGE_RECORD_H
#define SRES_USAGE_RECORD_H

#include "src/resctrl/cpufreq/cpufreq.h"
#include "src/resctrl/gpu/gpu.h"
#include "src/resctrl/infiniband/infiniband.h"
#include "src/resctrl/plan/grant.h"

/*
 * The members have the names of the record's keys, which the manual explains.
 * Every uint64_t can be SRES_UNKNOWN, and every text NULL.
 */

/* New members leave this unchanged. Members are never altered or removed. */
#define SRES_USAGE_VERSION 1

/* The limits that were asked for, each as --resctrl spells them. */
typedef struct {
	char *class;
	char *schemata; /* of the class */
	char *job;
	char *step;
} sres_asked_t;

/* The limit in one slot. Each list of sres_given_t uses some of the members. */
typedef struct {
	char *resource;
	int domain;
	uint64_t mask;
	uint64_t ways;
	uint64_t bytes;
	bool private;
	bool whole;
	bool alone;
	uint64_t percent;
	uint64_t bytes_per_second;
	uint64_t value;
} sres_slot_limit_t;

typedef SRES_VEC(sres_slot_limit_t) sres_slot_limits_t;

/* The limits that are in force. */
typedef struct {
	sres_slot_limits_t cache;
	uint64_t cache_bytes;
	sres_slot_limits_t bandwidth;
	sres_slot_limits_t other;
	char *schemata;
} sres_given_t;

typedef struct {
	uint64_t time;
	sres_given_t *given;
} sres_limit_change_t;

/* How long the step ran under one ceiling. */
typedef struct {
	char *on; /* "cache" or "bandwidth" */
	char *limit;
	uint64_t milliseconds;
	char *cause;
} sres_ceiling_time_t;

typedef struct {
	sres_asked_t asked;
	sres_given_t *given; /* at the start; NULL without resctrl */
	bool enforced;
	SRES_VEC(sres_limit_change_t) changes;
	uint64_t change_count;
	uint64_t limited_milliseconds;
	SRES_VEC(sres_ceiling_time_t) ceilings;
	sres_moves_t moves;
	sres_names_t disturbances;
} sres_limits_use_t;

/* What the counters of the step's group show, in one domain or in all. */
typedef struct {
	int id; /* of that domain */
	uint64_t memory_bytes;
	bool memory_complete;
	uint64_t memory_remote_bytes;
	uint64_t memory_mean_bytes_per_second;
	uint64_t memory_peak_bytes_per_second;
	uint64_t cache_peak_bytes;
} sres_counted_t;

typedef SRES_VEC(sres_counted_t) sres_counted_domains_t;

typedef struct {
	uint64_t milliseconds; /* from the step's start to the point's end */
	uint64_t bytes_per_second;
	uint64_t cache_bytes;
} sres_timeline_point_t;

typedef struct {
	uint64_t memory_bytes;
	uint64_t cache_mean_bytes;
	bool complete;
	sres_domain_ids_t domains;
	uint64_t job_bytes;
	sres_domain_ids_t memory_domains;
} sres_neighbors_use_t;

typedef struct {
	sres_gpu_place_t place;
	int far; /* from all the step's CPUs: 1, 0, or -1 for unknown */
} sres_gpu_use_t;

typedef struct sres_usage {
	unsigned int version;
	uint64_t job;
	char *step;
	char *node;
	char *user;
	uint64_t uid;
	char *job_name;
	char *account;
	char *partition;
	char *qos;
	uint64_t array_job;
	uint64_t array_task;
	char *class;
	sres_bitset_t cpus;
	sres_limits_use_t limits;
	sres_names_t notices;
	sres_frequency_use_t *cpu_frequency; /* NULL if none was asked for */
	uint64_t start;
	uint64_t end;
	uint64_t elapsed_milliseconds;
	sres_counted_t total;
	sres_counted_domains_t domains;
	SRES_VEC(sres_timeline_point_t) timeline;
	sres_neighbors_use_t neighbors;
	uint64_t saturated_milliseconds;
	sres_ports_use_t infiniband;
	uint64_t domain_bandwidth_bytes_per_second;
	SRES_VEC(sres_gpu_use_t) gpus;
	sres_counted_domains_t memory_domains;
	uint64_t memory_bandwidth_bytes_per_second;
	uint64_t judged_milliseconds;
	uint64_t at_limit_milliseconds;
	uint64_t crowded_milliseconds;
	bool recovered;
	uint64_t energy_joules;
} sres_usage_t;

extern const sres_field_t sres_given_fields[];
extern const sres_field_t sres_limits_use_fields[];
extern const sres_field_t sres_usage_fields[];

/*
 * Adds what the step asked for and was granted to a record that has the meter's
 * figures. moves are those of its reservations, earlier ones included.
 */
extern void sres_usage_add_grant(sres_usage_t *usage,
				 const sres_request_t *request,
				 const sres_grant_t *grant,
				 const sres_hardware_t *hardware,
				 const sres_moves_t *moves);

/* Marks the figures of traffic as lower bounds. */
extern void sres_usage_mark_incomplete(sres_usage_t *usage);

/* The name may be NULL. A very long one is cut. */
extern void sres_usage_set_job_name(sres_usage_t *usage, const char *name);

/* The record as a line of the log, without a newline. The caller frees it. */
extern char *sres_usage_format(const sres_usage_t *usage);

/* The bytes that the ports received and sent. */
extern uint64_t sres_usage_fabric_bytes(const sres_usage_t *usage);

/* In limits_seen.c */

/* Sets the class's part, from a class that may be NULL. */
extern void sres_asked_set_class(sres_asked_t *asked,
				 const sres_class_t *class);

/* "private_cache=fair (job); max_bandwidth=30% (step)", or NULL. */
extern char *sres_asked_text(const sres_asked_t *asked);

/*
 * Describes the slots of a schemata that are set; the sets are as in a grant.
 * Returns NULL if values is NULL.
 */
extern sres_given_t *sres_given_make(const sres_hardware_t *hardware,
				     const uint64_t *values,
				     const sres_bitset_t *cpus,
				     const sres_bitset_t *private_slots,
				     const sres_domain_ids_t *whole_domains);
extern void sres_given_free(sres_given_t *given);

/*
 * "2 private ways (2MiB) in domain 0", or NULL if that is no limit at all.
 * given may be NULL. The caller frees the text.
 */
extern char *sres_given_text(const sres_given_t *given);

/* In report.c */

/*
 * Both end in a newline, and hold only printable ASCII besides. The caller
 * frees them. No line has more than 80 columns. The single line is for a step
 * of several nodes.
 */
extern char *sres_summary_block(const sres_usage_t *usage, bool utf8);
extern char *sres_summary_line(const sres_usage_t *usage);

#endif
