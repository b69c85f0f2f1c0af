/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Output: tables that feed text, JSON and help, and text for a terminal. */

#ifndef SRES_SRESCTRL_OUTPUT_H
#define SRES_SRESCTRL_OUTPUT_H

#include <stdio.h>

#include "src/resctrl/usage/record.h"

/* Text for a person at a terminal. */

/* A bar for a share between 0 and 1, in the locale's characters. Free it. */
extern char *sres_terminal_bar(double share, int width);

/* These three print in lines that fit 80 columns. */
extern void sres_print_paragraph(const char *fmt, ...) SRES_PRINTF(1, 2);
extern void sres_print_comment(const char *text); /* each line behind "# " */
extern void sres_print_item(const char *name, int name_width, const char *text);

/* Prints one line; for a terminal, it is cut into lines that fit. */
extern void sres_print_line(FILE *out, const char *fmt, ...) SRES_PRINTF(2, 3);

/* Replaces the line of progress on stderr, if that is a terminal. */
extern void sres_progress(const char *fmt, ...) SRES_PRINTF(1, 2);
extern void sres_progress_end(void);

/* Output: one list of columns feeds the text, the JSON and the help. */

/*
 * A subcommand builds its answer once, as JSON, in rows that a table describes.
 * With --json it prints that; otherwise it prints the rows as text.
 */

/* How a value is printed as text. null is always "-". */
typedef enum {
	SRES_CELL_TEXT, /* a string, yes or no, or an array with commas */
	SRES_CELL_NUMBER, /* the same, aligned to the right */
	SRES_CELL_BYTES, /* 7.5MiB */
	SRES_CELL_RATE, /* of bytes per second: 12.5GB/s */
} sres_shown_t;

/*
 * These may be added to it. In a pipe, a row is one line with every column. On
 * a terminal that is too narrow, a table goes on in a second part.
 */
enum {
	SRES_CELL_OPTIONAL = 4, /* left out if it is null in every row */
	SRES_CELL_WIDE = 8, /* left out if that saves a second part */
	SRES_CELL_WRAPS = 16, /* a long text, which may take several lines */
	SRES_CELL_NAMES_ROW = 32, /* repeated in each part, as the first is */
};

/* A column of a row that a command fills in as JSON, without a struct. */
#define SRES_COLUMN(name, title, shown, meaning) \
	{ .key = (name), \
	  .heading = (title), \
	  .cell = (shown), \
	  .help = (meaning) }

/* A member of such a row that text does not show. sresctrl(1) explains it. */
#define SRES_JSON_ONLY(name) { .key = (name) }

/* A column that is the member of a struct. */
#define SRES_STRUCT_COLUMN(type, member, kind, title, shown, meaning) \
	SRES_PUBLIC(type, member, kind, .heading = (title), .cell = (shown), \
		    .help = (meaning))

typedef struct {
	const char *title; /* in the help; for info, also its key in JSON */
	const sres_field_t *columns;
} sres_table_t;

/* Returns an object with each column null, for sres_json_put_*() to fill. */
extern json_object *sres_row_new(const sres_table_t *table);

/* The same, appended to an array. */
extern json_object *sres_row_add(const sres_table_t *table, json_object *rows);

/* Appends a row for a struct that the table's columns describe. */
extern json_object *sres_row_add_struct(const sres_table_t *table,
					json_object *rows, const void *from);

/* In text, this stands before a figure that is a lower bound. */
#define SRES_AT_LEAST ">="

/* As sres_bytes_word(), for a sum of any size that may be a lower bound. */
extern sres_word_t sres_sum_word(long double bytes, bool low);

/* Sets a whole number of any size. */
extern void sres_row_put_sum(json_object *row, const char *key,
			     long double sum);

/* Sets key to the median, and <key>_min and <key>_max to the range. */
extern void sres_row_put_summary(json_object *row, const char *key,
				 sres_sample_summary_t summary, int decimals);

/* Turns a cell that is not null into its text as a lower bound. */
extern void sres_row_mark_low(const sres_table_t *table, json_object *row,
			      const char *key);

/* As sres_json_put_string(), and then frees the text, which may be NULL. */
extern void sres_row_put_and_free(json_object *row, const char *key,
				  char *text);

/* Sets "limits" to the limits in words, and "given" to all of them. */
extern void sres_row_put_given(json_object *row, const sres_given_t *given);

/* Adds an array of {level, text}. */
extern void sres_put_notices(json_object *parent, const char *key,
			     const sres_notices_t *notices);

/* Prints rows under their headings. Control characters are escaped. */
extern void sres_table_print(const sres_table_t *table, json_object *rows);

/* The same after an empty line, unless there are no rows. */
extern void sres_table_print_section(const sres_table_t *table,
				     json_object *rows);

/* Prints a line "heading: value" for each column that is not null. */
extern void sres_row_print(const sres_table_t *table, json_object *row);

extern void sres_table_help(const sres_table_t *table);
extern void sres_print_json(json_object *object);
extern void sres_print_struct(const sres_field_t *fields, const void *from);
extern void sres_print_json_line(json_object *object);

#endif
