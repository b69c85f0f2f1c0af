/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a starting step asks of the planner, and what it is granted. */

#include "src/resctrl/model/request.h"

extern void sres_grant_free(sres_grant_t *grant)
{
	free(grant->class);
	free(grant->control);
	free(grant->standing);
	free(grant->values);
	sres_bitset_free(&grant->private_slots);
	sres_notices_free(&grant->notices);
	*grant = (sres_grant_t) { 0 };
}
