/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The GRES mem_bw, and the GRES in a request like "gres/gpu:2". */

#include "src/resctrl/schedule/gres.h"

#include "src/resctrl/util/text.h"

/*
 * Slurm may put two heavy jobs on one socket and none on the other, so a node
 * does not offer all that it has.
 */
#define OFFERED_PERCENT 80

/*
 * Like nodes measure a little differently. The nearest of these steps, which
 * are 12% apart, gives most of them the same count.
 */
static const uint64_t steps[] = { 100, 112, 125, 140, 160, 180, 200,
				  224, 250, 280, 315, 355, 400, 450,
				  500, 560, 630, 710, 800, 900, 1000 };

extern uint64_t sres_gres_of_node(uint64_t bytes_per_second)
{
	uint64_t count = bytes_per_second / 100 * OFFERED_PERCENT /
			 SRES_GRES_BYTES_PER_SECOND;
	uint64_t scale = 1;
	size_t i = 0;

	if (count < steps[0])
		return count;
	while (count >= 1000 * scale)
		scale *= 10;
	while ((i + 1 < SRES_COUNT(steps)) &&
	       (2 * count > (steps[i] + steps[i + 1]) * scale))
		i++;
	return steps[i] * scale;
}

extern bool sres_gres_types_have(const char *types, const char *name)
{
	sres_names_t names = { 0 };
	bool found;

	sres_names_split(&names, types ? types : "", ",");
	found = sres_names_has(&names, name);
	sres_names_free(&names);
	return found;
}

/* An entry is gres/NAME[:TYPE][:COUNT]. Slurm's releases vary the signs. */
extern uint64_t sres_gres_count(const char *list, const char *name)
{
	sres_names_t entries = { 0 };
	uint64_t total = 0;

	sres_names_split(&entries, list ? list : "", ",");
	sres_vec_for_each (entry, &entries) {
		sres_names_t parts = { 0 };
		uint64_t count;

		sres_names_split(&parts, *entry, "/:=");
		if ((parts.count > 1) && sres_equal(parts.at[0], "gres") &&
		    (!name || sres_equal(parts.at[1], name))) {
			if (!sres_parse_u64(parts.at[parts.count - 1], 10,
					    &count))
				count = 1;
			total += SRES_MIN(count, UINT32_MAX);
		}
		sres_names_free(&parts);
	}
	sres_names_free(&entries);
	return total;
}
