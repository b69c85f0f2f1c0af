/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The identity of a step on a host, and the names that are made from it. */

#include "src/resctrl/model/step_id.h"

#include <inttypes.h>
#include <string.h>

const sres_field_t sres_step_id_fields[] = {
	SRES_FIELD(sres_step_id_t, node, NAME, .required = true),
	SRES_FIELD(sres_step_id_t, job, UNSIGNED, .required = true),
	SRES_FIELD(sres_step_id_t, step, NAME, .required = true),
	{ 0 },
};

extern char *sres_job_name(const char *node, uint32_t job)
{
	return sres_format("%s.%" PRIu32, node, job);
}

extern char *sres_step_name(const sres_step_id_t *id)
{
	return sres_format("%s.%" PRIu32 ".%s", id->node, id->job, id->step);
}

/* Cuts the text at its last dot, and returns what followed; or NULL. */
static const char *_cut_last(char *text)
{
	char *dot = strrchr(text, '.');

	if (!dot || !dot[1])
		return NULL;
	*dot = '\0';
	return dot + 1;
}

extern bool sres_step_name_parse(const char *name, sres_step_id_t *id)
{
	char *node = sres_strdup(name);
	const char *job, *step;
	uint64_t number;

	/* From the right, since the name of a node may have dots. */
	if (!(step = _cut_last(node)) || !(job = _cut_last(node)) || !*node ||
	    !sres_parse_u64(job, 10, &number) || (number > UINT32_MAX)) {
		free(node);
		return false;
	}
	*id = (sres_step_id_t) { node, (uint32_t) number, sres_strdup(step) };
	return true;
}

extern const char *sres_step_in_job(const char *name, const char *job_name)
{
	if (!sres_starts_with(name, job_name))
		return NULL;
	name += strlen(job_name);
	return (strrchr(name, '.') == name) ? (name + 1) : NULL;
}
