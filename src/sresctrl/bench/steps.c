/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A benchmark's groups: claimed through the ledger, as a job's are. */

#include "src/sresctrl/bench/steps.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "src/resctrl/base/file.h"
#include "src/resctrl/ledger/ledger.h"
#include "src/resctrl/model/group.h"
#include "src/resctrl/node/resctrl_info.h"
#include "src/resctrl/node/resctrl_mount.h"
#include "src/resctrl/runtime/records.h"
#include "src/sresctrl/common/command.h"

/* In the place of a node's name. The job's id is that of the process. */
#define NODE "sresctrl-bench"

/* Followed by <job>.<step>] */
#define STEPD_TITLE "slurmstepd: ["

extern int sres_bench_hardware(sres_hardware_t *hardware, sres_error_t *err)
{
	sres_mount_t mount;
	int rc = sres_mount_probe("", &mount, err);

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
	return rc ? rc : sres_hardware_read("", hardware, err);
}

static void _add_job(sres_names_t *jobs, const char *id)
{
	if (!sres_equal(id, getenv("SLURM_JOB_ID")) &&
	    !sres_names_has(jobs, id))
		sres_names_add(jobs, id);
}

static void _find_in_ledger(sres_names_t *jobs)
{
	char *own = sres_job_record_name(NODE, getpid());
	sres_names_t records = { 0 };

	sres_ledger_list(SRES_RECORD_JOB, &records, NULL);
	sres_vec_for_each (name, &records) {
		const char *dot = strrchr(*name, '.');

		if (!dot || sres_equal(*name, own))
			continue;
		_add_job(jobs,
			 sres_starts_with(*name, NODE ".") ? *name : (dot + 1));
	}
	sres_names_free(&records);
	free(own);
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
				_add_job(jobs, id);
		}
		free(title);
	}
	sres_names_free(&pids);
}

extern int sres_bench_check_idle(sres_error_t *err)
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
			"this would disturb the jobs on this node (%.200s), and they the figures: drain the node, or add --force",
			list);
	free(list);
	sres_names_free(&jobs);
	return rc;
}

/*
 * The first step of a node publishes its policy. Later plans need nothing of
 * ours, and without the record even a killed benchmark leaves no node behind.
 */
static void _withdraw_policy(void)
{
	int lock = sres_ledger_lock(NULL);

	sres_ledger_remove(SRES_RECORD_NODE, NODE);
	sres_ledger_unlock(lock);
}

static int _judge(const sres_grant_t *grant, sres_error_t *err)
{
	const sres_notice_t *gravest = NULL;

	if (grant->admitted && grant->enforced)
		return 0;
	if (!grant->enforced && grant->control)
		return sres_fail(
			err, EPERM,
			"limits are disabled on this node; see \"sresctrl enable\"");
	sres_vec_for_each (notice, &grant->notices)
		if (!gravest || (notice->level > gravest->level))
			gravest = notice;
	return sres_fail(err, ENOSPC, "%s",
			 gravest ? gravest->text : "no group is to be had");
}

extern int sres_bench_begin(sres_step_t *step, const char *name,
			    const sres_bitset_t *cpus, sres_limits_t limits,
			    bool strict, sres_error_t *err)
{
	const sres_policy_t policy = {
		.node = NODE,
		.max_private_cache = { SRES_UNIT_PERCENT, SRES_PERCENT_WHOLE },
		.min_shared_cache = { SRES_UNIT_WAYS, 2 },
	};
	sres_request_t request = {
		.policy = &policy,
		.job_id = getpid(),
		.step = name,
		.step_cpus = *cpus,
		.step_limits = limits,
		.strict = strict,
	};
	sres_notices_t log = { 0 };

	sres_bitset_or(&request.job_cpus, cpus);
	sres_step_begin(step, &request, 0, &log);
	_withdraw_policy();
	sres_print_notices(&log);
	sres_notices_free(&log);
	sres_bitset_free(&request.job_cpus);
	return _judge(&step->grant, err);
}

extern void sres_bench_end(sres_step_t *step)
{
	sres_notices_t log = { 0 };

	sres_step_end(step, &log);
	sres_print_notices(&log);
	sres_notices_free(&log);
}

extern int sres_bench_attach(const sres_step_t *step, pid_t thread,
			     sres_error_t *err)
{
	sres_notices_t log = { 0 };
	int rc = sres_step_attach(step, thread, false, &log, err);

	if (!rc && log.count)
		rc = sres_fail(err, EIO, "%s", log.at[0].text);
	sres_notices_free(&log);
	return rc;
}
