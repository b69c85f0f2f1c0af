/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The frequencies that a device offers. */

#include "src/resctrl/model/clocks.h"

#include <string.h>

#include "src/resctrl/base/text.h"

#define MAX_CLOCKS_LISTED 5

extern void sres_clocks_add(sres_clocks_t *clocks, uint32_t clock)
{
	size_t index = 0;

	while ((index < clocks->count) && (clocks->at[index] < clock))
		index++;
	if ((index < clocks->count) && (clocks->at[index] == clock))
		return;
	*sres_vec_push(clocks) = 0;
	memmove(&clocks->at[index + 1], &clocks->at[index],
		(clocks->count - index - 1) * sizeof(clock));
	clocks->at[index] = clock;
}

extern char *sres_clocks_format(const sres_clocks_t *clocks)
{
	char *text = NULL;

	if (clocks->count > MAX_CLOCKS_LISTED)
		return sres_format("%u-%u (%zu steps)", clocks->at[0],
				   clocks->at[clocks->count - 1],
				   clocks->count);
	sres_vec_for_each (clock, clocks)
		sres_append(&text, "%s%u", text ? ", " : "", *clock);
	return text ? text : sres_strdup("none");
}
