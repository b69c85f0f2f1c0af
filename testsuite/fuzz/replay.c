/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Runs a fuzz target on its corpus as a unit test, without libFuzzer. */

#include <errno.h>

#include "src/resctrl/util/file.h"
#include "testsuite/fuzz/fuzz.h"
#include "testsuite/unit/harness.h"

/* The program option_fuzz reads corpus/option. Each prefix is an input too. */
START_TEST(corpus)
{
	const char *program = program_invocation_short_name;
	char *dir =
		sres_format("%s/%.*s", CORPUS,
			    (int) (strlen(program) - strlen("_fuzz")), program);
	sres_names_t names = { 0 };
	sres_error_t err;

	sres_prefix_set("");
	ck_assert_msg(!sres_dir_list(&names, SRES_DIR_ALL, &err, "%s", dir),
		      "%s", err.text);
	ck_assert_uint_gt(names.count, 0);
	sres_vec_for_each (name, &names) {
		char *text = sres_file_read(&err, "%s/%s", dir, *name);

		ck_assert_msg(text, "%s", err.text);
		for (size_t size = strlen(text) + 1; size--;)
			LLVMFuzzerTestOneInput((const uint8_t *) text, size);
		free(text);
	}
	sres_names_free(&names);
	free(dir);
}
END_TEST

extern void add_tests(TCase *tests)
{
	tcase_add_test(tests, corpus);
}
