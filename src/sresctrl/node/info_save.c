/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sresctrl info --save: a copy of the node's files, for --root. */

#include "src/sresctrl/node/node.h"

#include <errno.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "src/resctrl/bandwidth/measured.h"
#include "src/resctrl/gpu/gpu.h"
#include "src/resctrl/util/file.h"

#define CPU "/sys/devices/system/cpu/"

/* What is copied whole. It has jobs' numbers, but not their names or users. */
static const char *const patterns[] = {
	"/proc/{cpuinfo,filesystems,meminfo,sys/kernel/osrelease}",
	"/proc/driver/nvidia/gpus/*/information",
	"/sys/bus/pci/devices/*/local_cpulist",
	"/sys/class/drm/renderD*/device/{uevent,product_name,../uevent}",
	"/sys/devices/cpu_core/cpus",
	"/sys/devices/system/node/{online,has_*,node*/{cpulist,distance}}",
	CPU "{online,present,cpu0/regs/identification/*}",
	CPU "cpu*/topology/{package_cpus,core_siblings,thread_siblings}_list",
	CPU "cpu*/cache/index*/{id,level,size,shared_cpu_list}",
	CPU "cpu*/cpufreq/{cpuinfo_m,scaling_available_,scaling_m}*",
	CPU "cpu*/cpufreq/{*_cpus,scaling_driver,scaling_governor}",
	SRES_MOUNT_POINT "/info/{*/*,L3_MON/event_configs/*/*}",
	SRES_MOUNT_POINT "/{,*/}{schemata,size,mode,cpus_list,mon_groups/*/}",
	SRES_MOUNT_POINT "/{mbm_*_assignments,mon_data/{*/,*/*/}}",
	SRES_MEASURED_FILE,
};

typedef struct {
	const char *directory;
	sres_error_t err; /* the first failure */
} copy_t;

/* Makes the directories that are followed by a slash. */
static void _make_directories(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
		*slash = '\0';
		mkdir(path, 0755);
		*slash = '/';
	}
}

/* Writes the text, which it frees. With NULL, it makes only directories. */
static void _put(copy_t *copy, const char *name, char *text)
{
	char *path = sres_format("%s%s", copy->directory, name);

	_make_directories(path);
	if (text && !copy->err.code) {
		sres_append(&text, "\n");
		sres_file_replace(text, strlen(text), 0644, &copy->err, "%s",
				  path);
	}
	free(path);
	free(text);
}

static void _copy_matches(copy_t *copy, const char *pattern)
{
	glob_t found = { 0 };

	glob(pattern, GLOB_BRACE, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		_put(copy, found.gl_pathv[i],
		     sres_file_read(NULL, "%s", found.gl_pathv[i]));
	globfree(&found);
}

/* Copies only the lines or words that have the key: the rest is the site's. */
static void _copy_parts(copy_t *copy, const char *path, const char *separator,
			const char *key)
{
	char *text = sres_file_read(NULL, "%s", path);
	sres_names_t parts = { 0 };

	sres_names_split(&parts, text, separator);
	for (size_t i = parts.count; i--;)
		if (!strstr(parts.at[i], key))
			sres_names_remove(&parts, i);
	if (text)
		_put(copy, path, sres_names_join(&parts, separator));
	sres_names_free(&parts);
	free(text);
}

static void _copy_kernel_options(copy_t *copy)
{
	struct utsname kernel = { 0 };
	char *path;

	uname(&kernel);
	path = sres_format("/boot/config-%s", kernel.release);
	_copy_parts(copy, path, "\n", "RESCTRL");
	_copy_parts(copy, "/proc/cmdline", " ", "rdt=");
	_copy_parts(copy, "/proc/mounts", "\n", " resctrl ");
	free(path);
}

static void _copy_record(copy_t *copy, const sres_record_kind_t *kind,
			 const char *name)
{
	char *path =
		sres_format(SRES_LEDGER_DIR "/%s/%s", kind->directory, name);

	if (sres_ledger_has(kind, name))
		_put(copy, path, sres_file_read(NULL, "%s", path));
	free(path);
}

/* An account often has the name of its user. */
static bool _names_users(const sres_config_t *file)
{
	sres_vec_for_each (rule, &file->rules)
		if (rule->when.users || rule->when.accounts)
			return true;
	sres_vec_for_each (class, &file->classes)
		if (class->allow.users || class->allow.accounts)
			return true;
	return false;
}

static void _copy_config(copy_t *copy, const sres_args_t *args)
{
	const char *name = SRES_SLURM_SYSCONFDIR "/" SRES_CONFIG_NAME;
	char *path = sres_format("%s%s", copy->directory, name);
	sres_node_config_t config;
	const char *why = NULL;

	if (sres_node_config_load(args, NULL, &config, NULL, NULL))
		why = "is not valid";
	else if (_names_users(config.file))
		why = "names users or accounts";
	else if (config.file->path && !copy->err.code) {
		_make_directories(path);
		sres_file_replace(config.file->text, config.file->size, 0644,
				  &copy->err, "%s", path);
	}
	if (why)
		fprintf(stderr,
			"sresctrl: " SRES_CONFIG_NAME
			" is left out, since it %s\n",
			why);
	sres_node_config_free(&config);
	free(path);
}

static int _make_empty(const char *directory, sres_error_t *err)
{
	sres_names_t entries = { 0 };
	int rc = (mkdir(directory, 0755) && (errno != EEXIST)) ?
			 sres_fail_errno(err, "cannot make %s", directory) :
			 sres_dir_list(&entries, SRES_DIR_ALL, err, "%s",
				       directory);

	if (entries.count)
		rc = sres_fail(err, ENOTEMPTY, "%s is not empty", directory);
	sres_names_free(&entries);
	return rc;
}

extern int sres_info_save(const sres_args_t *args, const char *directory)
{
	copy_t copy = { .directory = directory };
	char *node;

	if (*sres_prefix() || args->json || sres_flag(args, "slurm-conf"))
		return sres_usage_error(
			args, "--save goes with no option but --node");
	if (_make_empty(directory, &copy.err))
		return sres_print_error("--save: %s", copy.err.text);

	node = sres_node_name(args);
	for (size_t i = 0; i < SRES_COUNT(patterns); i++)
		_copy_matches(&copy, patterns[i]);
	_copy_kernel_options(&copy);
	_copy_record(&copy, &sres_node_records, node);
	_copy_record(&copy, &sres_gpu_map_records, node);
	_copy_record(&copy, &sres_saved_root_records, SRES_SAVED_ROOT);
	_copy_config(&copy, args);
	_put(&copy, "/proc/sys/kernel/hostname", node);
	if (copy.err.code)
		return sres_print_error("--save: the copy is not complete: %s",
					copy.err.text);
	return SRES_EXIT_OK;
}
