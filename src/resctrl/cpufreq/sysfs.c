/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The kernel's cpufreq policies: what they offer, and their settings. */

#include "src/resctrl/cpufreq/sysfs.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "src/resctrl/util/file.h"
#include "src/resctrl/util/units.h"

#define CPU_DIR "/sys/devices/system/cpu"

#define LINK_DIR CPU_DIR "/cpu%d/cpufreq"
#define POLICY_DIR CPU_DIR "/cpufreq/policy%d"

/*
 * Only on x86 is scaling_cur_freq measured, and not the governor's wish. Arm's
 * driver measures cpuinfo_cur_freq over 2 microseconds, which is mostly noise.
 */
#ifdef __x86_64__
#define CURRENT "scaling_cur_freq"
#define CURRENT_SAMPLES 1
#else
#define CURRENT "cpuinfo_cur_freq"
#define CURRENT_SAMPLES 25
#endif

typedef enum {
	GOVERNOR,
	MIN_FREQ,
	MAX_FREQ,
	SPEED,
	PREFERENCE,
} file_t;

static const char *const names[SRES_CPUFREQ_FILES] = {
	[GOVERNOR] = "scaling_governor",
	[MIN_FREQ] = "scaling_min_freq",
	[MAX_FREQ] = "scaling_max_freq",
	[SPEED] = "scaling_setspeed",
	[PREFERENCE] = "energy_performance_preference",
};

const sres_field_t sres_cpufreq_settings_fields[] = {
	SRES_FIELD(sres_cpufreq_settings_t, governor, CHARS, .required = true),
	SRES_FIELD(sres_cpufreq_settings_t, min, UNSIGNED, .required = true),
	SRES_FIELD(sres_cpufreq_settings_t, max, UNSIGNED, .required = true),
	SRES_FIELD(sres_cpufreq_settings_t, speed, UNSIGNED, .required = true),
	SRES_FIELD(sres_cpufreq_settings_t, preference, CHARS,
		   .required = true),
	{ 0 },
};

const sres_field_t sres_cpufreq_policy_fields[] = {
	SRES_FIELD(sres_cpufreq_policy_t, id, UNSIGNED),
	SRES_FIELD(sres_cpufreq_policy_t, cpus, BITSET),
	SRES_FIELD(sres_cpufreq_policy_t, clock_cpus, BITSET),
	SRES_FIELD(sres_cpufreq_policy_t, driver, TEXT),
	SRES_FIELD(sres_cpufreq_policy_t, governors, WORDS),
	SRES_VEC_FIELD(sres_cpufreq_policy_t, table, UNSIGNED),
	SRES_FIELD(sres_cpufreq_policy_t, hardware_min, UNSIGNED),
	SRES_FIELD(sres_cpufreq_policy_t, hardware_max, UNSIGNED),
	{ 0 },
};

/* Old kernels have only cpuN/cpufreq; a copy of sysfs may have only policyN. */
static char *_policy_directory(int cpu)
{
	if (sres_file_exists(LINK_DIR, cpu))
		return sres_format(LINK_DIR, cpu);
	return sres_format(POLICY_DIR, cpu);
}

static uint32_t _read_khz(const char *dir, const char *file)
{
	uint64_t value = 0;

	sres_file_read_u64(&value, 10, NULL, "%s/%s", dir, file);
	return SRES_MIN(value, UINT32_MAX);
}

/* Reads a list like "conservative ondemand " or "2100000 1400000 ". */
static void _read_words(const char *dir, const char *file, sres_names_t *words)
{
	char *text = sres_file_read(NULL, "%s/%s", dir, file);

	sres_names_split(words, text, " \n");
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
	policy->hardware_min = _read_khz(dir, "cpuinfo_min_freq");
	policy->hardware_max = _read_khz(dir, "cpuinfo_max_freq");
	_read_words(dir, "scaling_available_governors", &policy->governors);
	_read_words(dir, "scaling_available_frequencies", &table);
	sres_vec_for_each (word, &table)
		if (sres_parse_u64(*word, 10, &khz) && (khz <= UINT32_MAX))
			sres_clocks_add(&policy->table, khz);
	sres_names_free(&table);
}

extern void sres_cpufreq_find(const sres_bitset_t *cpus,
			      sres_cpufreq_policies_t *policies)
{
	sres_bitset_t covered = { 0 };

	sres_bitset_for_each (cpu, cpus) {
		char *dir, *governor;

		if (sres_bitset_has(&covered, cpu))
			continue;
		dir = _policy_directory(cpu);
		/* Reading fails with EBUSY if the policy has no online CPU. */
		if ((governor = sres_file_read(NULL, "%s/%s", dir,
					       names[GOVERNOR]))) {
			sres_cpufreq_policy_t *policy = sres_vec_push(policies);

			_read_policy(dir, cpu, policy);
			sres_bitset_or(&covered, &policy->cpus);
		}
		free(governor);
		free(dir);
	}
	sres_bitset_free(&covered);
}

extern void sres_cpufreq_policies_free(sres_cpufreq_policies_t *policies)
{
	sres_vec_for_each (policy, policies)
		sres_fields_free(sres_cpufreq_policy_fields, policy);
	sres_vec_free(policies);
}

extern char *sres_cpufreq_stamp(void)
{
	char *stamp = sres_file_read(NULL, CPU_DIR "/online");
	int first = stamp ? (int) strtol(stamp, NULL, 10) : 0;
	char *driver = sres_file_read(NULL, LINK_DIR "/scaling_driver", first);
	char *governors = sres_file_read(
		NULL, LINK_DIR "/scaling_available_governors", first);
	uint64_t max = 0;

	sres_file_read_u64(&max, 10, NULL, LINK_DIR "/cpuinfo_max_freq", first);
	sres_append(&stamp, " %s %s %" PRIu64, driver ? driver : "",
		    governors ? governors : "", max);
	free(driver);
	free(governors);
	return stamp;
}

extern void sres_cpufreq_read_tickless(sres_bitset_t *cpus)
{
	sres_file_read_bitset(cpus, NULL, CPU_DIR "/nohz_full");
}

extern uint32_t sres_cpufreq_current(int cpu)
{
	double samples[CURRENT_SAMPLES];
	uint64_t khz = 0;
	sres_error_t err;

	/* On Arm, reading this fails while the CPU is idle. */
	if (!sres_file_read_u64(&khz, 10, &err, LINK_DIR "/cpuinfo_avg_freq",
				cpu))
		return SRES_MIN(khz, UINT32_MAX);
	if (err.code != ENOENT)
		return 0;
	for (size_t i = 0; i < CURRENT_SAMPLES; i++) {
		if (sres_file_read_u64(&khz, 10, NULL, LINK_DIR "/" CURRENT,
				       cpu))
			return 0;
		samples[i] = (double) SRES_MIN(khz, UINT32_MAX);
	}
	return (uint32_t) sres_summarize(samples, CURRENT_SAMPLES).median;
}

/* Opens the file at its first use. Returns -1, with errno, on failure. */
static int _get_fd(sres_cpufreq_files_t *files, file_t file)
{
	int *fd = &files->fds[file];

	/* Many drivers have no preference file, so try that only once. */
	if (files->tried[file] && ((*fd >= 0) || (file == PREFERENCE)))
		return *fd;
	files->tried[file] = true;
	if (((*fd = sres_file_open(O_RDWR, LINK_DIR "/%s", files->id,
				   names[file])) < 0) &&
	    (errno == ENOENT))
		*fd = sres_file_open(O_RDWR, POLICY_DIR "/%s", files->id,
				     names[file]);
	return *fd;
}

extern void sres_cpufreq_close(sres_cpufreq_files_t *files)
{
	for (file_t file = 0; file < SRES_CPUFREQ_FILES; file++)
		if (files->tried[file])
			sres_close(&files->fds[file]);
}

/* word has room for SRES_CPUFREQ_WORD_SIZE bytes. */
static int _get_word(sres_cpufreq_files_t *files, file_t file, char *word,
		     sres_error_t *err)
{
	int fd = _get_fd(files, file);

	memset(word, 0, SRES_CPUFREQ_WORD_SIZE);
	if ((fd < 0) || (pread(fd, word, SRES_CPUFREQ_WORD_SIZE - 1, 0) < 0))
		return sres_fail_errno(err, "cannot read " LINK_DIR "/%s",
				       files->id, names[file]);
	word[strcspn(word, " \n")] = '\0';
	return 0;
}

static int _get_khz(sres_cpufreq_files_t *files, file_t file, uint32_t *khz,
		    sres_error_t *err)
{
	char word[SRES_CPUFREQ_WORD_SIZE];
	uint64_t value;

	if (_get_word(files, file, word, err))
		return -1;
	if (!sres_parse_u64(word, 10, &value))
		return sres_fail(err, EINVAL, LINK_DIR "/%s holds no number",
				 files->id, names[file]);
	*khz = SRES_MIN(value, UINT32_MAX);
	return 0;
}

extern int sres_cpufreq_get(sres_cpufreq_files_t *files,
			    sres_cpufreq_settings_t *settings,
			    sres_error_t *err)
{
	*settings = (sres_cpufreq_settings_t) { 0 };
	if (_get_word(files, GOVERNOR, settings->governor, err) ||
	    _get_khz(files, MIN_FREQ, &settings->min, err))
		return -1;
	return _get_khz(files, MAX_FREQ, &settings->max, err);
}

extern int sres_cpufreq_get_all(sres_cpufreq_files_t *files,
				sres_cpufreq_settings_t *settings,
				sres_error_t *err)
{
	if (sres_cpufreq_get(files, settings, err))
		return -1;
	if (sres_equal(settings->governor, "userspace"))
		_get_khz(files, SPEED, &settings->speed, NULL);
	_get_word(files, PREFERENCE, settings->preference, NULL);
	return 0;
}

static int _set_word(sres_cpufreq_files_t *files, file_t file, const char *word,
		     sres_error_t *err)
{
	char line[SRES_CPUFREQ_WORD_SIZE + 1];
	int size = snprintf(line, sizeof(line), "%s\n", word);
	int fd = _get_fd(files, file);

	if ((fd < 0) || (pwrite(fd, line, size, 0) < 0))
		return sres_fail_errno(err, "cannot write " LINK_DIR "/%s",
				       files->id, names[file]);
	return 0;
}

static int _set_khz(sres_cpufreq_files_t *files, file_t file, uint32_t khz,
		    sres_error_t *err)
{
	char word[SRES_CPUFREQ_WORD_SIZE];

	snprintf(word, sizeof(word), "%u", khz);
	return _set_word(files, file, word, err);
}

extern int sres_cpufreq_set(sres_cpufreq_files_t *files,
			    const sres_cpufreq_settings_t *settings,
			    sres_error_t *err)
{
	/* Linux before 5.3 refuses a maximum below the present minimum. */
	bool retry_max = _set_khz(files, MAX_FREQ, settings->max, NULL);
	int rc = _set_khz(files, MIN_FREQ, settings->min, err);
	char preference[SRES_CPUFREQ_WORD_SIZE];

	if (retry_max)
		rc |= _set_khz(files, MAX_FREQ, settings->max, rc ? NULL : err);

	/*
	 * Later kernels apply new limits in the background. Writing a governor,
	 * even the same one, applies them at once.
	 */
	rc |= _set_word(files, GOVERNOR, settings->governor, rc ? NULL : err);
	if (settings->speed)
		rc |= _set_khz(files, SPEED, settings->speed, rc ? NULL : err);

	/* Write this last: the performance governor refuses other values. */
	if (settings->preference[0] &&
	    !_get_word(files, PREFERENCE, preference, NULL) &&
	    !sres_equal(preference, settings->preference))
		rc |= _set_word(files, PREFERENCE, settings->preference,
				rc ? NULL : err);
	return rc;
}

extern void sres_cpufreq_flush(sres_cpufreq_files_t *files)
{
	char governor[SRES_CPUFREQ_WORD_SIZE];

	if (!_get_word(files, GOVERNOR, governor, NULL))
		_set_word(files, GOVERNOR, governor, NULL);
}

extern void sres_cpufreq_remove_caps(sres_cpufreq_files_t *files,
				     const sres_cpufreq_policy_t *policy,
				     sres_cpufreq_settings_t *settings)
{
	sres_cpufreq_settings_t widest = *settings, effective;

	widest.min = policy->hardware_min;
	widest.max = policy->hardware_max;
	if (!sres_cpufreq_set(files, &widest, NULL) &&
	    !sres_cpufreq_get(files, &effective, NULL)) {
		if (effective.min == settings->min)
			settings->min = widest.min;
		if (effective.max == settings->max)
			settings->max = widest.max;
	}
	sres_cpufreq_set(files, settings, NULL);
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
