/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The --resctrl option of srun, sbatch and salloc. */

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <slurm/slurm.h>

#pragma GCC visibility push(default)
#include <slurm/spank.h>

SPANK_PLUGIN(resctrl, 1)
#pragma GCC visibility pop

#include "src/plugins/spank/resctrl/step_gres.h"
#include "src/plugins/task/resctrl/live_symbol.h"
#include "src/resctrl/config/option.h"
#include "src/resctrl/util/error.h"
#include "src/resctrl/util/file.h"
#include "src/resctrl/util/text.h"

/* Telling the user of a --resctrl that reaches a node without task/resctrl. */

static char *unserved_message;
static bool strict;

/* The symbol tells ours from Slurm's own plugin of the same name. */
static bool _task_plugin_is_loaded(void)
{
	void *library = dlopen(SRES_LIVE_LIBRARY, RTLD_LAZY | RTLD_NOLOAD);
	bool loaded = library && dlsym(library, SRES_LIVE_SYMBOL);

	if (library)
		dlclose(library);
	return loaded;
}

/* Returns whether the variable holds an option. */
static bool _read_option(spank_t spank, const char *variable)
{
	char text[SRES_OPTION_MAX_BYTES + 1] = "";
	sres_option_t option;

	spank_getenv(spank, variable, text, sizeof(text));
	sres_option_parse(text, &option, NULL);
	strict |= option.strict;
	return *text;
}

/* In slurmstepd, once the step's variables hold its options. */
static void _unserved_prepare(spank_t spank)
{
	bool of_job = _read_option(spank, SRES_JOB_OPTION_ENV);
	bool of_step = _read_option(spank, SRES_STEP_OPTION_ENV);

	if ((of_job || of_step) && !_task_plugin_is_loaded())
		unserved_message = sres_format(
			"%s--resctrl has no effect: this node does not run task/resctrl\n",
			strict ? "error: strict: " : "");
}

/* In each task. It does not return if the option is strict. */
static void _unserved_tell(spank_t spank)
{
	char node[256] = "";
	int task = 0;

	if (!unserved_message)
		return;
	spank_get_item(spank, S_TASK_ID, &task);
	spank_getenv(spank, "SLURMD_NODENAME", node, sizeof(node));
	if (!task) {
		char *line =
			sres_format("resctrl: %s: %s", node, unserved_message);

		sres_write_all(STDERR_FILENO, line, strlen(line));
		free(line);
	}

	/* Slurm ignores the result of a plugin that is "optional". */
	if (strict)
		_exit(1);
}

/*
 * Slurm makes a job's option the default of every srun inside it, and of every
 * job submitted from it. But a job's limits cover its steps together, and a
 * step's cover that step, so the two must not be confused. Hence each client
 * forgets what Slurm would have it inherit, and task/resctrl gets the job's
 * option and the step's in a variable each.
 */

/* Where Slurm passes the value on to the clients inside a job. */
#define SLURM_INHERITED_ENV "SLURM_SPANK_" SRES_SPANK_OPTION_ENV

/* With room for one byte too many, so that a cut value is still refused. */
static char option_text[SRES_OPTION_MAX_BYTES + 2];

/* Whether the user gave the option, in any way; it may be empty. */
static bool user_gave_option;

/* The client's variable for the option's default, or NULL. */
static const char *_default_variable(void)
{
	static const char *const names[][2] = {
		{ "sbatch", "SBATCH_RESCTRL" },
		{ "salloc", "SALLOC_RESCTRL" },
		{ "srun", "SLURM_RESCTRL" },
	};

	for (size_t i = 0; i < SRES_COUNT(names); i++)
		if (sres_equal(program_invocation_short_name, names[i][0]))
			return names[i][1];
	return NULL;
}

static const char *_users_default(void)
{
	const char *value =
		_default_variable() ? getenv(_default_variable()) : NULL;

	return (value && *value) ? value : NULL;
}

/* Slurm reads it after the #SBATCH lines, and before the command line. */
static void _reset_inherited(void)
{
	if (_users_default())
		setenv(SLURM_INHERITED_ENV, _users_default(), 1);
	else
		unsetenv(SLURM_INHERITED_ENV);
}

static void _check_users_default(void)
{
	sres_option_t option;
	sres_error_t err;

	if (!sres_option_parse(_users_default(), &option, &err))
		return;
	slurm_error("%s: %s", _default_variable(), err.text);
	exit(1);
}

static void _help(void)
{
	fputs(sres_option_help(), stdout);
	exit(0);
}

/* The last --resctrl wins, as with Slurm's own options. */
static int _take_option(int id, const char *value, int remote)
{
	sres_option_t option;
	sres_error_t err;

	(void) id;
	snprintf(option_text, sizeof(option_text), "%s", value ? value : "");
	if (remote)
		return 0;

	/*
	 * sbatch sets this for each component of a heterogeneous job, and reads
	 * it after the #SBATCH lines of the next, which it would override.
	 */
	_reset_inherited();
	user_gave_option = true;
	if (sres_option_parse(option_text, &option, &err)) {
		slurm_error("--resctrl: %s", err.text);
		return -1;
	}
	if (option.help)
		_help();
	if (!sres_equal(program_invocation_short_name, "scrontab"))
		return 0;

	/* It takes a plugin's options, but sends none of them with the job. */
	slurm_error(
		"--resctrl: %s in #SCRON, since scrontab drops it; give it to an srun in the command",
		option.strict ? "strict cannot be met" : "this has no effect");
	return option.strict ? -1 : 0;
}

/* A plugin is not shown the client's own options, so this reads them here. */
static void _read_arguments(sres_names_t *arguments)
{
	FILE *file = fopen("/proc/self/cmdline", "re");
	char *argument = NULL;
	size_t size = 0;

	while (file && (getdelim(&argument, &size, '\0', file) > 0))
		sres_names_add(arguments, argument);
	free(argument);
	if (file)
		fclose(file);
}

/* sbatch would wait for a script on its input before it looks at our option. */
static bool _only_asks_for_help(void)
{
	sres_names_t words = { 0 };
	bool only;

	_read_arguments(&words);
	only = ((words.count == 2) &&
		sres_equal(words.at[1], "--resctrl=help")) ||
	       ((words.count == 3) && sres_equal(words.at[1], "--resctrl") &&
		sres_equal(words.at[2], "help"));
	sres_names_free(&words);
	return only;
}

static const char *_job_from_environment(void)
{
	return getenv("SLURM_JOB_ID") ? getenv("SLURM_JOB_ID") :
					getenv("SLURM_JOBID");
}

/*
 * The job that this srun starts a step in, or NULL if it makes one of its own.
 * Call it first when srun has just read its options: optind is then where they
 * end, and where the program and its own arguments begin.
 */
static const char *_existing_job(void)
{
	static bool known;
	static char *job;
	sres_names_t words = { 0 };

	if (known)
		return job;
	known = true;
	job = sres_strdup(_job_from_environment());
	_read_arguments(&words);
	for (size_t i = 1; i < SRES_MIN(words.count, (size_t) optind); i++) {
		char *value = words.at[i], *name = strsep(&value, "=");

		if (!sres_equal(name, "--jobid") && !sres_equal(name, "--jobi"))
			continue;
		if (!value && (i + 1 < words.count))
			value = words.at[++i];
		sres_replace(&job, value);
	}
	sres_names_free(&words);
	return job;
}

extern int slurm_spank_init(spank_t spank, int argc, char **argv)
{
	static struct spank_option option = {
		.name = "resctrl",
		.arginfo = "WORD,...",
		.usage =
			"Reserve, limit or measure cache and memory bandwidth; see --resctrl=help",
		.has_arg = 1,
		.cb = _take_option,
	};
	spank_context_t context = spank_context();

	(void) argc;
	(void) argv;
	if ((context == S_CTX_ALLOCATOR) && _only_asks_for_help())
		_help();
	if ((context == S_CTX_ALLOCATOR) || (context == S_CTX_LOCAL)) {
		unsetenv(SRES_SPANK_OPTION_ENV);
		_check_users_default();
		_reset_inherited();
		unsetenv(SRES_STEP_OPTION_ENV);
		unsetenv(SRES_ALLOCATES_ENV);
		/* Only an srun inside a job belongs to that job. */
		if ((context == S_CTX_ALLOCATOR) || !_job_from_environment())
			unsetenv(SRES_JOB_OPTION_ENV);
	} else if (context != S_CTX_REMOTE) {
		return ESPANK_SUCCESS;
	}
	if (spank_option_register(spank, &option) != ESPANK_SUCCESS)
		slurm_error("spank_resctrl: cannot add the option --resctrl");
	return ESPANK_SUCCESS;
}

/* In slurmstepd. A failure here would drain the node, so there is none. */
static void _set_step_variables(spank_t spank)
{
	uint32_t step = SLURM_EXTERN_CONT;

	spank_get_item(spank, S_JOB_STEPID, &step);
	if (step == SLURM_EXTERN_CONT)
		return;
	spank_unsetenv(spank, SRES_STEP_OPTION_ENV);
	if (step != SLURM_BATCH_SCRIPT) {
		if (*option_text)
			spank_setenv(spank, SRES_STEP_OPTION_ENV, option_text,
				     1);
		return;
	}
	/* This is the one variable that outlives sbatch --export-file. */
	if (!*option_text)
		spank_getenv(spank, SLURM_INHERITED_ENV, option_text,
			     sizeof(option_text));
	if (*option_text)
		spank_setenv(spank, SRES_JOB_OPTION_ENV, option_text, 1);
}

/* A mistake in plugstack.conf must not keep everybody from submitting. */
static const char *_sites_default(int argc, char **argv)
{
	static const char key[] = "default=";
	const char *words = NULL;
	sres_option_t option;
	sres_error_t err;

	for (int i = 0; i < argc; i++) {
		if (!sres_starts_with(argv[i], key))
			slurm_error(
				"spank_resctrl: ignoring '%s' in plugstack.conf: write default=WORD,WORD without spaces",
				argv[i]);
		else if (sres_option_parse(argv[i] + strlen(key), &option,
					   &err))
			slurm_error(
				"spank_resctrl: ignoring default= in plugstack.conf: %s",
				err.text);
		else
			words = argv[i] + strlen(key);
	}
	return words;
}

/* It is the option of a new job, and of none of the steps in it. */
static int _use_sites_default(spank_t spank, const char *words)
{
	if (!words)
		return ESPANK_SUCCESS;
	spank_job_control_setenv(spank, SRES_SPANK_OPTION_ENV, words, 1);
	return setenv(SRES_JOB_OPTION_ENV, words, 1);
}

extern int slurm_spank_init_post_opt(spank_t spank, int argc, char **argv)
{
	if (spank_context() == S_CTX_LOCAL)
		sres_step_gres_decline(_existing_job());
	if (spank_context() == S_CTX_REMOTE) {
		_set_step_variables(spank);
		_unserved_prepare(spank);
		sres_step_gres_prepare(spank, _task_plugin_is_loaded());
	} else if ((spank_context() == S_CTX_ALLOCATOR) && *option_text) {
		return setenv(SRES_JOB_OPTION_ENV, option_text, 1);
	} else if ((spank_context() == S_CTX_LOCAL) && *option_text &&
		   !_existing_job()) {
		return setenv(SRES_ALLOCATES_ENV, "1", 1);
	} else if (argc && !user_gave_option && _default_variable() &&
		   ((spank_context() == S_CTX_ALLOCATOR) || !_existing_job())) {
		return _use_sites_default(spank, _sites_default(argc, argv));
	}
	return ESPANK_SUCCESS;
}

extern int slurm_spank_task_init(spank_t spank, int argc, char **argv)
{
	(void) argc;
	(void) argv;
	_unserved_tell(spank);
	return ESPANK_SUCCESS;
}
