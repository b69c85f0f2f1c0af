/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The identity of a step on a host, and the names that are made from it. */

#ifndef SRES_MODEL_STEP_ID_H
#define SRES_MODEL_STEP_ID_H

#include "src/resctrl/base/fields.h"

#define SRES_STEP_EXTERN "extern"

typedef struct {
	char *node; /* a host can have several slurmd */
	uint32_t job;
	char *step; /* "0", "0+1", "batch", ...; no spaces, dots or slashes */
} sres_step_id_t;

extern const sres_field_t sres_step_id_fields[];

/* <node>.<job> and <node>.<job>.<step>. The caller frees them. */
extern char *sres_job_name(const char *node, uint32_t job);
extern char *sres_step_name(const sres_step_id_t *id);

/* The reverse of sres_step_name(). Returns false for any other text. */
extern bool sres_step_name_parse(const char *name, sres_step_id_t *id);

/* The <step> of a step's name if it belongs to the named job, or else NULL. */
extern const char *sres_step_in_job(const char *name, const char *job_name);

#endif
