/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The JSON of the ledger's records for nodes, jobs and steps. */

#ifndef SRES_RUNTIME_RECORDS_H
#define SRES_RUNTIME_RECORDS_H

#include "src/resctrl/base/json.h"
#include "src/resctrl/model/claim.h"
#include "src/resctrl/model/request.h"

/* <node>.<job> and <node>.<job>.<step>. The caller frees them. */
extern char *sres_job_record_name(const char *node, uint32_t job_id);
extern char *sres_step_record_name(const char *node, uint32_t job_id,
				   const char *step);

extern json_object *sres_policy_encode(const sres_policy_t *policy);
extern json_object *sres_job_encode(const sres_job_t *job);

/* Decoders give false for a malformed record, and then leave all zeros. */
extern bool sres_policy_decode(json_object *record, sres_policy_t *policy);
extern bool sres_job_decode(json_object *record, sres_job_t *job);

/* Reads a job from the ledger, with no lock; false if it is not there. */
extern bool sres_job_peek(const char *node, uint32_t job_id, sres_job_t *job);

/*
 * A step's record says where it runs, for whom, and what it asked for. No plan
 * depends on it, so it is read member by member where it is needed.
 */
extern json_object *sres_step_encode(const sres_request_t *request,
				     const sres_grant_t *grant, uint32_t uid);

#endif
