/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A stand-in for NVML, with one GPU that has clocks and one that has none. */

#include <string.h>

#pragma GCC visibility push(default)

enum {
	SUCCESS = 0,
	INVALID_ARGUMENT = 2,
	NOT_SUPPORTED = 3,
	NOT_FOUND = 6,
	TOO_SMALL = 7,
};

static int with_clocks, without_clocks;

extern int nvmlInit_v2(void)
{
	return SUCCESS;
}

extern int nvmlShutdown(void)
{
	return SUCCESS;
}

extern const char *nvmlErrorString(int code)
{
	return (code == NOT_FOUND) ? "Not Found" : "Not Supported";
}

extern int nvmlDeviceGetHandleByPciBusId_v2(const char *pci, void **device)
{
	if (!strcmp(pci, "0000:3b:00.0"))
		*device = &with_clocks;
	else if (!strcmp(pci, "0000:d8:00.0"))
		*device = &without_clocks;
	else
		return NOT_FOUND;
	return SUCCESS;
}

/* Falling, like the real one's. */
static int _list(const void *device, unsigned highest, unsigned step,
		 unsigned length, unsigned *count, unsigned *mhz)
{
	if (device != &with_clocks)
		return NOT_SUPPORTED;
	if (*count < length)
		return TOO_SMALL;
	for (*count = 0; *count < length; (*count)++)
		mhz[*count] = highest - (*count * step);
	return SUCCESS;
}

extern int nvmlDeviceGetSupportedMemoryClocks(void *device, unsigned *count,
					      unsigned *mhz)
{
	return _list(device, 2600, 1000, 2, count, mhz);
}

extern int nvmlDeviceGetSupportedGraphicsClocks(void *device, unsigned memory,
						unsigned *count, unsigned *mhz)
{
	if (memory == 2600)
		return _list(device, 1800, 15, 100, count, mhz);
	if (memory == 1600)
		return _list(device, 900, 300, 3, count, mhz);
	return INVALID_ARGUMENT;
}
