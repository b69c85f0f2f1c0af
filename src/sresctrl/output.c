/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Output: tables that feed text, JSON and help, and text for a terminal. */

#include "src/sresctrl/output.h"

#include <langinfo.h>
#include <libsmartcols.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

/* Text for a person at a terminal. */

#define WIDTH 79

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

extern void sres_print_paragraph(const char *fmt, ...)
{
	sres_names_t words = { 0 };
	size_t column = 0;
	va_list args;
	char *text, *safe;

	va_start(args, fmt);
	text = sres_vformat(fmt, args);
	va_end(args);
	safe = sres_printable(text, SRES_WHOLE_TEXT);
	sres_names_split(&words, safe, " ");
	sres_vec_for_each (word, &words) {
		bool fits = (column + 1 + _width(*word) <= WIDTH);

		if (column)
			putchar(fits ? ' ' : '\n');
		column = ((column && fits) ? column + 1 : 0) + _width(*word);
		fputs(*word, stdout);
	}
	putchar('\n');
	sres_names_free(&words);
	free(safe);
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
#define NARROWEST_WRAP 20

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
	size_t width;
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
		if (column->cell & SRES_CELL_WRAPS)
			width = SRES_MIN(width, NARROWEST_WRAP);
		if (column->heading &&
		    (width || !(column->cell & SRES_CELL_OPTIONAL)))
			*sres_vec_push(layout) = (shown_t) {
				column, SRES_MAX(width, strlen(column->heading))
			};
	}
}

/* Leaves columns out, from the right. Returns their headings, or NULL. */
static char *_fit(layout_t *layout, size_t room)
{
	char *left_out = NULL;
	size_t width = 0;

	sres_vec_for_each (shown, layout)
		width += shown->width + (width ? strlen(SEPARATOR) : 0);
	for (size_t i = layout->count; (width > room) && i--;) {
		if (!(layout->at[i].column->cell & SRES_CELL_WIDE))
			continue;
		width -= layout->at[i].width + strlen(SEPARATOR);
		sres_append(&left_out, " %s", layout->at[i].column->heading);
		sres_vec_remove(layout, i);
	}
	return left_out;
}

extern void sres_table_print(const sres_table_t *table, json_object *rows)
{
	struct libscols_table *out = _new_table();
	bool terminal = isatty(STDOUT_FILENO);
	layout_t layout = { 0 };
	char *left_out = NULL;

	_lay_out(&layout, table, rows);
	if (terminal)
		left_out = _fit(&layout, scols_table_get_termwidth(out));
	sres_vec_for_each (shown, &layout) {
		int flags = (KIND(shown->column) == SRES_CELL_TEXT) ?
				    0 :
				    SCOLS_FL_RIGHT;

		if (terminal && (shown->column->cell & SRES_CELL_WRAPS)) {
			scols_table_set_termforce(out, SCOLS_TERMFORCE_ALWAYS);
			flags |= SCOLS_FL_WRAP;
		}
		scols_table_new_column(out, shown->column->heading, 0, flags);
	}
	sres_json_for_each (row, rows) {
		struct libscols_line *line = scols_table_new_line(out, NULL);

		for (size_t i = 0; i < layout.count; i++) {
			char *text = _cell_text(row, layout.at[i].column);

			scols_line_set_data(line, i, text ? text : "-");
			free(text);
		}
	}
	_print_and_free(out);
	if (left_out && sres_json_length(rows))
		printf("(A pipe or a wider terminal also shows%s.)\n",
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
	struct libscols_table *out = _new_table();

	scols_table_enable_noheadings(out, 1);
	scols_table_new_column(out, "heading", 0, 0);
	scols_table_new_column(out, "value", 0, 0);
	for_each_column (column, table) {
		char *text = column->heading ? _cell_text(row, column) : NULL;
		struct libscols_line *line;

		if (!text)
			continue;
		line = scols_table_new_line(out, NULL);
		scols_line_refer_data(line, 0,
				      sres_format("%s:", column->heading));
		scols_line_refer_data(line, 1, text);
	}
	_print_and_free(out);
}

extern void sres_table_help(const sres_table_t *table)
{
	int heading_width = 0, key_width = 0;

	for_each_column (column, table) {
		if (column->heading)
			heading_width = SRES_MAX(heading_width,
						 (int) strlen(column->heading));
		key_width = SRES_MAX(key_width, (int) strlen(column->key));
	}
	printf("\n%s (heading, key in JSON, meaning):\n", table->title);
	for_each_column (column, table)
		printf("  %-*s  %-*s  %s\n", heading_width,
		       column->heading ? column->heading : "-", key_width,
		       column->key, column->help);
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
