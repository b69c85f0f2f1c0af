/* SPDX-License-Identifier: GPL-2.0-or-later */
/* sresctrl bench, and the groups that it claims as a job would. */

#include "src/sresctrl/bench/bench.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "src/resctrl/kernel/mount.h"
#include "src/resctrl/state/host.h"
#include "src/resctrl/util/file.h"

/* A benchmark's groups: claimed through the ledger, as a job's are. */

/* The node name in the benchmark's records. Its job id is the process id. */
#define NODE "sresctrl-bench"

/* Followed by <job>.<step>] */
#define STEPD_TITLE "slurmstepd: ["

extern int sres_bench_hardware(sres_hardware_t *hardware, sres_error_t *err)
{
	sres_mount_t mount;
	int rc = sres_mount_probe(&mount, err);

	*hardware = (sres_hardware_t) { 0 };
	if (!rc && !mount.supported)
		rc = sres_fail(
			err, ENODEV,
			"this node has no resctrl; \"sresctrl info\" says why");
	else if (!rc && !mount.mounted)
		rc = sres_fail(
			err, ENODEV,
			"resctrl is not mounted: mount -t resctrl resctrl " SRES_MOUNT_POINT);
	else if (!rc && geteuid())
		rc = sres_fail(err, EPERM,
			       "only root can make the groups that this needs");
	sres_mount_free(&mount);
	return rc ? rc : sres_hardware_read(hardware, err);
}

static void _add_other_job(sres_names_t *jobs, const char *id)
{
	if (!sres_equal(id, getenv("SLURM_JOB_ID")) &&
	    !sres_names_has(jobs, id))
		sres_names_add(jobs, id);
}

static void _find_in_ledger(sres_names_t *jobs)
{
	sres_live_steps_t steps = { 0 };

	sres_live_steps_read(&steps);
	sres_vec_for_each (step, &steps) {
		const sres_step_id_t *id = &step->record.id;
		bool is_bench = sres_equal(id->node, NODE);
		char *job = is_bench ? sres_job_name(NODE, id->job) :
				       sres_format("%u", id->job);

		if (!is_bench || (id->job != (uint32_t) getpid()))
			_add_other_job(jobs, job);
		free(job);
	}
	sres_live_steps_free(&steps);
}

/* Before the plugin is turned on, the ledger knows of no job. */
static void _find_in_processes(sres_names_t *jobs)
{
	sres_names_t pids = { 0 };

	sres_dir_list(&pids, SRES_DIR_SUBDIRS, NULL, "/proc");
	sres_vec_for_each (pid, &pids) {
		char *title = sres_file_read(NULL, "/proc/%s/cmdline", *pid);

		if (title && sres_starts_with(title, STEPD_TITLE)) {
			char *id = title + strlen(STEPD_TITLE);

			id[strspn(id, "0123456789")] = '\0';
			if (*id)
				_add_other_job(jobs, id);
		}
		free(title);
	}
	sres_names_free(&pids);
}

extern int sres_bench_check_idle(const char *flag, sres_error_t *err)
{
	sres_names_t jobs = { 0 };
	char *list;
	int rc = 0;

	_find_in_ledger(&jobs);
	_find_in_processes(&jobs);
	list = sres_names_join(&jobs, ", ");
	if (jobs.count)
		rc = sres_fail(
			err, EBUSY,
			"this would disturb the jobs on this node (%.200s), and they the figures: drain the node%s%s",
			list, flag ? ", or add " : "", flag ? flag : "");
	free(list);
	sres_names_free(&jobs);
	return rc;
}

static int _check_grant(const sres_grant_t *grant, sres_error_t *err)
{
	const sres_notice_t *worst = NULL;

	if (grant->may_start && grant->enforced)
		return 0;
	if (!grant->enforced && grant->control)
		return sres_fail(
			err, EPERM,
			"limits are disabled on this node; see \"sresctrl enable\"");
	sres_vec_for_each (notice, &grant->notices)
		if (!worst || (notice->level > worst->level))
			worst = notice;
	return sres_fail(err, ENOSPC, "%s",
			 worst ? worst->text : "no group is to be had");
}

extern int sres_bench_begin(sres_step_t *step, const char *name,
			    const sres_bitset_t *cpus, sres_limits_t limits,
			    bool strict, sres_error_t *err)
{
	sres_request_t request = {
		.job_cpus = *cpus,
		.step_cpus = *cpus,
		.step_limits = limits,
		.strict = strict,
	};
	int lock;

	sres_measuring_stop();
	sres_step_prepare(step, NODE, getpid(), name);
	step->node.settings = (sres_settings_t) {
		.node = sres_strdup(NODE),
		.max_private_cache = { SRES_UNIT_PERCENT, SRES_PERCENT_WHOLE },
		.min_shared_cache = { SRES_UNIT_WAYS, 2 },
	};
	sres_step_begin(step, &request);

	/* Remove our node record now: a kill would leave it behind. */
	lock = sres_lock_take(SRES_HOST_LOCK, NULL);
	sres_ledger_remove(&sres_node_records, NODE);
	sres_lock_release(SRES_HOST_LOCK, lock);

	sres_print_notices(sres_log());
	return _check_grant(&step->grant, err);
}

extern void sres_bench_end(sres_step_t *step)
{

	sres_step_end(step);
	sres_print_notices(sres_log());
}

extern void sres_bench_remove_throttled(const sres_hardware_t *hardware)
{
	const sres_resource_t *mb = sres_hardware_mb(hardware);
	sres_hardware_t now = { 0 };
	sres_host_t host;

	if (!mb || (mb->unit != SRES_BANDWIDTH_MIBPS))
		return;
	fprintf(stderr, "sresctrl: waiting %d s for the throttles to open\n",
		SRES_THROTTLE_OPENS_SECONDS);
	sleep(SRES_THROTTLE_OPENS_SECONDS);
	sres_host_open(&host, &now);
	sres_host_update(&host, NULL, NULL);
	sres_host_close(&host);
	sres_print_notices(sres_log());
	sres_hardware_free(&now);
}

extern int sres_bench_attach(const sres_step_t *step, pid_t thread,
			     sres_error_t *err)
{
	int rc = sres_step_attach(step, thread, false, err);

	if (!rc && sres_log()->count)
		rc = sres_fail(err, EIO, "%s", sres_log()->at->text);
	sres_notices_free(sres_log());
	return rc;
}

/* sresctrl bench: the cost and the benefit of isolation on this node. */

extern sres_sample_summary_t
sres_bench_ratios(const double *samples, const double *baseline, size_t rounds)
{
	double ratios[SRES_BENCH_MAX_ROUNDS];

	for (size_t round = 0; round < rounds; round++)
		ratios[round] = samples[round] / baseline[round];
	return sres_summarize(ratios, rounds);
}

extern int sres_bench_size(const sres_args_t *args, const char *name,
			   uint64_t min, uint64_t max, uint64_t *value)
{
	const char *text = sres_flag(args, name);
	sres_amount_t size;
	sres_error_t err;

	if (!text)
		return SRES_EXIT_OK;
	if ((sres_parse_u64(text, 10, &size.value) ||
	     !sres_value_amount(text, SRES_FORM_SIZE, &size, &err)) &&
	    (size.value >= min) && (size.value <= max)) {
		*value = size.value;
		return SRES_EXIT_OK;
	}
	sres_value_refuse(&err, text, "is not a size from %s to %s",
			  sres_bytes_word(min).text, sres_bytes_word(max).text);
	return sres_usage_error(args, "--%s: %s", name, err.text);
}

static const sres_command_t *const benchmarks[] = {
	&sres_bench_pipe_command,
	&sres_bench_isolation_command,
	&sres_bench_bandwidth_command,
	NULL,
};

const sres_command_t sres_bench_command = {
	.name = "bench",
	.summary = "measure what isolation costs and buys on this node",
	.example = "isolation",
	.subcommands = benchmarks,
};
