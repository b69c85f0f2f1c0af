/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The table of the bandwidth that recurring jobs have needed. */

#include "src/resctrl/schedule/learned.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "src/resctrl/base/fields.h"
#include "src/resctrl/base/file.h"

#define VERSION 1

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

/* NULL at the end of the file, and for a line that is no object. */
static json_object *_next_line(FILE *file)
{
	json_object *object = NULL;
	char *line = NULL;
	size_t size = 0;

	if (getline(&line, &size, file) > 0)
		object = sres_json_parse(line, NULL);
	free(line);
	return object;
}

/* Returns false at the first line that is wrong or missing. */
static bool _read_lines(FILE *file, sres_learned_t *table)
{
	json_object *line = _next_line(file);
	bool ok = line && (sres_json_get_u64(line, "version", NULL) == VERSION);
	uint64_t names = ok ? sres_json_get_u64(line, "names", &ok) : 0;

	while (ok && (table->count < names)) {
		void *entry = sres_vec_push(table);

		json_object_put(line);
		line = _next_line(file);
		ok = line && sres_fields_decode(fields, line, entry);
	}
	json_object_put(line);
	return ok;
}

extern int sres_learned_read(const char *path, sres_learned_t *table,
			     sres_error_t *err)
{
	FILE *file = fopen(path, "re");
	int rc = 0;

	*table = (sres_learned_t) { 0 };
	if (!file)
		return sres_fail_errno(err, "cannot read %s", path);
	if (!_read_lines(file, table)) {
		rc = sres_fail(
			err, EINVAL,
			"%s is damaged; \"sresctrl learn\" writes it again",
			path);
		sres_learned_free(table);
	}
	fclose(file);
	if (table->count)
		qsort(table->at, table->count, sizeof(*table->at),
		      sres_learned_compare);
	return rc;
}

extern int sres_learned_write(const char *path, const sres_learned_t *table,
			      sres_error_t *err)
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
		json_object *line = sres_fields_encode(fields, need);

		fprintf(stream, "%s\n", sres_json_text(line, false));
		json_object_put(line);
	}
	fclose(stream);
	rc = sres_file_replace(text, size, 0644, err, "%s", path);
	free(text);
	return rc;
}

extern void sres_learned_free(sres_learned_t *table)
{
	sres_vec_for_each (need, table)
		free(need->name);
	sres_vec_free(table);
}

extern uint64_t sres_learned_find(const sres_learned_t *table, uint32_t uid,
				  const char *name)
{
	sres_learned_need_t key = { .uid = uid };
	const sres_learned_need_t *found;

	if (!table->count || !name)
		return 0;
	key.name = sres_strdup(name);

	/* As slurmdbd has stored it. */
	for (char *quote; (quote = strchr(key.name, '"'));)
		*quote = '`';
	found = bsearch(&key, table->at, table->count, sizeof(key),
			sres_learned_compare);
	free(key.name);
	return found ? found->core_bytes_per_second : 0;
}
