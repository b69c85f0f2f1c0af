/* SPDX-License-Identifier: GPL-2.0-or-later */
/* GPUs of any make, and the CPUs that are near them. */

#ifndef SRES_NODE_GPU_COMMON_H
#define SRES_NODE_GPU_COMMON_H

#include "src/resctrl/model/hardware.h"

typedef struct {
	int index; /* among the node's gpu GRES; -1 if that is not known */
	char *device; /* /dev/nvidia0 or /dev/dri/renderD128; may be NULL */
	char *pci; /* 0000:3b:00.0; may be NULL */
	char *name; /* as Slurm spells a GRES type; may be NULL */
	sres_bitset_t cpus; /* those near it; empty if unknown */
	sres_bitset_t sockets; /* of those CPUs, counted from 0 */
	bool configured; /* the CPUs come from Slurm, not from sysfs */
} sres_gpu_t;

typedef SRES_VEC(sres_gpu_t) sres_gpus_t;

/* A summary of a job's GPUs, for class rules and only_on_sockets_with. */
typedef struct {
	int count;
	int most_per_socket; /* a GPU without sockets counts on each one */
	sres_bitset_t cpus; /* near any of them; all CPUs if one is unknown */
} sres_gpu_facts_t;

/* Whether a path is that of an NVIDIA GPU or a DRM node. */
extern bool sres_gpu_is_device(const char *path);

/* Sets the PCI address, name and CPUs of a device, if the kernel has them. */
extern void sres_gpu_locate(const char *root, sres_gpu_t *gpu);

/* Adds and locates every PCI GPU that has a driver, in PCI order. */
extern void sres_gpus_discover(const char *root, sres_gpus_t *gpus);

/* Limits each GPU's CPUs to those that Slurm schedules; sets its sockets. */
extern void sres_gpus_mask(sres_gpus_t *gpus, const sres_bitset_t *scheduled,
			   const sres_hardware_t *hardware);

/* Adds the online CPUs apart from Intel's E-cores, as Slurm does by default. */
extern void sres_gpu_default_mask(const char *root,
				  const sres_hardware_t *hardware,
				  sres_bitset_t *scheduled);

/* The caller frees facts->cpus. */
extern void sres_gpus_facts(const sres_gpus_t *gpus,
			    const sres_bitset_t *scheduled,
			    sres_gpu_facts_t *facts);

/* A warning if Slurm and the kernel agree on none of its CPUs, or NULL. */
extern char *sres_gpu_contradiction(const char *root, const sres_gpu_t *gpu);

/* Whether the CPUs near the GPU are known, and include none of these. */
extern bool sres_gpu_far(const sres_gpu_t *gpu, const sres_bitset_t *cpus);

extern void sres_gpus_free(sres_gpus_t *gpus);

#endif
