/* SPDX-License-Identifier: GPL-2.0-or-later */
/* A process that does a slurmstepd's part with our libraries, without Slurm. */

#include "testsuite/system/programs/stand_in.h"

#include <err.h>
#include <sched.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "src/resctrl/config/option.h"
#include "src/resctrl/cpufreq/cpufreq.h"
#include "src/resctrl/state/step.h"
#include "src/resctrl/util/file.h"

#define CGROUPS "/sys/fs/cgroup"

static sres_error_t error;
static sres_names_t cgroups; /* in the order of their making */

static void _must(int rc)
{
	if (rc)
		errx(2, "%s", error.text);
}

static const char *_make_cgroup(char *path)
{
	_must(sres_dir_make(0755, &error, "%s", path));
	*sres_vec_push(&cgroups) = path;
	return path;
}

static void _enter(const char *cgroup, pid_t pid)
{
	char *text = sres_format("%d", pid);

	_must(sres_file_write(text, &error, "%s/cgroup.procs", cgroup));
	free(text);
}

/* Gives the task's. */
static const char *_make_cgroups(const role_t *role)
{
	const char *at = _make_cgroup(sres_format(
		CGROUPS "/system.slice/stand-in-%d_slurmstepd.scope",
		getpid()));

	at = _make_cgroup(sres_format("%s/job_%u", at, role->job_id));
	at = _make_cgroup(sres_format("%s/step_%d", at, role->step));
	_enter(_make_cgroup(sres_format("%s/slurm", at)), getpid());
	at = _make_cgroup(sres_format("%s/user", at));
	return _make_cgroup(sres_format("%s/task_0", at));
}

static void _remove_cgroups(void)
{
	_enter(CGROUPS, getpid());
	for (size_t i = cgroups.count; i--;)
		rmdir(cgroups.at[i]);
}

static void _begin(const role_t *role, sres_step_t *step)
{
	char *name = sres_format("%d", role->step);
	sres_option_t job = { 0 }, own;
	sres_request_t request = { .confined = true };

	sres_step_prepare(step, role->node, role->job_id, name);
	if (!step->published)
		errx(2, "slurmd on %s has published nothing", role->node);
	_must(sres_option_parse(role->option, &own, &error));
	sres_option_to_request(&job, &own, &request);
	request.class = sres_settings_class(&step->node.settings, role->class);
	sres_bitset_add(&request.job_cpus, role->cpu);
	request.step_cpus = request.job_cpus;
	sres_step_begin(step, &request);
	sres_bitset_free(&request.job_cpus);
	free(name);
}

static void _hold_frequency(const role_t *role, const sres_step_t *step,
			    sres_frequency_t *frequency)
{
	frequency->step = sres_strdup(step->name);
	frequency->job_id = step->id.job;
	sres_bitset_add(&frequency->cpus, role->cpu);
	_must(sres_cpu_freq_parse(role->cpu_freq, &frequency->spec, &error));
	_must(sres_frequency_lock(frequency, &error) ||
	      sres_frequency_hold(frequency, &error));
	sres_frequency_apply(frequency);
	sres_frequency_unlock(frequency);
}

static void _release_frequency(sres_frequency_t *frequency)
{
	_must(sres_frequency_lock(frequency, &error));
	sres_frequency_release(frequency);
	sres_frequency_unlock(frequency);
	sres_frequency_free(frequency);
}

/* Like Slurm's, the task waits to be let go, and exits if its parent dies. */
static void _be_task(const role_t *role, const sres_step_t *step, int gate)
{
	char token, life[24];
	cpu_set_t cpus;

	if (read(gate, &token, 1) != 1)
		_exit(1);
	CPU_ZERO(&cpus);
	CPU_SET(role->cpu, &cpus);
	sched_setaffinity(0, sizeof(cpus), &cpus);
	setenv("PROMISED", role->promise, 1);
	if (step->monitor)
		setenv("SLURM_RESCTRL_GROUP", step->monitor, 1);
	snprintf(life, sizeof(life), "%ld", role->life_ms);
	execlp("referee", "referee", "task", life, role->log, NULL);
	err(2, "referee");
}

static void _run_task(const role_t *role, const sres_step_t *step,
		      const char *cgroup)
{
	int gate[2];
	pid_t task;

	if (pipe(gate) || ((task = fork()) < 0))
		err(2, "cannot start a task");
	if (!task) {
		close(gate[1]);
		_be_task(role, step, gate[0]);
	}
	_enter(cgroup, task);
	_must(sres_step_attach(step, task, false, &error));
	if (write(gate[1], "", 1) != 1)
		err(2, "cannot let the task go");
	waitpid(task, NULL, 0);
}

extern int stand_in(const role_t *role)
{
	const char *cgroup = _make_cgroups(role);
	sres_frequency_t frequency = { 0 };
	sres_step_t step = { 0 };
	bool admitted;

	_begin(role, &step);
	if ((admitted = step.grant.may_start)) {
		if (role->cpu_freq)
			_hold_frequency(role, &step, &frequency);
		_run_task(role, &step, cgroup);
		if (role->cpu_freq)
			_release_frequency(&frequency);
	}
	sres_step_end(&step);
	_remove_cgroups();
	sres_vec_for_each (notice, sres_log())
		if (notice->level > SRES_NOTICE_DEBUG)
			warnx("%s", notice->text);
	return !admitted;
}
