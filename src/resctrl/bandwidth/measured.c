/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The bandwidth that a host has measured, and the lock of the measuring. */

#include "src/resctrl/bandwidth/measured.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "src/resctrl/state/records.h"
#include "src/resctrl/util/file.h"

/* The stored figures. */

/* Another kernel keeps more or less for itself; a module is more than this. */
#define MEMORY_TOLERANCE_PERCENT 2

static const sres_field_t fields[] = {
	SRES_FIELD(sres_measured_t, domain_bandwidth, UNSIGNED,
		   .required = true),
	SRES_FIELD(sres_measured_t, memory_bandwidth, UNSIGNED,
		   .required = true),
	SRES_FIELD_AS("", sres_measured_t, throttle, STRUCT,
		      .fields = sres_throttle_fields),
	SRES_FIELD(sres_measured_t, machine, TEXT, .required = true),
	SRES_FIELD(sres_measured_t, memory_bytes, UNSIGNED, .required = true),
	{ 0 },
};

extern uint64_t sres_meminfo_bytes(const char *path, const char *key)
{
	char *text = sres_file_read(NULL, "%s", path);
	const char *line = text ? strstr(text, key) : NULL;
	uint64_t kib = line ? strtoull(line + strlen(key), NULL, 10) : 0;

	free(text);
	return kib * 1024;
}

static uint64_t _memory_bytes(void)
{
	return sres_meminfo_bytes("/proc/meminfo", "MemTotal:");
}

/* None of this changes when a CPU goes offline. The caller frees it. */
static char *_describe_machine(void)
{
	static const char *const keys[] = { "vendor_id", "cpu family", "model",
					    "CPU implementer", "CPU part" };
	static const char *const files[] = { "cpu/present", "node/has_memory",
					     "node/node0/distance" };
	char *cpuinfo = sres_file_read(NULL, "/proc/cpuinfo");
	char *second_cpu = cpuinfo ? strstr(cpuinfo, "\n\n") : NULL;
	char *machine = sres_strdup("");
	sres_names_t lines = { 0 };

	if (second_cpu)
		*second_cpu = '\0';
	sres_names_split(&lines, cpuinfo, "\n");
	sres_vec_for_each (line, &lines)
		for (size_t i = 0; i < SRES_COUNT(keys); i++)
			if (sres_starts_with(*line, keys[i]))
				sres_append(&machine, "%s\n", *line);
	for (size_t i = 0; i < SRES_COUNT(files); i++) {
		char *text = sres_file_read(NULL, "/sys/devices/system/%s",
					    files[i]);

		if (text)
			sres_append(&machine, "%s: %s\n", files[i], text);
		free(text);
	}
	sres_names_free(&lines);
	free(cpuinfo);
	return machine;
}

static bool _is_of_this_machine(const sres_measured_t *measured)
{
	char *machine = _describe_machine();
	bool same = sres_equal(machine, measured->machine);
	uint64_t now = _memory_bytes(), then = measured->memory_bytes;

	free(machine);
	return same && (SRES_MAX(now, then) - SRES_MIN(now, then) <=
			then * MEMORY_TOLERANCE_PERCENT / 100);
}

extern bool sres_measured_read(sres_measured_t *measured)
{
	char *text = sres_file_read(NULL, SRES_MEASURED_FILE);
	bool valid = text && !sres_fields_parse(fields, text, measured, NULL) &&
		     measured->domain_bandwidth && measured->memory_bandwidth &&
		     _is_of_this_machine(measured);

	if (!valid)
		sres_measured_free(measured);
	free(text);
	return valid;
}

extern int sres_measured_write(sres_measured_t *measured, sres_error_t *err)
{
	char *text;
	int rc;

	free(measured->machine);
	measured->machine = _describe_machine();
	measured->memory_bytes = _memory_bytes();
	text = sres_fields_format(fields, measured);
	sres_append(&text, "\n");
	rc = sres_dir_make(0755, err, SRES_STATE_DIR);
	if (!rc)
		rc = sres_file_replace(text, strlen(text), 0644, err,
				       SRES_MEASURED_FILE);
	free(text);
	return rc;
}

extern void sres_measured_free(sres_measured_t *measured)
{
	sres_fields_free(fields, measured);
	*measured = (sres_measured_t) { 0 };
}

extern void sres_measured_apply(sres_settings_t *settings,
				const sres_hardware_t *hardware)
{
	sres_measured_t measured = { 0 };

	if (!sres_measured_read(&measured))
		return;
	if (!settings->domain_bandwidth)
		settings->domain_bandwidth = measured.domain_bandwidth;
	if (!settings->memory_bandwidth)
		settings->memory_bandwidth = measured.memory_bandwidth;
	if (sres_hardware_throttles_cores(hardware) &&
	    !settings->throttle.rates.count) {
		settings->throttle = measured.throttle;
		sres_fields_duplicate(sres_throttle_fields,
				      &settings->throttle);
	}
	sres_measured_free(&measured);
}

extern bool sres_measured_is_lacking(const sres_hardware_t *hardware)
{
	sres_measured_t measured = { 0 };
	bool lacking;

	if (!sres_l3_domains(hardware)->count)
		return false;
	lacking = !sres_measured_read(&measured) ||
		  (sres_hardware_throttles_cores(hardware) &&
		   !measured.throttle.rates.count);
	sres_measured_free(&measured);
	return lacking;
}

/* The lock of the measuring. */

extern int sres_measuring_begin(sres_error_t *err)
{
	struct flock lock = { .l_type = F_WRLCK };
	int fd = sres_file_open(O_RDWR | O_CREAT, SRES_MEASURING_LOCK);

	if (fd < 0)
		return sres_fail_errno(err, "cannot open " SRES_MEASURING_LOCK);
	if (!fcntl(fd, F_SETLK, &lock))
		return 0;
	close(fd);
	return sres_fail(err, EBUSY,
			 "another process holds " SRES_MEASURING_LOCK);
}

/* The holder's pid is -1 for an OFD lock, and 0 in another pid namespace. */
static bool _find_holder(pid_t *pid)
{
	struct flock lock = { .l_type = F_WRLCK };
	int fd = sres_file_open(O_RDWR, SRES_MEASURING_LOCK);
	bool held = (fd >= 0) && !fcntl(fd, F_GETLK, &lock) &&
		    (lock.l_type != F_UNLCK);

	sres_close(&fd);
	*pid = lock.l_pid;
	return held;
}

extern bool sres_measuring_is_running(void)
{
	pid_t pid;

	return _find_holder(&pid);
}

extern bool sres_measuring_meets_steps(void)
{
	sres_names_t steps = { 0 };
	bool found;

	sres_ledger_list(&sres_step_records, &steps, NULL);
	found = steps.count;
	sres_names_free(&steps);
	return found;
}

static void _remove_group(void)
{
	sres_dir_remove(SRES_MOUNT_POINT "/" SRES_MEASURING_GROUP);
}

extern void sres_measuring_stop(void)
{
	pid_t pid;

	if (_find_holder(&pid) && (pid > 0))
		kill(pid, SIGKILL);
	_remove_group();
}

/* Returns a descriptor, or -1. It is an OFD lock, or a step would kill us. */
static int _lock_if_free(void)
{
	struct flock lock = { .l_type = F_WRLCK };
	int fd = sres_file_open(O_RDWR, SRES_MEASURING_LOCK);

	if ((fd >= 0) && fcntl(fd, F_OFD_SETLK, &lock))
		sres_close(&fd);
	return fd;
}

static void _remove_temporary_files(void)
{
	sres_names_t names = { 0 };

	sres_dir_list(&names, SRES_DIR_ALL, NULL, SRES_STATE_DIR);
	sres_vec_for_each (name, &names)
		if (sres_starts_with(*name, "." SRES_MEASURED_NAME "."))
			sres_file_remove(SRES_STATE_DIR "/%s", *name);
	sres_names_free(&names);
}

extern void sres_measuring_tidy(void)
{
	int lock = _lock_if_free();

	if (lock < 0)
		return;
	_remove_group();
	_remove_temporary_files();
	close(lock);
}

extern int sres_measuring_reset(sres_error_t *err)
{
	pid_t pid;

	sres_measuring_stop();
	_remove_temporary_files();
	if (!_find_holder(&pid) || (pid > 0))
		sres_file_remove(SRES_MEASURING_LOCK);
	if (sres_file_remove(SRES_MEASURED_FILE) && (errno != ENOENT))
		return sres_fail_errno(err,
				       "cannot remove " SRES_MEASURED_FILE);
	return 0;
}
