/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tests of the base layer. */

#include <errno.h>
#include <unistd.h>

#include "src/resctrl/util/clock.h"
#include "src/resctrl/util/file.h"
#include "src/resctrl/util/json.h"
#include "src/resctrl/util/units.h"
#include "testsuite/unit/harness.h"

static const struct {
	const char *text;
	const char *formatted; /* NULL if it is refused */
} lists[] = {
	{ "", "" },
	{ "0-3,8\n", "0-3,8" },
	{ "0 1 2 64 ", "0-2,64" },
	{ "62-65,32767", "62-65,32767" },
	{ "32768", NULL },
	{ "3-1", NULL },
	{ "1-", NULL },
	{ "-1", NULL },
	{ "1x", NULL },
	{ "99999999999999999999", NULL },
};

START_TEST(cpu_lists)
{
	sres_bitset_t set = { 0 };
	sres_error_t err;
	int rc = sres_bitset_parse(&set, lists[_i].text, &err);

	ck_assert_int_eq(rc, lists[_i].formatted ? 0 : -1);
	assert_takes(sres_bitset_format(&set), rc ? "" : lists[_i].formatted);
	if (rc)
		assert_contains(err.text, lists[_i].text);
	sres_bitset_free(&set);
}
END_TEST

static const struct {
	const char *text;
	int base;
	bool valid;
	uint64_t value;
} numbers[] = {
	{ "010", 10, true, 10 },
	{ "0x1a", 16, true, 26 },
	{ "18446744073709551615", 10, true, UINT64_MAX },
	{ "18446744073709551616", 10, false, 0 },
	{ "-1", 10, false, 0 },
	{ "ff", 10, false, 0 },
	{ "0x", 16, false, 0 },
	{ "", 10, false, 0 },
};

START_TEST(whole_numbers)
{
	uint64_t value = 0;

	ck_assert_int_eq(
		sres_parse_u64(numbers[_i].text, numbers[_i].base, &value),
		numbers[_i].valid);
	ck_assert_uint_eq(value, numbers[_i].value);
}
END_TEST

static const struct {
	sres_amount_t amount;
	const char *text;
} amounts[] = {
	{ { SRES_UNIT_PERCENT, 1250 }, "12.5%" },
	{ { SRES_UNIT_PERCENT, 3305 }, "33.05%" },
	{ { SRES_UNIT_BYTES, 12 << 20 }, "12MiB" },
	{ { SRES_UNIT_BYTES, 5760 << 10 }, "5.625MiB" },
	{ { SRES_UNIT_BYTES, 1088 << 10 }, "1088KiB" },
	{ { SRES_UNIT_BYTES, 699050 }, "699050B" },
	{ { SRES_UNIT_WAYS, 1 }, "1way" },
	{ { SRES_UNIT_BYTES_PER_SECOND, 12500000000 }, "12.5GB/s" },
};

START_TEST(amounts_in_words)
{
	sres_word_t word = sres_amount_word(amounts[_i].amount);

	ck_assert_str_eq(word.text, amounts[_i].text);
}
END_TEST

static const struct {
	const char *name;
	const char *printable;
	const char *json;
} names[] = {
	{ "mod\xc3\xa8le", "mod\xc3\xa8le", "mod\xc3\xa8le" },
	{ "\xe6\xa8\xa1\xf0\x9f\xa7\xac", "\xe6\xa8\xa1\xf0\x9f\xa7\xac",
	  "\xe6\xa8\xa1\xf0\x9f\xa7\xac" },
	{ "mod\xe8le", "mod\\xe8le", "mod\\\\xe8le" },
	{ "\xc0\x80\xed\xa0\x80", "\\xc0\\x80\\xed\\xa0\\x80",
	  "\\\\xc0\\\\x80\\\\xed\\\\xa0\\\\x80" },
	{ "\"\n\033[2J", "\"\\x0a\\x1b[2J", "\\\"\\n\\u001b[2J" },
	{ "\xc2\x9b\x7f", "\\xc2\\x9b\\x7f", "\\u009b\\u007f" },
	{ "\xe2\x80\xa8", "\\xe2\\x80\\xa8", "\\u2028" },
};

START_TEST(foreign_text_stays_text)
{
	json_object *string = json_object_new_string(names[_i].name);
	char *quoted = sres_format("\"%s\"", names[_i].json);

	assert_takes(sres_printable(names[_i].name, 99), names[_i].printable);
	assert_takes(sres_json_text(string, false), quoted);
	json_object_put(string);
	free(quoted);
}
END_TEST

START_TEST(text_is_cut_between_characters)
{
	assert_takes(sres_printable("a\033[2J\nb", 6), "a\\x1b[2J\\x0a...");
	assert_takes(sres_printable("a\xc3\xa9z", 2), "a...");
	assert_takes(sres_printable("a\xc3\xa9", 3), "a\xc3\xa9");
}
END_TEST

START_TEST(only_one_whole_object_is_parsed)
{
	json_object *object = sres_json_parse(" {} \r\n", NULL);

	ck_assert_ptr_nonnull(object);
	json_object_put(object);
	ck_assert_ptr_null(sres_json_parse("{\"k\":1", NULL));
	ck_assert_ptr_null(sres_json_parse("{}{}", NULL));
	ck_assert_ptr_null(sres_json_parse("{} x", NULL));
	ck_assert_ptr_null(sres_json_parse("[]", NULL));
}
END_TEST

START_TEST(files)
{
	sres_names_t names = { 0 };
	sres_error_t err;
	uint64_t value;

	tree_put("Unavailable\n", "/cpu10/a");
	tree_put("7\n", "/cpu2/a");
	tree_put("", "/online");
	ck_assert(!sres_dir_list(&names, SRES_DIR_SUBDIRS, &err, "/"));
	assert_takes(sres_names_join(&names, " "), "cpu2 cpu10");
	ck_assert(sres_file_read_u64(&value, 10, &err, "/cpu10/a"));
	assert_contains(err.text, "holds 'Unavailable', not a number");
	ck_assert_ptr_null(sres_file_read(&err, "/none"));
	ck_assert_int_eq(err.code, ENOENT);
	tree_link("/dev/zero", "/endless");
	ck_assert_ptr_null(sres_file_read(&err, "/endless"));
	ck_assert_int_eq(err.code, EFBIG);
	sres_names_free(&names);
}
END_TEST

START_TEST(a_write_to_a_full_pipe_ends_at_its_deadline)
{
	char *much = sres_format("%1000000s", ""), first[3] = "";
	uint64_t never = sres_clock_ns() + (3600 * SRES_NS_PER_SECOND);
	int ends[2];

	ck_assert(!pipe(ends));
	ck_assert(!sres_write_until(ends[1], "ab", never));
	ck_assert(sres_write_until(ends[1], much,
				   sres_clock_ns() + (20 * SRES_NS_PER_MS)));
	ck_assert_int_eq(errno, ETIMEDOUT);
	ck_assert_int_eq(read(ends[0], first, 2), 2);
	ck_assert_str_eq(first, "ab");
	free(much);
}
END_TEST

extern void add_tests(TCase *tests)
{
	add_table_test(tests, cpu_lists, lists);
	add_table_test(tests, whole_numbers, numbers);
	add_table_test(tests, amounts_in_words, amounts);
	add_table_test(tests, foreign_text_stays_text, names);
	tcase_add_test(tests, text_is_cut_between_characters);
	tcase_add_test(tests, only_one_whole_object_is_parsed);
	tcase_add_test(tests, files);
	tcase_add_test(tests, a_write_to_a_full_pipe_ends_at_its_deadline);
}
