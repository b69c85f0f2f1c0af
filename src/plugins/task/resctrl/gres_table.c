/* SPDX-License-Identifier: GPL-2.0-or-later */
/* In slurmd: the node's GRES: where its GPUs are, and how many of ours it has.
 */

#include "src/plugins/task/resctrl/gres_table.h"

#include "src/plugins/task/resctrl/compat.h"
#include "src/plugins/task/resctrl/cores.h"
#include "src/plugins/task/resctrl/messages.h"
#include "src/resctrl/ledger/gpu_map.h"
#include "src/resctrl/model/gres.h"
#include "src/resctrl/node/topology.h"

#define BUFFER_SIZE 1024
#define MOST_GPUS 1024 /* as in Slurm */

static bool has_gpus;

/* The strings of a record, in their order. */
enum {
	CORES,
	LINKS,
	NAME,
	TYPE,
	UNIQUE_ID,
	STRINGS
};

static int _unpack_record(buf_t *buffer, sres_gpus_t *gpus,
			  sres_gres_counts_t *ours)
{
	char *strings[STRINGS] = { 0 };
	uint64_t count = 0;
	uint32_t unused;
	int rc = unpack32(&unused, buffer) || unpack64(&count, buffer);

	/* The node's CPU count, the flags, and the plugin's id */
	for (int i = 0; !rc && (i < 3); i++)
		rc = unpack32(&unused, buffer);
	for (int i = 0; !rc && (i < STRINGS); i++)
		rc = unpackstr_xmalloc_chooser(&strings[i], &unused, buffer);

	if (sres_equal(strings[NAME], SRES_GRES_LLC))
		ours->llc += count;
	if (sres_equal(strings[NAME], SRES_GRES_MEMBW))
		ours->membw += count;
	while (!rc && sres_equal(strings[NAME], "gpu") && count-- &&
	       (gpus->count < MOST_GPUS)) {
		sres_gpu_t *gpu = sres_vec_push(gpus);

		gpu->index = (int) gpus->count - 1;
		gpu->name = sres_strdup(strings[TYPE]);
		gpu->configured = sres_read_cores(strings[CORES], &gpu->cpus);
	}
	for (int i = 0; i < STRINGS; i++)
		xfree(strings[i]);
	return rc;
}

/*
 * Slurm keeps the merged gres.conf and AutoDetect records to itself, but packs
 * them for slurmctld in a form that is the same from 22.05 to 26.05.
 */
static int _read_records(sres_gpus_t *gpus, sres_gres_counts_t *ours)
{
	buf_t *buffer = init_buf(BUFFER_SIZE);
	uint16_t version, count = 0;
	int rc = gres_node_config_pack(buffer);
	uint32_t end = get_buf_offset(buffer);

	set_buf_offset(buffer, 0);
	rc = rc || unpack16(&version, buffer) || unpack16(&count, buffer);
	while (!rc && count--)
		rc = _unpack_record(buffer, gpus, ours);
	rc = rc || (get_buf_offset(buffer) != end);
	free_buf(buffer);
	return rc;
}

/* The list has the devices of every GRES, each kind counting from 0. */
static int _note_device(void *item, void *arg)
{
	const gres_device_t *device = item;
	sres_gpus_t *gpus = arg;

	if (sres_gpu_is_device(device->path) &&
	    ((size_t) device->index < gpus->count) &&
	    !gpus->at[device->index].device)
		gpus->at[device->index].device = sres_strdup(device->path);
	return 0;
}

static void _locate(sres_gpu_map_t *map)
{
	struct xlist *devices = sres_gres_devices(NULL, true);
	char *cores = sres_format("0-%d", (conf->sockets * conf->cores) - 1);
	sres_hardware_t hardware = { 0 };

	if (devices) {
		list_for_each(devices, _note_device, &map->gpus);
		list_destroy(devices);
	}
	sres_vec_for_each (gpu, &map->gpus)
		sres_gpu_locate("", gpu);

	/* Slurm's cores leave out the E-cores, unless allow_ecores is set. */
	sres_topology_read("", &hardware);
	if (!sres_read_cores(cores, &map->scheduled))
		sres_bitset_or(&map->scheduled, &hardware.cpus);
	sres_gpus_mask(&map->gpus, &map->scheduled, &hardware);
	sres_hardware_free(&hardware);
	free(cores);
}

static void _check_place(const sres_gpu_t *gpu)
{
	char *contradiction = sres_gpu_contradiction("", gpu);

	if (contradiction)
		error(SRES_LOG_PREFIX "%s", contradiction);
	else if (sres_bitset_empty(&gpu->cpus))
		info(SRES_LOG_PREFIX
		     "the place of GPU %d is unknown, so it counts on every socket; give it Cores= in gres.conf",
		     gpu->index);
	free(contradiction);
}

extern void sres_gres_table_publish(void)
{
	sres_gpu_map_t map = { 0 };
	sres_gres_counts_t ours = { 0 };
	sres_error_t err;

	if (_read_records(&map.gpus, &ours)) {
		error(SRES_LOG_PREFIX
		      "cannot read this release's GRES records, so each GPU counts on every socket");
		sres_gpu_map_free(&map);
	}
	if ((has_gpus = map.gpus.count))
		_locate(&map);
	sres_vec_for_each (gpu, &map.gpus)
		_check_place(gpu);
	if (!has_gpus)
		sres_ledger_remove("", &sres_gpu_map_records, conf->node_name);
	else if (sres_ledger_write("", &sres_gpu_map_records, conf->node_name,
				   &map, NULL, &err))
		error(SRES_LOG_PREFIX "%s", err.text);
	sres_gpu_map_free(&map);
}

extern sres_gres_counts_t sres_gres_table_counts(void)
{
	sres_gres_counts_t ours = { 0 };
	sres_gpu_map_t map = { 0 };

	if (!_read_records(&map.gpus, &ours) && (ours.llc || ours.membw))
		ours.sockets = conf->sockets;
	sres_gpu_map_free(&map);
	return ours;
}

extern void sres_gres_table_prepare(launch_tasks_request_msg_t *request)
{
	if (has_gpus && SRES_GPU_PLUGIN_NEEDS_REQUEST && !request->tres_freq)
		request->tres_freq = xstrdup("");
}
