/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The job that the options of "sresctrl plan" describe. */

#include "src/sresctrl/plan_job.h"

#include <errno.h>
#include <pwd.h>
#include <unistd.h>

#include "src/sresctrl/common/node_config.h"

static int _read_count(const sres_args_t *args, const char *flag,
		       unsigned int *count, sres_error_t *err)
{
	const char *text = sres_flag(args, flag);

	if (text && sres_value_count(text, count, err))
		return sres_fail_within(err, "--%s", flag);
	return 0;
}

static int _read_option(const sres_args_t *args, const char *flag,
			sres_option_t *option, sres_error_t *err)
{
	if (sres_option_parse(sres_flag(args, flag), option, err))
		return sres_fail_within(err, "--%s", flag);
	return 0;
}

static int _read_gpus(const sres_args_t *args, const sres_hardware_t *hardware,
		      sres_facts_t *facts, sres_error_t *err)
{
	unsigned int sockets = SRES_MAX(hardware->sockets.count, 1);

	if (_read_count(args, "gpus", &facts->gpus, err))
		return -1;
	facts->gpus_per_socket = (facts->gpus + sockets - 1) / sockets;
	if (_read_count(args, "gpus-per-socket", &facts->gpus_per_socket, err))
		return -1;
	if (!sres_flag(args, "gpus"))
		facts->gpus = facts->gpus_per_socket;
	if (facts->gpus_per_socket > facts->gpus)
		return sres_fail(err, EINVAL,
				 "--gpus-per-socket is more than --gpus");
	return 0;
}

/* Adds usable CPUs that are not taken yet, and counts *wanted down to 0. */
static void _take_cpus(sres_bitset_t *taken, const sres_bitset_t *from,
		       const sres_bitset_t *usable, unsigned int *wanted)
{
	sres_bitset_for_each (cpu, from) {
		if (!*wanted || sres_bitset_has(taken, cpu) ||
		    !sres_bitset_has(usable, cpu))
			continue;
		sres_bitset_add(taken, cpu);
		(*wanted)--;
	}
}

static int _fail_cpu_range(const char *flag, const sres_bitset_t *cpus,
			   sres_error_t *err)
{
	char *list = sres_bitset_format(cpus);

	sres_fail(err, EINVAL,
		  "--%s must be from one to all of this node's %d CPUs (%s)",
		  flag, sres_bitset_count(cpus), list);
	free(list);
	return -1;
}

static int _read_cpus(const sres_args_t *args, const sres_hardware_t *hardware,
		      const sres_bitset_t *usable, sres_plan_job_t *job,
		      sres_error_t *err)
{
	const char *list = sres_flag(args, "cpu-list");
	unsigned int wanted = sres_bitset_count(usable);

	if (list && sres_flag(args, "cpus"))
		return sres_fail(err, EINVAL,
				 "give --cpus or --cpu-list, not both");
	if (list) {
		if (sres_bitset_parse(&job->cpus, list, err))
			return sres_fail_within(err, "--cpu-list");
		if (sres_bitset_empty(&job->cpus) ||
		    !sres_bitset_within(&job->cpus, &hardware->cpus))
			return _fail_cpu_range("cpu-list", &hardware->cpus,
					       err);
		return 0;
	}
	if (!job->facts.exclusive)
		wanted = SRES_MIN(wanted, 1);
	if (_read_count(args, "cpus", &wanted, err))
		return -1;
	sres_vec_for_each (domain, sres_l3_domains(hardware))
		_take_cpus(&job->cpus, &domain->cpus, usable, &wanted);
	_take_cpus(&job->cpus, usable, usable, &wanted);
	if (wanted ||
	    (sres_flag(args, "cpus") && sres_bitset_empty(&job->cpus)))
		return _fail_cpu_range("cpus", usable, err);
	return 0;
}

extern int sres_plan_job_read(const sres_args_t *args,
			      const sres_hardware_t *hardware,
			      const sres_bitset_t *slurms_cpus,
			      sres_plan_job_t *job, sres_error_t *err)
{
	const struct passwd *caller;
	sres_bitset_t usable = { 0 };
	int rc;

	*job = (sres_plan_job_t) {
		.facts.partition = sres_flag(args, "partition"),
		.facts.account = sres_flag(args, "account"),
		.facts.qos = sres_flag(args, "qos"),
		.facts.user = sres_flag(args, "user"),
		.facts.exclusive = sres_flag(args, "exclusive"),
	};
	if (!job->facts.user && (caller = getpwuid(getuid())))
		job->facts.user = caller->pw_name;
	if (_read_gpus(args, hardware, &job->facts, err) ||
	    _read_option(args, "resctrl", &job->job_option, err) ||
	    _read_option(args, "step-resctrl", &job->step_option, err))
		return -1;

	sres_bitset_or(&usable, &hardware->cpus);
	if (!sres_bitset_empty(slurms_cpus))
		sres_bitset_and(&usable, slurms_cpus);
	rc = _read_cpus(args, hardware, &usable, job, err);
	job->facts.exclusive |= !sres_bitset_empty(&usable) &&
				sres_bitset_within(&usable, &job->cpus);
	sres_bitset_free(&usable);
	return rc;
}
