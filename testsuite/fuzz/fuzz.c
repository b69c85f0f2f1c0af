/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the fuzz targets share. */

#include "testsuite/fuzz/fuzz.h"

extern int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = sres_alloc(size + 1, 1);

	if (size)
		memcpy(text, data, size);
	fuzz_text(text, size);
	free(text);
	return 0;
}

static void _add(sres_hardware_t *hardware, const char *name,
		 sres_resource_t like)
{
	sres_resource_t *resource = sres_vec_push(&hardware->resources);

	*resource = like;
	resource->num_closids = 4;
	snprintf(resource->name, sizeof(resource->name), "%s", name);
	for (int id = 0; id < 2; id++) {
		sres_domain_t *domain = sres_vec_push(&resource->domains);

		domain->id = id;
		domain->bytes = UINT64_C(12) << 20;
		sres_bitset_add(&domain->cpus, id);
	}
}

extern const sres_hardware_t *fuzz_hardware(void)
{
	static const sres_resource_t cache = {
		.kind = SRES_RESOURCE_CACHE,
		.level = 3,
		.full_mask = 0xfff,
		.min_ways = 1,
	};
	static const sres_resource_t bandwidth = {
		.kind = SRES_RESOURCE_BANDWIDTH,
		.min_value = 10,
		.max_value = 100,
		.granularity = 10,
	};
	static sres_hardware_t hardware;

	if (!hardware.slots.count) {
		_add(&hardware, "L3CODE", cache);
		_add(&hardware, "L3DATA", cache);
		_add(&hardware, "MB", bandwidth);
		sres_hardware_finish(&hardware);
	}
	return &hardware;
}

extern void fuzz_check_error(const sres_error_t *err)
{
	require(err->code && *err->text);
	for (const char *c = err->text; *c; c++)
		require((*c >= ' ') && (*c <= '~'));
}
