/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tests of what a configuration means for a node and for a job. */

#include "src/resctrl/config/config.h"
#include "src/resctrl/config/rules.h"
#include "testsuite/unit/harness.h"

#define ALL_FACTS (SRES_FACT_QOS | SRES_FACT_EXCLUSIVE | SRES_FACT_GPUS)

static const char site[] =
	"max_private_cache: fair\n"
	"usage_log: /log\n"
	"infiniband: {include: \"mlx5_*\"}\n"
	"overrides:\n"
	"- {nodes: [n1, n2], domain_bandwidth: 60GB/s, sample_interval: 2m}\n"
	"- {nodes: n2, domain_bandwidth: 1GB/s, usage_log: none, mode: observe,\n"
	"   max_private_cache: 0, infiniband: {exclude: [a, b]}}\n"
	"classes:\n"
	"- {name: gpu, cpu_freq: performance}\n"
	"- {name: slow}\n"
	"- {name: fast, allow: {qos: RealTime, nodes: n1}}\n"
	"- {name: open, allow: {}}\n"
	"- {name: rest}\n"
	"rules:\n"
	"- {when: {partition: debug}, class: open}\n"
	"- {when: {min_gpus: 1}, class: gpu}\n"
	"- {when: {account: [free, Trial], user: ann, exclusive: no}, class: slow}\n"
	"- {when: {partition: shared, qos: low}, class: slow}\n"
	"- {when: {nodes: n2}, class: open}\n"
	"- {when: {nodes: [n2, n3]}, class: rest}\n";

static sres_error_t err;

/* The names in these tests are too plain to need Slurm's parser. */
static bool _in_hosts(const char *hostlist, const char *node)
{
	return strstr(hostlist, node);
}

static sres_config_t *_parse(const char *text)
{
	sres_config_t *config =
		sres_config_parse(text, strlen(text), "f", NULL, &err);

	ck_assert_msg(config, "%s", err.text);
	return config;
}

static const struct {
	sres_facts_t facts;
	const char *chosen;
	const char *class;
	int rule;
	unsigned int needs; /* if nothing costly were known */
	const char *refusal;
	const char *node;
} choices[] = {
	{ { .partition = "debug", .gpus = 1 }, .class = "open", .rule = 1 },
	{ { .partition = "Debug" }, .needs = SRES_FACT_GPUS },
	{ { .gpus = 4 }, .class = "gpu", .rule = 2, .needs = SRES_FACT_GPUS },
	{ { .account = "trial", .user = "ann" },
	  .class = "slow",
	  .rule = 3,
	  .needs = SRES_FACT_GPUS | SRES_FACT_EXCLUSIVE },
	{ { .account = "trial", .user = "ann", .exclusive = true },
	  .needs = SRES_FACT_GPUS | SRES_FACT_EXCLUSIVE },
	{ { .account = "trial", .user = "bob" }, .needs = SRES_FACT_GPUS },
	{ { .partition = "shared", .qos = "low" },
	  .class = "slow",
	  .rule = 4,
	  .needs = SRES_FACT_GPUS | SRES_FACT_QOS },
	{ { 0 },
	  .node = "n3",
	  .class = "rest",
	  .rule = 6,
	  .needs = SRES_FACT_GPUS },
	{ { .gpus = 1 }, "open", .class = "open" },
	{ { .qos = "realtime" },
	  "fast",
	  .node = "n1",
	  .class = "fast",
	  .needs = SRES_FACT_QOS },
	{ { 0 },
	  "fast",
	  .node = "n1",
	  .needs = SRES_FACT_QOS,
	  .refusal = "not allowed for this job: see its \"allow\" at f:11" },
	{ { .qos = "realtime" },
	  "fast",
	  .node = "n2",
	  .refusal = "not allowed" },
	{ { .gpus = 1 }, "gpu", .refusal = "only the site's rules give it" },
	{ { .gpus = 0 }, "nonesuch", .refusal = "choose from fast, open" },
};

START_TEST(choosing)
{
	const sres_facts_t *facts = &choices[_i].facts;
	const char *chosen = choices[_i].chosen;
	sres_config_t *config = _parse(site);
	sres_settings_t settings;
	sres_rules_t rules;
	sres_choice_t choice;
	int rc;

	sres_config_resolve(config, choices[_i].node ? choices[_i].node : "n0",
			    _in_hosts, &settings, &rules);
	rc = sres_rules_choose(&rules, &settings, facts, chosen, &choice, &err);
	ck_assert_int_eq(rc, choices[_i].refusal ? -1 : 0);
	if (choices[_i].refusal)
		assert_contains(err.text, choices[_i].refusal);
	ck_assert_pstr_eq(choice.class ? choice.class->name : NULL,
			  choices[_i].class);
	ck_assert_int_eq(choice.rule, choices[_i].rule);
	if (choice.rule)
		ck_assert_int_eq(choice.line, 14 + choice.rule);
	ck_assert_pstr_eq(choice.class ? choice.class->cpu_freq : NULL,
			  (choice.rule == 2) ? "performance" : NULL);
	ck_assert_uint_eq(sres_rules_need(&rules, facts, chosen, ALL_FACTS),
			  choices[_i].needs);
	sres_settings_free(&settings);
	sres_fields_free(sres_rules_fields, &rules);
	sres_config_free(config);
}
END_TEST

START_TEST(a_known_fact_can_spare_another)
{
	sres_facts_t facts = { .partition = "shared", .gpus = 1 };
	sres_config_t *config = _parse(site);
	sres_settings_t settings;
	sres_rules_t rules;

	sres_config_resolve(config, "n0", _in_hosts, &settings, &rules);
	ck_assert(!sres_rules_need(&rules, &facts, NULL, SRES_FACT_QOS));
	facts.gpus = 0;
	ck_assert(sres_rules_need(&rules, &facts, NULL, SRES_FACT_QOS));
	sres_settings_free(&settings);
	sres_fields_free(sres_rules_fields, &rules);
	sres_config_free(config);
}
END_TEST

static const struct {
	const char *file;
	const char *node;
	const char *settings;
} nodes[] = {
	{ "", "n1", "enforce none 2ways 0 - 30 [] []" },
	{ site, "n1",
	  "enforce fair 2ways 60 /log 120 [mlx5_*] [] gpu slow fast open" },
	{ site, "n2", "observe none 2ways 1 - 120 [] [a b] gpu slow open" },
	{ site, "n3",
	  "enforce fair 2ways 0 /log 30 [mlx5_*] [] gpu slow open rest" },
};

START_TEST(resolving)
{
	sres_config_t *config = _parse(nodes[_i].file);
	sres_settings_t s;
	char *text, *include, *exclude;

	sres_config_resolve(config, nodes[_i].node, _in_hosts, &s, NULL);
	sres_config_free(config);
	include = sres_names_join(&s.infiniband.include, " ");
	exclude = sres_names_join(&s.infiniband.exclude, " ");
	text = sres_format("%s %s %s %d %s %u [%s] [%s]",
			   sres_mode_names[s.mode],
			   sres_amount_word(s.max_private_cache).text,
			   sres_amount_word(s.min_shared_cache).text,
			   (int) (s.domain_bandwidth / 1000000000),
			   s.usage_log ? s.usage_log : "-", s.sample_seconds,
			   include, exclude);
	sres_vec_for_each (class, &s.classes)
		sres_append(&text, " %s", class->name);
	assert_takes(text, nodes[_i].settings);
	free(include);
	free(exclude);
	sres_settings_free(&s);
}
END_TEST

static const struct {
	const char *first;
	const char *second;
	bool dead;
} pairs[] = {
	{ "", "qos: a", true },
	{ "qos: a", "", false },
	{ "qos: [a, b]", "qos: B, user: u", true },
	{ "qos: a", "qos: [a, b]", false },
	{ "user: [c, ab, a]", "user: [c, a, c]", true },
	{ "user: [ab, c]", "user: a", false },
	{ "user: [a, c]", "user: [a, b]", false },
	{ "min_gpus: 1", "min_gpus_per_socket: 2", true },
	{ "min_gpus_per_socket: 2", "min_gpus: 2", false },
	{ "exclusive: yes", "exclusive: no", false },
	{ "nodes: n1", "nodes: n1, exclusive: no", true },
	{ "nodes: n1", "nodes: n2", false },
};

START_TEST(rules_that_never_match)
{
	char *text = sres_format(
		"classes: [{name: a}, {name: unused}]\nrules:\n"
		"- {class: a, when: {%s}}\n- {class: a, when: {%s}}",
		pairs[_i].first, pairs[_i].second);
	sres_config_t *config = _parse(text);
	sres_notices_t warnings = { 0 };

	sres_config_check_rules(config, &warnings);
	ck_assert_uint_eq(warnings.count, 1 + pairs[_i].dead);
	if (pairs[_i].dead)
		assert_contains(
			warnings.at->text,
			"f:4: this rule can never match: the one on line 3");
	assert_contains(warnings.at[pairs[_i].dead].text,
			"f:1: no job can get the class unused");
	sres_notices_free(&warnings);
	sres_config_free(config);
	free(text);
}
END_TEST

extern void add_tests(TCase *tests)
{
	add_table_test(tests, choosing, choices);
	tcase_add_test(tests, a_known_fact_can_spare_another);
	add_table_test(tests, resolving, nodes);
	add_table_test(tests, rules_that_never_match, pairs);
}
