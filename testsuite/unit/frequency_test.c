/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tests of the cpufreq reader, and of what a request leads to. */

#include "src/resctrl/cpufreq/cpufreq.h"
#include "testsuite/unit/harness.h"

#define CPU_DIR "/sys/devices/system/cpu"

static const char *const acpi[][2] = {
	{ "scaling_driver", "acpi-cpufreq\n" },
	{ "scaling_available_governors", "ondemand userspace performance \n" },
	{ "scaling_available_frequencies",
	  "2701000 2700000 1900000 1200000 \n" },
	{ "scaling_governor", "ondemand\n" },
	{ "scaling_min_freq", "1200000\n" },
	{ "scaling_max_freq", "2701000\n" },
	{ "scaling_setspeed", "<unsupported>\n" },
	{ "cpuinfo_min_freq", "1200000\n" },
	{ "cpuinfo_max_freq", "2701000\n" },
	{ "related_cpus", "0 1\n" },
	{ "freqdomain_cpus", "0 1 2 3\n" },
	{ NULL, NULL },
};

static const char *const pstate[][2] = {
	{ "scaling_driver", "intel_pstate\n" },
	{ "scaling_available_governors", "performance powersave\n" },
	{ "scaling_governor", "powersave\n" },
	{ "scaling_min_freq", "800000\n" },
	{ "scaling_max_freq", "3500000\n" },
	{ "energy_performance_preference", "balance_power\n" },
	{ "related_cpus", "4\n" },
	{ NULL, NULL },
};

static sres_frequency_t frequency;
static sres_frequency_record_t record;

/*
 * CPUs 0 and 1 share a policy, in the layout of old kernels. CPU 4 has one
 * without a link to it, and CPU 5 has none.
 */
static void _find(const char *cpus)
{
	for (size_t i = 0; acpi[i][0]; i++)
		tree_put(acpi[i][1], CPU_DIR "/cpu0/cpufreq/%s", acpi[i][0]);
	tree_link("../cpu0/cpufreq", CPU_DIR "/cpu1/cpufreq");
	for (size_t i = 0; pstate[i][0]; i++)
		tree_put(pstate[i][1], CPU_DIR "/cpufreq/policy4/%s",
			 pstate[i][0]);
	ck_assert(!sres_bitset_parse(&frequency.cpus, cpus, NULL));
	sres_cpufreq_find(&frequency.cpus, &frequency.policies);
	frequency.outcomes = sres_alloc(2, sizeof(*frequency.outcomes));
	for (size_t i = 0; i < frequency.policies.count; i++)
		frequency.outcomes[i].files = (sres_cpufreq_files_t) {
			.id = frequency.policies.at[i].id
		};
}

/* The request on the first policy of the CPUs, as if it were then in force. */
static sres_frequency_outcome_t *_ask(const char *cpus, const char *spec)
{
	sres_frequency_outcome_t *outcome;

	_find(cpus);
	outcome = frequency.outcomes;
	ck_assert(!sres_cpu_freq_parse(spec, &frequency.spec, NULL));
	ck_assert(
		!sres_cpufreq_get_all(&outcome->files, &record.original, NULL));
	record.lowest = record.original.min;
	record.highest = record.original.max;
	outcome->wanted =
		sres_frequency_resolve(&record, frequency.policies.at,
				       &frequency.spec, &outcome->mismatch);
	outcome->given = outcome->wanted;
	return outcome;
}

static void _tidy(void)
{
	sres_frequency_free(&frequency);
	sres_frequency_record_free(&record);
}

START_TEST(policies_are_read)
{
	const sres_cpufreq_policy_t *policy;
	sres_cpufreq_settings_t settings;

	_find("0-1,4-5");
	ck_assert_int_eq(frequency.policies.count, 2);
	policy = &frequency.policies.at[0];
	assert_takes(sres_bitset_format(&policy->cpus), "0-1");
	assert_takes(sres_bitset_format(&policy->clock_cpus), "0-3");
	assert_takes(sres_names_join(&policy->governors, ","),
		     "ondemand,userspace,performance");
	assert_takes(sres_clocks_format(&policy->table),
		     "1200000, 1900000, 2700000, 2701000");
	ck_assert_int_eq(policy->hardware_max, 2701000);
	ck_assert(!sres_cpufreq_get_all(&frequency.outcomes[0].files, &settings,
					NULL));
	ck_assert(!settings.speed && !settings.preference[0]);

	policy = &frequency.policies.at[1];
	ck_assert_int_eq(policy->id, 4);
	ck_assert_int_eq(policy->table.count, 0);
	ck_assert(!sres_cpufreq_get_all(&frequency.outcomes[1].files, &settings,
					NULL));
	ck_assert_str_eq(settings.preference, "balance_power");
	ck_assert(sres_cpufreq_get(&(sres_cpufreq_files_t) { .id = 5 },
				   &settings, NULL));
	_tidy();
}
END_TEST

static const struct {
	const char *cpus;
	const char *spec;
	const char *wanted;
	uint32_t speed;
	const char *notice; /* the only shortfall */
} requests[] = {
	{ "0-1", "medium", "1900000 kHz under userspace", 1900000, NULL },
	{ "0-1", "2000000", "2700000 kHz under userspace", 2700000, NULL },
	{ "0-1", "low-highm1", "1200000-2700000 kHz under ondemand", 0, NULL },
	{ "0-1", "userspace", "1200000-2701000 kHz under userspace", 0, NULL },
	{ "0-1", "high-1900000", "1900000 kHz under ondemand", 0, NULL },
	{ "4", "1500000", "1528569 kHz under powersave", 0, NULL },
	{ "4", "medium", "2128567 kHz under powersave", 0, NULL },
	{ "4", "high", "3500000 kHz under powersave", 0, NULL },
	{ "4", "performance", "800000-3500000 kHz under performance", 0, NULL },
	{ "4", "9000000", "3500000 kHz under powersave", 0,
	  "asked: CPU 4: given 3500000 kHz under powersave, because the range "
	  "here is 800000-3500000 kHz" },
	{ "4", "low-high:ondemand", "800000-3500000 kHz under powersave", 0,
	  "intel_pstate has no governor ondemand (only performance, "
	  "powersave)" },
	{ "4-5", "low", "800000 kHz under powersave", 0,
	  "asked: CPU 5: left alone, because there is no cpufreq driver" },
};

/* The notices of exactly that level, a line each; NULL if there are none. */
static char *_explain(sres_notice_level_t level)
{
	sres_notices_t notices = { 0 };
	char *text = NULL;

	sres_frequency_explain(&frequency, &frequency.cpus, "asked",
			       SRES_NOTICE_SHORTFALL, &notices);
	sres_vec_for_each (notice, &notices)
		if (notice->level == level)
			sres_append(&text, "%s%s", text ? "\n" : "",
				    notice->text);
	sres_notices_free(&notices);
	return text;
}

START_TEST(requests_are_resolved)
{
	sres_frequency_outcome_t *outcome =
		_ask(requests[_i].cpus, requests[_i].spec);
	char *told = _explain(SRES_NOTICE_SHORTFALL);

	assert_takes(sres_cpufreq_describe(&outcome->wanted),
		     requests[_i].wanted);
	ck_assert_int_eq(outcome->wanted.speed, requests[_i].speed);
	if (requests[_i].notice) {
		ck_assert(told && !strchr(told, '\n'));
		assert_contains(told, requests[_i].notice);
	} else {
		ck_assert_pstr_eq(told, NULL);
	}
	free(told);
	_tidy();
}
END_TEST

START_TEST(a_shared_policy_is_explained)
{
	sres_frequency_outcome_t *outcome = _ask("1", "low");

	assert_takes(_explain(SRES_NOTICE_WARNING),
		     "asked: CPU 0: outside this job, but set too, because the "
		     "cpufreq policy is shared");
	outcome->other_job = 7;
	assert_takes(_explain(SRES_NOTICE_SHORTFALL), NULL);
	outcome->given = record.original;
	assert_takes(
		_explain(SRES_NOTICE_SHORTFALL),
		"asked: CPU 1: given 1200000-2701000 kHz under ondemand, "
		"because job 7 shares the cpufreq policy, and set it first");
	assert_takes(_explain(SRES_NOTICE_WARNING), NULL);
	_tidy();
}
END_TEST

START_TEST(the_record_of_a_step)
{
	sres_notices_t notices = { 0 };
	sres_frequency_use_t use = { 0 };

	_ask("1", "low");
	sres_frequency_list_given(&frequency, &use);
	assert_takes(sres_fields_format(sres_frequency_use_fields, &use),
		     "{\"asked\":null,\"asked_by\":null,"
		     "\"given\":[{\"cpus\":\"1\",\"driver\":\"acpi-cpufreq\","
		     "\"governor\":\"userspace\",\"min_khz\":1200000,"
		     "\"max_khz\":1200000}],\"seen\":null}");
	sres_frequency_recheck(&frequency, &notices);
	ck_assert_int_eq(notices.count, 1);
	assert_contains(notices.at[0].text, "under ondemand at the end");
	sres_notices_free(&notices);
	sres_fields_free(sres_frequency_use_fields, &use);
	_tidy();
}
END_TEST

static const char *_join(const char *step, uint32_t job_id, int cpu)
{
	sres_frequency_holder_t holder = { .step = (char *) step,
					   .job_id = job_id,
					   .wanted = { "ondemand", 1, 2, 0,
						       "" } };

	sres_bitset_add(&holder.cpus, cpu);
	sres_frequency_add_holder(&record, &holder);
	sres_bitset_free(&holder.cpus);
	return sres_frequency_deciding_holder(&record)->step;
}

static const char *_leave(const char *step)
{
	const sres_frequency_holder_t *owner;

	ck_assert(sres_frequency_remove_holder(&record, step));
	owner = sres_frequency_deciding_holder(&record);
	return owner ? owner->step : NULL;
}

START_TEST(who_decides)
{
	ck_assert_str_eq(_join("n.1.batch", 1, 0), "n.1.batch");
	ck_assert_str_eq(_join("n.1.0", 1, 0), "n.1.0");
	ck_assert_str_eq(_join("n.2.0", 2, 1), "n.1.0");
	ck_assert_str_eq(_join("n.3.0", 3, 0), "n.3.0");
	ck_assert_str_eq(_join("n.3.0", 3, 0), "n.3.0");
	ck_assert_pstr_eq(_leave("n.1.batch"), "n.3.0");
	ck_assert_pstr_eq(_leave("n.3.0"), "n.1.0");
	ck_assert_pstr_eq(_leave("n.1.0"), "n.2.0");
	ck_assert_pstr_eq(_leave("n.2.0"), NULL);
	ck_assert(!sres_frequency_remove_holder(&record, "n.2.0"));
	_tidy();
}
END_TEST

START_TEST(records_survive_the_ledger)
{
	sres_frequency_record_t copy = { 0 };
	json_object *object, *again;

	_ask("4", "low");
	_join("n.1.0", 1, 4);
	object = sres_fields_encode(sres_frequency_records.fields, &record);
	ck_assert(!sres_fields_decode(sres_frequency_records.fields, object,
				      &copy, NULL));
	ck_assert_str_eq(copy.original.preference, "balance_power");
	ck_assert_str_eq(copy.holders.at[0].step, "n.1.0");
	again = sres_fields_encode(sres_frequency_records.fields, &copy);
	ck_assert(json_object_equal(object, again));
	sres_frequency_record_free(&copy);

	json_object_object_del(object, "original");
	ck_assert(sres_fields_decode(sres_frequency_records.fields, object,
				     &copy, NULL));
	sres_frequency_record_free(&copy);
	json_object_put(object);
	json_object_put(again);
	_tidy();
}
END_TEST

START_TEST(a_frequency_is_seen_only_where_it_is_measured)
{
	sres_frequency_seen_t seen = { 0 };
	sres_bitset_t cpus = { 0 };

	for (int cpu = 0; cpu < 3; cpu++) {
		sres_bitset_add(&cpus, cpu);
		tree_put("4460000\n", CPU_DIR "/cpu%d/cpufreq/cpuinfo_cur_freq",
			 cpu);
		tree_put("3000000\n", CPU_DIR "/cpu%d/cpufreq/scaling_cur_freq",
			 cpu);
	}
	tree_put("2900000\n", CPU_DIR "/cpu0/cpufreq/cpuinfo_avg_freq");
	/* Arm gives no average for an idle CPU. */
	tree_put("", CPU_DIR "/cpu1/cpufreq/cpuinfo_avg_freq");
	tree_put("2-3\n", CPU_DIR "/nohz_full");
	sres_frequency_sample(&cpus, &seen);
	ck_assert_uint_eq(seen.samples, 1);
	ck_assert_uint_eq(seen.mean_khz, 2900000);
	sres_bitset_free(&cpus);
}
END_TEST

extern void add_tests(TCase *tests)
{
	tcase_add_test(tests, a_frequency_is_seen_only_where_it_is_measured);
	tcase_add_test(tests, policies_are_read);
	add_table_test(tests, requests_are_resolved, requests);
	tcase_add_test(tests, a_shared_policy_is_explained);
	tcase_add_test(tests, the_record_of_a_step);
	tcase_add_test(tests, who_decides);
	tcase_add_test(tests, records_survive_the_ledger);
}
