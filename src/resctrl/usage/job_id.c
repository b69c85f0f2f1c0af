/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A job or step, as people name it to Slurm's commands. */

#include "src/resctrl/usage/job_id.h"

#include <stdio.h>
#include <string.h>

#define DIGITS "0123456789"

/* Moves *text past the number. */
static bool _take_number(const char **text, uint64_t *number)
{
	size_t length = strspn(*text, DIGITS);
	char *digits = sres_strndup(*text, length);
	bool ok = sres_parse_u64(digits, 10, number) && (*number <= UINT32_MAX);

	free(digits);
	*text += length;
	return ok;
}

extern bool sres_job_id_parse(const char *text, sres_job_id_t *id)
{
	uint64_t number;

	*id = (sres_job_id_t) { .task = SRES_UNKNOWN,
				.component = SRES_UNKNOWN };
	if (!_take_number(&text, &number) || !number)
		return false;
	id->number = (uint32_t) number;
	if ((*text == '_') || (*text == '+')) {
		uint64_t *part = (*text++ == '_') ? &id->task : &id->component;

		if (!_take_number(&text, part))
			return false;
	}
	if (*text != '.')
		return !*text;
	text++;
	return *text &&
	       !text[strspn(text, DIGITS "+abcdefghijklmnopqrstuvwxyz")] &&
	       (snprintf(id->step, sizeof(id->step), "%s", text) <
		(int) sizeof(id->step));
}

extern bool sres_job_ids_parse(const char *text, sres_job_ids_t *ids)
{
	sres_names_t words = { 0 };
	bool ok = true;

	sres_names_split(&words, text, ",");
	sres_vec_for_each (word, &words)
		ok &= sres_job_id_parse(*word, sres_vec_push(ids));
	sres_names_free(&words);
	return ok && ids->count;
}

static bool _names_job(const sres_job_id_t *id, uint64_t job,
		       uint64_t array_job, uint64_t array_task)
{
	if (id->task != SRES_UNKNOWN)
		return (id->number == array_job) && (id->task == array_task);

	/* Slurm numbers the components of a job one after the other. */
	if (id->component != SRES_UNKNOWN)
		return id->number + id->component == job;
	return (id->number == job) || (id->number == array_job);
}

extern bool sres_job_ids_match(const sres_job_ids_t *ids, uint64_t job,
			       uint64_t array_job, uint64_t array_task,
			       const char *step)
{
	sres_vec_for_each (id, ids)
		if (_names_job(id, job, array_job, array_task) &&
		    (!*id->step || sres_equal(id->step, step)))
			return true;
	return false;
}
