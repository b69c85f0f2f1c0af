/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Counts of GRES, and the learned table; see also submit.bats. */

#include <unistd.h>

#include "src/resctrl/schedule/gres.h"
#include "src/resctrl/schedule/learned.h"
#include "src/resctrl/util/file.h"
#include "testsuite/unit/harness.h"

static const struct {
	const char *list;
	uint64_t gpus;
	uint64_t all;
} lists[] = {
	{ NULL, 0, 0 },
	{ "cpu=4", 0, 0 },
	{ "gres/gpu", 1, 1 },
	{ "gres:gpu:a100:2,gres:mem_bw:3", 2, 5 },
	{ "cpu:2,gres/gpu:1g.5gb=3,gres/gpu:a100", 4, 4 },
	{ "gres/gpus:2", 0, 2 },
};

START_TEST(gres_are_counted_in_every_spelling)
{
	ck_assert_uint_eq(sres_gres_count(lists[_i].list, "gpu"),
			  lists[_i].gpus);
	ck_assert_uint_eq(sres_gres_count(lists[_i].list, NULL), lists[_i].all);
}
END_TEST

static const struct {
	uint64_t megabytes_per_second;
	uint64_t count;
} nodes[] = {
	{ 0, 0 },
	{ 50, 40 },
	{ 200000, 160000 },
	{ 194000, 160000 },
	{ 206000, 160000 },
	{ 720000, 560000 },
	{ 1240000, 1000000 },
	{ 1260000, 1000000 },
	{ 1400000, 1120000 },
};

START_TEST(like_nodes_offer_the_same_count)
{
	ck_assert_uint_eq(
		sres_gres_of_node(nodes[_i].megabytes_per_second * 1000000),
		nodes[_i].count);
}
END_TEST

START_TEST(a_type_of_gres_is_a_whole_name)
{
	ck_assert(sres_gres_types_have("gpu,mem_bw", "mem_bw"));
	ck_assert(!sres_gres_types_have("gpu,mem_bw2", "mem_bw"));
	ck_assert(!sres_gres_types_have(NULL, "mem_bw"));
}
END_TEST

START_TEST(a_learned_table_keeps_any_name)
{
	sres_learned_need_t needs[] = { { 7, "z", 3, 100 },
					{ 7, "a\n`|\x1b", 4, 200 },
					{ 0, "z", 5, 300 } };
	sres_learned_t table = { needs, SRES_COUNT(needs) };
	char *path = sres_path("/table");

	ck_assert_int_eq(sres_learned_write(path, &table, geteuid(), NULL), 0);
	ck_assert_int_eq(sres_learned_read(path, &table, NULL), 0);
	ck_assert_uint_eq(sres_learned_find(&table, 7, "z"), 100);
	ck_assert_uint_eq(sres_learned_find(&table, 7, "a\n\"|\x1b"), 200);
	ck_assert_uint_eq(sres_learned_find(&table, 0, "z"), 300);
	ck_assert_uint_eq(sres_learned_find(&table, 8, "z"), 0);
	ck_assert_uint_eq(sres_learned_find(&table, 7, NULL), 0);
	sres_learned_free(&table);
	free(path);
}
END_TEST

#define NEED "{\"uid\":7,\"name\":\"z\",\"core_bytes_per_second\":5}\n"

static const char *const damaged[] = {
	"",
	NEED,
	"{\"version\":2,\"names\":1}\n" NEED,
	"{\"version\":1}\n" NEED,
	"{\"version\":1,\"names\":2}\n" NEED,
	"{\"version\":1,\"names\":2}\n" NEED "{\"uid\":7,\"name\":\"y\"}\n",
	"{\"version\":1,\"names\":2}\n" NEED "{\"uid\":7,\"na",
	"{\"version\":1,\"names\":1}\n" NEED NEED,
	"{\"version\":1,\"names\":1}\n{\"uid\":7,\"name\":\"\xe9\",\"core_bytes_per_second\":5}",
	"\xff\xfe{",
};

START_TEST(a_damaged_table_has_no_needs)
{
	char *path = sres_path("/table");
	sres_learned_t table;
	sres_error_t err;

	tree_put(damaged[_i], "/table");
	ck_assert_int_eq(sres_learned_read(path, &table, &err), -1);
	assert_contains(err.text, "is damaged");
	ck_assert_uint_eq(table.count, 0);
	free(path);
}
END_TEST

static const char *const saved[] = {
	"\xef\xbb\xbf{\"version\":1,\"names\":1}\r\n" NEED "\r\n",
	"\n{ \"names\": 1, \"version\": 1 }\r\r" NEED "\n \n",
};

START_TEST(a_table_reads_the_same_however_it_was_saved)
{
	char *path = sres_path("/table");
	sres_learned_t table;

	tree_put(saved[_i], "/table");
	ck_assert_int_eq(sres_learned_read(path, &table, NULL), 0);
	ck_assert_uint_eq(sres_learned_find(&table, 7, "z"), 5);
	sres_learned_free(&table);
	free(path);
}
END_TEST

extern void add_tests(TCase *tests)
{
	add_table_test(tests, gres_are_counted_in_every_spelling, lists);
	add_table_test(tests, like_nodes_offer_the_same_count, nodes);
	tcase_add_test(tests, a_type_of_gres_is_a_whole_name);
	tcase_add_test(tests, a_learned_table_keeps_any_name);
	add_table_test(tests, a_damaged_table_has_no_needs, damaged);
	add_table_test(tests, a_table_reads_the_same_however_it_was_saved,
		       saved);
}
