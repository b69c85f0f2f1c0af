/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What both daemons need of Slurm: its log, its cores, and requests. */

#include "src/plugins/task/resctrl/slurm_calls.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "src/plugins/task/resctrl/compat.h"
#include "src/resctrl/util/clock.h"
#include "src/resctrl/util/file.h"

/* Lines for slurmd's log, and for the user's stderr. */

extern void sres_log_write(void)
{
	sres_vec_for_each (notice, sres_log()) {
		char *text = sres_printable(notice->text, SRES_WHOLE_TEXT);

		if (notice->level == SRES_NOTICE_ERROR)
			error(SRES_LOG_PREFIX "%s", text);
		else if (notice->level == SRES_NOTICE_DEBUG)
			debug(SRES_LOG_PREFIX "%s", text);
		else
			info(SRES_LOG_PREFIX "%s", text);
		free(text);
	}
	sres_notices_free(sres_log());
}

extern char *sres_user_lines(const sres_notices_t *notices, bool strict)
{
	char *lines = NULL;

	sres_vec_for_each (notice, notices) {
		bool fatal = (notice->level == SRES_NOTICE_ERROR);
		bool unmet = strict && (notice->level == SRES_NOTICE_SHORTFALL);
		char *text;

		if (notice->level == SRES_NOTICE_INFO)
			continue;
		text = sres_printable(notice->text, SRES_WHOLE_TEXT);
		sres_append(&lines, "resctrl: %s: %s%s%s\n", conf->node_name,
			    (fatal || unmet) ? "error: " : "",
			    unmet ? "strict: " : "", text);
		free(text);
	}
	return lines;
}

/* Slurm's cores, as the kernel numbers their CPUs. */

extern bool sres_read_cores(char *cores, sres_bitset_t *cpus)
{
	char *list = NULL;
	bool ok = cores && *cores && !xcpuinfo_abs_to_mac(cores, &list) &&
		  list && !sres_bitset_parse(cpus, list, NULL) &&
		  !sres_bitset_empty(cpus);

	xfree(list);
	return ok;
}

/* CpuSpecList names cores where Slurm counts cores as CPUs, or else threads. */
static void _add_listed_cores(sres_bitset_t *cores)
{
	bool by_thread = conf->cpus > (conf->sockets * conf->cores);
	sres_bitset_t listed = { 0 };

	sres_bitset_parse(&listed, conf->cpu_spec_list, NULL);
	sres_bitset_for_each (id, &listed)
		sres_bitset_add(cores, by_thread ? (id / conf->threads) : id);
	sres_bitset_free(&listed);
}

/* CoreSpecCount takes a core from each socket in turn, from one end. */
static void _add_counted_cores(sres_bitset_t *cores)
{
	bool first = xstrcasestr(slurm_conf.sched_params, "spec_cores_first");
	int all = conf->sockets * conf->cores;

	for (int i = 0; (i < conf->core_spec_cnt) && (i < all); i++) {
		int core = ((i % conf->sockets) * conf->cores) +
			   (i / conf->sockets);

		sres_bitset_add(cores, first ? core : (all - 1 - core));
	}
}

extern void sres_schedulable_cpus(sres_bitset_t *cpus)
{
	sres_bitset_t specialized = { 0 }, cores = { 0 };
	char *list;

	if (conf->cpu_spec_list)
		_add_listed_cores(&specialized);
	else
		_add_counted_cores(&specialized);
	for (int core = 0; core < (conf->sockets * conf->cores); core++)
		if (!sres_bitset_has(&specialized, core))
			sres_bitset_add(&cores, core);
	list = sres_bitset_format(&cores);
	sres_read_cores(list, cpus);
	free(list);
	sres_bitset_free(&cores);
	sres_bitset_free(&specialized);
}

/* Requests from slurmd. */

#define RETRY_US 2000

/* slurmd connects to the step's socket for each request, and then hangs up. */
static bool _is_slurmds_connection(int fd)
{
	struct sockaddr_un own = { 0 };
	struct ucred peer;
	socklen_t own_size = sizeof(own) - 1, peer_size = sizeof(peer);

	return !getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &peer_size) &&
	       (peer.pid != getpid()) &&
	       (peer.uid == slurm_conf.slurmd_user_id) &&
	       !getsockname(fd, (struct sockaddr *) &own, &own_size) &&
	       sres_starts_with(own.sun_path, conf->spooldir);
}

extern void sres_await_slurmds_requests(void)
{
	uint64_t deadline =
		sres_clock_ns() + (slurm_conf.msg_timeout * SRES_NS_PER_SECOND);
	sres_names_t fds = { 0 };

	sres_dir_list(&fds, SRES_DIR_ALL, NULL, "/proc/self/fd");
	sres_vec_for_each (fd, &fds)
		while (_is_slurmds_connection((int) strtol(*fd, NULL, 10)) &&
		       (sres_clock_ns() < deadline))
			usleep(RETRY_US);
	sres_names_free(&fds);
}

/* Requests to slurmctld. */

#define RETRY_NS (300 * SRES_NS_PER_SECOND)
#define LONGEST_PAUSE_SECONDS 16

/* Slurm numbers the errors of slurmctld apart from those of the connection. */
static bool _is_answer(int code)
{
	return (code >= ESLURM_INVALID_PARTITION_NAME) &&
	       (code < ESLURMD_KILL_TASK_FAILED) &&
	       (code != ESLURM_IN_STANDBY_MODE);
}

/* Returns 0 or Slurm's error code. */
static int _send(int (*request)(void *), void *argument, bool retry)
{
	uint64_t deadline = sres_clock_ns() + (retry ? RETRY_NS : 0);
	unsigned int most = 2;

	for (;;) {
		int code;

		errno = 0;
		if (!request(argument))
			return 0;
		code = errno ? errno : SLURM_ERROR;
		if (_is_answer(code) || (sres_clock_ns() >= deadline))
			return code;
		info(SRES_LOG_PREFIX "asking slurmctld again: %s",
		     slurm_strerror(code));

		/* By the clock, so that nodes do not come back all at once. */
		usleep((sres_clock_ns() / 1000) % (most * UINT64_C(1000000)));
		most = SRES_MIN(2 * most, LONGEST_PAUSE_SECONDS);
	}
}

typedef struct {
	uint32_t job_id;
	job_info_msg_t *answer;
} job_query_t;

static int _load_job(void *argument)
{
	job_query_t *query = argument;

	return sres_load_job(&query->answer, query->job_id);
}

extern int sres_controller_describe_job(uint32_t job_id, bool retry,
					sres_job_facts_t *facts,
					sres_error_t *err)
{
	job_query_t query = { .job_id = job_id };
	const slurm_job_info_t *job = NULL;
	int code;

	debug(SRES_LOG_PREFIX "asking slurmctld about the job");
	code = _send(_load_job, &query, retry);
	for (uint32_t i = 0; query.answer && (i < query.answer->record_count);
	     i++)
		if (sres_job_info_id(&query.answer->job_array[i]) == job_id)
			job = &query.answer->job_array[i];
	if (job) {
		facts->qos = sres_strdup(job->qos ? job->qos : "");
		facts->oversubscribed = sres_job_info_oversubscribed(job);
	}
	slurm_free_job_info_msg(query.answer);
	if (job)
		return 0;
	return sres_fail(err, EIO, "slurmctld does not describe the job: %s",
			 slurm_strerror(code ? code : ESLURM_INVALID_JOB_ID));
}

static int _requeue(void *job_id)
{
	return sres_requeue_job(*(uint32_t *) job_id);
}

extern int sres_controller_requeue(uint32_t job_id, sres_error_t *err)
{
	int code = _send(_requeue, &job_id, true);

	if (!code)
		return 0;
	return sres_fail(
		err,
		((code == ESLURM_DISABLED) || (code == ESLURM_BATCH_ONLY)) ?
			EPERM :
			EIO,
		"cannot requeue the job: %s", slurm_strerror(code));
}

static int _drain(void *argument)
{
	update_node_msg_t *update = argument;
	node_info_msg_t *answer = NULL;
	bool drained;

	if (sres_load_node(&answer, update->node_names))
		return SLURM_ERROR;
	drained = answer && answer->record_count &&
		  IS_NODE_DRAIN(answer->node_array);
	slurm_free_node_info_msg(answer);
	if (drained)
		return SLURM_SUCCESS;
	if (slurm_update_node(update))
		return SLURM_ERROR;
	error(SRES_LOG_PREFIX "drained this node: %s", update->reason);
	return SLURM_SUCCESS;
}

extern int sres_controller_drain(const char *node, const char *reason,
				 bool retry, sres_error_t *err)
{
	update_node_msg_t update;
	int code;

	slurm_init_update_node_msg(&update);
	update.node_names = sres_strdup(node);
	update.node_state = NODE_STATE_DRAIN;
	update.reason = sres_format("resctrl: %s", reason);
	code = _send(_drain, &update, retry);
	free(update.node_names);
	free(update.reason);
	return code ? sres_fail(err, EIO, "cannot drain this node: %s",
				slurm_strerror(code)) :
		      0;
}
