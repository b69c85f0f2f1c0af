/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kernel's cpufreq policies: what they offer, and their settings. */

#include "src/resctrl/node/cpu_frequency.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "src/resctrl/base/file.h"

#define CPU_DIR "%s/sys/devices/system/cpu"

#define GOVERNOR "scaling_governor"
#define MIN_FREQ "scaling_min_freq"
#define MAX_FREQ "scaling_max_freq"
#define SPEED "scaling_setspeed"
#define PREFERENCE "energy_performance_preference"

/* Old kernels have no policyN, and copies of sysfs may lack the links. */
static char *_directory(const char *root, int cpu)
{
	if (sres_file_exists(CPU_DIR "/cpu%d/cpufreq", root, cpu))
		return sres_format(CPU_DIR "/cpu%d/cpufreq", root, cpu);
	return sres_format(CPU_DIR "/cpufreq/policy%d", root, cpu);
}

static int _read_khz(const char *dir, const char *file, uint32_t *khz,
		     sres_error_t *err)
{
	uint64_t value;

	if (sres_file_read_u64(&value, 10, err, "%s/%s", dir, file))
		return -1;
	*khz = SRES_MIN(value, UINT32_MAX);
	return 0;
}

static int _read_word(const char *dir, const char *file, char *word,
		      sres_error_t *err)
{
	char *text = sres_file_read(err, "%s/%s", dir, file);

	if (!text)
		return -1;
	snprintf(word, SRES_CPUFREQ_WORD_SIZE, "%s", sres_trim(text));
	free(text);
	return 0;
}

/* "conservative ondemand performance ", or "2100000 1400000 " */
static void _read_list(const char *dir, const char *file, sres_names_t *words)
{
	char *text = sres_file_read(NULL, "%s/%s", dir, file);

	for (char *rest = text; rest;) {
		const char *word = strsep(&rest, " \n");

		if (*word)
			sres_names_add(words, word);
	}
	free(text);
}

static void _read_policy(const char *dir, int cpu,
			 sres_cpufreq_policy_t *policy)
{
	sres_names_t table = { 0 };
	uint64_t khz;

	sres_bitset_add(&policy->cpus, cpu);
	sres_file_read_bitset(&policy->cpus, NULL, "%s/related_cpus", dir);
	policy->id = sres_bitset_next(&policy->cpus, 0);
	sres_bitset_or(&policy->clock_cpus, &policy->cpus);
	sres_file_read_bitset(&policy->clock_cpus, NULL, "%s/freqdomain_cpus",
			      dir);
	policy->driver = sres_file_read(NULL, "%s/scaling_driver", dir);
	_read_khz(dir, "cpuinfo_min_freq", &policy->hardware_min, NULL);
	_read_khz(dir, "cpuinfo_max_freq", &policy->hardware_max, NULL);
	_read_list(dir, "scaling_available_governors", &policy->governors);
	_read_list(dir, "scaling_available_frequencies", &table);
	sres_vec_for_each (word, &table)
		if (sres_parse_u64(*word, 10, &khz) && (khz <= UINT32_MAX))
			sres_clocks_add(&policy->table, khz);
	sres_names_free(&table);
}

extern void sres_cpufreq_find(const char *root, const sres_bitset_t *cpus,
			      sres_cpufreq_policies_t *policies)
{
	sres_bitset_t served = { 0 };

	sres_bitset_for_each (cpu, cpus) {
		char word[SRES_CPUFREQ_WORD_SIZE], *dir;

		if (sres_bitset_has(&served, cpu))
			continue;
		dir = _directory(root, cpu);
		/* The files of a policy without an online CPU give EBUSY. */
		if (!_read_word(dir, GOVERNOR, word, NULL)) {
			sres_cpufreq_policy_t *policy = sres_vec_push(policies);

			_read_policy(dir, cpu, policy);
			sres_bitset_or(&served, &policy->cpus);
		}
		free(dir);
	}
	sres_bitset_free(&served);
}

extern void sres_cpufreq_policies_free(sres_cpufreq_policies_t *policies)
{
	sres_vec_for_each (policy, policies) {
		sres_bitset_free(&policy->cpus);
		sres_bitset_free(&policy->clock_cpus);
		free(policy->driver);
		sres_names_free(&policy->governors);
		sres_vec_free(&policy->table);
	}
	sres_vec_free(policies);
}

extern int sres_cpufreq_get(const char *root, int id,
			    sres_cpufreq_settings_t *settings,
			    sres_error_t *err)
{
	char *dir = _directory(root, id);
	int rc = 0;

	*settings = (sres_cpufreq_settings_t) { 0 };
	if (_read_word(dir, GOVERNOR, settings->governor, err) ||
	    _read_khz(dir, MIN_FREQ, &settings->min, err) ||
	    _read_khz(dir, MAX_FREQ, &settings->max, err))
		rc = -1;
	_read_khz(dir, SPEED, &settings->speed, NULL); /* or "<unsupported>" */
	_read_word(dir, PREFERENCE, settings->preference, NULL);
	free(dir);
	return rc;
}

/* A series of writes that goes on after a refusal. */
typedef struct {
	char *dir;
	sres_error_t *err;
	int rc;
} writer_t;

static void _write_word(writer_t *writer, const char *file, const char *word)
{
	if (sres_file_write(word, writer->rc ? NULL : writer->err, "%s/%s",
			    writer->dir, file))
		writer->rc = -1;
}

static void _write_khz(writer_t *writer, const char *file, uint32_t khz)
{
	char word[SRES_CPUFREQ_WORD_SIZE];

	snprintf(word, sizeof(word), "%u", khz);
	_write_word(writer, file, word);
}

extern int sres_cpufreq_set(const char *root, int id,
			    const sres_cpufreq_settings_t *settings,
			    sres_error_t *err)
{
	writer_t writer = { _directory(root, id), err, 0 };
	char preference[SRES_CPUFREQ_WORD_SIZE];
	uint32_t max = 0;

	/* Before Linux 5.3 the limits must never cross. */
	_read_khz(writer.dir, MAX_FREQ, &max, NULL);
	if (settings->min > max)
		_write_khz(&writer, MAX_FREQ, settings->max);
	_write_khz(&writer, MIN_FREQ, settings->min);
	if (settings->min <= max)
		_write_khz(&writer, MAX_FREQ, settings->max);

	/*
	 * Since then the kernel applies limits in the background, unless a
	 * governor is written, even the same one.
	 */
	_write_word(&writer, GOVERNOR, settings->governor);
	if (settings->speed)
		_write_khz(&writer, SPEED, settings->speed);

	/* Last, as the performance governor refuses any but its own. */
	if (settings->preference[0] &&
	    !_read_word(writer.dir, PREFERENCE, preference, NULL) &&
	    !sres_equal(preference, settings->preference))
		_write_word(&writer, PREFERENCE, settings->preference);
	free(writer.dir);
	return writer.rc;
}

extern void sres_cpufreq_flush(const char *root, int id)
{
	writer_t writer = { _directory(root, id), NULL, 0 };
	char governor[SRES_CPUFREQ_WORD_SIZE];

	if (!_read_word(writer.dir, GOVERNOR, governor, NULL))
		_write_word(&writer, GOVERNOR, governor);
	free(writer.dir);
}

extern void sres_cpufreq_see_through_caps(const char *root,
					  const sres_cpufreq_policy_t *policy,
					  sres_cpufreq_settings_t *settings)
{
	sres_cpufreq_settings_t open = *settings, seen;

	open.min = policy->hardware_min;
	open.max = policy->hardware_max;
	if (!open.max ||
	    ((settings->min <= open.min) && (settings->max >= open.max)))
		return;
	if (!sres_cpufreq_set(root, policy->id, &open, NULL) &&
	    !sres_cpufreq_get(root, policy->id, &seen, NULL)) {
		if (seen.min == settings->min)
			settings->min = open.min;
		if (seen.max == settings->max)
			settings->max = open.max;
	}
	sres_cpufreq_set(root, policy->id, settings, NULL);
}

extern bool sres_cpufreq_alike(const sres_cpufreq_settings_t *a,
			       const sres_cpufreq_settings_t *b)
{
	return (a->min == b->min) && (a->max == b->max) &&
	       sres_equal(a->governor, b->governor);
}

extern char *sres_cpufreq_describe(const sres_cpufreq_settings_t *settings)
{
	if (settings->min == settings->max)
		return sres_format("%u kHz under %s", settings->max,
				   settings->governor);
	return sres_format("%u-%u kHz under %s", settings->min, settings->max,
			   settings->governor);
}
