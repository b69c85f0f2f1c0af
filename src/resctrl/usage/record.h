/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The record of what one step used on one node, which feeds every output. */

#ifndef SRES_USAGE_RECORD_H
#define SRES_USAGE_RECORD_H

#include <sys/types.h>

#include "src/resctrl/model/claim.h"
#include "src/resctrl/usage/meter.h"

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

#endif
