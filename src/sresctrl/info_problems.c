/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Why a node offers nothing, or less than it could, and how to mend that. */

#include "src/sresctrl/info_problems.h"

#include <string.h>

#include "src/resctrl/base/file.h"
#include "src/resctrl/model/group.h"

#define KERNEL_OPTION "CONFIG_X86_CPU_RESCTRL"

const sres_table_t sres_problem_table = {
	"problems",
	(const sres_column_t[]) {
		{ "code", NULL, SRES_CELL_TEXT, "a fixed word for its kind" },
		{ "text", "Problem", SRES_CELL_TEXT, "what is wrong" },
		{ "remedy", "Remedy", SRES_CELL_TEXT, "how to mend it" },
		{ 0 },
	},
};

/* What a processor can promise, and the word that rdt= has for it. */
static const struct {
	const char *flag;
	const char *boot_word;
	const char *name;
	const char *event; /* or NULL for a control */
} features[] = {
	{ "cat_l3", "l3cat", "L3 cache control", NULL },
	{ "mba", "mba", "bandwidth control", NULL },
	{ "cqm_occup_llc", "cmt", "cache counters", "llc_occupancy" },
	{ "cqm_mbm_total", "mbmtotal", "bandwidth counters",
	  "mbm_total_bytes" },
	{ "cqm_mbm_local", "mbmlocal", "local bandwidth counters",
	  "mbm_local_bytes" },
};

typedef struct {
	const char *root;
	sres_names_t flags; /* of an x86 processor */
	sres_names_t arm_features;
	sres_names_t turned_off; /* the words of rdt= that have a "!" */
	sres_names_t missing; /* features that are promised and not offered */
	sres_names_t boot_words; /* for those */
	bool missing_by_boot;
	json_object *problems;
} diagnosis_t;

extern void sres_problem_add(json_object *problems, const char *code,
			     const char *remedy, const char *fmt, ...)
{
	json_object *row = sres_row_add(&sres_problem_table, problems);
	va_list args;
	char *text;

	va_start(args, fmt);
	text = sres_vformat(fmt, args);
	va_end(args);
	sres_json_put_string(row, "code", code);
	sres_json_put_string(row, "text", text);
	sres_json_put_string(row, "remedy", remedy);
	free(text);
}

/* /proc/cpuinfo has, for each CPU, a line "flags\t\t: fpu vme de ...". */
static void _read_cpuinfo(diagnosis_t *diagnosis)
{
	char *text = sres_file_read(NULL, "%s/proc/cpuinfo", diagnosis->root);
	sres_names_t *words = NULL;

	for (char *rest = text; rest && !words;) {
		char *value = strsep(&rest, "\n");
		const char *key = sres_trim(strsep(&value, ":"));

		if (sres_equal(key, "flags"))
			words = &diagnosis->flags;
		else if (sres_equal(key, "Features"))
			words = &diagnosis->arm_features;
		while (words && value)
			sres_names_add(words, strsep(&value, " "));
	}
	free(text);
}

/* /proc/cmdline may have "rdt=!l3cat,mba". */
static void _read_cmdline(diagnosis_t *diagnosis)
{
	char *text = sres_file_read(NULL, "%s/proc/cmdline", diagnosis->root);

	for (char *rest = text; rest;) {
		char *list = strsep(&rest, " ");

		if (!sres_equal(strsep(&list, "="), "rdt"))
			continue;
		while (list) {
			const char *word = strsep(&list, ",");

			if (*word == '!')
				sres_names_add(&diagnosis->turned_off,
					       word + 1);
		}
	}
	free(text);
}

static void _find_missing(diagnosis_t *diagnosis,
			  const sres_hardware_t *hardware)
{
	for (size_t i = 0; i < SRES_COUNT(features); i++) {
		bool offered;

		if (features[i].event)
			offered = sres_names_has(&hardware->events,
						 features[i].event);
		else if (sres_equal(features[i].flag, "mba"))
			offered = sres_hardware_mb(hardware);
		else
			offered = sres_hardware_l3(hardware);
		if (offered ||
		    !sres_names_has(&diagnosis->flags, features[i].flag))
			continue;
		sres_names_add(&diagnosis->missing, features[i].name);
		sres_names_add(&diagnosis->boot_words, features[i].boot_word);
		diagnosis->missing_by_boot |= sres_names_has(
			&diagnosis->turned_off, features[i].boot_word);
	}
}

static void _tell_missing(const diagnosis_t *diagnosis)
{
	char *names = sres_names_join(&diagnosis->missing, ", ");
	char *words = sres_names_join(&diagnosis->boot_words, ",");
	char *remedy = sres_format(
		"boot with rdt=%s on the kernel's command line%s", words,
		diagnosis->missing_by_boot ?
			", in place of the rdt= that is there" :
			" (Linux leaves these off on Skylake and Cascade Lake, for their errata)");

	sres_problem_add(
		diagnosis->problems, "boot_option", remedy,
		"the processor has %s, but %s", names,
		diagnosis->missing_by_boot ?
			"rdt= on the kernel's command line turns that off" :
			"the kernel does not offer that");
	free(remedy);
	free(words);
	free(names);
}

static bool _built_with_resctrl(const char *root)
{
	char *release =
		sres_file_read(NULL, "%s/proc/sys/kernel/osrelease", root);
	char *config = release ? sres_file_read(NULL, "%s/boot/config-%s", root,
						release) :
				 NULL;
	bool found = config && strstr(config, KERNEL_OPTION "=y");

	free(config);
	free(release);
	return found;
}

static void _tell_unsupported(const diagnosis_t *diagnosis)
{
	json_object *problems = diagnosis->problems;

	if (diagnosis->missing.count && (diagnosis->missing_by_boot ||
					 _built_with_resctrl(diagnosis->root)))
		_tell_missing(diagnosis);
	else if (diagnosis->missing.count)
		sres_problem_add(
			problems, "kernel_option",
			"boot a kernel that is built with " KERNEL_OPTION "=y",
			"the processor has cache and bandwidth features, but this kernel has no resctrl");
	else if (sres_names_has(&diagnosis->flags, "hypervisor"))
		sres_problem_add(
			problems, "virtual_machine",
			"run Slurm on the host itself, or on a bare-metal instance",
			"this is a virtual machine, and its hypervisor hides the cache and bandwidth features");
	else if (diagnosis->flags.count)
		sres_problem_add(
			problems, "processor",
			"look for RDT or QoS in the firmware's settings; most Xeon and EPYC processors have it",
			"the processor reports no cache or bandwidth features");
	else if (diagnosis->arm_features.count)
		sres_problem_add(
			problems, "kernel_option",
			"it takes a processor with MPAM, firmware that describes it, and a kernel with CONFIG_ARM64_MPAM=y",
			"this kernel offers no resctrl");
	else if (*diagnosis->root)
		sres_problem_add(
			problems, "no_copy",
			"copy the node's /sys/fs/resctrl, /sys/devices/system/cpu, /proc/cpuinfo, /proc/cmdline, /proc/filesystems and /proc/mounts to the same paths below it",
			"%s has neither sys/fs/resctrl nor proc/cpuinfo",
			diagnosis->root);
	else
		sres_problem_add(
			problems, "processor",
			"resctrl needs Intel RDT, AMD PQoS or Arm MPAM",
			"this kernel offers no resctrl");
}

static void _tell_others(const diagnosis_t *diagnosis,
			 const sres_names_t *others, int capacity)
{
	char *names = sres_names_join(others, ", ");
	bool pqos = sres_names_has(others, "COS1");

	sres_problem_add(
		diagnosis->problems, "ids_taken",
		pqos ? "pqos makes such groups; if nothing needs them, stop what runs pqos, and rmdir them in " SRES_MOUNT_POINT :
		       "Slurm leaves them alone; rmdir those that nothing needs in " SRES_MOUNT_POINT,
		"all %d control groups are taken by others, so no step can be limited: %s",
		capacity, names);
	free(names);
}

extern void sres_problems_find(const char *root, const sres_mount_t *mount,
			       const sres_hardware_t *hardware,
			       const sres_names_t *others,
			       json_object *problems)
{
	diagnosis_t diagnosis = { .root = root, .problems = problems };

	_read_cpuinfo(&diagnosis);
	_read_cmdline(&diagnosis);
	_find_missing(&diagnosis, hardware);
	if (!mount->supported)
		_tell_unsupported(&diagnosis);
	else if (!mount->mounted)
		sres_problem_add(
			problems, "not_mounted",
			"start slurmd with task/resctrl in TaskPlugin, or run: mount -t resctrl resctrl " SRES_MOUNT_POINT,
			"the kernel has resctrl, but it is not mounted");
	else if (diagnosis.missing.count)
		_tell_missing(&diagnosis);
	if (others->count && ((int) others->count >= hardware->control_groups))
		_tell_others(&diagnosis, others, hardware->control_groups);
	sres_names_free(&diagnosis.flags);
	sres_names_free(&diagnosis.arm_features);
	sres_names_free(&diagnosis.turned_off);
	sres_names_free(&diagnosis.missing);
	sres_names_free(&diagnosis.boot_words);
}
