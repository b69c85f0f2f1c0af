/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tests of reading resctrl.yaml. */

#include <errno.h>

#include "src/resctrl/config/config.h"
#include "src/resctrl/config/rules.h"
#include "src/resctrl/util/file.h"
#include "testsuite/unit/harness.h"

static sres_error_t err;

static sres_config_t *_parse(const char *text)
{
	return sres_config_parse(text, strlen(text), "f", NULL, &err);
}

/* Each of these means the same. */
static const char *const spellings[] = {
	"mode: off\nclasses:\n  - name: a\n    max_cache: 25%\n    pooled: true\n"
	"rules:\n  - {when: {partition: [p, q], min_gpus: 1}, class: a}\n",

	"\xef\xbb\xbfmode: Off\r\nclasses:\r\n- name: 'a'\r\n  max_cache: \"25 %\"\r\n"
	"  pooled: Yes\r\nrules:\r\n- class: a\r\n  when:\r\n    min_gpus: '1'\r\n"
	"    partition: p, q\r\n",

	"---\nmode: false\nclasses: {name: &n a, max_cache: 25.0%, pooled: on}\n"
	"rules: {when: {partition: \"p,q\", min_gpus: 1.0}, class: *n}\n...\n---\n",

	"mode: OFF\noverrides:\nclasses:\n"
	"- {<<: [{name: a, max_cache: 9%}, {name: b, pooled: y}], max_cache: 25%}\n"
	"rules:\n- when: {<<: {min_gpus: 1}, partition: [p, q]}\n  class: a",
};

START_TEST(files_as_people_write_them)
{
	sres_config_t *config = _parse(spellings[_i]);

	ck_assert_msg(config, "%s", err.text);
	ck_assert_int_eq(config->settings.mode, SRES_MODE_OFF);
	ck_assert_uint_eq(config->classes.count, 1);
	ck_assert_str_eq(config->classes.at->class.name, "a");
	ck_assert(config->classes.at->class.pooled);
	assert_takes(sres_limits_format(&config->classes.at->class.limits),
		     "max_cache=25%");
	ck_assert_uint_eq(config->rules.count, 1);
	ck_assert_uint_eq(config->rules.at->when.min_gpus, 1);
	ck_assert_str_eq(config->rules.at->when.partitions, "p,q,");
	sres_config_free(config);
}
END_TEST

#define CLASS "classes:\n- name: a\n  "
#define WHEN "classes: {name: a}\nrules:\n- class: a\n  when:\n    "
#define GROUP(name) "- {name: " name ", schemata: \"MB:0=30\"}\n"

static const struct {
	const char *text;
	const char *message;
} bad[] = {
	{ "\nmdoe: off", "f:2: 'mdoe' is not a known key; did you mean mode?" },
	{ "mode: on", "f:1: mode: 'on' is not enforce, observe or off" },
	{ "mode:", "f:1: mode: the value is missing" },
	{ "mode: [off]", "expected one value, not a list" },
	{ "mode: off\n\nmode: off",
	  "f:3: 'mode' is given twice, first on line 1" },
	{ "mode=off", "f:1: expected \"key: value\", with the keys mode," },
	{ "mode: off\n---\nmode: observe", "f:3: a second document" },
	{ "\n\n# caf\xe9\n", "f:3: " },
	{ "mode: \"off\\0\"", "NUL byte" },
	{ "classes:\n\t- name: a", "not tabs" },
	{ "mode:\xc2\xa0off\nrules: []", "line 1 has a no-break space" },
	{ "overrides: [{nodes: n[1-2]}]", "quote a host list" },
	{ "overrides: [{mode: off}]",
	  "f:1: overrides: this entry lacks \"nodes\"" },
	{ "overrides: {nodes: a, classes: []}",
	  "'classes' is not a known key" },
	{ "classes: &a [*a]", "'a' is not the &anchor" },
	{ "<<: off", "<< takes a mapping" },
	{ "[a]: b", "a key must be a word" },
	{ "a: [[[[[[[[[[[[[[[[[[[[", "nest more than 16 deep" },
	{ "min_shared_cache: 0", "is zero" },
	{ "min_shared_cache: fair", "write it like 25%, 12MiB or 4ways" },
	{ "domain_bandwidth: 50%", "is a percentage; write it like 8GB/s" },
	{ "usage_log: log.jsonl", "is not the absolute path" },
	{ "mount_options: cdp mba_MBps", "is not a list of options" },
	{ "sample_interval: 30", "has no unit; write it like 30s or 5m" },
	{ "sample_interval: 0.5s", "is not whole seconds" },
	{ "infiniband: {includes: a}", "did you mean include?" },
	{ CLASS "max_cache: 4", "f:3: max_cache: '4' has no unit" },
	{ CLASS "max_cache: 12,5%", "has a comma" },
	{ "classes: [{name: a, max_cache: 12,5%}]",
	  "'5%' stands alone after a comma" },
	{ CLASS "max_bandwidth: 8Gb/s", "could mean bits" },
	{ CLASS "max_bandwidth: 0", "is zero" },
	{ CLASS "max_bandwith: 1%",
	  "f:3: classes: 'max_bandwith' is not a known key; did you mean max_bandwidth?" },
	{ CLASS "cpu_freq: 2400", "f:3: cpu_freq: 2400 is out of range" },
	{ CLASS "gpu_freq: [high, fast]", "f:3: gpu_freq: 'fast' is not" },
	{ CLASS "pooled: maybe", "neither true nor false" },
	{ CLASS "private_cache: fair\n  pooled: true",
	  "f:3: private_cache: fair is one job's" },
	{ CLASS "private_cache: 50%\n  max_cache: 25%",
	  "more than the max_cache" },
	{ CLASS "only_on_sockets_with: a", "cannot list itself" },
	{ CLASS "only_on_sockets_with: b", "'b' is not a known class" },
	{ CLASS "only_on_sockets_with: b\n- name: b", "a has no max_cache" },
	{ CLASS "schemata: MB=10",
	  "f:3: schemata: 'MB=10' is not a schemata line" },
	{ CLASS "allow:", "for every job, write {}" },
	{ CLASS "\n- name: a",
	  "f:4: name: the class a is defined twice, first on line 2" },
	{ "classes: [{name: ../a}]", "is not a class name" },
	{ "classes: [{pooled: true}]", "lacks \"name\"" },
	{ "classes: [a]", "classes: expected \"key: value\"" },
	{ "classes: {name: gpu}\nrules: {class: gpus}",
	  "f:2: class: 'gpus' is not a known class; did you mean gpu?" },
	{ WHEN "partition: []", "f:5: partition: the value is missing" },
	{ WHEN "qos: ','", "the value is missing" },
	{ WHEN "min_gpus: -1", "is not a whole number" },
	{ WHEN "nodes: n[1-4", "is not a host list" },
	{ WHEN "nodes: n[4-1]", "is not a host list" },
	{ WHEN "nodes: n*", "is not a host list" },
	{ WHEN "nodes: r[0-999]n[0-999]", "names too many hosts" },
	{ "groups:\n" GROUP("cpu_only"), "needs all three groups" },
	{ "groups:\n" GROUP("cpu_onyl"),
	  "f:2: name: 'cpu_onyl' is not a known group" },
	{ "groups:\n" GROUP("cpu_only") GROUP("cpu_only"), "defined twice" },
	{ "groups: [{name: cpu_only}]", "lacks \"schemata\"" },
	{ "groups:\nrules:", "cannot stand beside classes or rules" },
};

START_TEST(refusals)
{
	ck_assert_ptr_null(_parse(bad[_i].text));
	assert_contains(err.text, bad[_i].message);
}
END_TEST

static const struct {
	const char *text;
	const char *warning;
} suspicious[] = {
	{ "# cut short\n", "f:1: the file is empty" },
	{ WHEN "partition: a b", "f:5: partition: 'a b' is taken as one name" },
	{ WHEN "user: ann\xc2\xa0", "is taken as one name" },
	{ WHEN "account: fi\xcc\x81sica", "an accent apart from its letter" },
};

START_TEST(likely_slips_are_warned_of)
{
	const char *text = suspicious[_i].text;
	sres_notices_t warnings = { 0 };
	sres_config_t *config =
		sres_config_parse(text, strlen(text), "f", &warnings, &err);

	ck_assert_msg(config, "%s", err.text);
	ck_assert_uint_eq(warnings.count, 1);
	assert_contains(warnings.at->text, suspicious[_i].warning);
	sres_notices_free(&warnings);
	sres_config_free(config);
}
END_TEST

static const struct {
	const char *head;
	const char *before; /* the number of each entry */
	const char *after;
	int limit;
	const char *message;
} bounds[] = {
	{ "classes:\n", "- name: c", "\n", 256, "the limit is 256" },
	{ "classes: {name: a}\nrules:\n", "- {when: {user: u", "}, class: a}\n",
	  4096, "the limit is 4096" },
	{ "overrides:\n", "- nodes: n", "\n", 4096, "the limit is 4096" },
};

START_TEST(stated_limits)
{
	char *text = sres_strdup(bounds[_i].head);
	sres_config_t *config;

	for (int i = 1; i <= bounds[_i].limit; i++)
		sres_append(&text, "%s%d%s", bounds[_i].before, i,
			    bounds[_i].after);
	config = _parse(text);
	ck_assert_msg(config, "%s", err.text);
	sres_config_free(config);
	sres_append(&text, "%s0%s", bounds[_i].before, bounds[_i].after);
	ck_assert_ptr_null(_parse(text));
	assert_contains(err.text, bounds[_i].message);
	free(text);
}
END_TEST

START_TEST(aliases_cannot_explode)
{
	char *text = sres_strdup("a0: &a0 x\n");

	for (int i = 1; i < 64; i++)
		sres_append(&text, "a%d: &a%d [*a%d, *a%d]\n", i, i, i - 1,
			    i - 1);
	ck_assert_ptr_null(_parse(text));
	assert_contains(err.text, "with its aliases written out");
	free(text);
}
END_TEST

START_TEST(loading)
{
	char *path = sres_path("/resctrl.yaml");
	sres_config_t *config;

	ck_assert_ptr_null(sres_config_load(path, NULL, &err));
	ck_assert_int_eq(err.code, ENOENT);
	ck_assert_ptr_null(sres_config_load(tree_root(), NULL, &err));
	ck_assert_int_eq(err.code, EISDIR);
	ck_assert_ptr_null(sres_config_load("/dev/zero", NULL, &err));
	assert_contains(err.text, "larger than 1 MiB");

	tree_put("", "/resctrl.yaml");
	config = sres_config_load(path, NULL, &err);
	ck_assert_ptr_nonnull(config);
	ck_assert_str_eq(config->hash, "cbf29ce484222325");
	sres_config_free(config);

	tree_put("# nothing\r\n\n", "/resctrl.yaml");
	config = sres_config_load(path, NULL, &err);
	ck_assert_str_eq(config->text, "# nothing\r\n\n");
	ck_assert_str_ne(config->hash, "cbf29ce484222325");
	sres_config_free(config);
	free(path);
}
END_TEST

static const struct {
	sres_facts_t facts;
	const char *directory;
} placements[] = {
	{ { .gpus = 0 }, "cpu_only" },
	{ { .gpus = 1, .gpus_per_socket = 1 }, "gpu_one_per_socket" },
	{ { .gpus = 2, .gpus_per_socket = 1 }, "gpu_one_per_socket" },
	{ { .gpus = 2, .gpus_per_socket = 2 }, "gpu_two_per_socket" },
	{ { .gpus = 2, .gpus_per_socket = 2, .exclusive = true }, NULL },
	{ { .exclusive = true }, NULL },
};

START_TEST(groups_form)
{
	static const char text[] =
		"mount_options: mba_MBps\ncolour: blue\ngroups:\n"
		"- {name: cpu_only, schemata: \"MB:0=30\"}\n"
		"- {name: gpu_one_per_socket, schemata: \"MB:0=40\", note: x}\n"
		"- {name: gpu_two_per_socket, schemata: \"MB:0=50\"}\n";
	sres_notices_t warnings = { 0 };
	sres_config_t *config =
		sres_config_parse(text, strlen(text), "f", &warnings, &err);
	sres_settings_t settings;
	sres_rules_t rules;
	sres_choice_t choice;

	ck_assert_msg(config, "%s", err.text);
	ck_assert_str_eq(config->settings.mount_options, "mba_MBps");
	sres_config_check_rules(config, &warnings);
	ck_assert_uint_eq(warnings.count, 2);
	assert_contains(warnings.at[0].text,
			"f:2: 'colour' is not a known key");
	sres_config_resolve(config, "n", sres_equal, &settings, &rules);
	ck_assert(!sres_rules_choose(&rules, &settings, &placements[_i].facts,
				     NULL, &choice, &err));
	ck_assert_pstr_eq(choice.class ? choice.class->group_name : NULL,
			  placements[_i].directory);
	ck_assert(!choice.class || choice.class->pooled);
	sres_settings_free(&settings);
	sres_fields_free(sres_rules_fields, &rules);
	sres_notices_free(&warnings);
	sres_config_free(config);
}
END_TEST

extern void add_tests(TCase *tests)
{
	add_table_test(tests, files_as_people_write_them, spellings);
	add_table_test(tests, refusals, bad);
	add_table_test(tests, likely_slips_are_warned_of, suspicious);
	add_table_test(tests, stated_limits, bounds);
	tcase_add_test(tests, aliases_cannot_explode);
	tcase_add_test(tests, loading);
	add_table_test(tests, groups_form, placements);
}
