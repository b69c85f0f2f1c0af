/* SPDX-License-Identifier: GPL-2.0-or-later */
/* An outside cause for which a step's limits or figures did not hold. */

#include "src/resctrl/model/disturbance.h"

#include "src/resctrl/model/group.h"

const sres_field_t sres_disturbance_fields[] = {
	SRES_FIELD(sres_disturbance_t, text, TEXT, .required = true),
	SRES_FIELD(sres_disturbance_t, limits, BOOL),
	SRES_FIELD(sres_disturbance_t, counters, BOOL),
	SRES_FIELD(sres_disturbance_t, group, NAME),
	{ 0 },
};

extern sres_disturbance_t sres_disturbance_make(sres_result_t result,
						const sres_names_t *groups)
{
	sres_disturbance_t disturbance = {
		.limits = (result != SRES_GOT_COUNTERS_TAKEN),
		.counters = (result != SRES_GOT_FOREIGN_OVERLAP) &&
			    (result != SRES_GOT_FOREIGN_CPUS) &&
			    (result != SRES_GOT_CACHE_TAKEN),
	};
	sres_reasons_t one = { 0 };

	sres_reason_add(&one, SRES_NOTICE_WARNING, result, SRES_CAUSE_NONE,
			NULL)
		->names = groups ? sres_group_list(groups) : NULL;
	sres_reasons_describe(&one);
	disturbance.text = sres_strdup(one.at->text);
	sres_reasons_free(&one);
	return disturbance;
}

extern void sres_disturbances_free(sres_disturbances_t *disturbances)
{
	sres_vec_for_each (disturbance, disturbances)
		sres_fields_free(sres_disturbance_fields, disturbance);
	sres_vec_free(disturbances);
}
