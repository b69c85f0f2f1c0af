/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Measuring the step, and handing its record to each output. */

#include "src/plugins/task/resctrl/hooks.h"

#include <string.h>
#include <unistd.h>

#include "src/plugins/task/resctrl/live.h"
#include "src/plugins/task/resctrl/slurm_calls.h"
#include "src/plugins/task/resctrl/tres.h"
#include "src/resctrl/infiniband/infiniband.h"
#include "src/resctrl/state/recovery.h"
#include "src/resctrl/usage/log.h"
#include "src/resctrl/usage/record.h"
#include "src/resctrl/util/clock.h"
#include "src/resctrl/util/file.h"

/* A step's final figures, for Slurm's accounting. */

/* direction is in or out. */
#define SET_TOTALS(account, direction, position, value, node, task) \
	do { \
		bool known = ((value) != SRES_UNKNOWN); \
		(account)->tres_usage_##direction##_tot[position] = (value); \
		(account)->tres_usage_##direction##_max[position] = (value); \
		(account)->tres_usage_##direction##_min[position] = (value); \
		(account)->tres_usage_##direction##_max_nodeid[position] = \
			(account)->tres_usage_##direction##_min_nodeid \
				[position] = known ? (node) : INFINITE64; \
		(account)->tres_usage_##direction##_max_taskid[position] = \
			(account)->tres_usage_##direction##_min_taskid \
				[position] = known ? (task) : INFINITE64; \
	} while (0)

/*
 * Replaces what Slurm has added up over the step's tasks with the node's exact
 * figures. The least and the most of a step are then those of its nodes. The
 * TRES before the first stay as they are.
 */
static void _accounting_set_totals(stepd_step_rec_t *slurm,
				   const sres_totals_t *totals,
				   sres_tres_t first)
{
	uint32_t task = slurm->node_tasks ? slurm->task[0]->gtid : 0;
	jobacctinfo_t *account = slurm->jobacct;

	for (int tres = first; account && (tres < SRES_TRES_COUNT); tres++) {
		sres_tres_value_t value = sres_tres_value(tres, totals);
		int position = sres_tres_position(tres);

		if ((position < 0) ||
		    ((uint32_t) position >= account->tres_count))
			continue;
		SET_TOTALS(account, in, position, value.in, slurm->nodeid,
			   task);
		SET_TOTALS(account, out, position, value.out, slurm->nodeid,
			   task);
	}
}

/* How long a report waits for its reader. A step that hangs drains the node. */
#define REPORT_NS (5 * SRES_NS_PER_SECOND)

/* Slurm's figure of energy must cover this much of the step's time. */
#define ENERGY_COVERS_PERCENT 95

/* What the step's outputs need. */
typedef struct {
	bool record; /* a report or the log */
	bool limits;
	bool counters;
	bool neighbors;
	int port_parts;
} needs_t;

static struct {
	bool arrived;
	bool begun;
	bool stopped;
	bool disturbances_read;
	int other_job_seen; /* as it was when the meter stopped */
	sres_neighbors_t neighbors;
	sres_meter_t *meter; /* NULL if nothing is measured */
	uint64_t start_ns; /* of the meter */
	uint64_t joules; /* the most that Slurm has had for the step */
	uint64_t joules_ns; /* when it first had any */
	uint64_t task_end_ns; /* of the latest */
	/* For _write_log() */
	char *log_path;
	char *line;
	char *unlogged; /* the name of its copy in the ledger, or NULL */
	int unlogged_fd; /* locks that */
} usage;

/* What Slurm's polling threads see of it. */
static pthread_mutex_t live_lock = PTHREAD_MUTEX_INITIALIZER;
static sres_meter_t *live_meter;
static const stepd_step_rec_t *live_step;

static void _set_live(sres_meter_t *meter, const stepd_step_rec_t *slurm)
{
	pthread_mutex_lock(&live_lock);
	live_meter = meter;
	live_step = slurm;
	pthread_mutex_unlock(&live_lock);
}

static uint32_t _running_tasks(const stepd_step_rec_t *slurm)
{
	uint32_t count = 0;

	for (uint32_t i = 0; i < slurm->node_tasks; i++)
		count += !slurm->task[i]->exited;
	return count;
}

/* Counted once for all the calls of a poll. */
static uint32_t _running_processes(const stepd_step_rec_t *slurm)
{
	static uint64_t counted;
	static uint32_t count;
	pid_t *pids = NULL;
	int total = 0;

	if (sres_clock_ns() - counted < SRES_NS_PER_SECOND / 2)
		return count;
	count = 0;
	if (!proctrack_g_get_pids(slurm->cont_id, &pids, &total))
		for (int i = 0; i < total; i++)
			count += (pids[i] != getpid());
	xfree(pids);
	counted = sres_clock_ns();
	return count;
}

extern bool sres_live_usage(sres_live_t *live)
{
	bool measured;

	pthread_mutex_lock(&live_lock);
	if ((measured = live_meter)) {
		live->totals = sres_meter_totals(live_meter);
		live->callers = sres_poll_adds_processes() ?
					_running_processes(live_step) :
					_running_tasks(live_step);
	}
	pthread_mutex_unlock(&live_lock);
	return measured;
}

/* Slurm decides later, from acct_gather.conf too; when in doubt, say yes. */
static bool _may_be_profiled(const stepd_step_rec_t *slurm)
{
	const char *profiler = slurm_conf.acct_gather_profile_type;

	return profiler && !strstr(profiler, "none") &&
	       xstrstr(slurm_conf.acct_gather_interconnect_type, "resctrl") &&
	       ((slurm->profile == ACCT_GATHER_PROFILE_NOT_SET) ||
		(slurm->profile & ACCT_GATHER_PROFILE_NETWORK));
}

static bool _accounted(const stepd_step_rec_t *slurm, sres_tres_t tres)
{
	return slurm->jobacct && (sres_tres_position(tres) >= 0);
}

static bool _hands_over(const stepd_step_rec_t *slurm)
{
	return _accounted(slurm, SRES_TRES_CROWDED) ||
	       _accounted(slurm, SRES_TRES_SATURATED);
}

static sres_watcher_t _watcher(const sres_step_t *step)
{
	return (sres_watcher_t) { &step->node.hardware, step->id.node,
				  step->name };
}

static const char *_log_path(const sres_context_t *context)
{
	return (context->step.node.settings.mode == SRES_MODE_OFF) ?
		       NULL :
		       context->step.node.settings.usage_log;
}

static needs_t _needs(const sres_context_t *context)
{
	const stepd_step_rec_t *slurm = context->slurm;
	const char *control = context->step.grant.control;
	sres_report_t report = context->report;
	needs_t needs = { 0 };

	if (_log_path(context) || (report == SRES_REPORT_JSON))
		return (needs_t) { true, true, true, true, SRES_IB_ALL };
	if (report)
		needs = (needs_t) { true, true, true, true,
				    SRES_IB_BYTES | SRES_IB_ERRORS };
	if (context->step.node.settings.mode == SRES_MODE_OFF)
		return needs;
	if (_accounted(slurm, SRES_TRES_MEMBW) ||
	    _accounted(slurm, SRES_TRES_LLC))
		needs.counters = true;
	/* A step in the root group has no ceiling of ours. */
	if (_accounted(slurm, SRES_TRES_LLC) && control && *control)
		needs.limits = true;
	if (_accounted(slurm, SRES_TRES_NEIGHBORS) || _hands_over(slurm))
		needs.counters = needs.neighbors = true;
	if (_accounted(slurm, SRES_TRES_IB))
		needs.port_parts |= SRES_IB_BYTES;
	if (_may_be_profiled(slurm)) {
		needs.counters = true;
		needs.port_parts |= SRES_IB_BYTES | SRES_IB_PACKETS;
	}
	return needs;
}

static void _start(sres_context_t *context, needs_t needs)
{
	const sres_settings_t *settings = &context->step.node.settings;
	const sres_request_t *request = &context->request;
	sres_meter_setup_t setup = {
		.hardware = &context->step.node.hardware,
		.grant = &context->step.grant,
		.directory = needs.counters ? context->step.monitor : NULL,
		.cpus = request->confined ? &request->step_cpus : NULL,
		.allocated_cpus = &request->step_cpus,
		.frequency_cpus = (needs.record && context->asks_frequency) ?
					  &request->step_cpus :
					  NULL,
		.watch_limits = needs.limits,
		.ceilings_vary = request->class &&
				 request->class->only_on_sockets_with.count,
		.port_parts = needs.port_parts,
		.interval = settings->sample_seconds * SRES_NS_PER_SECOND,
	};

	/* Without a group of its own, a step would be its own neighbor. */
	if (needs.neighbors && context->step.monitor)
		setup.watcher = _watcher(&context->step);
	if (needs.limits)
		sres_step_read_limits(&context->step, &request->step_cpus);
	if (needs.port_parts)
		sres_ib_list(&settings->infiniband.include,
			     &settings->infiniband.exclude, &setup.ports);
	usage.meter = sres_meter_start(&setup);
	usage.start_ns = sres_clock_ns();
	sres_log_write();

	/* How many adopted processes Slurm polls, a plugin cannot tell. */
	if (!sres_context_is_extern(context))
		_set_live(usage.meter, context->slurm);
}

static bool _gathers_energy(void)
{
	const char *type = slurm_conf.acct_gather_energy_type;

	return type && !strstr(type, "none");
}

/* Only the first call counts. Without an output, nothing is measured. */
static void _begin(sres_context_t *context)
{
	needs_t needs;

	if (usage.begun || !context->request.settings ||
	    !sres_context_may_start(context))
		return;
	if (!usage.arrived && (_gathers_energy() || sres_ib_present()))
		sres_neighbors_arrive(&usage.neighbors,
				      context->request.job_id);
	usage.arrived = true;
	if (context->request.idle)
		return;
	usage.begun = true;
	needs = _needs(context);
	if (needs.counters || needs.port_parts)
		_start(context, needs);
}

/* Every output gets the figures of this one moment. */
static void _stop(void)
{
	if (usage.stopped)
		return;
	usage.stopped = true;
	sres_meter_stop(usage.meter);
	usage.other_job_seen = sres_neighbors_seen(&usage.neighbors);
}

/*
 * Slurm counts a step's energy with one of its tasks, and takes it over when
 * that ends. Under RAPL it then starts again from 1 J with another task, and
 * the later figure replaces the earlier one.
 */
static void _note_energy(const stepd_step_rec_t *slurm)
{
	uint64_t joules =
		slurm->jobacct ? slurm->jobacct->energy.consumed_energy : 0;

	usage.task_end_ns = sres_clock_ns();
	if ((joules <= 1) || (joules >= NO_VAL64))
		return;
	if (!usage.joules)
		usage.joules_ns = usage.task_end_ns;
	usage.joules = SRES_MAX(usage.joules, joules);
}

/* Slurm's figure is the whole node's, so it says nothing of a part of that. */
static uint64_t _energy(const sres_context_t *context)
{
	const sres_request_t *request = &context->request;
	uint64_t covered = usage.joules_ns - usage.start_ns;
	uint64_t whole = usage.task_end_ns - usage.start_ns;
	bool holds_node = request->exclusive ||
			  (!sres_bitset_empty(&request->settings->cpus) &&
			   sres_bitset_within(&request->settings->cpus,
					      &request->job_cpus));

	if (!usage.joules || !holds_node || usage.other_job_seen ||
	    sres_context_is_extern(context) ||
	    (covered < whole / 100 * ENERGY_COVERS_PERCENT))
		return SRES_UNKNOWN;
	return usage.joules;
}

/* Fills a zeroed record. */
static void _describe(const sres_context_t *context, sres_usage_t *record)
{
	const stepd_step_rec_t *slurm = context->slurm;
	sres_moves_t moves = { 0 };

	SRES_CALL_FEATURES(describe, record);
	sres_meter_describe(usage.meter, usage.other_job_seen, record);
	sres_step_read_moves(&context->step, &moves);
	sres_usage_add_grant(record, &context->request, &context->step.grant,
			     &context->step.node.hardware, &moves);
	sres_vec_free(&moves);

	record->energy_joules = _energy(context);
	record->user = sres_strdup(slurm->user_name);
	sres_usage_set_job_name(record, getenvp(slurm->env, "SLURM_JOB_NAME"));
	record->account = sres_strdup(context->credential.account);
	record->partition = sres_strdup(context->credential.partition);
	record->qos = sres_strdup(context->credential.qos);
	sres_vec_for_each (notice, &context->notices)
		sres_names_add(&record->notices, notice->text);
}

static bool _is_known(const sres_grant_t *grant, const sres_message_t *found)
{
	sres_vec_for_each (known, &grant->disturbances)
		if ((known->result == found->result) &&
		    sres_equal(known->names, found->names))
			return true;
	return false;
}

/* slurmd tells a step of an unmount only once it has put the tasks back. */
static void _check_mount(const sres_context_t *context, sres_messages_t *found)
{
	const char *control = context->step.grant.control;

	if (usage.meter && control && *control &&
	    !sres_file_exists(SRES_MOUNT_POINT "/info"))
		*sres_vec_push(found) = (sres_message_t) {
			.level = SRES_NOTICE_WARNING,
			.result = SRES_GOT_UNMOUNTED,
		};
}

/* Takes over what slurmd has found. Returns lines for the user, or NULL. */
static char *_read_disturbances(sres_context_t *context)
{
	sres_messages_t found = { 0 };
	sres_notices_t notices = { 0 };
	char *lines;

	if (!usage.disturbances_read) {
		sres_disturbances_read(context->step.name, &found);
		_check_mount(context, &found);
	}
	usage.disturbances_read = true;
	sres_vec_for_each (disturbance, &found) {
		if (_is_known(&context->step.grant, disturbance))
			continue;
		sres_message_tell(disturbance, SRES_NOTICE_WARNING, &notices);
		*sres_vec_push(&context->step.grant.disturbances) =
			*disturbance;
		*disturbance = (sres_message_t) { 0 };
	}
	lines = sres_user_lines(&notices, false);
	sres_notices_copy(&context->notices, &notices);
	sres_notices_free(&notices);
	sres_messages_free(&found);
	return lines;
}

/* By the name of the user's locale, which this node need not have. */
static bool _reads_utf8(const stepd_step_rec_t *slurm)
{
	static const char *const names[] = { "LC_ALL", "LC_CTYPE", "LANG" };

	for (size_t i = 0; i < SRES_COUNT(names); i++) {
		const char *locale = getenvp(slurm->env, names[i]);

		if (locale && *locale)
			return strcasestr(locale, "UTF-8") ||
			       strcasestr(locale, "UTF8");
	}
	return false;
}

static void _append_report(const sres_context_t *context, char **text)
{
	const stepd_step_rec_t *slurm = context->slurm;
	sres_usage_t record = { 0 };
	char *report;

	_stop();
	_describe(context, &record);
	if (context->report == SRES_REPORT_JSON) {
		report = sres_usage_format(&record);
		sres_append(&report, "\n");
	} else if (!slurm->batch && (slurm->nnodes > 1)) {
		report = sres_summary_line(&record);
	} else {
		report = sres_summary_block(&record, _reads_utf8(slurm));
	}
	sres_append(text, "%s", report);
	free(report);
	sres_fields_free(sres_usage_fields, &record);
}

/* After the last task, prints what has disturbed the step, and its report. */
static void _task_ended(sres_context_t *context)
{
	char *text;

	_note_energy(context->slurm);
	if (!usage.begun || usage.stopped || _running_tasks(context->slurm))
		return;
	text = _read_disturbances(context);
	if (usage.meter && context->report)
		_append_report(context, &text);
	if (text)
		sres_write_until(STDERR_FILENO, text,
				 sres_clock_ns() + REPORT_NS);
	free(text);
}

/* The record waits in the ledger, where a kill cannot lose it. */
static void _keep_record(const sres_context_t *context)
{
	sres_usage_t record = { 0 };

	_describe(context, &record);
	usage.line = sres_usage_format(&record);
	usage.unlogged_fd = -1;
	usage.unlogged =
		sres_unlogged_keep(&record, usage.line, &usage.unlogged_fd);
	sres_fields_free(sres_usage_fields, &record);
}

static void _account_and_record(sres_context_t *context)
{
	sres_totals_t totals;

	if (!usage.meter)
		return;
	_set_live(NULL, NULL);
	_stop();
	free(_read_disturbances(context));
	totals = sres_meter_totals(usage.meter);
	totals.judged = (sres_judged_t) { 0 };
	_accounting_set_totals(context->slurm, &totals, 0);
	if ((usage.log_path = sres_strdup(_log_path(context))))
		_keep_record(context);
	sres_meter_free(usage.meter);
}

/* Every step does this, measured or not, since others may be counting. */
static void _leave_host_counters(sres_context_t *context)
{
	sres_watcher_t watcher = _watcher(&context->step);
	sres_totals_t totals = { 0 };
	bool hands_over;

	if (!context->step.name || (context->step.record_fd < 0))
		return;
	hands_over = _hands_over(context->slurm);
	if (sres_host_counters_leave(&watcher, context->step.monitor,
				     hands_over ? &totals.judged : NULL) &&
	    hands_over)
		_accounting_set_totals(context->slurm, &totals,
				       SRES_TRES_CROWDED);
}

static void _write_log(void)
{
	sres_error_t err;

	if (usage.line &&
	    sres_log_append(usage.log_path, usage.line, usage.unlogged, &err))
		error(SRES_LOG_PREFIX "the step's usage is not logged%s: %s",
		      usage.unlogged ? " yet" : "", err.text);
	/* A writer that hangs may still succeed, so its lock stays. */
	else if (usage.unlogged)
		close(usage.unlogged_fd);
	free(usage.log_path);
	free(usage.line);
	free(usage.unlogged);
	memset(&usage, 0, sizeof(usage));
}

/* In slurmd: appending the records that wait. The log may hang a thread. */

static struct {
	pthread_t thread;
	bool running; /* then the rest is the thread's */
	sres_names_t names;
	char *path;
	sres_error_t err; /* its code is 0 after success */
} late;

static void *_append_late(void *unused)
{
	(void) unused;
	late.err.code = 0;
	sres_unlogged_append(&late.names, late.path, &late.err);
	return NULL;
}

static void _recover(const sres_settings_t *settings, bool ledger_is_new)
{
	(void) ledger_is_new;
	sres_host_counters_tidy();
	if (late.running && pthread_tryjoin_np(late.thread, NULL))
		return;
	if (late.running && late.err.code)
		sres_error("records wait for the usage log: %s", late.err.text);
	sres_names_free(&late.names);
	sres_unlogged_list(settings->node, &late.names);
	sres_replace(&late.path, settings->usage_log);
	late.running = late.names.count &&
		       !sres_thread_start(&late.thread, _append_late, NULL);
}

static void _init(void)
{
	sres_on_killed_step = sres_unlogged_keep_killed;
}

const sres_feature_t sres_usage_feature = {
	.init = _init,
	.recover = _recover,
	.begin = _begin,
	.before_adoption = _begin,
	.task_ended = _task_ended,
	.stop = _account_and_record,
	.undo = _leave_host_counters,
	.after_end = _write_log,
};
