/* SPDX-License-Identifier: GPL-2.0-or-later */
/* GPUs of any make, the CPUs near them, and the map that slurmd publishes. */

#include "src/resctrl/gpu/gpu.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "src/resctrl/util/file.h"

/* GPUs of any make, and the CPUs that are near them. */

#define NVIDIA_DEVICE "/dev/nvidia"
#define NVIDIA_DIR "/proc/driver/nvidia/gpus"
#define DRM_DEVICE "/dev/dri/"
#define DRM_DIR "/sys/class/drm"
#define PCI_DIR "/sys/bus/pci/devices"

static void _free_gpu(sres_gpu_t *gpu)
{
	free(gpu->device);
	free(gpu->pci);
	free(gpu->name);
	sres_bitset_free(&gpu->cpus);
	sres_bitset_free(&gpu->sockets);
}

/* Whether the path is /dev/nvidia and a number. */
static bool _is_nvidia_device(const char *path)
{
	uint64_t minor;

	return sres_starts_with(path, NVIDIA_DEVICE) &&
	       sres_parse_u64(path + strlen(NVIDIA_DEVICE), 10, &minor);
}

extern bool sres_gpu_is_device(const char *path)
{
	return _is_nvidia_device(path) || sres_starts_with(path, DRM_DEVICE);
}

/*
 * Returns the rest of the line that begins with key, or NULL. The caller frees
 * it. The lines look like this:
 *
 *	Model: 		 NVIDIA H100 80GB HBM3
 *	PCI_SLOT_NAME=0000:c1:00.0
 */
static char *_value_after_key(const char *text, const char *key)
{
	while (text && !sres_starts_with(text, key))
		if ((text = strchr(text, '\n')))
			text++;
	if (!text)
		return NULL;
	text += strlen(key);
	text += strspn(text, " \t");
	return sres_strndup(text, strcspn(text, "\n"));
}

/* Turns "NVIDIA H100" into nvidia_h100. Frees model, which may be NULL. */
static void _set_name(sres_gpu_t *gpu, char *model)
{
	if (model && !gpu->name && *sres_trim(model)) {
		gpu->name = sres_strdup(sres_trim(model));
		for (char *c = gpu->name; *c; c++)
			*c = (char) ((*c == ' ') ? '_' :
						   tolower((unsigned char) *c));
	}
	free(model);
}

static void _set_cpus(sres_gpu_t *gpu)
{
	if (gpu->pci && !gpu->configured)
		sres_file_read_bitset(&gpu->cpus, NULL,
				      PCI_DIR "/%s/local_cpulist", gpu->pci);
}

/* NVIDIA's device files have no entry in sysfs; only procfs links the two. */
static void _discover_nvidia(sres_gpus_t *gpus)
{
	sres_names_t addresses = { 0 };

	sres_dir_list(&addresses, SRES_DIR_SUBDIRS, NULL, NVIDIA_DIR);
	sres_vec_for_each (pci, &addresses) {
		char *text = sres_file_read(NULL, NVIDIA_DIR "/%s/information",
					    *pci);
		char *minor = _value_after_key(text, "Device Minor:");

		if (minor) {
			sres_gpu_t *gpu = sres_vec_push(gpus);

			gpu->index = -1;
			gpu->device = sres_format(NVIDIA_DEVICE "%s",
						  sres_trim(minor));
			gpu->pci = sres_strdup(*pci);
			_set_name(gpu, _value_after_key(text, "Model:"));
			_set_cpus(gpu);
		}
		free(minor);
		free(text);
	}
	sres_names_free(&addresses);
}

static void _locate_nvidia(sres_gpu_t *gpu)
{
	sres_gpus_t all = { 0 };

	_discover_nvidia(&all);
	sres_vec_for_each (found, &all) {
		if (sres_equal(found->device, gpu->device)) {
			sres_replace(&gpu->pci, found->pci);
			_set_name(gpu, sres_strdup(found->name));
		}
	}
	sres_gpus_free(&all);
}

static void _locate_drm(const char *node, sres_gpu_t *gpu)
{
	/* On older kernels, the PCI device is the parent of a virtio device. */
	static const char *const parents[] = { "device", "device/.." };

	for (size_t i = 0; !gpu->pci && (i < SRES_COUNT(parents)); i++) {
		char *text = sres_file_read(NULL, DRM_DIR "/%s/%s/uevent", node,
					    parents[i]);

		gpu->pci = _value_after_key(text, "PCI_SLOT_NAME=");
		free(text);
	}
	_set_name(gpu, sres_file_read(NULL, DRM_DIR "/%s/device/product_name",
				      node));
}

extern void sres_gpu_locate(sres_gpu_t *gpu)
{
	char *path, *real;

	if (!gpu->device)
		return;
	if (_is_nvidia_device(gpu->device)) {
		_locate_nvidia(gpu);
	} else if (sres_starts_with(gpu->device, DRM_DEVICE)) {
		/* It may be one of the links in /dev/dri/by-path. */
		path = sres_path("%s", gpu->device);
		real = realpath(path, NULL);
		_locate_drm(strrchr(real ? real : path, '/') + 1, gpu);
		free(real);
		free(path);
	}
	_set_cpus(gpu);
}

static bool _has_pci(const sres_gpus_t *gpus, const char *pci)
{
	sres_vec_for_each (gpu, gpus)
		if (sres_equal(gpu->pci, pci))
			return true;
	return false;
}

static int _compare_pci(const void *a, const void *b)
{
	const sres_gpu_t *x = a, *y = b;

	return strcmp(x->pci, y->pci);
}

extern void sres_gpus_discover(sres_gpus_t *gpus)
{
	sres_names_t nodes = { 0 };

	_discover_nvidia(gpus);
	sres_dir_list(&nodes, SRES_DIR_SUBDIRS, NULL, DRM_DIR);
	sres_vec_for_each (node, &nodes) {
		sres_gpu_t gpu = { .index = -1 };

		if (!sres_starts_with(*node, "renderD"))
			continue;
		gpu.device = sres_format(DRM_DEVICE "%s", *node);
		sres_gpu_locate(&gpu);
		/*
		 * amdgpu keeps spare nodes for partitions, on no bus. An NVIDIA
		 * GPU that is listed may have a render node too.
		 */
		if (!gpu.pci || _has_pci(gpus, gpu.pci))
			_free_gpu(&gpu);
		else
			*sres_vec_push(gpus) = gpu;
	}
	sres_names_free(&nodes);
	if (gpus->count)
		qsort(gpus->at, gpus->count, sizeof(*gpus->at), _compare_pci);
}

extern void sres_gpus_mask(sres_gpus_t *gpus, const sres_bitset_t *scheduled,
			   const sres_hardware_t *hardware)
{
	sres_vec_for_each (gpu, gpus) {
		sres_bitset_and(&gpu->cpus, scheduled);
		sres_bitset_free(&gpu->sockets);
		for (size_t i = 0; i < hardware->sockets.count; i++)
			if (sres_bitset_overlap(&gpu->cpus,
						&hardware->sockets.at[i]))
				sres_bitset_add(&gpu->sockets, (int) i);
	}
}

extern void sres_gpu_default_mask(const sres_hardware_t *hardware,
				  sres_bitset_t *scheduled)
{
	sres_bitset_t performance = { 0 };

	/* This file lists the P-cores. Only hybrid processors have it. */
	sres_file_read_bitset(&performance, NULL, "/sys/devices/cpu_core/cpus");
	sres_bitset_or(scheduled, &hardware->cpus);
	if (!sres_bitset_empty(&performance))
		sres_bitset_and(scheduled, &performance);
	sres_bitset_free(&performance);
}

static int _count_on_socket(const sres_gpus_t *gpus, int socket)
{
	int count = 0;

	sres_vec_for_each (gpu, gpus)
		count += sres_bitset_empty(&gpu->sockets) ||
			 sres_bitset_has(&gpu->sockets, socket);
	return count;
}

extern void sres_gpus_facts(const sres_gpus_t *gpus,
			    const sres_bitset_t *scheduled,
			    sres_gpu_facts_t *facts)
{
	sres_bitset_t sockets = { 0 };

	*facts = (sres_gpu_facts_t) { .count = (int) gpus->count };
	sres_bitset_add(&sockets, 0);
	sres_vec_for_each (gpu, gpus) {
		bool unknown = sres_bitset_empty(&gpu->cpus);

		sres_bitset_or(&facts->cpus, unknown ? scheduled : &gpu->cpus);
		sres_bitset_or(&sockets, &gpu->sockets);
	}
	sres_bitset_for_each (socket, &sockets)
		facts->most_per_socket = SRES_MAX(
			facts->most_per_socket, _count_on_socket(gpus, socket));
	sres_bitset_free(&sockets);
}

extern char *sres_gpu_contradiction(const sres_gpu_t *gpu)
{
	sres_gpu_t found = { .pci = gpu->pci };
	char *text = NULL;

	if (gpu->configured && !sres_bitset_empty(&gpu->cpus))
		_set_cpus(&found);
	if (sres_gpu_far(&found, &gpu->cpus)) {
		char *given = sres_bitset_format(&gpu->cpus);
		char *near = sres_bitset_format(&found.cpus);

		text = sres_format(
			"Cores= in gres.conf puts GPU %d near CPUs %s, but the kernel has it near CPUs %s",
			gpu->index, given, near);
		free(given);
		free(near);
	}
	sres_bitset_free(&found.cpus);
	return text;
}

extern bool sres_gpu_far(const sres_gpu_t *gpu, const sres_bitset_t *cpus)
{
	return !sres_bitset_empty(&gpu->cpus) &&
	       !sres_bitset_overlap(&gpu->cpus, cpus);
}

extern void sres_gpus_free(sres_gpus_t *gpus)
{
	sres_vec_for_each (gpu, gpus)
		_free_gpu(gpu);
	sres_vec_free(gpus);
}

/* A node's gpu GRES and their places, as its slurmd publishes them. */

static const char *const sources[] = { "sysfs", "gres", NULL };

const sres_field_t sres_gpu_place_fields[] = {
	SRES_PUBLIC(sres_gpu_place_t, index, FIGURE),
	SRES_PUBLIC(sres_gpu_place_t, device, TEXT),
	SRES_PUBLIC(sres_gpu_place_t, pci, TEXT),
	SRES_PUBLIC(sres_gpu_place_t, name, TEXT),
	SRES_PUBLIC(sres_gpu_place_t, cpus, TEXT),
	SRES_PUBLIC(sres_gpu_place_t, sockets, TEXT),
	SRES_PUBLIC(sres_gpu_place_t, cpus_from, TEXT),
	{ 0 },
};

extern sres_gpu_place_t sres_gpu_place(const sres_gpu_t *gpu)
{
	sres_gpu_place_t place = {
		.index =
			(gpu->index < 0) ? SRES_UNKNOWN : (uint64_t) gpu->index,
		.device = sres_strdup(gpu->device),
		.pci = sres_strdup(gpu->pci),
		.name = sres_strdup(gpu->name),
	};

	if (!sres_bitset_empty(&gpu->cpus)) {
		place.cpus = sres_bitset_format(&gpu->cpus);
		place.cpus_from = sres_strdup(sources[gpu->configured]);
	}
	if (!sres_bitset_empty(&gpu->sockets))
		place.sockets = sres_bitset_format(&gpu->sockets);
	return place;
}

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
