/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A node's GPUs: where they are, and the clocks that they support. */

#ifndef SRES_GPU_GPU_H
#define SRES_GPU_GPU_H

#include "src/resctrl/config/clocks.h"
#include "src/resctrl/kernel/hardware.h"
#include "src/resctrl/state/ledger.h"
#include "src/resctrl/util/error.h"

/* GPUs of any make, and the CPUs that are near them. */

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
extern void sres_gpu_locate(sres_gpu_t *gpu);

/* Adds and locates every PCI GPU that has a driver, in PCI order. */
extern void sres_gpus_discover(sres_gpus_t *gpus);

/* Limits each GPU's CPUs to those that Slurm schedules; sets its sockets. */
extern void sres_gpus_mask(sres_gpus_t *gpus, const sres_bitset_t *scheduled,
			   const sres_hardware_t *hardware);

/* Adds the online CPUs apart from Intel's E-cores, as Slurm does by default. */
extern void sres_gpu_default_mask(const sres_hardware_t *hardware,
				  sres_bitset_t *scheduled);

/* The caller frees facts->cpus. */
extern void sres_gpus_facts(const sres_gpus_t *gpus,
			    const sres_bitset_t *scheduled,
			    sres_gpu_facts_t *facts);

/* A warning if Slurm and the kernel agree on none of its CPUs, or NULL. */
extern char *sres_gpu_contradiction(const sres_gpu_t *gpu);

/* Whether the CPUs near the GPU are known, and include none of these. */
extern bool sres_gpu_far(const sres_gpu_t *gpu, const sres_bitset_t *cpus);

extern void sres_gpus_free(sres_gpus_t *gpus);

/* A node's gpu GRES and their places, as its slurmd publishes them. */

/*
 * Only slurmd knows the Cores= of every GPU: a slurmstepd is told of them in
 * some releases and for some steps. So slurmd leaves them in the ledger, for
 * its steps and for sresctrl.
 */

typedef struct {
	sres_gpus_t gpus; /* by index */
	sres_bitset_t scheduled; /* the CPUs that slurmd schedules */
} sres_gpu_map_t;

/* Named <node>. Anybody can read them. A node without GPUs has none. */
extern const sres_record_kind_t sres_gpu_map_records;

extern void sres_gpu_map_free(sres_gpu_map_t *map);

/* A GPU as records and commands show it. What is unknown is NULL. */
typedef struct {
	uint64_t index; /* may be SRES_UNKNOWN */
	char *device;
	char *pci;
	char *name;
	char *cpus;
	char *sockets;
	char *cpus_from;
} sres_gpu_place_t;

extern const sres_field_t sres_gpu_place_fields[];

/* Free the result with its fields. */
extern sres_gpu_place_t sres_gpu_place(const sres_gpu_t *gpu);

/* The clocks that NVIDIA GPUs support, from NVML if it is installed. */

#define SRES_NVML_LIBRARY "libnvidia-ml.so.1"

typedef struct sres_nvml sres_nvml_t;

/* In MHz. Each memory clock has graphics clocks of its own, at least one. */
typedef struct {
	sres_clocks_t memory;
	sres_clocks_t *graphics;
} sres_gpu_clocks_t;

/* Loads and initializes the library. Returns NULL on failure. */
extern sres_nvml_t *sres_nvml_open(const char *library, sres_error_t *err);
extern void sres_nvml_close(sres_nvml_t *nvml);

/* Lists the clocks of the GPU at a PCI address. It fails if there are none. */
extern int sres_nvml_clocks(sres_nvml_t *nvml, const char *pci,
			    sres_gpu_clocks_t *clocks, sres_error_t *err);
extern void sres_gpu_clocks_free(sres_gpu_clocks_t *clocks);

#endif
