/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The hooks through which the plugin reaches what no step needs for a group. */

#ifndef SRES_PLUGINS_TASK_RESCTRL_HOOKS_H
#define SRES_PLUGINS_TASK_RESCTRL_HOOKS_H

#include "src/plugins/task/resctrl/slurmd.h"
#include "src/plugins/task/resctrl/stepd.h"

struct sres_usage;

/* The hooks are in the order of their calls, and any may be NULL. */
typedef struct {
	/* Once, in slurmd and in slurmstepd. */
	void (*init)(void);

	/* In slurmd */

	/* Adds the figures that the file leaves out. Also in slurmstepd. */
	void (*add_bandwidth)(sres_settings_t *settings,
			      const sres_hardware_t *hardware);
	/* In the thread, before each tick. It may have the file read again. */
	void (*watch)(const sres_config_file_t *file,
		      const sres_hardware_t *hardware, bool *reread);
	/* When the ledger or the hardware is new, and at each audit. */
	void (*publish)(void);
	/* After recovery, at each tick. */
	void (*recover)(const sres_settings_t *settings, bool ledger_is_new);
	/* Once, after the first tick. */
	void (*slurmd_started)(void);
	/* At each early sign of a step, in slurmstepd too. It must not wait. */
	void (*step_arrives)(void);
	/* Before the request goes to slurmstepd. */
	void (*launch_request)(launch_tasks_request_msg_t *request);

	/* In slurmstepd */

	/* Adds to the facts that choose the class. The CPUs are known. */
	void (*gather_facts)(sres_context_t *context);
	/* The step has its groups or is refused. The user will see notices. */
	void (*begin)(sres_context_t *context);
	/* For each task, after the other task plugins and before it runs. */
	void (*before_task)(sres_context_t *context);
	/* The extern step has its groups, and is about to adopt a process. */
	void (*before_adoption)(sres_context_t *context);
	/* For each task, while the user's stderr is open. */
	void (*task_ended)(sres_context_t *context);
	/* Adds its part to a usage record that has nothing yet. */
	void (*describe)(struct sres_usage *usage);
	/* The last look at the step, before anything is undone. */
	void (*stop)(sres_context_t *context);
	/* While the step has its groups and its record. Even without begin. */
	void (*undo)(sres_context_t *context);
	/* The step has left, so this delays nothing that others need. */
	void (*after_end)(void);
} sres_feature_t;

extern const sres_feature_t sres_bandwidth_feature;
extern const sres_feature_t sres_cpufreq_feature;
extern const sres_feature_t sres_gpu_feature;
extern const sres_feature_t sres_usage_feature;

/* Those that are built in, and then NULL. */
extern const sres_feature_t *const sres_features[];

#define SRES_CALL_FEATURES(hook, ...) \
	do { \
		for (size_t i_ = 0; sres_features[i_]; i_++) \
			if (sres_features[i_]->hook) \
				sres_features[i_]->hook(__VA_ARGS__); \
	} while (0)

#endif
