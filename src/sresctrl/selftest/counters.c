/* SPDX-License-Identifier: GPL-2.0-or-later */
/* selftest: whether the counters of traffic agree with a known load. */

#include <errno.h>

#include "src/resctrl/node/counters.h"
#include "src/sresctrl/selftest/checks.h"

/* An eighth of the stream may hit, and prefetching reads a little too much. */
#define LEAST_RATIO 0.8
#define MOST_RATIO 1.25
#define MOST_REMOTE 0.1

/* Twice AMD's pool, and beyond the 64 ids from which some Xeons miscount. */
#define MOST_GROUPS 128

/* Far above the step in which counters count, which is up to 200 KiB. */
#define GROUP_BYTES (UINT64_C(8) << 20)

static bool _agrees(double ratio)
{
	return (ratio >= LEAST_RATIO) && (ratio <= MOST_RATIO);
}

/* Returns whether the check does not apply, and then says why. */
static bool _lacks_traffic(const sres_hardware_t *hardware,
			   sres_finding_t *finding)
{
	if (sres_counts(hardware, SRES_EVENT_TOTAL))
		return false;
	sres_finding_not_applicable(
		finding,
		hardware->counters_wrong ?
			"this kernel cannot count under sub-NUMA clustering" :
			"this node does not count traffic");
	return true;
}

static int _stream_alone(sres_trial_setup_t *setup, double *results,
			 sres_error_t *err)
{
	return sres_trial_run(setup, &(sres_trial_t) { 0 }, SRES_CHECK_NS,
			      results, err);
}

extern int sres_check_traffic(sres_trial_setup_t *setup,
			      sres_finding_t *finding, sres_error_t *err)
{
	double results[SRES_TRIAL_RESULTS], counted, read;

	if (_lacks_traffic(setup->hardware, finding))
		return 0;
	if (_stream_alone(setup, results, err))
		return -1;
	counted = results[SRES_TRIAL_TOTAL_RATE];
	read = SRES_MAX(results[SRES_TRIAL_STREAM_RATE], 1);
	if (counted < 0)
		return sres_finding_set(finding, false, -1,
					"the counter gave no figure");
	return sres_finding_set(
		finding, _agrees(counted / read), counted / read,
		"%s counted of %s read: %.2f times (%.2f to %.2f passes)",
		sres_rate_word((uint64_t) counted).text,
		sres_rate_word((uint64_t) read).text, counted / read,
		LEAST_RATIO, MOST_RATIO);
}

extern int sres_check_remote(sres_trial_setup_t *setup, sres_finding_t *finding,
			     sres_error_t *err)
{
	double results[SRES_TRIAL_RESULTS], total, local, remote;

	if (_lacks_traffic(setup->hardware, finding))
		return 0;
	if (setup->hardware->remote_unknown ||
	    !sres_counts(setup->hardware, SRES_EVENT_LOCAL))
		return sres_finding_not_applicable(
			finding,
			"these counters do not give remote traffic, so it is reported as unknown");
	if (_stream_alone(setup, results, err))
		return -1;
	total = results[SRES_TRIAL_TOTAL_RATE];
	local = results[SRES_TRIAL_LOCAL_RATE];
	if ((total <= 0) || (local < 0))
		return sres_finding_set(finding, false, -1,
					"the counters gave no figure");
	remote = SRES_MAX(total - local, 0) / total;
	return sres_finding_set(
		finding,
		(remote <= MOST_REMOTE) && (local <= total * MOST_RATIO),
		remote,
		"%s of %s local: %.0f%% called remote (up to %.0f%% passes)",
		sres_rate_word((uint64_t) local).text,
		sres_rate_word((uint64_t) total).text, remote * 100,
		MOST_REMOTE * 100);
}

typedef struct {
	sres_step_t step;
	uint64_t first; /* its counter, before the stream */
	uint64_t read;
} group_t;

static uint64_t _count(const sres_trial_setup_t *setup, const group_t *group)
{
	sres_counters_t counters;

	sres_counter_read(setup->hardware, group->step.monitor,
			  setup->domain->id, SRES_EVENT_TOTAL, &counters);
	return counters.bytes[SRES_EVENT_TOTAL];
}

/* Begins steps, as slurmd would, until one is told that it is not counted. */
static int _begin_groups(const sres_trial_setup_t *setup, group_t *groups,
			 size_t *count, sres_error_t *err)
{
	for (*count = 0; *count < MOST_GROUPS; ++*count) {
		sres_step_t *step = &groups[*count].step;
		char *name = sres_format("%zu", *count);
		int rc = sres_bench_begin(step, name, &setup->victim_cpu,
					  (sres_limits_t) { 0 }, false, err);

		free(name);
		if (rc || !step->monitor ||
		    sres_counter_is_missing(setup->hardware, step->monitor,
					    setup->domain->id)) {
			sres_bench_end(step);
			return rc;
		}
		groups[*count].first = _count(setup, &groups[*count]);
	}
	return 0;
}

static void _judge_groups(const sres_trial_setup_t *setup,
			  const group_t *groups, size_t count,
			  sres_finding_t *finding)
{
	size_t wrong = 0;

	for (const group_t *group = groups; group < groups + count; group++) {
		uint64_t last = _count(setup, group);
		uint64_t first =
			(group->first == SRES_UNKNOWN) ? 0 : group->first;

		wrong += (last == SRES_UNKNOWN) || (last < first) ||
			 !_agrees((double) (last - first) /
				  (double) group->read);
	}
	if (count < 2)
		sres_finding_not_applicable(
			finding,
			"fewer than two steps can be measured at once");
	else
		sres_finding_set(
			finding, !wrong, (double) wrong,
			"%zu of %zu groups that existed at once were miscounted",
			wrong, count);
}

extern int sres_check_many_groups(sres_trial_setup_t *setup,
				  sres_finding_t *finding, sres_error_t *err)
{
	group_t *groups;
	size_t count;
	int rc;

	if (_lacks_traffic(setup->hardware, finding))
		return 0;
	groups = sres_alloc(MOST_GROUPS, sizeof(*groups));
	rc = _begin_groups(setup, groups, &count, err);
	for (size_t i = 0; !rc && (i < count); i++)
		rc = sres_trial_stream(setup, &groups[i].step, GROUP_BYTES,
				       &groups[i].read, err);
	if (!rc)
		_judge_groups(setup, groups, count, finding);
	while (count--)
		sres_bench_end(&groups[count].step);
	free(groups);
	return rc;
}
