/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The one path of every change: lock, read ledger and kernel, plan, apply. */

#include "src/resctrl/runtime/host.h"

#include <errno.h>

#include "src/resctrl/base/clock.h"
#include "src/resctrl/base/file.h"
#include "src/resctrl/ledger/ledger.h"
#include "src/resctrl/model/schemata.h"
#include "src/resctrl/model/ways.h"
#include "src/resctrl/node/resctrl_fs.h"
#include "src/resctrl/plan/layout.h"
#include "src/resctrl/runtime/digest.h"
#include "src/resctrl/runtime/records.h"

/* How long to wait for the kernel's lock, which any user can hold. */
#define KERNEL_LOCK_NS (200 * SRES_NS_PER_MS)

#define SAVED_ROOT "root"

extern int sres_host_complain(sres_host_t *host, const sres_error_t *err)
{
	sres_notice(host->log, SRES_NOTICE_ERROR, "%s", err->text);
	return -1;
}

extern void sres_host_open(sres_host_t *host, sres_notices_t *log)
{
	sres_error_t err;

	*host = (sres_host_t) { .log = log };
	/* First, so that nobody waits for it while others wait for him. */
	host->kernel_lock = sres_fs_lock(sres_clock_ns() + KERNEL_LOCK_NS);
	if ((host->lock = sres_ledger_lock(&err)) < 0) {
		sres_host_complain(host, &err);
		host->no_records = host->no_control_groups = true;
	}
}

static void _unload(sres_host_t *host)
{
	sres_state_free(&host->state);
	sres_replace(&host->borrowed, NULL);
	sres_hardware_free(&host->hardware);
	sres_names_free(&host->opaque_jobs);
	sres_names_free(&host->opaque_nodes);
}

extern void sres_host_close(sres_host_t *host)
{
	sres_ledger_unlock(host->lock);
	sres_fs_unlock(host->kernel_lock);
	_unload(host);
	sres_names_free(&host->refused);
	sres_names_free(&host->created);
}

static bool _take_policy(sres_state_t *state, json_object *record)
{
	sres_policy_t policy;

	if (!sres_policy_decode(record, &policy))
		return false;
	*sres_vec_push(&state->policies) = policy;
	return true;
}

static bool _take_job(sres_state_t *state, json_object *record)
{
	sres_job_t job;

	if (!sres_job_decode(record, &job))
		return false;
	*sres_vec_push(&state->jobs) = job;
	return true;
}

static void _load_record(sres_host_t *host, const char *kind, const char *name,
			 bool (*take)(sres_state_t *, json_object *),
			 sres_names_t *opaque)
{
	sres_error_t err;
	json_object *record = sres_ledger_read(kind, name, &err);

	if (record && take(&host->state, record)) {
		json_object_put(record);
		return;
	}
	if (record)
		sres_fail(&err, EINVAL,
			  "cannot understand " SRES_LEDGER_DIR
			  "/%s/%s: a member is missing or wrong",
			  kind, name);
	sres_notice(host->log, SRES_NOTICE_ERROR,
		    "%s; it is left alone, with the groups that it may hold",
		    err.text);
	sres_names_add(opaque, name);
	json_object_put(record);
}

static int _load_policies(sres_host_t *host, sres_error_t *err)
{
	sres_names_t names = { 0 };
	int rc = sres_ledger_list(SRES_RECORD_NODE, &names, err);

	sres_vec_for_each (name, &names)
		_load_record(host, SRES_RECORD_NODE, *name, _take_policy,
			     &host->opaque_nodes);
	sres_names_free(&names);
	return rc;
}

/* A group whose job cannot be understood may have private ways. */
static uint64_t _with_pinned_ways(const sres_state_t *state, size_t slot,
				  uint64_t ways)
{
	sres_vec_for_each (group, &state->groups)
		if (group->pinned && (group->values[slot] != SRES_UNSET) &&
		    (group->values[slot] & ~ways))
			ways = sres_ways_span(ways | group->values[slot]);
	return ways;
}

/*
 * The reservations tell what the root has lost. That must be worked out now,
 * since the change to come may end the last of them.
 */
static void _infer_saved_root(sres_state_t *state)
{
	sres_layout_t layout;

	sres_layout_build(&layout, state, SRES_VIEW_ACTUAL);
	sres_vec_for_each (cache, &state->hardware->resources) {
		size_t end = cache->first_slot + cache->domains.count;

		if (!sres_resource_is_l3(cache))
			continue;
		for (size_t slot = cache->first_slot; slot < end; slot++)
			state->saved_root[slot] = _with_pinned_ways(
				state, slot, layout.base[slot]);
	}
	sres_layout_free(&layout);
}

static int _save_root(sres_host_t *host, const uint64_t *values,
		      sres_error_t *err)
{
	char *text = sres_schemata_format(&host->hardware, values);
	json_object *record = json_object_new_object();
	int rc;

	sres_json_put_string(record, "schemata", text);
	rc = sres_ledger_write(SRES_RECORD_HOST, SAVED_ROOT, record, 0600, err);
	json_object_put(record);
	free(text);
	return rc;
}

static int _load_jobs(sres_host_t *host, const char *own, sres_error_t *err)
{
	sres_state_t *state = &host->state;
	sres_job_digest_t digest;
	int rc = sres_job_digest_open(&digest, own, err);
	sres_job_t job;

	sres_vec_for_each (record, &digest.records) {
		if (sres_job_digest_take(&digest, record, &job))
			*sres_vec_push(&state->jobs) = job;
		else
			_load_record(host, SRES_RECORD_JOB, record->name,
				     _take_job, &host->opaque_jobs);
	}
	digest.usable &= (host->lock >= 0);
	host->borrowed = sres_job_digest_close(&digest, state->jobs.at,
					       state->jobs.count);
	return rc;
}

static void _load_saved_root(sres_host_t *host)
{
	sres_error_t err;
	json_object *record =
		sres_ledger_read(SRES_RECORD_HOST, SAVED_ROOT, &err);
	const char *text = sres_json_get_string(record, "schemata", NULL);

	if (!record && (err.code == ENOENT))
		return;
	host->state.saved_root = sres_schemata_new(&host->hardware);
	if (text) {
		sres_schemata_read(&host->hardware, text,
				   host->state.saved_root);
	} else {
		_infer_saved_root(&host->state);
		if (!record)
			sres_notice(
				host->log, SRES_NOTICE_ERROR,
				"%s; the root group's masks are worked out from the reservations",
				err.text);
		if ((host->lock >= 0) && (record || (err.code != EPROTO)))
			_save_root(host, host->state.saved_root, NULL);
	}
	json_object_put(record);
}

/* Whether a group has a thread that is in no step of a job that we know. */
static bool _has_strangers(const sres_host_t *host, const char *control)
{
	int threads = sres_fs_count_threads(control, NULL);
	sres_names_t monitors = { 0 };
	bool found = false;

	sres_fs_list_monitors("", control, &monitors, NULL);
	sres_vec_for_each (monitor, &monitors) {
		char *node, *step;
		uint32_t job_id;

		if (!sres_monitor_name_parse(*monitor, &node, &job_id, &step))
			continue;
		found |= !sres_state_job(&host->state, node, job_id);
		threads -= sres_fs_count_threads(control, *monitor);
		free(node);
		free(step);
	}
	sres_names_free(&monitors);
	return found || (threads > 0);
}

/* Reading tasks is slow, but only a ledger that is amiss leads to it. */
static void _pin_groups(sres_host_t *host)
{
	bool opaque_job = host->opaque_jobs.count;
	sres_state_t *state = &host->state;

	sres_vec_for_each (group, &state->groups) {
		if (!sres_group_name_is_ours(group->name) &&
		    !sres_names_has(&state->released, group->name))
			continue;
		if (sres_state_uses_group(state, group->name))
			group->pinned =
				opaque_job && _has_strangers(host, group->name);
		else
			group->pinned =
				opaque_job || host->opaque_nodes.count ||
				sres_fs_count_threads(group->name, NULL);
	}
}

extern int sres_host_load(sres_host_t *host)
{
	sres_state_t *state = &host->state;
	const char *own = (host->lock >= 0) ? host->hurried_job : NULL;
	sres_error_t err;

	host->hurried_job = NULL;
	_unload(host);
	*state = (sres_state_t) {
		.hardware = &host->hardware,
		.disabled = sres_file_exists(SRES_DISABLED_FILE),
		.no_control_groups = host->no_control_groups,
		.no_monitors = host->no_monitors,
		.no_records = host->no_records,
	};
	if (sres_digest_hardware(own, &host->hardware, &err) ||
	    sres_fs_read_groups("", &host->hardware, &state->groups, &err) ||
	    _load_policies(host, &err) || _load_jobs(host, own, &err))
		return sres_host_complain(host, &err);
	_pin_groups(host);
	_load_saved_root(host);
	sres_vec_for_each (group, &state->groups)
		group->refused = (host->lock < 0) ||
				 sres_names_has(&host->refused, group->name);
	return 0;
}

static int _perform(sres_host_t *host, const sres_op_t *op, sres_error_t *err)
{
	switch (op->kind) {
	case SRES_OP_SAVE_ROOT:
		/* The second time, the steps that run already come first. */
		if (!_save_root(host, op->values, err) || host->no_records)
			return 0;
		host->no_records = true;
		return -1;
	case SRES_OP_FORGET_ROOT:
		sres_ledger_remove(SRES_RECORD_HOST, SAVED_ROOT);
		return 0;
	case SRES_OP_CREATE:
		sres_names_add(&host->created, op->group);
		if (!sres_fs_create(op->group, NULL, err))
			return 0;
		host->no_control_groups = true;
		return -1;
	case SRES_OP_REMOVE:
		if (!sres_fs_remove(op->group, NULL, err))
			return 0;
		break;
	case SRES_OP_WRITE:
		if (!sres_fs_write(&host->hardware, op->group, op->values, err))
			return 0;
		/* Another new group would fare no better. */
		if (sres_names_has(&host->created, op->group)) {
			host->no_control_groups = true;
			if (sres_starts_with(op->group,
					     SRES_TEMPORARY_PREFIX) &&
			    !sres_fs_remove(op->group, NULL, NULL))
				return -1;
		}
		break;
	}
	sres_names_add(&host->refused, op->group);
	return -1;
}

extern int sres_host_apply(sres_host_t *host)
{
	sres_ops_t ops = { 0 };
	sres_error_t err;
	int rc = 0;

	if (host->lock < 0)
		return 0;
	sres_plan_operations(&host->state, &ops);
	sres_vec_for_each (op, &ops)
		if (!rc && _perform(host, op, &err))
			rc = sres_host_complain(host, &err);
	sres_ops_free(&ops);
	return rc;
}

extern int sres_host_attempts(const sres_host_t *host)
{
	/* Each group can refuse once; so can mkdir, twice, and the ledger. */
	return host->hardware.control_groups + 5;
}

extern int sres_host_settle(sres_host_t *host, sres_change_t change,
			    void *context)
{
	for (int attempt = 0; attempt < sres_host_attempts(host); attempt++) {
		if (sres_host_load(host))
			break;
		if (change)
			change(host, context);
		if (!sres_host_apply(host))
			return 0;
	}
	return -1;
}

/* Takes the record. */
static int _write(sres_host_t *host, const char *kind, const char *name,
		  json_object *record, mode_t mode)
{
	sres_error_t err;
	int rc = -1;

	if ((host->lock >= 0) &&
	    (rc = sres_ledger_write(kind, name, record, mode, &err)))
		sres_host_complain(host, &err);
	json_object_put(record);
	return rc;
}

extern int sres_host_save_job(sres_host_t *host, const char *node,
			      uint32_t job_id)
{
	const sres_job_t *job = sres_state_job(&host->state, node, job_id);
	char *name = sres_job_record_name(node, job_id);
	int rc = 0;

	if ((host->lock < 0) || sres_names_has(&host->opaque_jobs, name))
		rc = -1;
	else if (job)
		rc = _write(host, SRES_RECORD_JOB, name, sres_job_encode(job),
			    0600);
	else
		sres_ledger_remove(SRES_RECORD_JOB, name);
	free(name);
	return rc;
}

extern int sres_host_set_policy(sres_host_t *host, const sres_policy_t *policy)
{
	sres_digest_allow();
	sres_state_set_policy(&host->state, policy);
	_pin_groups(host);
	/* It says no more than the configuration, which everybody can read. */
	return _write(host, SRES_RECORD_NODE, policy->node,
		      sres_policy_encode(policy), 0644);
}
