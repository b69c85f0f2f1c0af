/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What the unit tests share: their main(), a scratch tree, and assertions. */

#include "testsuite/unit/harness.h"

#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "src/resctrl/util/file.h"

static char *root;

extern const char *tree_root(void)
{
	const char *tmp = getenv("TMPDIR");

	if (!root) {
		root = sres_format("%s/sres-test.XXXXXX", tmp ? tmp : "/tmp");
		ck_assert_ptr_nonnull(mkdtemp(root));
		sres_prefix_set(root);
	}
	return root;
}

/* Gives the whole path, once its directories exist. */
static char *_prepare(const char *fmt, va_list args)
{
	char *name = sres_vformat(fmt, args);
	char *path = sres_format("%s%s", tree_root(), name);

	for (char *at = path + strlen(root); (at = strchr(at + 1, '/'));) {
		*at = '\0';
		ck_assert(!mkdir(path, 0755) || (errno == EEXIST));
		*at = '/';
	}
	free(name);
	return path;
}

extern void tree_put(const char *text, const char *fmt, ...)
{
	va_list args;
	char *path;

	va_start(args, fmt);
	path = _prepare(fmt, args);
	va_end(args);
	ck_assert_int_eq(sres_file_replace_locked(path, text, strlen(text),
						  0644, NULL, NULL),
			 0);
	free(path);
}

extern void tree_link(const char *target, const char *fmt, ...)
{
	va_list args;
	char *path;

	va_start(args, fmt);
	path = _prepare(fmt, args);
	va_end(args);
	ck_assert_int_eq(symlink(target, path), 0);
	free(path);
}

extern char *tree_run(int status, const char *fmt, ...)
{
	char *line, *output;
	va_list args;
	FILE *pipe;
	int ended;

	va_start(args, fmt);
	line = sres_vformat(fmt, args);
	va_end(args);
	ck_assert(!chdir(tree_root()) && !setenv("SRESCTRL", SRESCTRL, 1));
	pipe = popen(line, "r"); /* NOLINT(cert-env33-c) */
	ck_assert_ptr_nonnull(pipe);
	ck_assert_ptr_nonnull(output = sres_read_all(fileno(pipe), false));
	ended = pclose(pipe);
	ck_assert_msg(WIFEXITED(ended) && (WEXITSTATUS(ended) == status),
		      "%s ended with 0x%x: %.1000s", line, ended, output);
	free(line);
	return output;
}

static int _remove(const char *path, const struct stat *status, int type,
		   struct FTW *walk)
{
	(void) status;
	(void) type;
	(void) walk;
	return remove(path);
}

extern void tree_remove(void)
{
	if (root)
		nftw(root, _remove, 16, FTW_DEPTH | FTW_PHYS);
	sres_prefix_set("");
	sres_replace(&root, NULL);
}

static void _set_up(void)
{
	tree_root();
}

static void _tear_down(void)
{
	tree_remove();
	sres_notices_free(sres_log());
}

int main(void)
{
	Suite *suite = suite_create(program_invocation_short_name);
	TCase *tests = tcase_create("all");
	SRunner *runner;
	int failed;

	/* Only to end a test that hangs. */
	tcase_set_timeout(tests, 600);
	tcase_add_checked_fixture(tests, _set_up, _tear_down);
	add_tests(tests);
	suite_add_tcase(suite, tests);
	runner = srunner_create(suite);
	srunner_run_all(runner, CK_ENV);
	failed = srunner_ntests_failed(runner);
	srunner_free(runner);
	return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
