/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The CPU frequency that a step got and ran at: its messages and its record. */

#include "src/resctrl/cpufreq/cpufreq.h"

/* Messages about the CPU frequency that a step got, and its usage record. */

/* One message for all the CPUs that it is true of, so that it appears once. */
typedef struct {
	char *text;
	sres_notice_level_t level;
	sres_bitset_t cpus;
} finding_t;

typedef SRES_VEC(finding_t) findings_t;

typedef enum {
	INSIDE,
	OUTSIDE,
} side_t;

/* Records a message for the cpus that are inside, or outside, other. */
static void SRES_PRINTF(6, 7)
	_add_finding(findings_t *findings, sres_notice_level_t level,
		     const sres_bitset_t *cpus, side_t side,
		     const sres_bitset_t *other, const char *fmt, ...)
{
	finding_t *finding = NULL;
	va_list args;
	char *text;

	va_start(args, fmt);
	text = sres_vformat(fmt, args);
	va_end(args);
	sres_vec_for_each (known, findings)
		if (sres_equal(known->text, text))
			finding = known;
	if (!finding) {
		finding = sres_vec_push(findings);
		finding->text = sres_strdup(text);
		finding->level = level;
	}
	free(text);
	sres_bitset_for_each (cpu, cpus)
		if (sres_bitset_has(other, cpu) == (side == INSIDE))
			sres_bitset_add(&finding->cpus, cpu);
}

/* Adds a notice for each finding that has CPUs, and frees the findings. */
static void _report_findings(findings_t *findings, const char *subject,
			     sres_notice_level_t level, sres_notices_t *notices)
{
	sres_vec_for_each (finding, findings) {
		int count = sres_bitset_count(&finding->cpus);
		char *cpus = sres_bitset_format(&finding->cpus);

		if (count)
			sres_notice(notices, SRES_MIN(level, finding->level),
				    "%s: CPU%s %s: %s", subject,
				    (count > 1) ? "s" : "", cpus,
				    finding->text);
		free(cpus);
		free(finding->text);
		sres_bitset_free(&finding->cpus);
	}
	sres_vec_free(findings);
}

/* Hardware moves in steps of 100 MHz, and some drivers show the rounding. */
static bool _nearly_equal(uint32_t a, uint32_t b)
{
	return (SRES_MAX(a, b) - SRES_MIN(a, b)) < 100000;
}

/* If only a governor was requested, the limits need not match. */
static bool _request_met(const sres_cpu_freq_t *spec,
			 const sres_frequency_outcome_t *outcome)
{
	const sres_cpufreq_settings_t *wanted = &outcome->wanted;
	const sres_cpufreq_settings_t *given = &outcome->given;
	uint32_t max = wanted->max;

	if (!sres_equal(wanted->governor, given->governor))
		return false;
	if (!spec->max.level && !outcome->other_job)
		return true;
	/* Under a cap, "high" is as high as the CPU may go. */
	if (((spec->max.level == SRES_FREQ_HIGH) ||
	     (spec->max.level == SRES_FREQ_HIGHM1)) &&
	    !outcome->other_job && !outcome->refusal)
		max = SRES_MIN(max, given->max);
	return _nearly_equal(SRES_MIN(wanted->min, max), given->min) &&
	       _nearly_equal(max, given->max);
}

/* Returns NULL if the request was met. The caller frees the text. */
static char *_why_not_met(const sres_cpu_freq_t *spec,
			  const sres_cpufreq_policy_t *policy,
			  const sres_frequency_outcome_t *outcome)
{
	const sres_frequency_mismatch_t *mismatch = &outcome->mismatch;
	char *why = NULL, *governors;

	if (!_request_met(spec, outcome)) {
		if (outcome->other_job)
			return sres_format("job %u shares the cpufreq policy, "
					   "and set it first",
					   outcome->other_job);
		if (outcome->refusal)
			return sres_strdup(outcome->refusal);
		why = sres_strdup("a thermal, power or firmware limit, or "
				  "another step, holds it there");
	}
	if (mismatch->no_governor) {
		governors = sres_names_join(&policy->governors, ", ");
		sres_append(&why, "%s%s has no governor %s (only %s)",
			    why ? "; " : "",
			    policy->driver ? policy->driver : "the driver",
			    spec->governor, governors);
		free(governors);
	}
	if (mismatch->out_of_range)
		sres_append(&why, "%sthe range here is %u-%u kHz",
			    why ? "; " : "", mismatch->lowest,
			    mismatch->highest);
	return why;
}

static void _explain_policy(const sres_frequency_t *frequency, size_t index,
			    const sres_bitset_t *job_cpus, findings_t *findings)
{
	const sres_cpufreq_policy_t *policy = &frequency->policies.at[index];
	const sres_frequency_outcome_t *outcome = &frequency->outcomes[index];
	char *why = _why_not_met(&frequency->spec, policy, outcome);
	char *given = outcome->given.governor[0] ?
			      sres_cpufreq_describe(&outcome->given) :
			      sres_strdup("an unknown frequency");

	if (why)
		_add_finding(findings, SRES_NOTICE_SHORTFALL, &policy->cpus,
			     INSIDE, &frequency->cpus, "given %s, because %s",
			     given, why);
	if (outcome->displaced_job)
		_add_finding(
			findings, SRES_NOTICE_WARNING, &policy->cpus, INSIDE,
			&frequency->cpus,
			"shared with job %u, whose frequency this replaces",
			outcome->displaced_job);
	if (!outcome->other_job)
		_add_finding(
			findings, SRES_NOTICE_WARNING, &policy->cpus, OUTSIDE,
			job_cpus,
			"outside this job, but set too, because the cpufreq policy is shared");
	if (!sres_bitset_equal(&policy->clock_cpus, &policy->cpus))
		_add_finding(
			findings, SRES_NOTICE_INFO, &policy->clock_cpus,
			OUTSIDE, job_cpus,
			"outside this job, but on the same clock, which may therefore run faster");
	free(given);
	free(why);
}

extern void sres_frequency_explain(const sres_frequency_t *frequency,
				   const sres_bitset_t *job_cpus,
				   const char *subject,
				   sres_notice_level_t level,
				   sres_notices_t *notices)
{
	findings_t findings = { 0 };
	sres_bitset_t with_policy = { 0 };

	for (size_t i = 0; i < frequency->policies.count; i++) {
		_explain_policy(frequency, i, job_cpus, &findings);
		sres_bitset_or(&with_policy, &frequency->policies.at[i].cpus);
	}
	_add_finding(&findings, SRES_NOTICE_SHORTFALL, &frequency->cpus,
		     OUTSIDE, &with_policy,
		     "left alone, because there is no cpufreq driver");
	sres_bitset_free(&with_policy);
	_report_findings(&findings, subject, level, notices);
}

extern void sres_frequency_recheck(const sres_frequency_t *frequency,
				   sres_notices_t *notices)
{
	findings_t findings = { 0 };

	for (size_t i = 0; i < frequency->policies.count; i++) {
		const sres_cpufreq_policy_t *policy =
			&frequency->policies.at[i];
		sres_cpufreq_settings_t now;
		char *text;

		if (sres_cpufreq_get(&frequency->outcomes[i].files, &now,
				     NULL) ||
		    sres_cpufreq_alike(&now, &frequency->outcomes[i].given))
			continue;
		text = sres_cpufreq_describe(&now);
		_add_finding(&findings, SRES_NOTICE_INFO, &policy->cpus, INSIDE,
			     &frequency->cpus, "%s at the end", text);
		free(text);
	}
	_report_findings(&findings, "the frequency changed during the step",
			 SRES_NOTICE_INFO, notices);
}

/* The CPU frequency of a step, as its usage record has it. */

static const sres_field_t given_fields[] = {
	SRES_PUBLIC(sres_frequency_given_t, cpus, BITSET),
	SRES_PUBLIC(sres_frequency_given_t, driver, TEXT),
	SRES_PUBLIC(sres_frequency_given_t, governor, TEXT),
	SRES_PUBLIC(sres_frequency_given_t, min_khz, UNSIGNED),
	SRES_PUBLIC(sres_frequency_given_t, max_khz, UNSIGNED),
	{ 0 },
};

static const sres_field_t seen_fields[] = {
	SRES_PUBLIC(sres_frequency_seen_t, min_khz, UNSIGNED),
	SRES_PUBLIC(sres_frequency_seen_t, mean_khz, UNSIGNED),
	SRES_PUBLIC(sres_frequency_seen_t, max_khz, UNSIGNED),
	SRES_PUBLIC(sres_frequency_seen_t, samples, UNSIGNED),
	{ 0 },
};

const sres_field_t sres_frequency_use_fields[] = {
	SRES_PUBLIC(sres_frequency_use_t, asked, TEXT),
	SRES_PUBLIC(sres_frequency_use_t, asked_by, TEXT),
	SRES_PUBLIC_VEC(sres_frequency_use_t, given, STRUCT,
			.fields = given_fields),
	SRES_PUBLIC_POINTER(sres_frequency_use_t, seen, seen_fields),
	{ 0 },
};

extern void sres_frequency_list_given(const sres_frequency_t *frequency,
				      sres_frequency_use_t *use)
{
	const sres_cpufreq_policies_t *policies = &frequency->policies;
	sres_bitset_t listed = { 0 }; /* indexes of policies */

	for (size_t i = 0; i < policies->count; i++) {
		const sres_cpufreq_settings_t *given =
			&frequency->outcomes[i].given;
		sres_bitset_t cpus = { 0 };

		if (!given->governor[0] || sres_bitset_has(&listed, (int) i))
			continue;
		for (size_t j = i; j < policies->count; j++) {
			if (!sres_cpufreq_alike(given,
						&frequency->outcomes[j].given))
				continue;
			sres_bitset_add(&listed, (int) j);
			sres_bitset_or(&cpus, &policies->at[j].cpus);
		}
		sres_bitset_and(&cpus, &frequency->cpus);
		*sres_vec_push(&use->given) = (sres_frequency_given_t) {
			cpus, sres_strdup(policies->at[i].driver),
			sres_strdup(given->governor), given->min, given->max
		};
	}
	sres_bitset_free(&listed);
}

extern void sres_frequency_sample(const sres_bitset_t *cpus,
				  sres_frequency_seen_t *seen)
{
	sres_bitset_t tickless = { 0 };

	sres_cpufreq_read_tickless(&tickless);
	sres_bitset_for_each (cpu, cpus) {
		uint32_t khz = sres_bitset_has(&tickless, cpu) ?
				       0 :
				       sres_cpufreq_current(cpu);

		if (!khz)
			continue;
		seen->min_khz =
			seen->samples ? SRES_MIN(seen->min_khz, khz) : khz;
		seen->max_khz = SRES_MAX(seen->max_khz, khz);
		seen->sum_khz += khz;
		seen->mean_khz = seen->sum_khz / ++seen->samples;
	}
	sres_bitset_free(&tickless);
}
