/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The hardware and a job as flat bytes. */

#ifndef SRES_MODEL_PACKED_H
#define SRES_MODEL_PACKED_H

#include "src/resctrl/base/pack.h"
#include "src/resctrl/model/claim.h"

/* Raise it when a member of any structure in these two changes its meaning. */
#define SRES_PACKED_FORMAT 2

/* Differs between builds that cannot read each other's. The caller frees it. */
extern char *sres_packed_layout(void);

extern void sres_pack_hardware(sres_pack_t *pack, sres_hardware_t *hardware);
extern void sres_pack_job(sres_pack_t *pack, sres_job_t *job);

#endif
