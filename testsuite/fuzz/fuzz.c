/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the fuzz targets share. */

#include "testsuite/fuzz/fuzz.h"

#include <locale.h>
#include <wctype.h>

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

/* The C library judges whether it is text, in whatever script. */
extern void fuzz_check_error(const sres_error_t *err)
{
	wchar_t text[sizeof(err->text)];

	require(err->code && *err->text);
	require(setlocale(LC_CTYPE, "C.UTF-8"));
	require(mbstowcs(text, err->text, SRES_COUNT(text)) != (size_t) -1);
	for (const wchar_t *character = text; *character; character++)
		require(!iswcntrl(*character));
}
