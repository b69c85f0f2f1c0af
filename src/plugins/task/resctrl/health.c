/* SPDX-License-Identifier: GPL-2.0-or-later */
/* In slurmd: publishing the node's health, and draining it at the start. */

#include "src/plugins/task/resctrl/health.h"

#include <sys/stat.h>

#include "src/plugins/task/resctrl/compat.h"
#include "src/plugins/task/resctrl/controller.h"
#include "src/plugins/task/resctrl/messages.h"
#include "src/resctrl/base/clock.h"
#include "src/resctrl/base/file.h"
#include "src/resctrl/base/thread.h"
#include "src/resctrl/ledger/records.h"
#include "src/resctrl/runtime/fitness.h"
#include "src/resctrl/runtime/host.h"

/* So many failures in a row are no longer chance. */
#define LASTING_FAILURES 3

#define DRAIN_RETRY_NS (10 * SRES_NS_PER_SECOND)

static struct {
	int failures; /* of recovery, in a row */
	char *failure; /* the last one's text */
	char *published; /* the record, as text */
	int record_fd;
} health = { .record_fd = -1 };

/* slurmctld may be slow or down, so the request has a thread of its own. */
static struct {
	bool settled; /* it is done, or there was no need */
	char *reason;
	uint64_t not_before;

	pthread_t thread;
	bool running; /* then the next three are the thread's */
	const char *node;
	char *sent_reason;
	bool failed;
} drain;

extern void sres_health_note_recovery(bool failed, const sres_notices_t *log)
{
	health.failures = failed ? (health.failures + 1) : 0;
	sres_replace(&health.failure, "see slurmd's log");
	sres_vec_for_each (notice, log)
		if (notice->level == SRES_NOTICE_ERROR)
			sres_replace(&health.failure, notice->text);
}

static void _write(const char *node, const sres_slurmd_health_t *record,
		   sres_notices_t *log)
{
	json_object *object =
		sres_fields_encode(sres_health_records.fields, record);
	const char *text = sres_json_bytes(object);
	sres_error_t err;

	if (sres_equal(text, health.published) &&
	    sres_ledger_unchanged(health.record_fd))
		futimens(health.record_fd, NULL);
	else if (sres_ledger_write("", &sres_health_records, node, record,
				   &health.record_fd, &err))
		sres_notice_error(log, &err);
	else
		sres_replace(&health.published, text);
	json_object_put(object);
}

extern void sres_health_publish(const sres_config_file_t *file,
				const sres_hardware_t *hardware,
				sres_notices_t *log)
{
	const sres_settings_t *settings = &file->in_force.settings;
	bool is_on = (settings->mode != SRES_MODE_OFF);
	sres_slurmd_health_t record = {
		.uses_resctrl = is_on,
		.needs_ceilings = sres_settings_need_ceilings(settings),
		.jobs_are_public =
			!(slurm_conf.private_data & PRIVATE_DATA_JOBS),
		.usage_log = is_on ? settings->usage_log : NULL,
		.file_rejected = file->rejected,
		.hardware_unfit = file->in_force.unfit,
		.recovery_failing = (health.failures >= LASTING_FAILURES) ?
					    health.failure :
					    NULL,
	};
	sres_error_t err;

	if (!record.hardware_unfit &&
	    sres_fitness_check("", settings, hardware, &err)) {
		sres_notice_error(log, &err);
		record.hardware_unfit = err.text;
	}
	_write(file->node, &record, log);

	drain.settled = drain.settled || !record.needs_ceilings ||
			!record.hardware_unfit ||
			sres_file_exists(SRES_DISABLED_FILE);
	sres_replace(&drain.reason, record.hardware_unfit);
}

static void *_send_drain(void *unused)
{
	sres_error_t err;

	(void) unused;
	if ((drain.failed = sres_controller_drain(drain.node, drain.sent_reason,
						  false, &err)))
		error(SRES_LOG_PREFIX "%s", err.text);
	return NULL;
}

extern void sres_health_drain(const char *node)
{
	if (drain.running) {
		if (pthread_tryjoin_np(drain.thread, NULL))
			return;
		drain.running = false;
		drain.settled |= !drain.failed;
		drain.not_before = sres_clock_ns() + DRAIN_RETRY_NS;
	}
	if (drain.settled || (sres_clock_ns() < drain.not_before))
		return;
	drain.node = node;
	sres_replace(&drain.sent_reason, drain.reason);
	drain.running = !sres_thread_start(&drain.thread, _send_drain, NULL);
}

/* Slurm's own timeouts end the request. */
extern void sres_health_stop(void)
{
	if (drain.running)
		pthread_join(drain.thread, NULL);
	free(drain.reason);
	free(drain.sent_reason);
	drain = (__typeof__(drain)) { 0 };

	sres_close(&health.record_fd);
	sres_replace(&health.failure, NULL);
	sres_replace(&health.published, NULL);
	health.failures = 0;
}
