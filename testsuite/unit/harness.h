/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the unit tests share: their main(), a scratch tree, and assertions. */

#ifndef SRES_TESTSUITE_UNIT_HARNESS_H
#define SRES_TESTSUITE_UNIT_HARNESS_H

#include <check.h>
#include <string.h>

#include "src/resctrl/util/text.h"

/* Each test program defines this, and adds its tests. */
extern void add_tests(TCase *tests);

/* Runs a test once for each row of a table, with _i as the index. */
#define add_table_test(tests, test, table) \
	tcase_add_loop_test(tests, test, 0, SRES_COUNT(table))

#define assert_contains(text, part) \
	ck_assert_msg(strstr(text, part), "'%s' lacks '%s'", text, part)

/* Compares a string, and frees it. */
#define assert_takes(text, expected) \
	do { \
		char *taken = (text); \
		ck_assert_pstr_eq(taken, expected); \
		free(taken); \
	} while (0)

/*
 * A directory that is empty when a test starts, and removed after it. It is the
 * prefix of the node's paths.
 */
extern const char *tree_root(void);

/* Removes it now. The next use makes another. */
extern void tree_remove(void);

/* Writes a file in it, with its directories. The path begins with a slash. */
extern void tree_put(const char *text, const char *fmt, ...) SRES_PRINTF(2, 3);

/*
 * Runs a line of the shell in it, where $SRESCTRL is the built command. Returns
 * its standard output, which the caller frees. It must end with that status.
 */
extern char *tree_run(int status, const char *fmt, ...) SRES_PRINTF(2, 3);

/* Makes a symbolic link in it. */
extern void tree_link(const char *target, const char *fmt, ...)
	SRES_PRINTF(2, 3);

#endif
