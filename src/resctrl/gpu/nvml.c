/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The clocks that NVIDIA GPUs support, from NVML if it is installed. */

#include "src/resctrl/gpu/gpu.h"

#include <dlfcn.h>
#include <errno.h>

/* Far more than any GPU has; an H100 has 110. */
#define MAX_CLOCKS 2048

/* The NVML functions that we call. A result of 0 is success. */
struct sres_nvml {
	void *library;
	int (*init)(void);
	int (*shutdown)(void);
	const char *(*describe)(int code);
	int (*find)(const char *pci, void **device);
	int (*memory)(void *device, unsigned *count, unsigned *mhz);
	int (*graphics)(void *device, unsigned memory_mhz, unsigned *count,
			unsigned *mhz);
};

#define LOOK_UP(nvml, member, symbol) \
	((nvml)->member = \
		 (__typeof__((nvml)->member)) dlsym((nvml)->library, symbol))

extern sres_nvml_t *sres_nvml_open(const char *library, sres_error_t *err)
{
	sres_nvml_t nvml = { .library = dlopen(library, RTLD_NOW) };
	int code;

	if (!nvml.library || !LOOK_UP(&nvml, init, "nvmlInit_v2") ||
	    !LOOK_UP(&nvml, shutdown, "nvmlShutdown") ||
	    !LOOK_UP(&nvml, describe, "nvmlErrorString") ||
	    !LOOK_UP(&nvml, find, "nvmlDeviceGetHandleByPciBusId_v2") ||
	    !LOOK_UP(&nvml, memory, "nvmlDeviceGetSupportedMemoryClocks") ||
	    !LOOK_UP(&nvml, graphics, "nvmlDeviceGetSupportedGraphicsClocks"))
		sres_fail(err, ENOENT, "cannot load NVML: %s", dlerror());
	else if ((code = nvml.init()))
		sres_fail(err, EIO, "cannot start NVML: %s",
			  nvml.describe(code));
	else
		return sres_duplicate(&nvml, 1, sizeof(nvml));

	if (nvml.library)
		dlclose(nvml.library);
	return NULL;
}

extern void sres_nvml_close(sres_nvml_t *nvml)
{
	if (!nvml)
		return;
	nvml->shutdown();
	dlclose(nvml->library);
	free(nvml);
}

/* Lists the graphics clocks for a memory clock; for 0, the memory clocks. */
static int _list_clocks(sres_nvml_t *nvml, void *device, unsigned memory,
			sres_clocks_t *clocks, sres_error_t *err)
{
	unsigned mhz[MAX_CLOCKS], count = MAX_CLOCKS;
	int code = memory ? nvml->graphics(device, memory, &count, mhz) :
			    nvml->memory(device, &count, mhz);

	if (code)
		return sres_fail(err, EIO, "%s", nvml->describe(code));
	for (unsigned i = 0; i < SRES_MIN(count, MAX_CLOCKS); i++)
		if (mhz[i])
			sres_clocks_add(clocks, mhz[i]);
	return clocks->count ? 0 : sres_fail(err, ENODATA, "it lists none");
}

extern int sres_nvml_clocks(sres_nvml_t *nvml, const char *pci,
			    sres_gpu_clocks_t *clocks, sres_error_t *err)
{
	void *device;
	int rc, code = nvml->find(pci, &device);

	*clocks = (sres_gpu_clocks_t) { 0 };
	if (code)
		return sres_fail(err, ENODEV, "NVML cannot open %s: %s", pci,
				 nvml->describe(code));
	if (!(rc = _list_clocks(nvml, device, 0, &clocks->memory, err)))
		clocks->graphics = sres_alloc(clocks->memory.count,
					      sizeof(*clocks->graphics));
	for (size_t i = 0; !rc && (i < clocks->memory.count); i++)
		rc = _list_clocks(nvml, device, clocks->memory.at[i],
				  &clocks->graphics[i], err);
	if (!rc)
		return 0;
	sres_gpu_clocks_free(clocks);
	return sres_fail_within(err, "NVML cannot list the clocks of %s", pci);
}

extern void sres_gpu_clocks_free(sres_gpu_clocks_t *clocks)
{
	for (size_t i = 0; clocks->graphics && (i < clocks->memory.count); i++)
		sres_vec_free(&clocks->graphics[i]);
	free(clocks->graphics);
	clocks->graphics = NULL;
	sres_vec_free(&clocks->memory);
}
