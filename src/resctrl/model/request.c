/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What a starting step asks for, and what the planner decides. */

#include "src/resctrl/model/request.h"

const sres_field_t sres_decision_fields[] = {
	SRES_FIELD(sres_decision_t, class, TEXT),
	SRES_FIELD(sres_decision_t, control, NAME, .required = true),
	SRES_FIELD(sres_decision_t, standing, NAME),
	SRES_FIELD(sres_decision_t, schemata, TEXT),
	SRES_FIELD(sres_decision_t, private_slots, BITSET),
	SRES_VEC_FIELD(sres_decision_t, reasons, STRUCT,
		       .fields = sres_reason_fields),
	{ 0 },
};
