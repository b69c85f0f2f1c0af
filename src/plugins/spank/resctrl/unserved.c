/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Telling the user of a --resctrl that reaches a node without task/resctrl. */

#include "src/plugins/spank/resctrl/unserved.h"

#include <dlfcn.h>
#include <string.h>
#include <unistd.h>

#include "src/plugins/task/resctrl/live_symbol.h"
#include "src/resctrl/base/file.h"
#include "src/resctrl/policy/option.h"

static char *message;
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

extern void sres_unserved_prepare(spank_t spank)
{
	bool of_job = _read_option(spank, SRES_JOB_OPTION_ENV);
	bool of_step = _read_option(spank, SRES_STEP_OPTION_ENV);

	if ((of_job || of_step) && !_task_plugin_is_loaded())
		message = sres_format(
			"%s--resctrl has no effect: this node does not run task/resctrl\n",
			strict ? "error: strict: " : "");
}

extern void sres_unserved_tell(spank_t spank)
{
	char node[256] = "";
	int task = 0;

	if (!message)
		return;
	spank_get_item(spank, S_TASK_ID, &task);
	spank_getenv(spank, "SLURMD_NODENAME", node, sizeof(node));
	if (!task) {
		char *line = sres_format("resctrl: %s: %s", node, message);

		sres_write_all(STDERR_FILENO, line, strlen(line));
		free(line);
	}

	/* Slurm ignores the result of a plugin that is "optional". */
	if (strict)
		_exit(1);
}
