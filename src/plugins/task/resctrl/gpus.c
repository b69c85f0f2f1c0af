/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A job's GPUs: where they are, and the default of their clocks. */

#include "src/plugins/task/resctrl/gpus.h"

#include "src/plugins/task/resctrl/messages.h"
#include "src/resctrl/ledger/gpu_map.h"
#include "src/resctrl/policy/frequency_spec.h"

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

static void _record(sres_context_t *context, const sres_gpus_t *gpus)
{
	const sres_bitset_t *cpus = &context->request.step_cpus;

	sres_vec_for_each (gpu, gpus) {
		json_object *entry = sres_gpu_to_json(context->gpus, gpu);
		bool far = sres_gpu_far(gpu, cpus);
		char *near, *own;

		sres_json_put(entry, "far",
			      sres_bitset_empty(&gpu->cpus) ?
				      NULL :
				      json_object_new_boolean(far));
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

	if (!sres_ledger_read("", &sres_gpu_map_records, conf->node_name, map,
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

extern void sres_gpus_gather(sres_context_t *context)
{
	const stepd_step_rec_t *slurm = context->slurm;
	allocation_t job = { .is_job = true }, step = { 0 };
	sres_gpu_map_t map = { 0 };
	sres_gpu_facts_t facts;
	sres_gpus_t gpus = { 0 };

	context->gpus = json_object_new_array();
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

extern void sres_gpus_default_clocks(sres_context_t *context)
{
	stepd_step_rec_t *slurm = context->slurm;
	const sres_class_t *class = context->request.class;
	const char *clocks = class ? class->gpu_freq : NULL;
	char *whole;

	/* See sres_gres_table_prepare(). */
	if (slurm->tres_freq && !*slurm->tres_freq)
		xfree(slurm->tres_freq);

	/* Slurm sets clocks for srun steps alone. */
	if (!clocks || slurm->tres_freq || _has_whole_job(slurm) ||
	    !sres_json_length(context->gpus) ||
	    !sres_context_may_start(context))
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
