/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Output: tables that feed text, JSON and help, and text for a terminal. */

#include "src/sresctrl/output.h"

#include <langinfo.h>
#include <libsmartcols.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

/* Text for a person at a terminal. */

#define WIDTH 79
#define NARROWEST_WRAP 30

extern char *sres_terminal_bar(double share, int width)
{
	return sres_chart_bar(share, width,
			      sres_equal(nl_langinfo(CODESET), "UTF-8"));
}

/* Cells are UTF-8 whatever the user's locale is, and are measured as such. */
static locale_t _use_utf8(void)
{
	static locale_t utf8;

	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	return uselocale(utf8);
}

static size_t _width(const char *text)
{
	locale_t before = _use_utf8();
	mbstate_t state = { 0 };
	size_t width = 0;
	wchar_t character;

	while (text && (mbsrtowcs(&character, &text, 1, &state) == 1))
		width += SRES_MAX(wcwidth(character), 0);
	uselocale(before);
	return width;
}

/* A line in a pipe or a file is as long as it needs to be. */
static size_t _terminal_width(FILE *out)
{
	struct winsize size = { 0 };

	if (ioctl(fileno(out), TIOCGWINSZ, &size))
		return SRES_WHOLE_TEXT;
	return size.ws_col ? size.ws_col : WIDTH;
}

static void _print_lines(FILE *out, size_t width, const char *lead,
			 const char *later_lead, const char *text)
{
	size_t taken = SRES_MAX(_width(lead), _width(later_lead));
	char *safe = sres_printable(text, SRES_WHOLE_TEXT);
	sres_names_t lines = { 0 };

	sres_wrap(safe, SRES_MAX(width, taken + NARROWEST_WRAP) - taken,
		  &lines);
	sres_vec_for_each (line, &lines)
		fprintf(out, "%s%s\n", (line == lines.at) ? lead : later_lead,
			*line);
	sres_names_free(&lines);
	free(safe);
}

/* Later lines begin below the text of the first. This frees the lead. */
static void _print_hanging(size_t width, char *lead, const char *text)
{
	char *indent = sres_format("%*s", (int) strlen(lead), "");

	_print_lines(stdout, width, lead, indent, text);
	free(lead);
	free(indent);
}

extern void sres_print_paragraph(const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	text = sres_vformat(fmt, args);
	va_end(args);
	_print_lines(stdout, WIDTH, "", "", text);
	free(text);
}

extern void sres_print_comment(const char *text)
{
	_print_lines(stdout, WIDTH, "# ", "# ", text);
}

extern void sres_print_item(const char *name, int name_width, const char *text)
{
	_print_hanging(WIDTH, sres_format("  %-*s  ", name_width, name), text);
}

extern void sres_print_line(FILE *out, const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	text = sres_vformat(fmt, args);
	va_end(args);
	_print_lines(out, _terminal_width(out), "", "  ", text);
	free(text);
}

extern void sres_progress(const char *fmt, ...)
{
	va_list args;
	char *text;

	if (!isatty(STDERR_FILENO))
		return;
	va_start(args, fmt);
	text = sres_vformat(fmt, args);
	va_end(args);
	fprintf(stderr, "\r%-*.*s\r", WIDTH, WIDTH, text);
	free(text);
}

extern void sres_progress_end(void)
{
	sres_progress("%s", "");
}

/* Output: one list of columns feeds the text, the JSON and the help. */

#define KIND(column) ((sres_shown_t) ((column)->cell % SRES_CELL_OPTIONAL))
#define SEPARATOR "  "

#define for_each_column(column, table) \
	for (const sres_field_t *(column) = (table)->columns; (column)->key; \
	     (column)++)

extern json_object *sres_row_new(const sres_table_t *table)
{
	json_object *row = json_object_new_object();

	for_each_column (column, table)
		sres_json_put(row, column->key, NULL);
	return row;
}

extern json_object *sres_row_add(const sres_table_t *table, json_object *rows)
{
	return sres_json_put(rows, NULL, sres_row_new(table));
}

extern json_object *sres_row_add_struct(const sres_table_t *table,
					json_object *rows, const void *from)
{
	return sres_json_put(rows, NULL,
			     sres_fields_encode(table->columns, from));
}

extern sres_word_t sres_sum_word(long double bytes, bool low)
{
	const char *mark = low ? SRES_AT_LEAST : "";
	sres_word_t word;

	if (bytes < 0x1p60L)
		snprintf(word.text, sizeof(word.text), "%s%.30s", mark,
			 sres_bytes_word((uint64_t) bytes).text);
	else
		snprintf(word.text, sizeof(word.text), "%s%.2LfEiB", mark,
			 bytes / 0x1p60L);
	return word;
}

extern void sres_row_put_sum(json_object *row, const char *key, long double sum)
{
	if (sum < 0x1p63L)
		sres_json_put_u64(row, key, (uint64_t) sum);
	else
		sres_json_put_decimal(row, key, sum, 0);
}

extern void sres_row_put_summary(json_object *row, const char *key,
				 sres_sample_summary_t summary, int decimals)
{
	char *min_key = sres_format("%s_min", key);
	char *max_key = sres_format("%s_max", key);

	sres_json_put_decimal(row, key, summary.median, decimals);
	sres_json_put_decimal(row, min_key, summary.least, decimals);
	sres_json_put_decimal(row, max_key, summary.most, decimals);
	free(min_key);
	free(max_key);
}

extern void sres_row_put_and_free(json_object *row, const char *key, char *text)
{
	sres_json_put_string(row, key, text);
	free(text);
}

static void _append_value(char **text, json_object *value, sres_shown_t cell)
{
	bool number = json_object_is_type(value, json_type_int) ||
		      json_object_is_type(value, json_type_double);
	uint64_t amount = json_object_get_int64(value);

	if (json_object_is_type(value, json_type_boolean))
		sres_append(text, "%s", amount ? "yes" : "no");
	else if (number && (cell == SRES_CELL_BYTES))
		sres_append(text, "%s",
			    sres_sum_word(json_object_get_double(value), false)
				    .text);
	else if (number && (cell == SRES_CELL_RATE))
		sres_append(text, "%s", sres_rate_word(amount).text);
	else
		sres_append(text, "%s",
			    value ? json_object_get_string(value) : "-");
}

/* Returns NULL for a value that is null or empty. */
static char *_cell_text(json_object *row, const sres_field_t *column)
{
	json_object *value = json_object_object_get(row, column->key);
	char *text = NULL, *safe;

	if (json_object_is_type(value, json_type_array)) {
		for (size_t i = 0; i < sres_json_length(value); i++) {
			sres_append(&text, "%s", i ? "," : "");
			_append_value(&text,
				      json_object_array_get_idx(value, i),
				      KIND(column));
		}
	} else if (value) {
		_append_value(&text, value, KIND(column));
	}
	safe = (text && *text) ? sres_printable(text, SRES_WHOLE_TEXT) : NULL;
	free(text);
	return safe;
}

extern void sres_row_mark_low(const sres_table_t *table, json_object *row,
			      const char *key)
{
	for_each_column (column, table) {
		char *text = sres_equal(column->key, key) ?
				     _cell_text(row, column) :
				     NULL;

		if (text)
			sres_row_put_and_free(
				row, key,
				sres_format(SRES_AT_LEAST "%s", text));
		free(text);
	}
}

static struct libscols_table *_new_table(void)
{
	struct libscols_table *out = scols_new_table();

	if (!out)
		abort();
	scols_table_set_termforce(out, SCOLS_TERMFORCE_NEVER);
	scols_table_set_column_separator(out, SEPARATOR);
	scols_table_enable_noencoding(out, 1);
	return out;
}

static void _print_and_free(struct libscols_table *out)
{
	locale_t before = _use_utf8();

	if (scols_table_get_nlines(out))
		scols_print_table(out);
	uselocale(before);
	scols_unref_table(out);
}

typedef struct {
	const sres_field_t *column;
	size_t width; /* of its heading and its cells */
} shown_t;

typedef SRES_VEC(shown_t) layout_t;

static void _lay_out(layout_t *layout, const sres_table_t *table,
		     json_object *rows)
{
	for_each_column (column, table) {
		size_t width = 0;

		sres_json_for_each (row, rows) {
			char *text = _cell_text(row, column);

			width = SRES_MAX(width, _width(text));
			free(text);
		}
		if (column->heading &&
		    (width || !(column->cell & SRES_CELL_OPTIONAL)))
			*sres_vec_push(layout) = (shown_t) {
				column, SRES_MAX(width, strlen(column->heading))
			};
	}
}

static size_t _least_width(const shown_t *shown)
{
	return (shown->column->cell & SRES_CELL_WRAPS) ?
		       SRES_MIN(shown->width, NARROWEST_WRAP) :
		       shown->width;
}

/* Of all columns but those with the flag, when long texts are wrapped. */
static size_t _width_without(const layout_t *layout, int flag)
{
	size_t width = 0;

	sres_vec_for_each (shown, layout)
		if (!(shown->column->cell & flag))
			width += _least_width(shown) +
				 (width ? strlen(SEPARATOR) : 0);
	return width;
}

/*
 * Leaves wide columns out, from the right, if the rest then fits. Returns their
 * headings, or NULL.
 */
static char *_leave_out(layout_t *layout, size_t room)
{
	char *left_out = NULL;

	if (_width_without(layout, SRES_CELL_WIDE) > room)
		return NULL;
	for (size_t i = layout->count;
	     (_width_without(layout, 0) > room) && i--;) {
		if (!(layout->at[i].column->cell & SRES_CELL_WIDE))
			continue;
		sres_append(&left_out, "%s %s", left_out ? "," : "",
			    layout->at[i].column->heading);
		sres_vec_remove(layout, i);
	}
	return left_out;
}

/* Gives the columns of long texts the room that the others leave. */
static void _narrow(layout_t *layout, size_t room)
{
	size_t least = _width_without(layout, 0);
	size_t spare = (room > least) ? (room - least) : 0;

	sres_vec_for_each (shown, layout) {
		size_t more =
			SRES_MIN(spare, shown->width - _least_width(shown));

		shown->width = _least_width(shown) + more;
		spare -= more;
	}
}

static void _add_row(struct libscols_table *out, const layout_t *layout,
		     json_object *row)
{
	SRES_VEC(struct libscols_line *) table_lines = { 0 };

	sres_vec_for_each (shown, layout) {
		char *text = _cell_text(row, shown->column);
		sres_names_t lines = { 0 };

		if (_width(text) > shown->width)
			sres_wrap(text, shown->width, &lines);
		else
			sres_names_add(&lines, text ? text : "-");
		for (size_t i = 0; i < lines.count; i++) {
			if (table_lines.count == i)
				*sres_vec_push(&table_lines) =
					scols_table_new_line(out, NULL);
			scols_line_set_data(table_lines.at[i],
					    shown - layout->at, lines.at[i]);
		}
		sres_names_free(&lines);
		free(text);
	}
	sres_vec_free(&table_lines);
}

static void _print_columns(const layout_t *layout, json_object *rows)
{
	struct libscols_table *out = _new_table();

	sres_vec_for_each (shown, layout)
		scols_table_new_column(out, shown->column->heading, 0,
				       (KIND(shown->column) == SRES_CELL_TEXT) ?
					       0 :
					       SCOLS_FL_RIGHT);
	sres_json_for_each (row, rows)
		_add_row(out, layout, row);
	_print_and_free(out);
}

/* Columns that do not fit go on in another table, after those that name a row.
 */
static void _print_in_parts(const layout_t *layout, size_t room,
			    json_object *rows)
{
	for (size_t next = 0; next < layout->count;) {
		layout_t part = { 0 };

		for (size_t i = 0; i < next; i++)
			if (!i ||
			    (layout->at[i].column->cell & SRES_CELL_NAMES_ROW))
				*sres_vec_push(&part) = layout->at[i];
		if (next)
			putchar('\n');
		do
			*sres_vec_push(&part) = layout->at[next++];
		while ((next < layout->count) &&
		       (_width_without(&part, 0) + strlen(SEPARATOR) +
				_least_width(&layout->at[next]) <=
			room));
		_narrow(&part, room);
		_print_columns(&part, rows);
		sres_vec_free(&part);
	}
}

extern void sres_table_print(const sres_table_t *table, json_object *rows)
{
	size_t room = _terminal_width(stdout);
	layout_t layout = { 0 };
	char *left_out;

	if (!sres_json_length(rows))
		return;
	_lay_out(&layout, table, rows);
	left_out = _leave_out(&layout, room);
	_print_in_parts(&layout, room, rows);
	if (left_out)
		sres_print_line(stdout,
				"(A pipe or a wider terminal also shows%s.)",
				left_out);
	sres_vec_free(&layout);
	free(left_out);
}

extern void sres_table_print_section(const sres_table_t *table,
				     json_object *rows)
{
	if (sres_json_length(rows))
		putchar('\n');
	sres_table_print(table, rows);
}

extern void sres_row_print(const sres_table_t *table, json_object *row)
{
	size_t room = _terminal_width(stdout);
	int width = 0;

	for_each_column (column, table) {
		char *text = column->heading ? _cell_text(row, column) : NULL;

		if (text)
			width = SRES_MAX(width, (int) strlen(column->heading));
		free(text);
	}
	for_each_column (column, table) {
		char *text = column->heading ? _cell_text(row, column) : NULL;

		if (text)
			_print_hanging(
				room,
				sres_format(
					"%s:%*s" SEPARATOR, column->heading,
					width - (int) strlen(column->heading),
					""),
				text);
		free(text);
	}
}

extern void sres_table_help(const sres_table_t *table)
{
	int width = 0;

	for_each_column (column, table)
		if (column->heading)
			width = SRES_MAX(width, (int) strlen(column->heading));
	if (width)
		printf("\n%s:\n", table->title);
	for_each_column (column, table)
		if (column->heading && *column->heading)
			sres_print_item(column->heading, width, column->help);
}

static void _print_json(json_object *object, bool pretty)
{
	char *text = sres_json_text(object, pretty);

	puts(text);
	free(text);
}

extern void sres_print_json(json_object *object)
{
	_print_json(object, true);
}

extern void sres_print_struct(const sres_field_t *fields, const void *from)
{
	json_object *object = sres_fields_encode(fields, from);

	_print_json(object, true);
	json_object_put(object);
}

extern void sres_print_json_line(json_object *object)
{
	_print_json(object, false);
}

extern void sres_put_notices(json_object *parent, const char *key,
			     const sres_notices_t *notices)
{
	json_object *array = sres_json_put_array(parent, key);

	sres_vec_for_each (notice, notices) {
		json_object *entry = sres_json_put_object(array, NULL);

		sres_json_put_string(entry, "level",
				     sres_notice_levels[notice->level]);
		sres_json_put_string(entry, "text", notice->text);
	}
}

extern void sres_row_put_given(json_object *row, const sres_given_t *given)
{
	char *text = sres_given_text(given);

	sres_json_put_string(row, "limits", text ? text : "none");
	sres_json_put(row, "given",
		      sres_fields_encode(sres_given_fields, given));
	free(text);
}
