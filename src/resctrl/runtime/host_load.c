/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Reading the kernel's groups and the ledger into the planner's state. */

#include <errno.h>
#include <string.h>

#include "src/resctrl/base/file.h"
#include "src/resctrl/ledger/live_steps.h"
#include "src/resctrl/model/schemata.h"
#include "src/resctrl/model/ways.h"
#include "src/resctrl/node/resctrl_fs.h"
#include "src/resctrl/node/resctrl_info.h"
#include "src/resctrl/plan/layout.h"
#include "src/resctrl/runtime/group_setup.h"
#include "src/resctrl/runtime/host.h"

extern void sres_host_unload(sres_host_t *host)
{
	sres_state_free(&host->state);
	sres_names_free(&host->unreadable_jobs);
	sres_names_free(&host->unreadable_nodes);
	sres_names_free(&host->changed_jobs);
}

/* Returns whether the record could be read. */
static bool _read(sres_host_t *host, const sres_record_kind_t *kind,
		  const char *name, void *record, sres_names_t *unreadable)
{
	sres_error_t err;

	if (!sres_ledger_read(host->root, kind, name, record, &err))
		return true;
	sres_notice(host->log, SRES_NOTICE_ERROR,
		    "%s; it is left alone, with the groups that it may hold",
		    err.text);
	sres_names_add(unreadable, name);
	return false;
}

static int _load_nodes(sres_host_t *host, sres_error_t *err)
{
	sres_names_t names = { 0 };
	int rc = sres_ledger_list(host->root, &sres_node_records, &names, err);

	sres_vec_for_each (name, &names)
		if (!_read(host, &sres_node_records, *name,
			   sres_vec_push(&host->state.nodes),
			   &host->unreadable_nodes))
			host->state.nodes.count--;
	sres_names_free(&names);
	return rc;
}

static int _load_jobs(sres_host_t *host, sres_error_t *err)
{
	sres_names_t names = { 0 };
	int rc = sres_ledger_list(host->root, &sres_job_records, &names, err);

	sres_vec_for_each (name, &names)
		if (!_read(host, &sres_job_records, *name,
			   sres_vec_push(&host->state.jobs),
			   &host->unreadable_jobs))
			host->state.jobs.count--;
	sres_names_free(&names);
	return rc;
}

/* A pinned group may have private ways, which the root had before. */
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
 * Works out the root's former masks from the reservations. That must be done
 * now, since the coming change may end the last of them.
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

extern int sres_host_save_root(const sres_host_t *host, const uint64_t *values,
			       sres_error_t *err)
{
	sres_saved_root_t saved = { sres_schemata_format(host->hardware,
							 values) };
	int rc = sres_ledger_write(host->root, &sres_saved_root_records,
				   SRES_SAVED_ROOT, &saved, NULL, err);

	free(saved.schemata);
	return rc;
}

static void _load_saved_root(sres_host_t *host)
{
	sres_saved_root_t saved = { 0 };
	sres_error_t err;

	if (sres_ledger_read(host->root, &sres_saved_root_records,
			     SRES_SAVED_ROOT, &saved, &err) &&
	    (err.code == ENOENT))
		return;

	host->state.saved_root = sres_schemata_new(host->hardware);
	if (saved.schemata) {
		sres_schemata_read(host->hardware, saved.schemata,
				   host->state.saved_root);
		free(saved.schemata);
		return;
	}
	sres_notice(
		host->log, SRES_NOTICE_ERROR,
		"%s; the root group's masks are worked out from the reservations",
		err.text);
	_infer_saved_root(&host->state);
	if ((host->lock >= 0) && (err.code != EPROTO))
		sres_host_save_root(host, host->state.saved_root, NULL);
}

/* Whether a group may have a thread of a job whose record is unreadable. */
static bool _has_unknown_threads(const sres_host_t *host, const char *control)
{
	bool found = (sres_unmonitored_threads(host->root, control) > 0);
	sres_names_t monitors = { 0 };

	sres_fs_list_monitors(host->root, control, &monitors, NULL);
	sres_vec_for_each (monitor, &monitors)
		sres_vec_for_each (job, &host->unreadable_jobs)
			found |= sres_starts_with(*monitor,
						  SRES_MONITOR_PREFIX) &&
				 sres_step_in_job(
					 *monitor + strlen(SRES_MONITOR_PREFIX),
					 *job);
	sres_names_free(&monitors);
	return found;
}

/* Reading tasks files is slow, so groups that a claim uses are skipped. */
extern void sres_host_pin_groups(sres_host_t *host)
{
	bool unreadable_job = host->unreadable_jobs.count;
	sres_state_t *state = &host->state;

	sres_vec_for_each (group, &state->groups) {
		char *path;

		if (!sres_group_name_is_ours(group->name) &&
		    !sres_names_has(&state->former_groups, group->name))
			continue;
		if (sres_state_uses_group(state, group->name)) {
			group->pinned = unreadable_job &&
					_has_unknown_threads(host, group->name);
			continue;
		}
		path = sres_group_path(host->root, group->name, NULL);
		group->pinned = unreadable_job ||
				host->unreadable_nodes.count ||
				sres_fs_count_threads(path);
		free(path);
	}
}

extern int sres_host_load(sres_host_t *host)
{
	/* Without the lock, the claims may be in the middle of a change. */
	bool with_claims = (host->lock >= 0) || host->forced;
	sres_state_t *state = &host->state;
	sres_error_t err;

	sres_host_unload(host);
	*state = (sres_state_t) {
		.hardware = host->hardware,
		.disabled =
			sres_file_exists("%s" SRES_DISABLED_FILE, host->root),
		.mkdir_failed = host->mkdir_failed,
		.ids_in_limbo = host->ids_in_limbo,
		.why_no_claims = host->why_no_claims,
	};
	if ((sres_hardware_refresh(host->root, host->hardware, &err) < 0) ||
	    sres_fs_read_groups(host->root, host->hardware, &state->groups,
				&err) ||
	    _load_nodes(host, &err) || (with_claims && _load_jobs(host, &err)))
		return sres_notice_error(host->log, &err);

	if (with_claims) {
		sres_host_pin_groups(host);
		_load_saved_root(host);
		sres_throttle_mark_groups(host->root, host->hardware,
					  &state->groups);
	}
	sres_vec_for_each (group, &state->groups)
		group->read_only = !with_claims ||
				   sres_names_has(&host->refused, group->name);
	return 0;
}
