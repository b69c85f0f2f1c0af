/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A node's gpu GRES and their places, as its slurmd publishes them. */

#include "src/resctrl/ledger/gpu_map.h"

#include <errno.h>

#include "src/resctrl/ledger/ledger.h"

static void _put_set(json_object *object, const char *key,
		     const sres_bitset_t *set)
{
	if (sres_bitset_empty(set))
		sres_json_put(object, key, NULL);
	else
		sres_json_put_bitset(object, key, set);
}

extern json_object *sres_gpu_to_json(json_object *array, const sres_gpu_t *gpu)
{
	json_object *object = sres_json_put_object(array, NULL);
	const char *source = gpu->configured ? "gres" : "sysfs";

	sres_json_put(object, "index",
		      (gpu->index < 0) ? NULL :
					 json_object_new_int(gpu->index));
	sres_json_put_string(object, "device", gpu->device);
	sres_json_put_string(object, "pci", gpu->pci);
	sres_json_put_string(object, "name", gpu->name);
	_put_set(object, "cpus", &gpu->cpus);
	_put_set(object, "sockets", &gpu->sockets);
	sres_json_put_string(object, "cpus_from",
			     sres_bitset_empty(&gpu->cpus) ? NULL : source);
	return object;
}

static void _from_json(json_object *object, sres_gpu_t *gpu)
{
	gpu->device = sres_strdup(sres_json_get_string(object, "device", NULL));
	gpu->pci = sres_strdup(sres_json_get_string(object, "pci", NULL));
	gpu->name = sres_strdup(sres_json_get_string(object, "name", NULL));
	sres_json_get_bitset(object, "cpus", &gpu->cpus, NULL);
	sres_json_get_bitset(object, "sockets", &gpu->sockets, NULL);
	gpu->configured = sres_equal(
		sres_json_get_string(object, "cpus_from", NULL), "gres");
}

extern int sres_gpu_map_publish(const char *node, const sres_gpu_map_t *map,
				sres_error_t *err)
{
	json_object *record, *gpus;
	int rc, lock;

	if (!map->gpus.count) {
		sres_ledger_remove(SRES_RECORD_GPUS, node);
		return 0;
	}
	if ((lock = sres_ledger_lock(err)) < 0)
		return -1;
	record = json_object_new_object();
	sres_json_put_bitset(record, "scheduled", &map->scheduled);
	gpus = sres_json_put_array(record, "gpus");
	sres_vec_for_each (gpu, &map->gpus)
		sres_gpu_to_json(gpus, gpu);
	rc = sres_ledger_write(SRES_RECORD_GPUS, node, record, 0644, err);
	json_object_put(record);
	sres_ledger_unlock(lock);
	return rc;
}

extern int sres_gpu_map_read(const char *node, sres_gpu_map_t *map,
			     sres_error_t *err)
{
	json_object *gpus;
	json_object *record = sres_ledger_read(SRES_RECORD_GPUS, node, err);
	bool ok = true;

	*map = (sres_gpu_map_t) { 0 };
	if (!record)
		return -1;
	sres_json_get_bitset(record, "scheduled", &map->scheduled, &ok);
	gpus = sres_json_get(record, "gpus", json_type_array, &ok);
	for (size_t i = 0; i < sres_json_length(gpus); i++) {
		sres_gpu_t *gpu = sres_vec_push(&map->gpus);

		gpu->index = (int) i;
		_from_json(json_object_array_get_idx(gpus, i), gpu);
	}
	json_object_put(record);
	if (ok)
		return 0;
	sres_gpu_map_free(map);
	return sres_fail(err, EINVAL, "the record of %s's GPUs is damaged",
			 node);
}

extern void sres_gpu_map_free(sres_gpu_map_t *map)
{
	sres_gpus_free(&map->gpus);
	sres_bitset_free(&map->scheduled);
}
