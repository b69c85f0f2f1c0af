/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Making groups: whether there is room, and what kernels need beyond mkdir. */

#include "src/resctrl/state/host.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "src/resctrl/kernel/counters.h"
#include "src/resctrl/state/ledger.h"
#include "src/resctrl/util/clock.h"
#include "src/resctrl/util/file.h"

/* What some kernels need when we make a group, beyond mkdir. */

#define THRESHOLD SRES_MOUNT_POINT "/info/L3_MON/max_threshold_occupancy"
#define THRESHOLD_RECORD "threshold"

/* The kernel looks at the ids in limbo once a second. */
#define LIMBO_WAIT_NS (2500 * SRES_NS_PER_MS)
#define RETRY_US 20000

/* Each new group takes counters in every domain for a moment. */
#define COUNTER_TRIES 10

/* The threshold to put back. */
typedef struct {
	uint64_t bytes;
} threshold_t;

static const sres_field_t threshold_fields[] = {
	SRES_FIELD(threshold_t, bytes, UNSIGNED, .required = true),
	{ 0 },
};

static const sres_record_kind_t threshold_records = {
	.directory = "host",
	.mode = 0600,
	.fields = threshold_fields,
	.lasting = true,
};

extern bool sres_ids_are_in_limbo(const sres_hardware_t *hardware,
				  const sres_error_t *mkdir_error)
{
	return (mkdir_error->code == EBUSY) ||
	       ((mkdir_error->code == ENOSPC) &&
		(hardware->monitors_per_group >= 0));
}

static int _set_threshold(uint64_t bytes)
{
	char *text = sres_format("%" PRIu64 "\n", bytes);
	int rc = sres_file_write(text, NULL, THRESHOLD);

	free(text);
	return rc;
}

extern void sres_limbo_restore(void)
{
	threshold_t saved = { 0 };

	if (sres_ledger_read(&threshold_records, THRESHOLD_RECORD, &saved,
			     NULL))
		return;
	_set_threshold(saved.bytes);
	sres_ledger_remove(&threshold_records, THRESHOLD_RECORD);
}

/* The kernel refuses more than the size of the cache, as it sees that. */
static void _raise_threshold(const sres_hardware_t *hardware)
{
	uint64_t bytes = hardware->monitored.at->bytes;

	if (!bytes)
		bytes = INT32_MAX;
	while (bytes && _set_threshold(bytes))
		bytes /= 2;
}

extern int sres_group_create(const sres_hardware_t *hardware, const char *path,
			     sres_error_t *err)
{
	uint64_t deadline = sres_clock_ns() + LIMBO_WAIT_NS;
	int rc = sres_fs_create(path, err);
	threshold_t saved;

	if (!rc || !sres_ids_are_in_limbo(hardware, err))
		return rc;
	sres_limbo_restore();
	if (!hardware->monitored.count ||
	    sres_file_read_u64(&saved.bytes, 10, NULL, THRESHOLD))
		return rc;

	sres_info(
		"freeing the monitoring ids of ended steps, whose lines are still in the cache");
	sres_ledger_write(&threshold_records, THRESHOLD_RECORD, &saved, NULL,
			  NULL);
	_raise_threshold(hardware);
	while ((rc = sres_fs_create(path, err)) &&
	       sres_ids_are_in_limbo(hardware, err) &&
	       (sres_clock_ns() < deadline))
		usleep(RETRY_US);
	_set_threshold(saved.bytes);
	sres_ledger_remove(&threshold_records, THRESHOLD_RECORD);
	return rc;
}

/* MB, if resctrl is mounted with mba_MBps; or NULL. */
static const sres_resource_t *_steered(const sres_hardware_t *hardware)
{
	const sres_resource_t *mb = sres_hardware_mb(hardware);

	return (mb && (mb->unit == SRES_BANDWIDTH_MIBPS)) ? mb : NULL;
}

static void _give_counters_back(const sres_hardware_t *hardware,
				const char *path)
{
	const sres_bitset_t nowhere = { 0 };

	sres_counter_assign(hardware, path, SRES_EVENT_TOTAL, &nowhere, NULL);
	sres_counter_assign(hardware, path, SRES_EVENT_LOCAL, &nowhere, NULL);
}

extern void sres_control_set_up(const sres_hardware_t *hardware,
				const char *name, const char *path)
{
	/*
	 * Its tasks are counted in their steps' groups. One with a name of the
	 * site's may have other tasks too.
	 */
	if (sres_group_name_is_ours(name))
		_give_counters_back(hardware, path);

	/* Before Linux 6.14 there is no choice, and remote traffic escapes. */
	if (_steered(hardware) && sres_counts(hardware, SRES_EVENT_TOTAL))
		sres_file_write("mbm_total_bytes\n", NULL, "%s/mba_MBps_event",
				path);
}

extern int sres_monitor_set_up(const sres_hardware_t *hardware,
			       const char *path, const sres_bitset_t *cpus,
			       sres_error_t *err)
{
	int rc, tries = 0;

	/* The kernel gives the root group its counters at the mount. */
	if (hardware->counters_scarce)
		_give_counters_back(hardware, SRES_MOUNT_POINT);
	while (((rc = sres_counter_assign(hardware, path, SRES_EVENT_TOTAL,
					  cpus, err)) |
		sres_counter_assign(hardware, path, SRES_EVENT_LOCAL, cpus,
				    NULL)) &&
	       (++tries < COUNTER_TRIES))
		usleep(RETRY_US);
	return rc;
}

static bool _has_budget(const sres_hardware_t *hardware,
			const sres_groups_t *groups, const sres_group_t *group)
{
	sres_vec_for_each (slot, &hardware->mb)
		if (group && (group->values[slot->number] <
			      groups->at[0].values[slot->number]))
			return true;
	return false;
}

/* The time of the group's directory says when the throttle will be open. */
extern void sres_throttle_note_change(const sres_hardware_t *hardware,
				      const sres_groups_t *groups,
				      const char *name)
{
	const sres_resource_t *mb = _steered(hardware);
	const struct timespec times[] = {
		{ .tv_nsec = UTIME_OMIT },
		{ .tv_sec = time(NULL) + SRES_THROTTLE_OPENS_SECONDS },
	};
	char *path;

	if (!mb ||
	    !_has_budget(hardware, groups, sres_groups_find(groups, name)))
		return;
	path = sres_path(SRES_MOUNT_POINT "/%s", name);
	utimensat(AT_FDCWD, path, times, 0);
	free(path);
}

static bool _is_opening(const char *name)
{
	struct stat status = { 0 };
	time_t left;

	sres_file_stat(&status, SRES_MOUNT_POINT "/%s", name);
	left = status.st_mtime - time(NULL);
	return (left > 1) && (left <= SRES_THROTTLE_OPENS_SECONDS);
}

extern void sres_throttle_mark_groups(const sres_hardware_t *hardware,
				      sres_groups_t *groups)
{
	const sres_resource_t *mb = _steered(hardware);

	sres_vec_for_each (group, groups)
		group->may_be_throttled =
			mb && sres_group_name_is_ours(group->name) &&
			(_has_budget(hardware, groups, group) ||
			 _is_opening(group->name));
}

/* Whether a mounted resctrl leaves room for a node's standing groups. */

static bool _is_read_only(void)
{
	char *path = sres_path(SRES_MOUNT_POINT);
	bool read_only = access(path, W_OK) && (errno != ENOENT);

	free(path);
	return read_only;
}

extern int sres_fitness_check(const sres_settings_t *settings,
			      const sres_hardware_t *hardware,
			      sres_error_t *err)
{
	int left = hardware->control_groups, needed = 0;
	sres_names_t controls = { 0 };

	if (!hardware->slots.count || (settings->mode != SRES_MODE_ENFORCE))
		return 0;
	if (_is_read_only())
		return sres_fail(err, EROFS, "%s; %s",
				 sres_cause_text(SRES_CAUSE_READ_ONLY),
				 sres_cause_remedy(SRES_CAUSE_READ_ONLY));

	sres_fs_list_controls(&controls, NULL);
	sres_vec_for_each (control, &controls)
		left -= !sres_group_name_is_ours(*control);
	sres_vec_for_each (class, &settings->classes) {
		needed += sres_class_has_standing_group(class, hardware);
		left += sres_names_has(&controls, class->group_name);
	}
	sres_names_free(&controls);
	if (needed <= SRES_MAX(left, 0))
		return 0;
	return sres_fail(
		err, ENOSPC,
		"too few control groups are left: %d, and the classes need %d; %s",
		left, needed, sres_cause_remedy(SRES_CAUSE_NO_CONTROL_GROUP));
}
