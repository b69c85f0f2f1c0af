/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A node's gpu GRES and their places, as its slurmd publishes them. */

#ifndef SRES_LEDGER_GPU_MAP_H
#define SRES_LEDGER_GPU_MAP_H

/*
 * Only slurmd knows the Cores= of every GPU: a slurmstepd is told of them in
 * some releases and for some steps. So slurmd leaves them in the ledger, for
 * its steps and for sresctrl.
 */

#include "src/resctrl/base/json.h"
#include "src/resctrl/ledger/ledger.h"
#include "src/resctrl/node/gpu_common.h"

typedef struct {
	sres_gpus_t gpus; /* by index */
	sres_bitset_t scheduled; /* the CPUs that slurmd schedules */
} sres_gpu_map_t;

/* Named <node>. Anybody can read them. A node without GPUs has none. */
extern const sres_record_kind_t sres_gpu_map_records;

extern void sres_gpu_map_free(sres_gpu_map_t *map);

/* Appends a GPU to an array, and returns its object. Unknown is null. */
extern json_object *sres_gpu_to_json(json_object *array, const sres_gpu_t *gpu);

#endif
