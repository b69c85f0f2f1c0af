/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A node's gpu GRES and their places, as its slurmd publishes them. */

#include "src/resctrl/ledger/gpu_map.h"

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

static const char *const sources[] = { "sysfs", "gres", NULL };

static const sres_field_t gpu_fields[] = {
	SRES_FIELD(sres_gpu_t, device, TEXT),
	SRES_FIELD(sres_gpu_t, pci, TEXT),
	SRES_FIELD(sres_gpu_t, name, TEXT),
	SRES_FIELD(sres_gpu_t, cpus, BITSET),
	SRES_FIELD(sres_gpu_t, sockets, BITSET),
	SRES_FIELD_AS("cpus_from", sres_gpu_t, configured, ENUM,
		      .words = sources),
	{ 0 },
};

static const sres_field_t map_fields[] = {
	SRES_FIELD(sres_gpu_map_t, scheduled, BITSET, .required = true),
	SRES_VEC_FIELD(sres_gpu_map_t, gpus, STRUCT, .fields = gpu_fields,
		       .required = true),
	{ 0 },
};

static bool _number_gpus(void *record)
{
	sres_gpu_map_t *map = record;

	sres_vec_for_each (gpu, &map->gpus)
		gpu->index = (int) (gpu - map->gpus.at);
	return true;
}

const sres_record_kind_t sres_gpu_map_records = {
	.directory = "gpus",
	.mode = 0644,
	.fields = map_fields,
	.finish = _number_gpus,
	.lasting = true,
};

extern void sres_gpu_map_free(sres_gpu_map_t *map)
{
	sres_fields_free(map_fields, map);
}
