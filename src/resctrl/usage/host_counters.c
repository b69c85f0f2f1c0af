/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What all of a host's groups have moved and held: one record of totals. */

#include "src/resctrl/usage/host_counters.h"

#include <errno.h>
#include <string.h>

#include "src/resctrl/kernel/counters.h"
#include "src/resctrl/util/clock.h"
#include "src/resctrl/util/file.h"

#define RECORD "counters"
#define WANTED_MS UINT64_C(600000)

/* A step's tasks move less than this before they are in its own group. */
#define NEGLIGIBLE_BYTES (UINT64_C(64) << 20)

/* The most that the groups can move while they are being read: 1 TB/s. */
#define MOST_BYTES_PER_NS 1000

/* Less than this in another program's new group would not change a figure. */
#define TAKEN_BYTES (UINT64_C(1) << 20)

static const sres_field_t place_fields[] = {
	SRES_FIELD(sres_place_t, is_l3, BOOL),
	SRES_FIELD(sres_place_t, id, UNSIGNED),
	SRES_FIELD(sres_place_t, capacity, UNSIGNED),
	SRES_FIELD(sres_place_t, bytes, FIGURE),
	SRES_FIELD(sres_place_t, job_bytes, FIGURE),
	SRES_FIELD(sres_place_t, cache_bytes, FIGURE),
	SRES_FIELD(sres_place_t, held, FIGURE),
	SRES_FIELD(sres_place_t, saturated_ms, UNSIGNED),
	SRES_FIELD(sres_place_t, gaps, UNSIGNED),
	SRES_FIELD(sres_place_t, takings, UNSIGNED),
	SRES_FIELD(sres_place_t, bytes_before, FIGURE),
	SRES_FIELD(sres_place_t, job_bytes_before, FIGURE),
	SRES_FIELD(sres_place_t, gaps_before, UNSIGNED),
	{ 0 },
};

static const sres_field_t part_fields[] = {
	SRES_FIELD(sres_job_part_t, place, UNSIGNED),
	SRES_FIELD(sres_job_part_t, cpus, UNSIGNED),
	SRES_FIELD(sres_job_part_t, bytes, FIGURE),
	SRES_FIELD(sres_job_part_t, bytes_before, FIGURE),
	SRES_FIELD(sres_job_part_t, cache_bytes, UNSIGNED),
	SRES_FIELD(sres_job_part_t, held, FIGURE),
	{ 0 },
};

static const sres_field_t judged_fields[] = {
	SRES_FIELD(sres_judged_t, judged_ms, UNSIGNED),
	SRES_FIELD(sres_judged_t, saturated_ms, UNSIGNED),
	SRES_FIELD(sres_judged_t, crowded_ms, UNSIGNED),
	SRES_FIELD(sres_judged_t, other_job_bytes, FIGURE),
	{ 0 },
};

static const sres_field_t job_fields[] = {
	SRES_FIELD(sres_job_counters_t, name, TEXT, .required = true),
	SRES_FIELD(sres_job_counters_t, watched, BOOL),
	SRES_FIELD(sres_job_counters_t, running, BOOL),
	SRES_FIELD(sres_job_counters_t, uncounted, BOOL),
	SRES_FIELD(sres_job_counters_t, counted_ms, UNSIGNED),
	SRES_VEC_FIELD(sres_job_counters_t, parts, STRUCT,
		       .fields = part_fields),
	SRES_FIELD(sres_job_counters_t, totals, STRUCT,
		   .fields = judged_fields),
	SRES_FIELD(sres_job_counters_t, handed, STRUCT,
		   .fields = judged_fields),
	{ 0 },
};

static const sres_field_t count_fields[] = {
	SRES_FIELD(sres_cell_count_t, cell, UNSIGNED),
	SRES_FIELD(sres_cell_count_t, bytes, FIGURE),
	SRES_FIELD(sres_cell_count_t, error, UNSIGNED),
	SRES_FIELD(sres_cell_count_t, lapsed, BOOL),
	{ 0 },
};

static const sres_field_t group_fields[] = {
	SRES_FIELD(sres_counted_group_t, directory, TEXT, .required = true),
	SRES_VEC_FIELD(sres_counted_group_t, counts, STRUCT,
		       .fields = count_fields),
	SRES_FIELD(sres_counted_group_t, step, TEXT),
	SRES_FIELD(sres_counted_group_t, cpus, BITSET),
	SRES_FIELD(sres_counted_group_t, confined, BOOL),
	SRES_FIELD(sres_counted_group_t, cgroup, TEXT),
	SRES_FIELD(sres_counted_group_t, crowded_before_ms, UNSIGNED),
	{ 0 },
};

static const sres_field_t host_fields[] = {
	SRES_FIELD(sres_host_counters_t, stamp, TEXT),
	SRES_FIELD(sres_host_counters_t, since, UNSIGNED),
	SRES_FIELD(sres_host_counters_t, time, UNSIGNED),
	SRES_FIELD(sres_host_counters_t, window_start, UNSIGNED),
	SRES_FIELD(sres_host_counters_t, wanted_until, UNSIGNED),
	SRES_VEC_FIELD(sres_host_counters_t, places, STRUCT,
		       .fields = place_fields),
	SRES_VEC_FIELD(sres_host_counters_t, jobs, STRUCT,
		       .fields = job_fields),
	SRES_VEC_FIELD(sres_host_counters_t, groups, STRUCT,
		       .fields = group_fields),
	{ 0 },
};

static const sres_record_kind_t records = {
	.directory = "host",
	.mode = 0600,
	.fields = host_fields,
};

extern void sres_host_counters_free(sres_host_counters_t *host)
{
	sres_fields_free(host_fields, host);
}

static uint64_t _now_ms(void)
{
	return sres_clock_ns() / SRES_NS_PER_MS;
}

/* Finding jobs, their parts, and groups in the record. */

extern sres_job_counters_t *
sres_host_counters_job(const sres_host_counters_t *host, const char *step)
{
	sres_vec_for_each (job, &host->jobs)
		if (step && sres_step_in_job(step, job->name))
			return job;
	return NULL;
}

/* Adds the job if the record lacks it, which may move the others. */
static sres_job_counters_t *_job(sres_host_counters_t *host, const char *step)
{
	sres_job_counters_t *job = sres_host_counters_job(host, step);

	if (job || !step)
		return job;
	job = sres_vec_push(&host->jobs);
	job->name = sres_strndup(step, strrchr(step, '.') - step);
	return job;
}

extern sres_job_part_t sres_job_part(const sres_job_counters_t *job,
				     size_t place)
{
	for (size_t i = 0; job && (i < job->parts.count); i++)
		if (job->parts.at[i].place == place)
			return job->parts.at[i];
	return (sres_job_part_t) { 0 };
}

static sres_job_part_t *_part(sres_job_counters_t *job, size_t place)
{
	sres_vec_for_each (part, &job->parts)
		if (part->place == place)
			return part;
	sres_vec_push(&job->parts)->place = place;
	return &job->parts.at[job->parts.count - 1];
}

static sres_counted_group_t *_find_group(const sres_host_counters_t *host,
					 const char *directory)
{
	sres_vec_for_each (group, &host->groups)
		if (sres_equal(group->directory, directory))
			return group;
	return NULL;
}

/* The oldest step of a job that is counted, or NULL. */
static const char *_oldest_step(const sres_host_counters_t *host,
				const sres_job_counters_t *job)
{
	sres_vec_for_each (group, &host->groups) {
		const char *step =
			group->step ? sres_step_in_job(group->step, job->name) :
				      NULL;

		/* Slurm does not poll the extern step for our figures. */
		if (step && !sres_equal(step, SRES_STEP_EXTERN))
			return group->step;
	}
	return NULL;
}

extern sres_judged_t
sres_host_counters_pending(const sres_host_counters_t *host, const char *step)
{
	const sres_job_counters_t *job = sres_host_counters_job(host, step);

	if (!job || !sres_equal(_oldest_step(host, job), step))
		return (sres_judged_t) { 0 };
	return sres_judged_since(&job->totals, &job->handed);
}

/* Bringing the record up to date from the kernel's counters. */

typedef struct {
	sres_host_counters_t *host;
	const sres_hardware_t *hardware;
	sres_hardware_t newer; /* if the watcher's is out of date */
	bool first; /* the groups may have counted for long */
	sres_names_t steps; /* the names of all step records */
	sres_names_t
		stopped; /* steps that are suspended, or not counted truly */
	sres_names_t unmonitored; /* control groups with steps in no group */
} reading_t;

static const sres_domain_t *_domain(const sres_hardware_t *hardware,
				    size_t place)
{
	size_t memories = hardware->memory_domains.count;

	return (place < memories) ? &hardware->memory_domains.at[place] :
				    &hardware->monitored.at[place - memories];
}

static bool _in_place(const sres_cell_t *cell, const sres_place_t *place)
{
	return place->id == (place->is_l3 ? cell->l3 : cell->memory);
}

static bool _runs_on(const sres_bitset_t *cpus, bool confined,
		     const sres_bitset_t *where)
{
	return !confined || sres_bitset_overlap(cpus, where);
}

static void _note_gap(reading_t *reading, const sres_cell_t *cell,
		      const char *step)
{
	sres_vec_for_each (place, &reading->host->places)
		if (_in_place(cell, place))
			place->gaps++;
	if (step)
		_job(reading->host, step)->uncounted = true;
}

/* With several slurmd, one job can be on several of a host's nodes. */
static bool _same_job(const sres_job_counters_t *a,
		      const sres_job_counters_t *b)
{
	return sres_equal(strrchr(a->name, '.'), strrchr(b->name, '.'));
}

/* The job's traffic is no neighbor's for its other nodes in that place. */
static void _add_own_traffic(sres_host_counters_t *host,
			     sres_job_counters_t *job, size_t place,
			     uint64_t bytes)
{
	_part(job, place);
	sres_vec_for_each (other, &host->jobs)
		sres_vec_for_each (part, &other->parts)
			if ((part->place == place) && _same_job(job, other))
				part->bytes += bytes;
}

/* step is NULL for traffic that is no job's. */
static void _add_traffic(reading_t *reading, const sres_cell_t *cell,
			 const char *step, uint64_t bytes, bool maybe_taken)
{
	sres_host_counters_t *host = reading->host;
	sres_job_counters_t *job = _job(host, step);

	sres_vec_for_each (place, &host->places) {
		if (!_in_place(cell, place))
			continue;
		place->bytes += bytes;
		if (maybe_taken && (bytes >= TAKEN_BYTES)) {
			place->takings++;
			place->gaps++;
		}
		if (job) {
			place->job_bytes += bytes;
			_add_own_traffic(host, job, place - host->places.at,
					 bytes);
		}
	}
}

/* A group that was made after the first reading has counted from 0. */
static sres_cell_count_t *_count(const reading_t *reading,
				 sres_counted_group_t *group,
				 const sres_cell_t *cell)
{
	unsigned int index = cell - reading->hardware->cells.at;

	sres_vec_for_each (count, &group->counts)
		if (count->cell == index)
			return count;
	*sres_vec_push(&group->counts) = (sres_cell_count_t) {
		.cell = index, .bytes = reading->first ? SRES_UNKNOWN : 0
	};
	return &group->counts.at[group->counts.count - 1];
}

/*
 * AMD counts for a group only from when it first runs in the domain, and may
 * take the counter back while it does not run. What it had moved just before is
 * then a gap, but the time without a counter is none. Returns false for that
 * time.
 */
static bool _read_traffic(reading_t *reading, sres_counted_group_t *group,
			  const sres_cell_t *cell, uint64_t *bytes)
{
	sres_cell_count_t *count = _count(reading, group, cell);
	bool unavailable, had_lapsed = count->lapsed;

	*bytes = sres_counter_read_file(reading->hardware, group->directory,
					cell->directory, SRES_EVENT_TOTAL,
					&unavailable);
	count->lapsed =
		unavailable && count->bytes && (count->bytes != SRES_UNKNOWN);
	if (count->lapsed && !had_lapsed)
		_note_gap(reading, cell, group->step);
	if (unavailable)
		*bytes = 0;
	return !count->lapsed;
}

/* Adds the rise of a group's count, which may be too high by the error. */
static void _add_count(reading_t *reading, sres_counted_group_t *group,
		       const sres_cell_t *cell, uint64_t bytes, uint64_t error,
		       bool maybe_taken)
{
	uint64_t span = (_now_ms() - reading->host->time) * SRES_NS_PER_MS;
	sres_cell_count_t *count = _count(reading, group, cell);
	uint64_t rise =
		sres_counter_rise(reading->hardware, count->bytes, bytes, span);
	bool jumped = (rise == SRES_UNKNOWN) && (count->bytes != SRES_UNKNOWN);

	if ((bytes < count->bytes) && (count->bytes - bytes <= count->error))
		return;
	if (rise != SRES_UNKNOWN)
		_add_traffic(reading, cell, group->step, rise, maybe_taken);
	else if (!reading->first)
		_note_gap(reading, cell, group->step);

	/* After a jump, the new count is as doubtful as the old one. */
	if (bytes != SRES_UNKNOWN) {
		count->bytes = jumped ? SRES_UNKNOWN : bytes;
		count->error = jumped ? 0 : error;
	}
}

/* Adds a group's cache to its L3's total, and to its job's part. */
static void _add_cache(reading_t *reading, const sres_counted_group_t *group,
		       bool to_total)
{
	sres_host_counters_t *host = reading->host;

	for (size_t i = 0;
	     (to_total || group->step) && (i < host->places.count); i++) {
		sres_place_t *place = &host->places.at[i];
		sres_counters_t counters;
		uint64_t bytes;

		if (!place->is_l3 ||
		    !_runs_on(&group->cpus, group->confined,
			      &_domain(reading->hardware, i)->cpus))
			continue;
		sres_counter_read(reading->hardware, group->directory,
				  place->id, SRES_EVENT_OCCUPANCY, &counters);
		if ((bytes = counters.bytes[SRES_EVENT_OCCUPANCY]) ==
		    SRES_UNKNOWN)
			continue;
		if (to_total)
			sres_figure_add(&place->cache_bytes, bytes);
		if (group->step)
			_part(_job(host, group->step), i)->cache_bytes += bytes;
	}
}

/* Adds the group if the record lacks it, which may move the others. */
static sres_counted_group_t *_group(sres_host_counters_t *host,
				    const char *directory)
{
	sres_counted_group_t *group = _find_group(host, directory);
	const char *name = strrchr(directory, '/') + 1;
	sres_step_record_t record = { 0 };

	if (group)
		return group;
	group = sres_vec_push(&host->groups);
	group->directory = sres_strdup(directory);
	if (!strstr(directory, "/mon_groups/") ||
	    !sres_starts_with(name, SRES_MONITOR_PREFIX) ||
	    !sres_step_name_parse(name + strlen(SRES_MONITOR_PREFIX),
				  &record.id))
		return group;
	group->step = sres_step_name(&record.id);
	group->crowded_before_ms = _job(host, group->step)->totals.crowded_ms;
	sres_fields_free(sres_step_id_fields, &record.id);

	sres_ledger_read(&sres_step_records, group->step, &record, NULL);
	sres_bitset_or(&group->cpus, &record.cpus);
	group->confined = record.confined;
	group->cgroup = sres_strdup(record.cgroup);
	sres_fields_free(sres_step_records.fields, &record);
	return group;
}

/* Adds the group's counts to sums, one for each cell, unless that is NULL. */
static void _count_monitor(reading_t *reading, sres_counted_group_t *group,
			   uint64_t *sums)
{
	bool maybe_taken = !group->step && !group->counts.count;

	sres_vec_for_each (cell, &reading->hardware->cells) {
		size_t i = cell - reading->hardware->cells.at;
		uint64_t bytes;

		if (!_runs_on(&group->cpus, group->confined, &cell->cpus) ||
		    !_read_traffic(reading, group, cell, &bytes))
			continue;
		_add_count(reading, group, cell, bytes, 0, maybe_taken);
		if (sums && (sums[i] != SRES_UNKNOWN))
			sums[i] = (bytes == SRES_UNKNOWN) ? bytes :
							    (sums[i] + bytes);
	}
}

/*
 * The kernel adds the monitoring groups into their control group's count, and
 * takes them out when they are removed. So it is the difference that rises. It
 * is too high by what they moved between their reads and that of the whole.
 */
static void _count_rest(reading_t *reading, const char *control,
			const uint64_t *sums, uint64_t start_ns)
{
	char *directory = sres_group_path(control, NULL);
	sres_counted_group_t *group = _group(reading->host, directory);
	bool ours = sres_group_name_is_ours(control),
	     is_new = !group->counts.count;

	group->seen = true;
	sres_vec_for_each (cell, &reading->hardware->cells) {
		uint64_t parts = sums[cell - reading->hardware->cells.at];
		uint64_t whole;

		if (!_read_traffic(reading, group, cell, &whole))
			continue;

		/* Ours are read only now and then, so they may be old. */
		if (ours && is_new)
			_count(reading, group, cell)->bytes = SRES_UNKNOWN;
		if (sres_counter_is_missing(reading->hardware, directory,
					    cell->l3)) {
			if (ours)
				continue;
			whole = SRES_UNKNOWN;
		}
		if ((whole != SRES_UNKNOWN) && (parts != SRES_UNKNOWN))
			whole -= SRES_MIN(parts, whole);
		_add_count(reading, group, cell,
			   (parts == SRES_UNKNOWN) ? parts : whole,
			   NEGLIGIBLE_BYTES + ((sres_clock_ns() - start_ns) *
					       MOST_BYTES_PER_NS),
			   is_new && !ours);
	}
	_add_cache(reading, group, true);
	free(directory);
}

/* A group of ours has no tasks outside its monitoring groups, as a rule. */
static void _count_control(reading_t *reading, const char *control)
{
	bool has_rest = !sres_group_name_is_ours(control) ||
			sres_names_has(&reading->unmonitored, control);
	uint64_t *sums =
		sres_alloc(reading->hardware->cells.count, sizeof(*sums));
	uint64_t start = sres_clock_ns();
	sres_names_t monitors = { 0 };

	sres_fs_list_monitors(control, &monitors, NULL);
	sres_vec_for_each (name, &monitors) {
		char *directory = sres_group_path(control, *name);
		sres_counted_group_t *group = _group(reading->host, directory);

		group->seen = true;
		_count_monitor(reading, group, sums);
		_add_cache(reading, group, !has_rest);
		free(directory);
	}
	if (has_rest)
		_count_rest(reading, control, sums, start);
	sres_names_free(&monitors);
	free(sums);
}

/* A step without a monitoring group moves what looks like the system's. */
static void _look_at_uncounted_step(reading_t *reading, const char *name)
{
	sres_step_record_t step = { 0 };

	if (!sres_ledger_read(&sres_step_records, name, &step, NULL) &&
	    step.control && !step.monitored && !step.idle) {
		sres_names_add(&reading->unmonitored, step.control);
		sres_names_add(&reading->stopped, name);
		sres_vec_for_each (cell, &reading->hardware->cells)
			if (_runs_on(&step.cpus, step.confined, &cell->cpus))
				_note_gap(reading, cell, name);
	}
	sres_fields_free(sres_step_records.fields, &step);
}

static void _look_at_steps(reading_t *reading)
{
	sres_names_t counted = { 0 };

	sres_vec_for_each (group, &reading->host->groups)
		if (group->step)
			sres_names_add(&counted, group->step);
	sres_names_sort(&counted);
	sres_ledger_list(&sres_step_records, &reading->steps, NULL);
	sres_vec_for_each (name, &reading->steps)
		if (!sres_names_search(&counted, *name))
			_look_at_uncounted_step(reading, *name);
	sres_names_free(&counted);
	sres_disturbed_counters(&reading->stopped);
}

static void _forget_group(sres_host_counters_t *host,
			  sres_counted_group_t *group)
{
	sres_fields_free(group_fields, group);
	sres_vec_remove(&host->groups, group - host->groups.at);
}

/* What a group moved last is lost, unless its tasks were in other groups. */
static void _forget_removed_groups(reading_t *reading)
{
	sres_host_counters_t *host = reading->host;

	for (size_t i = host->groups.count; i--;) {
		sres_counted_group_t *group = &host->groups.at[i];

		if (group->seen)
			continue;
		sres_vec_for_each (count, &group->counts)
			if ((count->bytes >= count->error) &&
			    (count->cell < reading->hardware->cells.count))
				_note_gap(reading,
					  &reading->hardware->cells
						   .at[count->cell],
					  group->step);
		_forget_group(host, group);
	}
}

/* Adds the job's CPUs. Returns whether all its steps run and are counted. */
static bool _find_cpus(const reading_t *reading, const sres_job_counters_t *job,
		       sres_bitset_t *cpus)
{
	const char *cgroup = NULL;

	sres_vec_for_each (group, &reading->host->groups) {
		if (!group->step || !sres_step_in_job(group->step, job->name))
			continue;
		sres_bitset_or(cpus, &group->cpus);
		cgroup = group->cgroup;
	}
	sres_vec_for_each (step, &reading->stopped)
		if (sres_step_in_job(*step, job->name))
			return false;
	return !sres_bitset_empty(cpus) &&
	       !(cgroup && sres_cgroup_is_frozen(cgroup));
}

/* The time counts if the job ran at both of its ends, and was counted. */
static void _add_job_time(reading_t *reading, sres_job_counters_t *job,
			  uint64_t span)
{
	sres_bitset_t cpus = { 0 };
	bool running = _find_cpus(reading, job, &cpus);

	if (running && job->running && !job->uncounted)
		job->counted_ms += span;
	job->running = running;
	job->uncounted = false;
	for (size_t i = 0; i < reading->host->places.count; i++) {
		unsigned int count = sres_bitset_count_common(
			&cpus, &_domain(reading->hardware, i)->cpus);

		if (count > sres_job_part(job, i).cpus)
			_part(job, i)->cpus = count;
	}
	sres_vec_for_each (part, &job->parts)
		part->held += (part->cache_bytes >> 10) * span;
	sres_bitset_free(&cpus);
}

/* A task that is not confined can also run where its job has no CPU. */
static void _judge_job(const reading_t *reading, sres_job_counters_t *job,
		       uint64_t span)
{
	const sres_host_counters_t *host = reading->host;
	SRES_VEC(sres_place_seen_t) seen = { 0 };

	sres_vec_for_each (part, &job->parts) {
		const sres_place_t *place = &host->places.at[part->place];
		uint64_t own = part->bytes - part->bytes_before;

		if ((part->cpus || own) &&
		    (!place->is_l3 || reading->hardware->links_saturate))
			*sres_vec_push(&seen) = (sres_place_seen_t) {
				.is_link = place->is_l3,
				.capacity = place->capacity,
				.gap = (place->gaps != place->gaps_before),
				.bytes = place->bytes - place->bytes_before,
				.job_bytes = place->job_bytes -
					     place->job_bytes_before,
				.own_bytes = own,
				.own_cpus = SRES_MAX((int) part->cpus, 1),
				.cpus = sres_bitset_count(
					&_domain(reading->hardware, part->place)
						 ->cpus),
			};
		part->bytes_before = part->bytes;
		part->cpus = 0;
	}
	sres_judge(seen.at, seen.count, span, job->counted_ms, &job->totals);
	job->counted_ms = 0;
	sres_vec_free(&seen);
}

static void _close_window(reading_t *reading, const char *node)
{
	sres_host_counters_t *host = reading->host;
	uint64_t span = host->time - host->window_start;
	sres_settings_t settings = { 0 };

	sres_ledger_read(&sres_node_records, node, &settings, NULL);
	sres_vec_for_each (place, &host->places)
		place->capacity = place->is_l3 ? settings.domain_bandwidth :
						 settings.memory_bandwidth;
	sres_settings_free(&settings);

	sres_vec_for_each (job, &host->jobs)
		_judge_job(reading, job, span);
	sres_vec_for_each (place, &host->places) {
		if (sres_is_saturated(place->bytes - place->bytes_before,
				      place->capacity, span))
			place->saturated_ms += span;
		place->bytes_before = place->bytes;
		place->job_bytes_before = place->job_bytes;
		place->gaps_before = place->gaps;
	}
	host->window_start = host->time;
}

/*
 * Drops the jobs that have no step. The step named by except, which may be
 * NULL, does not count.
 */
static void _forget_ended_jobs(sres_host_counters_t *host,
			       const sres_names_t *steps, const char *except)
{
	for (size_t i = host->jobs.count; i--;) {
		bool lives = false;

		sres_vec_for_each (step, steps)
			lives |= sres_step_in_job(*step,
						  host->jobs.at[i].name) &&
				 !sres_equal(*step, except);
		if (lives)
			continue;
		sres_fields_free(job_fields, &host->jobs.at[i]);
		sres_vec_remove(&host->jobs, i);
	}
}

static void _read_all_groups(reading_t *reading, const char *node)
{
	sres_host_counters_t *host = reading->host;
	uint64_t now = _now_ms(), span = now - host->time;
	sres_names_t controls = { 0 };

	sres_vec_for_each (place, &host->places)
		place->cache_bytes = SRES_UNKNOWN;
	sres_vec_for_each (job, &host->jobs)
		sres_vec_for_each (part, &job->parts)
			part->cache_bytes = 0;
	_look_at_steps(reading);
	sres_names_add(&controls, "");
	sres_fs_list_controls(&controls, NULL);
	sres_vec_for_each (control, &controls)
		_count_control(reading, *control);
	sres_names_free(&controls);
	_forget_removed_groups(reading);
	_forget_ended_jobs(host, &reading->steps, NULL);

	sres_vec_for_each (place, &host->places)
		if (place->cache_bytes != SRES_UNKNOWN)
			place->held += (place->cache_bytes >> 10) * span;
	sres_vec_for_each (job, &host->jobs)
		_add_job_time(reading, job, span);
	host->time = now;
	if (reading->first ||
	    (now - host->window_start >= SRES_SHORTEST_WINDOW_MS))
		_close_window(reading, node);
}

/* Starts the totals, anew if the hardware has changed. Jobs keep their time. */
static void _start(reading_t *reading)
{
	const sres_hardware_t *hardware = reading->hardware;
	sres_host_counters_t *host = reading->host;

	sres_replace(&host->stamp, hardware->stamp);
	host->since = host->time = host->window_start = _now_ms();
	while (host->groups.count)
		_forget_group(host, host->groups.at);
	sres_vec_for_each (job, &host->jobs) {
		sres_vec_free(&job->parts);
		job->counted_ms = 0;
	}
	sres_vec_free(&host->places);
	sres_vec_for_each (domain, &hardware->memory_domains)
		*sres_vec_push(&host->places) =
			(sres_place_t) { .id = domain->id };
	sres_vec_for_each (domain, &hardware->monitored)
		*sres_vec_push(&host->places) =
			(sres_place_t) { .is_l3 = true, .id = domain->id };
	reading->first = true;
}

/* Whether the record's indexes are those of this hardware. */
static bool _fits(const sres_host_counters_t *host,
		  const sres_hardware_t *hardware)
{
	sres_vec_for_each (job, &host->jobs)
		sres_vec_for_each (part, &job->parts)
			if (part->place >= host->places.count)
				return false;
	return host->time && sres_equal(host->stamp, hardware->stamp) &&
	       (host->places.count ==
		hardware->memory_domains.count + hardware->monitored.count);
}

/* Takes the lock, which it returns, and reads the record. */
static int _open(reading_t *reading, sres_error_t *err)
{
	sres_host_counters_t *host = reading->host;
	sres_error_t cause;
	int lock;

	if (sres_lock_seems_stuck(SRES_DOMAINS_LOCK))
		return sres_fail(err, ETIMEDOUT,
				 "another process keeps " SRES_LEDGER_DIR
				 "/" SRES_DOMAINS_LOCK);
	if ((lock = sres_lock_take(SRES_DOMAINS_LOCK, err)) < 0)
		return -1;

	/* A record that is not understood is started again. */
	if (sres_ledger_read(&records, RECORD, host, &cause) &&
	    (cause.code != ENOENT) && (cause.code != EINVAL) &&
	    (cause.code != EPROTO)) {
		sres_lock_release(SRES_DOMAINS_LOCK, lock);
		return sres_fail(err, cause.code, "%s", cause.text);
	}
	if (host->time && !_fits(host, reading->hardware) &&
	    !sres_hardware_read(&reading->newer, NULL))
		reading->hardware = &reading->newer;
	return lock;
}

static void _close(reading_t *reading, int lock)
{
	sres_lock_release(SRES_DOMAINS_LOCK, lock);
	sres_hardware_free(&reading->newer);
	sres_names_free(&reading->steps);
	sres_names_free(&reading->stopped);
	sres_names_free(&reading->unmonitored);
}

/* Whether a step can use the record as it is. */
static bool _is_recent(const sres_host_counters_t *host, const char *step,
		       uint64_t oldest)
{
	const sres_job_counters_t *job = sres_host_counters_job(host, step);

	return job && job->watched && (host->time > oldest);
}

extern int sres_host_counters_read(const sres_watcher_t *watcher,
				   uint64_t max_age_ms,
				   sres_host_counters_t *host,
				   sres_error_t *err)
{
	reading_t reading = { .host = host, .hardware = watcher->hardware };
	uint64_t oldest = _now_ms() - max_age_ms;
	int lock, rc = 0;

	if (max_age_ms && !sres_ledger_read(&records, RECORD, host, NULL) &&
	    _is_recent(host, watcher->step, oldest))
		return 0;
	sres_host_counters_free(host);
	if ((lock = _open(&reading, err)) < 0)
		return -1;

	/* Another reader may have done the work while this one waited. */
	if (!_is_recent(host, watcher->step, oldest)) {
		if (!_fits(host, reading.hardware))
			_start(&reading);
		if (watcher->step)
			_job(host, watcher->step)->watched = true;
		else
			host->wanted_until = _now_ms() + WANTED_MS;
		_read_all_groups(&reading, watcher->node);
		rc = sres_ledger_write(&records, RECORD, host, NULL, err);
	}
	_close(&reading, lock);
	return rc;
}

static bool _is_wanted(const sres_host_counters_t *host)
{
	sres_vec_for_each (job, &host->jobs)
		if (job->watched)
			return true;
	return _now_ms() < host->wanted_until;
}

/* Writes the record without the jobs that have ended, or removes it. */
static int _save_or_remove(reading_t *reading, const char *leaving)
{
	sres_ledger_list(&sres_step_records, &reading->steps, NULL);
	_forget_ended_jobs(reading->host, &reading->steps, leaving);
	if (_is_wanted(reading->host))
		return sres_ledger_write(&records, RECORD, reading->host, NULL,
					 NULL);
	sres_ledger_remove(&records, RECORD);
	return 0;
}

static void _count_last(reading_t *reading, const char *step,
			const char *monitor)
{
	sres_host_counters_t *host = reading->host;
	sres_job_counters_t *job;

	if (monitor) {
		sres_counted_group_t *group = _group(host, monitor);

		_count_monitor(reading, group, NULL);
		_forget_group(host, group);
		sres_fs_remove(monitor, NULL);
	} else {
		_look_at_uncounted_step(reading, step);
	}
	if ((job = sres_host_counters_job(host, step)) &&
	    !_oldest_step(host, job))
		job->running = false;
}

extern bool sres_host_counters_leave(const sres_watcher_t *watcher,
				     const char *monitor, sres_judged_t *handed)
{
	sres_host_counters_t host = { 0 };
	reading_t reading = { .host = &host, .hardware = watcher->hardware };
	sres_job_counters_t *job;
	sres_judged_t gained = { 0 };
	bool done = false;
	int lock;

	if (!sres_ledger_has(&records, RECORD) ||
	    ((lock = _open(&reading, NULL)) < 0))
		return false;
	if (_fits(&host, reading.hardware))
		_count_last(&reading, watcher->step, monitor);
	if (handed && (job = sres_host_counters_job(&host, watcher->step)))
		gained = sres_hand_over(&job->totals, &job->handed);

	/* Unless the record shows it, another step would hand it over again. */
	if ((done = !_save_or_remove(&reading, watcher->step)) && handed)
		*handed = gained;
	_close(&reading, lock);
	sres_host_counters_free(&host);
	return done;
}

extern void sres_host_counters_tidy(void)
{
	sres_hardware_t none = { 0 };
	sres_host_counters_t host = { 0 };
	reading_t reading = { .host = &host, .hardware = &none };
	bool wanted;
	int lock;

	if (sres_ledger_read(&records, RECORD, &host, NULL))
		return;
	sres_ledger_list(&sres_step_records, &reading.steps, NULL);
	_forget_ended_jobs(&host, &reading.steps, NULL);
	wanted = _is_wanted(&host);
	sres_names_free(&reading.steps);
	sres_host_counters_free(&host);
	if (wanted || ((lock = _open(&reading, NULL)) < 0))
		return;
	_save_or_remove(&reading, NULL);
	_close(&reading, lock);
	sres_host_counters_free(&host);
}
