/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The names of our GRES, and the GRES in a request like "gres/gpu:2". */

#include "src/resctrl/schedule/gres.h"

#include "src/resctrl/util/text.h"

/* An entry is gres/NAME[:TYPE][:COUNT], where Slurm's releases vary the signs.
 */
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
