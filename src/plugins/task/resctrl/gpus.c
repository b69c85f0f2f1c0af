/* SPDX-License-Identifier: GPL-2.0-or-later */
/* GPUs: where the node's are, which a job has, and their default clocks. */

#include "src/plugins/task/resctrl/hooks.h"

#include "src/plugins/task/resctrl/slurm_calls.h"
#include "src/resctrl/config/clocks.h"
#include "src/resctrl/gpu/gpu.h"
#include "src/resctrl/usage/record.h"

/* In slurmd: where the node's GPUs are. */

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

static int _unpack_record(buf_t *buffer, sres_gpus_t *gpus)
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
static int _read_records(sres_gpus_t *gpus)
{
	buf_t *buffer = init_buf(BUFFER_SIZE);
	uint16_t version, count = 0;
	int rc = gres_node_config_pack(buffer);
	uint32_t end = get_buf_offset(buffer);

	set_buf_offset(buffer, 0);
	rc = rc || unpack16(&version, buffer) || unpack16(&count, buffer);
	while (!rc && count--)
		rc = _unpack_record(buffer, gpus);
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
		sres_gpu_locate(gpu);

	/* Slurm's cores leave out the E-cores, unless allow_ecores is set. */
	sres_topology_read(&hardware);
	if (!sres_read_cores(cores, &map->scheduled))
		sres_bitset_or(&map->scheduled, &hardware.cpus);
	sres_gpus_mask(&map->gpus, &map->scheduled, &hardware);
	sres_hardware_free(&hardware);
	free(cores);
}

static void _check_place(const sres_gpu_t *gpu)
{
	char *contradiction = sres_gpu_contradiction(gpu);

	if (contradiction)
		error(SRES_LOG_PREFIX "%s", contradiction);
	else if (sres_bitset_empty(&gpu->cpus))
		info(SRES_LOG_PREFIX
		     "the place of GPU %d is unknown, so it counts on every socket; give it Cores= in gres.conf",
		     gpu->index);
	free(contradiction);
}

static void _publish_map(void)
{
	sres_gpu_map_t map = { 0 };
	sres_error_t err;

	if (_read_records(&map.gpus)) {
		error(SRES_LOG_PREFIX
		      "cannot read this release's GRES records, so each GPU counts on every socket");
		sres_gpu_map_free(&map);
	}
	if ((has_gpus = map.gpus.count))
		_locate(&map);
	sres_vec_for_each (gpu, &map.gpus)
		_check_place(gpu);
	if (!has_gpus)
		sres_ledger_remove(&sres_gpu_map_records, conf->node_name);
	else if (sres_ledger_write(&sres_gpu_map_records, conf->node_name, &map,
				   NULL, &err))
		error(SRES_LOG_PREFIX "%s", err.text);
	sres_gpu_map_free(&map);
}

/* Has slurmd send a step what it needs for a default --gpu-freq. */
static void _prepare_request(launch_tasks_request_msg_t *request)
{
	if (has_gpus && SRES_GPU_PLUGIN_NEEDS_REQUEST && !request->tres_freq)
		request->tres_freq = xstrdup("");
}

/* A job's GPUs: where they are, and the default of their clocks. */

/* What a GRES list, which Slurm has cut down to this node, holds of GPUs. */
typedef struct {
	bool is_job;
	sres_bitset_t indexes;
	uint64_t unnamed; /* counted, but without a device */
	struct xlist *shared; /* its shard and MPS entries */
} allocation_t;

static void _add_whole(allocation_t *allocation, bitstr_t **bits,
		       const uint64_t *counts)
{
	if (!bits || !bits[0]) {
		allocation->unnamed += counts ? counts[0] : 0;
		return;
	}
	for (int i = 0; i < SRES_MIN(bit_size(bits[0]), SRES_BITSET_LIMIT); i++)
		if (bit_test(bits[0], i))
			sres_bitset_add(&allocation->indexes, i);
}

static int _add_entry(void *item, void *arg)
{
	gres_state_t *entry = item;
	const gres_job_state_t *job = entry->gres_data;
	const gres_step_state_t *step = entry->gres_data;
	allocation_t *allocation = arg;

	if ((entry->plugin_id == gres_build_id("shard")) ||
	    (entry->plugin_id == gres_build_id("mps")))
		list_append(allocation->shared, entry);
	else if (entry->plugin_id != gres_build_id("gpu"))
		return 0;
	else if (allocation->is_job)
		_add_whole(allocation, job->gres_bit_alloc,
			   job->gres_cnt_node_alloc);
	else
		_add_whole(allocation, step->gres_bit_alloc,
			   step->gres_cnt_node_alloc);
	return 0;
}

static int _add_device(void *item, void *arg)
{
	const gres_device_t *device = item;

	if (device->alloc)
		sres_bitset_add(arg, device->index);
	return 0;
}

static void _read_list(struct xlist *list, allocation_t *allocation)
{
	struct xlist *devices = NULL;

	if (!list)
		return;
	allocation->shared = list_create(NULL);
	list_for_each(list, _add_entry, allocation);

	/* Their bits count only the GPUs that are shared, so go by device. */
	if (list_count(allocation->shared))
		devices = sres_gres_devices(allocation->shared,
					    allocation->is_job);
	if (devices) {
		list_for_each(devices, _add_device, &allocation->indexes);
		list_destroy(devices);
	}
	list_destroy(allocation->shared);
}

/* The GPUs borrow from the map: release them with sres_vec_free(). */
static void _pick(const sres_gpu_map_t *map, const allocation_t *allocation,
		  sres_gpus_t *gpus)
{
	sres_bitset_for_each (index, &allocation->indexes)
		*sres_vec_push(gpus) = ((size_t) index < map->gpus.count) ?
					       map->gpus.at[index] :
					       (sres_gpu_t) { .index = index };
	for (int i = 0; i < (int) SRES_MIN(allocation->unnamed, UINT8_MAX); i++)
		sres_vec_push(gpus)->index = -1;
}

/* It has only the step's GPUs. */
static sres_usage_t gpus_used;

static void _record(sres_context_t *context, const sres_gpus_t *gpus)
{
	const sres_bitset_t *cpus = &context->request.step_cpus;

	sres_vec_for_each (gpu, gpus) {

		bool far = sres_gpu_far(gpu, cpus);
		char *near, *own;

		*sres_vec_push(&gpus_used.gpus) = (sres_gpu_use_t) {
			sres_gpu_place(gpu),
			sres_bitset_empty(&gpu->cpus) ? -1 : far
		};
		if (!far)
			continue;
		near = sres_bitset_format(&gpu->cpus);
		own = sres_bitset_format(cpus);
		sres_notice(
			&context->notices, SRES_NOTICE_INFO,
			"the step's CPUs (%s) are all far from GPU %d, which is near CPUs %s",
			own, gpu->index, near);
		free(near);
		free(own);
	}
}

static void _load_map(sres_gpu_map_t *map)
{
	sres_error_t err;

	if (!sres_ledger_read(&sres_gpu_map_records, conf->node_name, map,
			      &err))
		return;
	info(SRES_LOG_PREFIX "each GPU counts on every socket: %s", err.text);
	for (int cpu = 0; cpu < conf->block_map_size; cpu++)
		sres_bitset_add(&map->scheduled, cpu);
}

/* Such a step has all of the job's GRES, and no list of its own. */
static bool _has_whole_job(const stepd_step_rec_t *slurm)
{
	return slurm->batch || (slurm->step_id.step_id == SLURM_EXTERN_CONT) ||
	       (slurm->step_id.step_id == SLURM_INTERACTIVE_STEP) ||
	       sres_is_external_launcher(slurm);
}

static void _gather_facts(sres_context_t *context)
{
	const stepd_step_rec_t *slurm = context->slurm;
	allocation_t job = { .is_job = true }, step = { 0 };
	sres_gpu_map_t map = { 0 };
	sres_gpu_facts_t facts;
	sres_gpus_t gpus = { 0 };

	_read_list(slurm->job_gres_list, &job);
	if (sres_bitset_empty(&job.indexes) && !job.unnamed)
		return;

	_load_map(&map);
	_pick(&map, &job, &gpus);
	sres_gpus_facts(&gpus, &map.scheduled, &facts);
	context->facts.gpus = facts.count;
	context->facts.gpus_per_socket = facts.most_per_socket;
	context->request.gpu_cpus = facts.cpus;

	if (!_has_whole_job(slurm)) {
		sres_vec_free(&gpus);
		_read_list(slurm->step_gres_list, &step);
		_pick(&map, &step, &gpus);
	}
	_record(context, &gpus);

	sres_vec_free(&gpus);
	sres_gpu_map_free(&map);
	sres_bitset_free(&job.indexes);
	sres_bitset_free(&step.indexes);
}

/* Makes the class's gpu_freq the step's --gpu-freq, if it has none. */
static void _default_clocks(sres_context_t *context)
{
	stepd_step_rec_t *slurm = context->slurm;
	const sres_class_t *class = context->request.class;
	const char *clocks = class ? class->gpu_freq : NULL;
	char *whole;

	/* See _prepare_request(). */
	if (slurm->tres_freq && !*slurm->tres_freq)
		xfree(slurm->tres_freq);

	/* Slurm sets clocks for srun steps alone. */
	if (!clocks || slurm->tres_freq || _has_whole_job(slurm) ||
	    !gpus_used.gpus.count || !sres_context_may_start(context))
		return;
	if (!context->step.grant.enforced) {
		sres_notice(
			&context->notices, SRES_NOTICE_INFO,
			"the class's gpu_freq %s is not set, since classes are not enforced",
			clocks);
		return;
	}
	whole = sres_gpu_freq_complete(clocks, slurm_conf.gpu_freq_def);
	slurm->tres_freq = xstrdup_printf("gpu:%s", whole);
	sres_notice(&context->notices, SRES_NOTICE_INFO,
		    "the class gives the step --gpu-freq=%s", whole);
	free(whole);
}

static void _describe(sres_usage_t *usage)
{
	sres_vec_for_each (gpu, &gpus_used.gpus) {
		sres_gpu_use_t *copy = sres_vec_push(&usage->gpus);

		*copy = *gpu;
		sres_fields_duplicate(sres_gpu_place_fields, &copy->place);
	}
}

static void _forget(void)
{
	sres_fields_free(sres_usage_fields, &gpus_used);
}

const sres_feature_t sres_gpu_feature = {
	.slurmd_started = _publish_map,
	.launch_request = _prepare_request,
	.gather_facts = _gather_facts,
	.begin = _default_clocks,
	.describe = _describe,
	.after_end = _forget,
};
