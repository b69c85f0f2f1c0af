/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Why a node lacks resctrl or some of its features, and how to fix that. */

#include "src/sresctrl/node/node.h"

#include <string.h>

#include "src/resctrl/kernel/counters.h"
#include "src/resctrl/util/file.h"

#define KERNEL_OPTION "CONFIG_X86_CPU_RESCTRL"
#define MB_INFO SRES_MOUNT_POINT "/info/MB"

/* Cascade Lake has it too. */
#define SKYLAKE_MODEL 85

static const sres_field_t problem_columns[] = {
	SRES_STRUCT_COLUMN(sres_problem_t, code, TEXT, NULL, SRES_CELL_TEXT,
			   "a fixed word for its kind"),
	SRES_STRUCT_COLUMN(sres_problem_t, text, TEXT, "Problem",
			   SRES_CELL_TEXT, "what is wrong"),
	SRES_STRUCT_COLUMN(sres_problem_t, remedy, TEXT, "Remedy",
			   SRES_CELL_TEXT, "how to mend it"),
	{ 0 },
};

const sres_table_t sres_problem_table = { "problems", problem_columns };

/* Each feature: its flag in /proc/cpuinfo, and its word in the rdt= option. */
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
	bool has_cpuinfo;
	bool x86;
	bool arm;
	sres_names_t flags; /* of an x86 processor */
	sres_names_t rdt_option; /* its words; "!mba" turns a feature off */
	char *missing; /* features that the processor has and resctrl lacks */
	char *boot_words; /* that turn them on */
	bool turned_off; /* rdt= turns one of them off */
	sres_problems_t *problems;
} diagnosis_t;

extern void sres_problem_add(sres_problems_t *problems, const char *code,
			     const char *remedy, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	*sres_vec_push(problems) =
		(sres_problem_t) { sres_strdup(code), sres_vformat(fmt, args),
				   sres_strdup(remedy) };
	va_end(args);
}

/* /proc/cpuinfo has, for each CPU, a line "flags\t\t: fpu vme de ...". */
static void _read_cpuinfo(diagnosis_t *diagnosis)
{
	char *text = sres_file_read(NULL, "/proc/cpuinfo");

	diagnosis->has_cpuinfo = text;
	for (char *rest = text; rest && !diagnosis->x86 && !diagnosis->arm;) {
		char *value = strsep(&rest, "\n");
		const char *key = sres_trim(strsep(&value, ":"));

		diagnosis->arm = value && sres_equal(key, "Features") &&
				 strstr(value, " asimd");
		if ((diagnosis->x86 = value && sres_equal(key, "flags")))
			sres_names_split(&diagnosis->flags, value, " ");
	}
	free(text);
}

/* /proc/cmdline may have "rdt=!l3cat,mba". */
static void _read_cmdline(diagnosis_t *diagnosis)
{
	char *text = sres_file_read(NULL, "/proc/cmdline");

	for (char *rest = text; rest;) {
		char *list = strsep(&rest, " ");

		if (sres_equal(strsep(&list, "="), "rdt"))
			sres_names_split(&diagnosis->rdt_option, list, ",");
	}
	free(text);
}

static void _find_missing_features(diagnosis_t *diagnosis,
				   const sres_hardware_t *hardware)
{
	for (size_t i = 0; i < SRES_COUNT(features); i++) {
		bool offered;

		if (features[i].event)
			offered = sres_names_has(&hardware->events,
						 features[i].event);
		else if (sres_equal(features[i].flag, "mba"))
			offered = sres_hardware_mb(hardware) ||
				  sres_file_exists(MB_INFO);
		else
			offered = sres_hardware_l3(hardware);
		if (offered ||
		    !sres_names_has(&diagnosis->flags, features[i].flag))
			continue;
		sres_append(&diagnosis->missing, "%s%s",
			    diagnosis->missing ? ", " : "", features[i].name);
		sres_append(&diagnosis->boot_words, "%s%s",
			    diagnosis->boot_words ? "," : "",
			    features[i].boot_word);
		sres_vec_for_each (word, &diagnosis->rdt_option)
			if ((**word == '!') &&
			    sres_equal(*word + 1, features[i].boot_word))
				diagnosis->turned_off = true;
	}
}

static void _add_missing_features(const diagnosis_t *diagnosis)
{
	char *remedy = sres_format(
		"boot with rdt=%s on the kernel's command line%s",
		diagnosis->boot_words,
		diagnosis->turned_off ?
			", in place of the rdt= that is there" :
			" (Linux leaves these off on Skylake and Cascade Lake, for their errata)");

	sres_problem_add(
		diagnosis->problems, "boot_option", remedy,
		"the processor has %s, but %s", diagnosis->missing,
		diagnosis->turned_off ?
			"rdt= on the kernel's command line turns that off" :
			"the kernel does not offer that");
	free(remedy);
}

static bool _built_with_resctrl(void)
{
	char *release = sres_file_read(NULL, "/proc/sys/kernel/osrelease");
	char *config =
		release ? sres_file_read(NULL, "/boot/config-%s", release) :
			  NULL;
	bool found = config && strstr(config, KERNEL_OPTION "=y");

	free(config);
	free(release);
	return found;
}

static void _add_no_resctrl(const diagnosis_t *diagnosis)
{
	sres_problems_t *problems = diagnosis->problems;

	if (diagnosis->missing &&
	    (diagnosis->turned_off || _built_with_resctrl()))
		_add_missing_features(diagnosis);
	else if (diagnosis->missing ||
		 sres_names_has(&diagnosis->flags, "rdt_a") ||
		 sres_names_has(&diagnosis->flags, "cqm"))
		sres_problem_add(
			problems, "kernel_option",
			"boot a kernel that is built with " KERNEL_OPTION "=y",
			"the processor has cache and bandwidth features, but this kernel has no resctrl");
	else if (sres_names_has(&diagnosis->flags, "hypervisor"))
		sres_problem_add(
			problems, "virtual_machine",
			"run Slurm on the host itself, or on a bare-metal instance",
			"this is a virtual machine, and its hypervisor hides the cache and bandwidth features");
	else if (diagnosis->x86)
		sres_problem_add(
			problems, "processor",
			"look for RDT or QoS in the firmware's settings; most Xeon and EPYC processors have it",
			"the processor reports no cache or bandwidth features");
	else if (diagnosis->arm)
		sres_problem_add(
			problems, "kernel_option",
			"it takes a processor with MPAM, firmware that describes it, and a kernel with CONFIG_ARM64_MPAM=y",
			"this kernel offers no resctrl");
	else if (*sres_prefix() && !diagnosis->has_cpuinfo)
		sres_problem_add(
			problems, "no_copy",
			"make the copy on the node, with: sresctrl info --save DIR",
			"%s has neither sys/fs/resctrl nor proc/cpuinfo",
			sres_prefix());
	else
		sres_problem_add(
			problems, "processor",
			"resctrl needs Intel RDT, AMD PQoS or Arm MPAM",
			"this kernel offers no resctrl");
}

static void _add_ids_taken(const diagnosis_t *diagnosis,
			   const sres_names_t *foreign_groups, int capacity)
{
	char *names = sres_names_join(foreign_groups, ", ");
	bool pqos = sres_names_has(foreign_groups, "COS1");

	sres_problem_add(
		diagnosis->problems, "ids_taken",
		pqos ? "pqos makes such groups; if nothing needs them, stop what runs pqos, and rmdir them in " SRES_MOUNT_POINT :
		       "Slurm leaves them alone; rmdir those that nothing needs in " SRES_MOUNT_POINT,
		"all %d control groups are taken by others, so no step can be limited: %s",
		capacity, names);
	free(names);
}

static void _add_counter_problems(const sres_hardware_t *hardware,
				  sres_problems_t *problems)
{
	sres_domain_ids_t without = { 0 };
	char *ids;

	if (hardware->counters_wrong)
		sres_problem_add(
			problems, "snc_not_counted",
			(sres_topology_processor().model == SKYLAKE_MODEL) ?
				"switch sub-NUMA clustering off in the firmware; no kernel counts under it on Skylake or Cascade Lake" :
				"boot Linux 6.11 or later, or switch sub-NUMA clustering off in the firmware",
			"this kernel cannot count under sub-NUMA clustering, so no step is measured");
	sres_vec_for_each (domain, &hardware->monitored)
		if (!sres_counters_available(hardware, domain->id))
			sres_domain_ids_add(&without, domain->id);
	ids = sres_domain_ids_format(&without);
	if (without.count)
		sres_problem_add(
			problems, "no_free_counter",
			"they return as steps end; each group's mbm_*_assignments shows who has them",
			"no counter is free in domain %s, so a new step's traffic there is unknown",
			ids);
	sres_vec_free(&without);
	free(ids);
}

/* The file is like "legacy [native]". Only the legacy mode has the line MB. */
static void _add_control_mode(sres_problems_t *problems)
{
	char *modes = sres_file_read(NULL, MB_INFO "/control_mode");
	const char *mode = modes ? strchr(modes, '[') : NULL;

	if (mode)
		sres_problem_add(
			problems, "control_mode",
			"write legacy to " MB_INFO
			"/control_mode, and restart slurmd",
			"control_mode is %.*s, which hides the line MB, so max_bandwidth limits nothing",
			(int) strcspn(mode + 1, "]"), mode + 1);
	free(modes);
}

extern void sres_problems_find(const sres_mount_t *mount,
			       const sres_hardware_t *hardware,
			       const sres_names_t *foreign_groups,
			       sres_problems_t *problems)
{
	diagnosis_t diagnosis = { .problems = problems };

	_read_cpuinfo(&diagnosis);
	_read_cmdline(&diagnosis);
	_find_missing_features(&diagnosis, hardware);
	if (!mount->supported)
		_add_no_resctrl(&diagnosis);
	else if (!mount->mounted)
		sres_problem_add(
			problems, "not_mounted",
			"start slurmd with task/resctrl in TaskPlugin, or run: mount -t resctrl resctrl " SRES_MOUNT_POINT,
			"the kernel has resctrl, but it is not mounted");
	else if (diagnosis.missing)
		_add_missing_features(&diagnosis);
	if (!sres_hardware_mb(hardware))
		_add_control_mode(problems);
	_add_counter_problems(hardware, problems);
	if (foreign_groups->count &&
	    ((int) foreign_groups->count >= hardware->control_groups))
		_add_ids_taken(&diagnosis, foreign_groups,
			       hardware->control_groups);
	sres_names_free(&diagnosis.flags);
	sres_names_free(&diagnosis.rdt_option);
	free(diagnosis.missing);
	free(diagnosis.boot_words);
}
