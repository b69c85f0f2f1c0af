/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The records of a host's nodes, jobs and steps, and which steps live. */

#ifndef SRES_STATE_RECORDS_H
#define SRES_STATE_RECORDS_H

#include "src/resctrl/plan/claim.h"
#include "src/resctrl/plan/grant.h"
#include "src/resctrl/plan/message.h"
#include "src/resctrl/state/ledger.h"

/* The kinds of record that describe a host's nodes, jobs and steps. */

/*
 * What a slurmd has worked out for its steps, so that they need read neither
 * resctrl.yaml nor the hardware, and what it knows of its node's health. It
 * locks the record while it runs, and sets its time whenever it has looked for
 * work.
 */
typedef struct {
	sres_settings_t settings;
	sres_hardware_t hardware;
	char *config_copy; /* the path of its copy of resctrl.yaml */
	bool jobs_are_public; /* PrivateData lacks "jobs" */

	/* What is wrong, or NULL */
	char *file_rejected;
	char *file_waiting; /* for the figures that the node measures */
	char *hardware_unfit; /* for the configuration that is in force */
	char *recovery_failing;
	bool configless; /* slurmd fetched slurm.conf from slurmctld */
	bool old_gres; /* GresTypes has llc or membw, and no mem_bw */
} sres_published_t;

/*
 * The grant that a job's steps can use without a plan. While this record
 * exists, so does its control group; its schemata may be out of date.
 */
typedef struct {
	sres_grant_t grant; /* only the planner's part */

	/* What it was made for */
	char *config_hash;
	char *hardware_stamp;
	sres_bitset_t cpus;
	char *job_option;
	bool class_chosen;

	/* Facts that may have cost a request to slurmctld */
	char *qos;
	bool oversubscribed;
} sres_admission_t;

/* Its slurmstepd locks it. A step exists for as long as this record does. */
typedef struct {
	sres_step_id_t id;
	uint32_t uid;
	char *user; /* its name, or NULL */
	bool logged; /* it is due a line in the usage log */
	uint64_t start; /* a time_t */
	sres_bitset_t cpus;
	bool confined;
	sres_domain_ids_t reserved_domains; /* these two as in its grant */
	sres_domain_ids_t whole_domains;
	bool fair_private; /* it was promised those whole domains */
	char *cgroup; /* that has its processes, or NULL */
	char *class;
	char *control; /* NULL if it was refused */
	bool monitored; /* it should have a monitoring group */
	bool idle; /* the extern step, before its first adoption */
	bool ended; /* as steps do, but without giving back its claims */
	bool superseded; /* its cgroup now belongs to a later step */
	char *job_option; /* the text of the job's --resctrl */
	char *job_asked; /* the limits, as --resctrl spells them */
	char *step_asked;
	uint32_t array_job; /* as in sres_request_t */
	uint32_t array_task;
	char *would_get; /* in observe mode, the schemata of its grant */
	sres_bitset_t would_be_private; /* slots */
} sres_step_record_t;

/* The root group's masks, from the first reservation to the last. */
#define SRES_SAVED_ROOT "root"

typedef struct {
	char *schemata;
} sres_saved_root_t;

/* Named <node> */
extern const sres_record_kind_t sres_published_records;

extern const sres_record_kind_t sres_rules_records; /* sres_rules_t */
extern const sres_record_kind_t sres_node_records; /* sres_settings_t */

/* Named <node>.<job> */
extern const sres_record_kind_t sres_job_records; /* sres_job_t */
extern const sres_record_kind_t sres_admission_records;

/* Named <node>.<job>.<step> */
extern const sres_record_kind_t sres_step_records;

extern const sres_record_kind_t sres_saved_root_records;

/* The disturbances that slurmd has found, kept until their steps end. */

/*
 * Notes and logs a disturbance, unless the step has one of that kind already.
 * moved_to is its group, and may be NULL.
 */
extern void sres_disturbance_note(const char *step, sres_result_t result,
				  const sres_names_t *groups,
				  const char *moved_to);

/* Adds those of a step. */
extern void sres_disturbances_read(const char *step,
				   sres_messages_t *disturbances);

/* Adds the names of the steps whose counters have missed something. */
extern void sres_disturbed_counters(sres_names_t *steps);

extern void sres_disturbances_remove_ended(void);

/* The table of a host's steps, from their records and monitoring groups. */

typedef struct {
	char *name; /* <node>.<job>.<step> */
	/* Without a readable record, just its id and control group are set. */
	sres_step_record_t record;
	bool recorded; /* it has a record, readable or not */
	bool readable;
	char *damage; /* why it is recorded but not readable, or NULL */
	bool stepd_alive; /* its record is locked */
	char *monitor; /* the directory of its monitoring group, or NULL */
} sres_live_step_t;

typedef SRES_VEC(sres_live_step_t) sres_live_steps_t;

/*
 * Fills an empty table, sorted by job, step and node. This takes no lock, so
 * steps may join and leave meanwhile.
 */
extern void sres_live_steps_read(sres_live_steps_t *steps);
extern void sres_live_steps_free(sres_live_steps_t *steps);

extern bool sres_live_steps_have_job(const sres_live_steps_t *steps,
				     const char *job_name);

/* Adds the L3 ids where other jobs have private ways near these CPUs. */
extern void sres_live_steps_reserved_by_others(const sres_live_steps_t *steps,
					       const sres_hardware_t *hardware,
					       uint32_t job,
					       const sres_bitset_t *cpus,
					       sres_domain_ids_t *domains);

/* Adds the threads in a step's cgroup, if it has one. */
extern void sres_live_step_threads(const sres_live_step_t *step,
				   sres_names_t *threads);

extern bool sres_live_step_has_processes(const sres_live_step_t *step);

/* The threads of a control group that are in none of its monitoring groups. */
extern int sres_unmonitored_threads(const char *control);

/*
 * Adds the <step> part for each of a job's steps, apart from one, which may be
 * NULL. records are the names of all step records, or NULL to list them now.
 */
extern void sres_job_steps(const sres_names_t *records, const char *job_name,
			   const char *except, sres_names_t *steps);

#endif
