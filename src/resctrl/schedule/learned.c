/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The table of the bandwidth that recurring jobs have needed. */

#include "src/resctrl/schedule/learned.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "src/resctrl/util/fields.h"
#include "src/resctrl/util/file.h"
#include "src/resctrl/util/json.h"

#define VERSION 1
#define NO_HEADER UINT64_MAX

static const sres_field_t fields[] = {
	SRES_FIELD(sres_learned_need_t, uid, UNSIGNED, .required = true),
	SRES_FIELD(sres_learned_need_t, name, TEXT, .required = true),
	SRES_FIELD(sres_learned_need_t, runs, UNSIGNED),
	SRES_FIELD(sres_learned_need_t, core_bytes_per_second, UNSIGNED,
		   .required = true),
	{ 0 },
};

extern int sres_learned_compare(const void *first, const void *second)
{
	const sres_learned_need_t *a = first, *b = second;

	if (a->uid != b->uid)
		return (a->uid < b->uid) ? -1 : 1;
	return strcmp(a->name, b->name);
}

/* Returns what is wrong with a line, or NULL. The first sets *names. */
static const char *_read_line(const sres_json_lines_t *lines, uint64_t *names,
			      sres_learned_t *table)
{
	bool ok = true;

	if (!lines->object)
		return lines->damage.text;
	if (!lines->utf8)
		return "not UTF-8";
	if (*names != NO_HEADER) {
		ok = !sres_fields_decode(fields, lines->object,
					 sres_vec_push(table), NULL);
		return ok ? NULL : "a member is missing or wrong";
	}
	*names = sres_json_get_u64(lines->object, "names", &ok);
	if (!ok ||
	    (sres_json_get_u64(lines->object, "version", NULL) != VERSION))
		return "not the first line of a table of version 1";
	return NULL;
}

static int _read_lines(FILE *file, sres_learned_t *table, sres_error_t *err)
{
	sres_json_lines_t lines = { .file = file };
	const char *problem = NULL;
	uint64_t names = NO_HEADER;

	while (!problem && sres_json_lines_next(&lines))
		problem = _read_line(&lines, &names, table);
	if (sres_json_lines_end(&lines, err))
		return -1;
	if (problem)
		return sres_fail(err, EINVAL, "line %" PRIu64 ": %s",
				 lines.number, problem);
	if (names == NO_HEADER)
		return sres_fail(err, EINVAL, "it is empty");
	if (names != table->count)
		return sres_fail(err, EINVAL,
				 "its first line counts %" PRIu64
				 " names, but it has %zu",
				 names, table->count);
	return 0;
}

extern int sres_learned_read(const char *path, sres_learned_t *table,
			     sres_error_t *err)
{
	FILE *file = fopen(path, "re");
	sres_error_t why;
	int rc = 0;

	*table = (sres_learned_t) { 0 };
	if (!file)
		return sres_fail_errno(err, "cannot read %s", path);
	if (_read_lines(file, table, &why)) {
		rc = sres_fail(
			err, EINVAL,
			"%s is damaged (%s); \"sresctrl learn\" writes it again",
			path, why.text);
		sres_learned_free(table);
	}
	fclose(file);
	if (table->count)
		qsort(table->at, table->count, sizeof(*table->at),
		      sres_learned_compare);
	return rc;
}

extern int sres_learned_write(const char *path, const sres_learned_t *table,
			      uid_t owner, sres_error_t *err)
{
	char *text = NULL;
	size_t size = 0;
	FILE *stream = open_memstream(&text, &size);
	int rc;

	if (!stream)
		return sres_fail_errno(err, "cannot write %s", path);
	fprintf(stream, "{\"version\":%d,\"names\":%zu}\n", VERSION,
		table->count);
	sres_vec_for_each (need, table) {
		char *line = sres_fields_format(fields, need);
		char *json = sres_printable_json(line);

		fprintf(stream, "%s\n", json);
		free(json);
		free(line);
	}
	fclose(stream);
	rc = sres_file_replace_private(path, text, size, owner, err);
	free(text);
	return rc;
}

extern void sres_learned_free(sres_learned_t *table)
{
	sres_vec_for_each (need, table)
		free(need->name);
	sres_vec_free(table);
}

static uint64_t _find(const sres_learned_t *table, uint32_t uid,
		      const char *name)
{
	sres_learned_need_t key = {
		.uid = uid, .name = sres_as_utf8(name, SRES_WHOLE_TEXT)
	};
	const sres_learned_need_t *found =
		bsearch(&key, table->at, table->count, sizeof(key),
			sres_learned_compare);

	free(key.name);
	return found ? found->core_bytes_per_second : 0;
}

/*
 * The table has names as accounting does. slurmdbd stores a double quote as a
 * backquote, and a database in UTF-8 stores '?' for a byte that is not.
 */
extern uint64_t sres_learned_find(const sres_learned_t *table, uint32_t uid,
				  const char *name)
{
	uint64_t need;
	char *stored;

	if (!table->count || !name)
		return 0;
	stored = sres_strdup(name);
	for (char *quote; (quote = strchr(stored, '"'));)
		*quote = '`';
	if (!(need = _find(table, uid, stored)) && !sres_is_utf8(stored)) {
		sres_overwrite_invalid(stored, '?');
		need = _find(table, uid, stored);
	}
	free(stored);
	return need;
}
