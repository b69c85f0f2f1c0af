/* SPDX-License-Identifier: GPL-2.0-or-later */
/* This node as the commands see it. */

#ifndef SRES_SRESCTRL_NODE_NODE_H
#define SRES_SRESCTRL_NODE_NODE_H

#include <stdio.h>

#include "src/resctrl/config/config.h"
#include "src/resctrl/config/rules.h"
#include "src/resctrl/infiniband/infiniband.h"
#include "src/resctrl/kernel/counters.h"
#include "src/resctrl/kernel/groups.h"
#include "src/resctrl/kernel/hardware.h"
#include "src/resctrl/kernel/mount.h"
#include "src/resctrl/plan/claim.h"
#include "src/resctrl/state/records.h"
#include "src/resctrl/usage/host_counters.h"
#include "src/sresctrl/command.h"
#include "src/sresctrl/output.h"

/* A node's name and its resctrl.yaml, found as slurmd finds them. */

#define SRES_FLAG_NODE \
	{ "node", "NAME", "the node's name in Slurm (default: this host's)" }
#define SRES_FLAG_CONFIG \
	{ "config", "FILE", "read this in place of the node's resctrl.yaml" }

typedef struct {
	sres_config_t *file; /* the default one if there is no file */
	sres_settings_t settings;
	sres_rules_t rules;
	/* Whether the file gives them, once the hardware has been read */
	bool has_domain_bandwidth;
	bool has_memory_bandwidth;
} sres_node_config_t;

/* Returns --node, or else slurmd's name for this host. The caller frees it. */
extern char *sres_node_name(const sres_args_t *args);

/*
 * Reads the file at path, which must exist. With a NULL path, looks where
 * slurmd does. Free the config after a failure too.
 */
extern int sres_node_config_load(const sres_args_t *args, const char *path,
				 sres_node_config_t *config,
				 sres_notices_t *warnings, sres_error_t *err);

/* Reads the hardware, and completes the settings' figures as slurmd does. */
extern int sres_node_hardware_read(sres_node_config_t *config,
				   sres_hardware_t *hardware,
				   sres_error_t *err);
extern void sres_node_config_free(sres_node_config_t *config);

/* The count of the GRES mem_bw that slurm.conf should give this node. */
extern int sres_node_count_mem_bw(const sres_args_t *args, uint64_t *count,
				  sres_error_t *err);

/*
 * Whether a task_resctrl.so is not ours, such as Slurm 26.11's own. False if it
 * cannot be read.
 */
extern bool sres_task_plugin_is_foreign(const char *path);

/* Whether a control group is ours, by its name or by the configuration. */
extern bool sres_node_owns_group(const sres_settings_t *settings,
				 const char *group);

/* This node as the planner would find it if no job were on it. */

/* The state points to the hardware. Free it after a failure too. */
extern int sres_idle_state_read(const sres_hardware_t *hardware,
				const sres_settings_t *settings,
				sres_state_t *state, sres_error_t *err);

/* This host's groups and running steps, as far as the caller may read them. */

/* A running step, with what the commands show of it. */
typedef struct {
	const sres_step_record_t *record;
	const char *monitor; /* its monitoring group's directory, or NULL */
	const sres_group_t *group; /* its control group; NULL without resctrl */
	sres_given_t *given; /* the limits in force, or NULL */
	sres_bitset_t cpus; /* where it can run; empty for any or unknown */

	/* Only root can read these from the ledger; else NULL or false. */
	char *user;
	char *asked; /* its limits, in words */
	sres_given_t *would_get; /* in observe mode */
	bool confined; /* its tasks cannot leave its CPUs */
} sres_snapshot_step_t;

typedef struct {
	sres_hardware_t hardware;
	sres_groups_t groups;
	sres_live_steps_t live_steps;
	SRES_VEC(sres_snapshot_step_t) steps; /* those with processes */
	SRES_VEC(sres_settings_t) nodes;
	bool disabled;
} sres_snapshot_t;

/* Takes no lock and reads no counter. Free it after a failure too. */
extern int sres_snapshot_take(sres_snapshot_t *snapshot, sres_error_t *err);
extern void sres_snapshot_free(sres_snapshot_t *snapshot);

/* As the first of its nodes has it; 0 if that is unknown. */
extern uint64_t sres_snapshot_domain_bandwidth(const sres_snapshot_t *snapshot);

/* Whether the step can run in a domain; true where its CPUs are unknown. */
extern bool sres_snapshot_step_uses(const sres_snapshot_step_t *step,
				    const sres_domain_t *domain);

/* Whether a group has ways in a slot of L3, and shares none with the root. */
extern bool sres_snapshot_ways_private(const sres_snapshot_t *snapshot,
				       const sres_group_t *group,
				       const sres_slot_t *slot);

/* What a step would have got in observe mode, and whether it used more. */

#define SRES_OBSERVED_COLUMNS \
	SRES_COLUMN("used_more", "USED MORE", \
		    SRES_CELL_TEXT | SRES_CELL_OPTIONAL, \
		    "cache, bandwidth, both, no or unknown"), \
		SRES_COLUMN("would_get", "WOULD GET", \
			    SRES_CELL_TEXT | SRES_CELL_OPTIONAL | \
				    SRES_CELL_WRAPS, \
			    "its limits, if they are not enforced")

/* Both are NULL if there is no limit. The caller frees would_get. */
typedef struct {
	const char *used_more;
	char *would_get;
} sres_observed_t;

/* Of the usage, this needs only the domains and their bandwidth. */
extern sres_observed_t sres_observe(const sres_given_t *given,
				    const sres_usage_t *usage);

/* What info, check and plan show about GPUs and CPU frequency. */

extern const sres_table_t sres_gpu_table;
extern const sres_table_t sres_cpufreq_table;

/* Adds the rows of both tables to an answer, under their titles. */
extern void sres_devices_put(const sres_args_t *args,
			     const sres_hardware_t *hardware,
			     json_object *answer);

/* Warns about each GPU whose Cores= contradicts the kernel. */
extern void sres_devices_check_places(const sres_args_t *args,
				      sres_notices_t *warnings);

/* The same, and about each cpu_freq or gpu_freq that this node cannot set. */
extern void sres_devices_check(const sres_args_t *args,
			       const sres_node_config_t *config,
			       const sres_hardware_t *hardware,
			       sres_notices_t *warnings);

/* Sets cpu_freq_given and gpu_freq_given, if the class has such defaults. */
extern void sres_devices_plan(const sres_args_t *args,
			      const sres_hardware_t *hardware,
			      const sres_class_t *class,
			      const sres_bitset_t *cpus, json_object *answer);

/* What is wrong with this node, for sresctrl health and the metrics. */

typedef enum {
	SRES_FAULT_NOT_LOADED,
	SRES_FAULT_UNMOUNTED,
	SRES_FAULT_HARDWARE_UNFIT,
	SRES_FAULT_FILE_REJECTED,
	SRES_FAULT_FILE_MISSING,
	SRES_FAULT_UNMEASURED,
	SRES_FAULT_USAGE_LOG,
	SRES_FAULT_DISABLED,
	SRES_FAULT_LOCK_STUCK,
	SRES_FAULT_RECOVERY_FAILING,
	SRES_FAULT_GRES_COUNTS,
	SRES_FAULTS,
} sres_fault_t;

typedef struct {
	char *texts[SRES_FAULTS]; /* NULL where all is well */
	bool unknown[SRES_FAULTS]; /* the caller cannot find out */
	bool any;
	bool ceilings_lost; /* steps that are due a ceiling cannot start */
} sres_faults_t;

/* A fixed word, for JSON and metrics. */
extern const char *sres_fault_code(sres_fault_t fault);

/*
 * It takes no lock, and ends within about ten seconds whatever hangs. In a copy
 * of a node's files, only the mount and the switch are known.
 */
extern void sres_faults_find(const sres_args_t *args, sres_faults_t *faults);
extern void sres_faults_free(sres_faults_t *faults);

/* Why a node lacks resctrl or some of its features, and how to fix that. */

typedef struct {
	char *code;
	char *text;
	char *remedy;
} sres_problem_t;

typedef SRES_VEC(sres_problem_t) sres_problems_t;

extern const sres_table_t sres_problem_table;
extern void sres_problem_add(sres_problems_t *problems, const char *code,
			     const char *remedy, const char *fmt, ...)
	SRES_PRINTF(4, 5);

/* Adds each problem. foreign_groups are those that are not ours. */
extern void sres_problems_find(const sres_mount_t *mount,
			       const sres_hardware_t *hardware,
			       const sres_names_t *foreign_groups,
			       sres_problems_t *problems);

/* sresctrl info --save: a copy of the node's files, for --root. */

/* The directory must be new or empty. Returns the exit status. */
extern int sres_info_save(const sres_args_t *args, const char *directory);

/* What sresctrl metrics has read, and the formats that it can write it in. */

/* One step in one L3 domain. */
typedef struct {
	const sres_snapshot_step_t *step;
	int domain;
	sres_counters_t counters;
} sres_step_reading_t;

typedef struct {
	sres_snapshot_t snapshot;
	sres_faults_t faults;
	sres_names_t
		public_nodes; /* whose steps' users and classes are named */
	SRES_VEC(sres_step_reading_t) readings;
	sres_host_counters_t totals; /* all zeros unless root has read them */
	sres_ib_ports_t ports;
	sres_ib_reading_t *port_readings; /* one for each port */
} sres_metrics_t;

/* Both leave out values that are unknown. */
extern void sres_metrics_prometheus(const sres_metrics_t *metrics, FILE *out);

#endif
