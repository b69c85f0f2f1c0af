/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The clocks that NVIDIA GPUs support, from NVML if it is installed. */

#ifndef SRES_NODE_NVML_H
#define SRES_NODE_NVML_H

#include "src/resctrl/base/error.h"
#include "src/resctrl/model/clocks.h"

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
