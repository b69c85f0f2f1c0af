/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * Random names through every writer and reader. NAMES_SEED chooses others.
 * glibc judges what is text, so that the product's decoder is not its own
 * judge.
 */

#include <locale.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

#include "src/resctrl/config/config.h"
#include "src/resctrl/config/option.h"
#include "src/resctrl/schedule/learned.h"
#include "src/resctrl/state/records.h"
#include "src/resctrl/usage/log.h"
#include "src/resctrl/usage/meter.h"
#include "src/resctrl/usage/record.h"
#include "src/resctrl/util/file.h"
#include "testsuite/unit/harness.h"
#include "testsuite/unit/machines.h"

#define LIBRARY_NAMES 2000
#define COMMAND_NAMES 20

/* What every output must show as it is. */
static const char *const letters[] = {
	"a",
	"Z",
	"7",
	"\xc3\xa8",
	"\xd0\x96",
	"\xd7\x90",
	"\xe6\xa8\xa1",
	"\xf0\x9f\xa7\xac",
	"e\xcc\x81",
	"%s%n",
	"|",
	"'",
	"{",
	"$",
};

static const char *const awkward[] = {
	"\"",	   "\\",       "\n",	       "\r",
	"\t",	   " ",	       "\xc2\xa0",     "\033[2J",
	"\x7f",	   "\xc2\x9b", "\xe2\x80\xa8", "\xef\xbb\xbf",
	"\\u0000", "\",\"",
};

/* Latin-1, a cut character, a long form, a surrogate, and no character. */
static const char *const invalid[] = {
	"\xe8", "\xe6\xa8", "\xc0\xaf", "\xed\xa0\x80", "\xff", "\x9b",
};

typedef struct {
	char *bytes;
	char *as_text; /* with \xNN for each byte that is not UTF-8 */
	bool plain; /* it has only letters */
} name_t;

static unsigned short state[3];

static void _seed(int round)
{
	const char *seed = getenv("NAMES_SEED");

	state[0] = 0;
	state[1] = seed ? strtoul(seed, NULL, 10) : 0;
	state[2] = round * 1021;
	ck_assert_ptr_nonnull(setlocale(LC_CTYPE, "C.UTF-8"));
}

#define PICK(list) ((list)[nrand48(state) % SRES_COUNT(list)])

static char *_as_text(const char *bytes)
{
	char *text = sres_strdup("");

	while (*bytes) {
		int length = mblen(bytes, strlen(bytes));

		if (length > 0)
			sres_append(&text, "%.*s", length, bytes);
		else
			sres_append(&text, "\\x%02x", (unsigned char) *bytes);
		bytes += SRES_MAX(length, 1);
	}
	return text;
}

/* A third of the names have only letters, and a third have invalid bytes. */
static name_t _random_name(void)
{
	long kinds = 1 + (nrand48(state) % 3);
	name_t name = { sres_strdup("n"), .plain = (kinds == 1) };

	for (long left = 1 + (nrand48(state) % 8); left; left--) {
		long kind = nrand48(state) % kinds;

		sres_append(&name.bytes, "%s",
			    (kind == 2) ? PICK(invalid) :
			    kind	? PICK(awkward) :
					  PICK(letters));
	}
	sres_append(&name.bytes, "n");
	name.as_text = _as_text(name.bytes);
	return name;
}

static void _free_name(name_t name)
{
	free(name.bytes);
	free(name.as_text);
}

/* Fails unless it is UTF-8 without a control character. Returns its lines. */
static int _assert_text(const char *text)
{
	int lines = 1;

	for (const char *next = text; *next;) {
		wchar_t character;
		int length = mbtowc(&character, next, strlen(next));

		ck_assert_msg((length > 0) && ((character == '\n') ||
					       !iswcntrl(character)),
			      "byte %td is no text: %.500s", next - text, text);
		lines += (character == '\n') && next[1];
		next += length;
	}
	return lines;
}

/* These two free the output. The name must add no line to it. */
static void _assert_shows(char *output, name_t name, int lines)
{
	ck_assert_int_eq(_assert_text(output), lines);
	if (name.plain)
		assert_contains(output, name.bytes);
	free(output);
}

static char *_without_spaces(const char *text)
{
	char *copy = sres_strdup(text), *end = copy;

	for (; *text; text++)
		if ((*text != ' ') && (*text != '\n'))
			*end++ = *text;
	*end = '\0';
	return copy;
}

/* The same where a long line goes on in the next, which is then indented. */
static void _assert_shows_wrapped(char *output, name_t name, int lines)
{
	char *joined = _without_spaces(output);
	char *wanted = _without_spaces(name.bytes);

	for (const char *next = output; (next = strstr(next, "\n    ")); next++)
		lines++;
	ck_assert_int_eq(_assert_text(output), lines);
	if (name.plain)
		assert_contains(joined, wanted);
	free(wanted);
	free(joined);
	free(output);
}

static void _assert_json_has(char *output, const char *pointer, name_t name)
{
	json_object *answer = sres_json_parse(output, NULL), *value = NULL;

	_assert_text(output);
	ck_assert_msg(answer && !json_pointer_get(answer, pointer, &value),
		      "no %s in %.500s", pointer, output);
	ck_assert_pstr_eq(json_object_get_string(value), name.as_text);
	json_object_put(answer);
	free(output);
}

/* It borrows the name. */
static sres_usage_t _record(name_t name)
{
	return (sres_usage_t) {
		.job = 7,
		.step = "0",
		.node = name.bytes,
		.user = name.bytes,
		.job_name = name.bytes,
		.account = name.bytes,
		.partition = name.bytes,
		.qos = name.bytes,
	};
}

static void _append(const char *path, const sres_usage_t *record)
{
	char *line = sres_usage_format(record);

	ck_assert(!sres_log_append(path, line, NULL, NULL));
	free(line);
}

START_TEST(the_ledger_gives_back_every_byte)
{
	_seed(_i);
	tree_put("", "/run/.keep");
	for (int i = 0; i < LIBRARY_NAMES; i++) {
		name_t name = _random_name();
		sres_admission_t read = { 0 }, written = {
			.grant.control = "",
			.job_option = name.bytes,
			.qos = name.bytes,
		};

		ck_assert(!sres_ledger_write(&sres_admission_records, "n.1",
					     &written, NULL, NULL));
		ck_assert(!sres_ledger_read(&sres_admission_records, "n.1",
					    &read, NULL));
		ck_assert_str_eq(read.job_option, name.bytes);
		ck_assert_str_eq(read.qos, name.bytes);
		sres_fields_free(sres_admission_records.fields, &read);
		_free_name(name);
	}
}
END_TEST

static void _assert_logged(void *context, const sres_usage_t *usage,
			   const char *line)
{
	const char *texts[] = { usage->user,	usage->job_name,
				usage->account, usage->partition,
				usage->qos,	usage->node };
	name_t name = _random_name();

	(void) line;
	for (size_t i = 0; i < SRES_COUNT(texts); i++)
		ck_assert_pstr_eq(texts[i], name.as_text);
	(*(int *) context)++;
	_free_name(name);
}

START_TEST(a_record_is_reported_logged_and_read)
{
	char *path = sres_path("/log"), *log;
	sres_log_bad_lines_t bad_lines;
	int records = 0;
	FILE *file;

	_seed(_i);
	for (int i = 0; i < LIBRARY_NAMES; i++) {
		name_t name = _random_name();
		sres_usage_t record = _record(name);

		char *line = sres_summary_line(&record);

		ck_assert_int_eq(_assert_text(line), 1);
		free(line);
		_assert_shows_wrapped(sres_summary_block(&record, false), name,
				      7);
		_append(path, &record);

		_free_name(name);
	}
	log = sres_file_read(NULL, "/log");
	for (char *rest = log; rest;)
		_assert_text(strsep(&rest, "\n"));

	_seed(_i);
	ck_assert_ptr_nonnull(file = fopen(path, "re"));
	ck_assert(!sres_log_scan(file, _assert_logged, &records, &bad_lines,
				 NULL));
	ck_assert_int_eq(records, LIBRARY_NAMES);
	fclose(file);
	free(log);
	free(path);
}
END_TEST

START_TEST(a_name_of_any_length_leaves_its_record_small)
{
	name_t name = { .bytes = sres_format("%1000000s", "") };
	sres_usage_t record = { 0 };

	sres_usage_set_job_name(&record, name.bytes);
	ck_assert_uint_eq(strlen(record.job_name), 1024 + strlen("..."));
	free(record.job_name);
	_free_name(name);
}
END_TEST

START_TEST(the_learned_table_finds_every_name)
{
	char *path = sres_path("/table");
	sres_learned_t written = { 0 }, read;
	sres_names_t submitted = { 0 };

	_seed(_i);
	for (uint32_t uid = 0; uid < LIBRARY_NAMES; uid++) {
		name_t name = _random_name();

		sres_names_add(&submitted, name.bytes);
		/* As slurmdbd stores it. */
		for (char *quote; (quote = strchr(name.bytes, '"'));)
			*quote = '`';
		*sres_vec_push(&written) =
			(sres_learned_need_t) { uid, name.bytes, 3, uid + 1 };
		free(name.as_text);
	}
	ck_assert(!sres_learned_write(path, &written, geteuid(), NULL));
	ck_assert(!sres_learned_read(path, &read, NULL));
	for (uint32_t uid = 0; uid < submitted.count; uid++)
		ck_assert_uint_eq(
			sres_learned_find(&read, uid, submitted.at[uid]),
			uid + 1);
	sres_learned_free(&written);
	sres_learned_free(&read);
	sres_names_free(&submitted);
	free(path);
}
END_TEST

/* From resctrl.yaml, through what slurmd publishes, to a job's class. */
static void _assert_rule_matches(const char *name)
{
	json_object *string = json_object_new_string(name);
	char *quoted = sres_json_text(string, false);
	char *yaml = sres_format(
		"classes: [{name: a}]\n"
		"rules: [{when: {account: %s, partition: %s, qos: %s, user: %s}, class: a}]",
		quoted, quoted, quoted, quoted);
	sres_facts_t facts = {
		.partition = name, .account = name, .qos = name, .user = name
	};
	sres_config_t *config =
		sres_config_parse(yaml, strlen(yaml), "f", NULL, NULL);
	sres_rules_t rules = { 0 }, published = { 0 };
	sres_settings_t settings = { 0 };
	sres_choice_t choice;

	ck_assert_msg(config, "%s", yaml);
	sres_config_resolve(config, "n", sres_equal, &settings, &rules);
	ck_assert(!sres_ledger_write(&sres_rules_records, "n", &rules, NULL,
				     NULL));
	ck_assert(
		!sres_ledger_read(&sres_rules_records, "n", &published, NULL));
	ck_assert(!sres_rules_choose(&published, &settings, &facts, NULL,
				     &choice, NULL));
	ck_assert_msg(choice.class, "%s", yaml);
	sres_fields_free(sres_rules_fields, &rules);
	sres_fields_free(sres_rules_fields, &published);
	sres_settings_free(&settings);
	sres_config_free(config);
	json_object_put(string);
	free(quoted);
	free(yaml);
}

START_TEST(a_rule_matches_its_name_and_an_option_is_refused_in_text)
{
	_seed(_i);
	tree_put("", "/run/.keep");
	for (int i = 0; i < LIBRARY_NAMES; i++) {
		name_t name = _random_name();
		sres_option_t option;
		sres_error_t err;

		/* YAML is UTF-8, and a comma parts names. */
		if (sres_equal(name.bytes, name.as_text) &&
		    !strchr(name.bytes, ','))
			_assert_rule_matches(name.bytes);
		ck_assert(sres_option_parse(name.bytes, &option, &err));
		_assert_shows(sres_strdup(err.text), name, 1);
		_free_name(name);
	}
}
END_TEST

/* It answers every query with three runs of a job, that ended a minute ago. */
static const char sacct[] =
	"#!/bin/sh\n"
	"for word; do case $word in --delimiter=*) d=${word#*=};; esac; done\n"
	"for job in 1 2 3; do for id in $job $job.0; do\n"
	"  printf \"%s$d\" $id $id n1 1 1 $((END - 9)) $END 9 COMPLETED 1 '' \\\n"
	"    \"$NAME\" \"$NAME\" 7 \"$NAME\" \"$NAME\" \"$NAME\" \\\n"
	"    ic/membw=900 '' '' '' '' '' '' '' '' ''\n"
	"  echo\n"
	"done; done\n";

static void _put_slurm(void)
{
	char *path = sres_path("/bin:%s", getenv("PATH"));
	char *end = sres_format("%jd", (intmax_t) time(NULL) - 60);

	tree_put(sacct, "/bin/sacct");
	tree_put("#!/bin/sh\necho \"SlurmUser = slurm($(id -u))\"",
		 "/bin/scontrol");
	free(tree_run(0, "chmod +x bin/*"));
	ck_assert(!setenv("PATH", path, 1) && !setenv("END", end, 1));
	free(path);
	free(end);
}

START_TEST(the_commands_of_accounting_show_any_name)
{
	static const char *const by[] = { "user", "account", "name",
					  "partition" };
	name_t name;

	_seed(_i);
	name = _random_name();
	_put_slurm();
	setenv("NAME", name.bytes, 1);
	setenv("LC_ALL", (_i % 2) ? "C" : "C.UTF-8", 1);
	_assert_shows_wrapped(
		tree_run(0, "$SRESCTRL job 1 | sed -n '1,/^State/p'"), name, 2);
	_assert_json_has(tree_run(0, "$SRESCTRL job 1 --json"), "/name", name);
	_assert_shows(
		tree_run(0, "$SRESCTRL rank --since=5m --by=%s | sed /^$/,\\$d",
			 by[_i % SRES_COUNT(by)]),
		name, 2);
	_assert_json_has(tree_run(0, "$SRESCTRL rank --since=5m --json --by=%s",
				  by[_i % SRES_COUNT(by)]),
			 "/groups/0/name", name);
	_assert_shows(
		tree_run(0, "$SRESCTRL learn --since=5m --output=\"$NAME\""),
		name, 1);
	_assert_json_has(tree_run(0, "tail -n 1 \"$NAME\""), "/name", name);
	_free_name(name);
}
END_TEST

START_TEST(the_commands_of_a_node_show_any_name)
{
	char *path, *metrics;
	sres_usage_t record;
	name_t name;

	_seed(_i);
	name = _random_name();
	setenv("NAME", name.bytes, 1);
	setenv("LC_ALL", (_i % 2) ? "C" : "C.UTF-8", 1);
	_assert_shows(tree_run(1, "$SRESCTRL history \"$NAME\" 2>&1"), name, 1);
	path = sres_path("/%s", name.bytes);
	record = _record(name);
	_append(path, &record);
	_assert_shows(tree_run(0, "$SRESCTRL history \"$NAME\" 2>&1"), name, 2);
	_assert_json_has(tree_run(0, "$SRESCTRL history --json \"$NAME\""),
			 "/records/0/job_name", name);
	if (!strchr(name.bytes, ','))
		_assert_json_has(
			tree_run(
				0,
				"$SRESCTRL history --json --user=\"$NAME\" \"$NAME\""),
			"/records/0/user", name);

	machine_write(ICE_LAKE);
	tree_put("mode: observe", "/%s", name.bytes);
	_assert_shows(
		tree_run(0,
			 "$SRESCTRL check --root . \"$NAME\" | sed -n '2,3p'"),
		name, 2);
	_assert_json_has(
		tree_run(0, "$SRESCTRL check --root . --json \"$NAME\""),
		"/file", name);

	tree_put("", "/sys/fs/resctrl/mon_groups/slurm.%s.7.0/tasks",
		 name.bytes);
	metrics = tree_run(
		0,
		"$SRESCTRL metrics --root . | grep -a ^slurm_resctrl_step_info");
	assert_contains(metrics, "n\",group=\"/\"} 1");
	_assert_shows(metrics, name, 1);

	free(path);
	_free_name(name);
}
END_TEST

extern void add_tests(TCase *tests)
{
	tcase_add_test(tests, the_ledger_gives_back_every_byte);
	tcase_add_test(tests, a_record_is_reported_logged_and_read);
	tcase_add_test(tests, a_name_of_any_length_leaves_its_record_small);
	tcase_add_test(tests, the_learned_table_finds_every_name);
	tcase_add_test(
		tests,
		a_rule_matches_its_name_and_an_option_is_refused_in_text);
	tcase_add_loop_test(tests, the_commands_of_accounting_show_any_name, 0,
			    COMMAND_NAMES);
	tcase_add_loop_test(tests, the_commands_of_a_node_show_any_name, 0,
			    COMMAND_NAMES);
}
