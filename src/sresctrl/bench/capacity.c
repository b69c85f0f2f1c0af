/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Measuring what an L3, its memory domain and a throttled core can move. */

#include "src/sresctrl/bench/bench.h"

#include <errno.h>
#include <linux/mempolicy.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "src/resctrl/kernel/counters.h"
#include "src/resctrl/util/clock.h"
#include "src/resctrl/util/file.h"

/* A trial of many cores takes as long as this many of one throttled core. */
#define SLICES_PER_PLACE 3

/* Under a deadline, slices get shorter. Below this they are mostly noise. */
#define SHORTEST_SLICE_NS (20 * SRES_NS_PER_MS)

/* Streams that get less of their CPUs' time have met other work. */
#define LEAST_CPU_SHARE 0.8

#define THROTTLE_STEP_PERCENT 10

#define POLL_NS (10 * SRES_NS_PER_MS)

typedef struct {
	const sres_capacity_request_t *request;
	const sres_hardware_t *hardware;
	sres_bitset_t l3_cpus; /* these three have one thread of each core */
	sres_bitset_t memory_cpus;
	sres_bitset_t all_cpus;
	bool throttles; /* then the last stream is that of the throttled core */

	sres_workers_t workers;
	sres_load_t *loads; /* one for each worker */
	size_t load_count;
	sres_bitset_t running; /* the indexes of those that are not stopped */
	uint64_t slices_left;
} run_t;

typedef struct {
	uint64_t ns;
	uint64_t counted; /* bytes, or SRES_UNKNOWN */
	uint64_t lines;
	uint64_t cpu_ns;
} reading_t;

/* Choosing the cores, and starting a stream on each. */

static void _choose_cpus(run_t *run)
{
	const sres_capacity_request_t *request = run->request;
	const sres_bitset_t *sharing = &request->l3->cpus;

	sres_one_cpu_per_core(sharing, request->allowed, &run->l3_cpus);
	sres_vec_for_each (memory, &run->hardware->memory_domains)
		if (sres_bitset_has(&memory->cpus,
				    sres_bitset_next(&run->l3_cpus, 0)))
			sharing = &memory->cpus;
	sres_one_cpu_per_core(sharing, request->allowed, &run->memory_cpus);
	sres_bitset_or(&run->all_cpus, &run->l3_cpus);
	sres_bitset_or(&run->all_cpus, &run->memory_cpus);
}

/* Returns the bytes of all buffers. */
static uint64_t _size_loads(run_t *run)
{
	const sres_domain_t *l3 = run->request->l3;
	sres_load_t *load = run->loads;
	uint64_t total = 0;

	sres_bitset_for_each (cpu, &run->all_cpus) {
		load->cpu = cpu;
		load->bytes = sres_stream_bytes(
			l3->bytes, sres_bitset_count(&run->l3_cpus));
		total += load->bytes;
		load++;
	}
	if (!run->throttles)
		return total;
	/* The first CPU of a node has most of the system's own work. */
	sres_bitset_for_each (cpu, &run->memory_cpus)
		load->cpu = cpu;
	load->bytes = sres_stream_bytes(
		sres_domain_for_cpus(l3, &run->memory_cpus).bytes, 1);
	return total + load->bytes;
}

/*
 * Where files fill a NUMA node, the kernel would rather hand out remote pages
 * than drop theirs. Insist on local ones if the node has room to spare.
 */
static void _insist_on_local_memory(uint64_t bytes)
{
	unsigned long mask;
	unsigned int node;
	char path[64];

	if (syscall(SYS_getcpu, NULL, &node, NULL) ||
	    (node >= 8 * sizeof(mask)))
		return;
	snprintf(path, sizeof(path), "/sys/devices/system/node/node%u/meminfo",
		 node);
	mask = 1UL << node;
	if (sres_meminfo_bytes(path, "MemFree:") +
		    sres_meminfo_bytes(path, "Inactive(file):") >=
	    2 * bytes)
		syscall(SYS_set_mempolicy, MPOL_BIND, &mask,
			(8 * sizeof(mask)) + 1);
}

typedef struct {
	sres_load_t *load;
	uint64_t all_bytes;
} stream_t;

static int _stream(void *context, sres_error_t *err)
{
	const stream_t *stream = context;

	if (sres_workers_pin(stream->load->cpu, err))
		return -1;
	_insist_on_local_memory(stream->all_bytes);
	return sres_load_stream(stream->load, err);
}

static bool _is_too_late(const run_t *run)
{
	return run->request->deadline &&
	       (sres_clock_ns() + (run->slices_left * SHORTEST_SLICE_NS) >
		run->request->deadline);
}

static int _start_streams(run_t *run, sres_error_t *err)
{
	uint64_t available =
		sres_meminfo_bytes("/proc/meminfo", "MemAvailable:");
	stream_t stream;

	run->load_count =
		sres_bitset_count(&run->all_cpus) + (run->throttles ? 1 : 0);
	if (!(run->loads = sres_workers_share(
		      run->load_count * sizeof(sres_load_t), err)))
		return -1;
	stream.all_bytes = _size_loads(run);
	if (stream.all_bytes > available / 2)
		return sres_fail(
			err, ENOMEM,
			"the streams need %s of memory, which is more than half of the %s available",
			sres_bytes_word(stream.all_bytes).text,
			sres_bytes_word(available).text);

	for (size_t i = 0; i < run->load_count; i++) {
		stream.load = &run->loads[i];
		if (sres_workers_start(&run->workers, "a stream", _stream,
				       &stream, err))
			return -1;
	}
	return 0;
}

/* Stops each stream once it has its buffer, so as not to slow the others. */
static int _await_streams(run_t *run, sres_error_t *err)
{
	for (;;) {
		size_t ready = 0;

		for (size_t i = 0; i < run->load_count; i++) {
			if (!run->loads[i].lines)
				continue;
			kill(run->workers.at[i].pid, SIGSTOP);
			ready++;
		}
		if (ready == run->load_count)
			return 0;
		if (_is_too_late(run))
			return sres_fail(
				err, ETIMEDOUT,
				"the streams did not get their memory in time");
		if (sres_workers_sleep(&run->workers, POLL_NS, err))
			return -1;
	}
}

/* Lets the streams on these CPUs run, or with NULL the throttled core's. */
static void _run_only(run_t *run, const sres_bitset_t *cpus)
{
	size_t throttled = sres_bitset_count(&run->all_cpus);

	sres_bitset_free(&run->running);
	for (size_t i = 0; i < run->load_count; i++) {
		bool runs = (i == throttled) ?
				    !cpus :
				    (cpus &&
				     sres_bitset_has(cpus, run->loads[i].cpu));

		kill(run->workers.at[i].pid, runs ? SIGCONT : SIGSTOP);
		if (runs)
			sres_bitset_add(&run->running, (int) i);
	}
}

/* Timing the streams that run. */

static uint64_t _counted_bytes(const run_t *run)
{
	const sres_hardware_t *hardware = run->hardware;
	uint64_t sum = 0;

	if (hardware->counters_wrong || !hardware->monitored.count)
		return SRES_UNKNOWN;
	sres_vec_for_each (domain, &hardware->monitored) {
		sres_counters_t counters;

		if (!sres_domain_counts(hardware, domain, &run->all_cpus))
			continue;
		sres_counter_read(hardware, run->request->group, domain->id,
				  SRES_EVENT_TOTAL, &counters);
		/* AMD has no count for a group that never ran in the L3. */
		if (counters.unavailable[SRES_EVENT_TOTAL])
			continue;
		if (counters.bytes[SRES_EVENT_TOTAL] == SRES_UNKNOWN)
			return SRES_UNKNOWN;
		sum += counters.bytes[SRES_EVENT_TOTAL];
	}
	return sum;
}

static uint64_t _cpu_ns(pid_t pid)
{
	struct timespec used = { 0 };
	clockid_t clock;

	if (!clock_getcpuclockid(pid, &clock))
		clock_gettime(clock, &used);
	return (used.tv_sec * SRES_NS_PER_SECOND) + used.tv_nsec;
}

static reading_t _take_reading(const run_t *run)
{
	uint64_t before = sres_clock_ns();
	reading_t reading = { .counted = _counted_bytes(run) };

	reading.ns = (before + sres_clock_ns()) / 2;
	sres_bitset_for_each (i, &run->running) {
		reading.lines += run->loads[i].lines;
		reading.cpu_ns += _cpu_ns(run->workers.at[i].pid);
	}
	return reading;
}

/* Without counters, a line that is written is taken to be written back too. */
static uint64_t _rate(const run_t *run, const reading_t *from,
		      const reading_t *to, bool writes)
{
	uint64_t ns = to->ns - from->ns, lines = to->lines - from->lines;
	uint64_t bytes = sres_counter_rise(run->hardware, from->counted,
					   to->counted, ns);

	if (writes)
		lines += lines / SRES_LINES_PER_WRITE;
	if (!bytes || (bytes == SRES_UNKNOWN))
		bytes = lines * SRES_LINE_BYTES;
	return (uint64_t) ((double) bytes * SRES_NS_PER_SECOND / (double) ns);
}

/* It leaves time to repeat a trial. */
static uint64_t _slice_ns(const run_t *run)
{
	uint64_t deadline = run->request->deadline, now = sres_clock_ns();

	if (!deadline)
		return run->request->slice_ns;
	return SRES_MIN(run->request->slice_ns,
			(deadline - SRES_MIN(now, deadline)) /
				(run->slices_left + SLICES_PER_PLACE));
}

/* Under a deadline, a trial that other work has disturbed is repeated. */
static int _time_streams(run_t *run, bool writes, uint64_t slices,
			 uint64_t *rate, sres_error_t *err)
{
	for (size_t i = 0; i < run->load_count; i++)
		run->loads[i].writes = writes;
	while (!_is_too_late(run)) {
		uint64_t ns = slices * _slice_ns(run);
		reading_t first, last;
		double cpu_share;

		if (sres_workers_sleep(&run->workers, ns / 4, err))
			return -1;
		first = _take_reading(run);
		if (sres_workers_sleep(&run->workers, ns - (ns / 4), err))
			return -1;
		last = _take_reading(run);

		/* A step in another container cannot kill us. */
		if (run->request->deadline && sres_measuring_meets_steps())
			return sres_fail(err, EBUSY, "a step has started");
		*rate = _rate(run, &first, &last, writes);
		cpu_share = (double) (last.cpu_ns - first.cpu_ns) /
			    (double) (last.ns - first.ns) /
			    sres_bitset_count(&run->running);
		if (*rate && (!run->request->deadline ||
			      (cpu_share >= LEAST_CPU_SHARE))) {
			run->slices_left -= slices;
			return 0;
		}
	}
	return sres_fail(
		err, EBUSY,
		"other work on this host kept the streams from running");
}

/* Writes make memory move less than reads alone, but an L3's link more. */
static int _measure_place(run_t *run, const sres_bitset_t *cpus, uint64_t *rate,
			  sres_error_t *err)
{
	uint64_t reading = 0, mixed = 0;

	_run_only(run, cpus);
	if (_time_streams(run, false, SLICES_PER_PLACE, &reading, err) ||
	    _time_streams(run, true, SLICES_PER_PLACE, &mixed, err))
		return -1;
	*rate = SRES_MIN(reading, mixed);
	return 0;
}

/* The throttle of one core. */

static void _list_throttles(const sres_hardware_t *hardware,
			    sres_throttle_t *throttle)
{
	const sres_resource_t *mb = sres_hardware_mb(hardware);
	uint64_t step = mb->granularity;

	while (step < THROTTLE_STEP_PERCENT)
		step += mb->granularity;
	for (uint64_t percent = SRES_MAX(mb->min_value, mb->granularity);
	     percent < mb->max_value; percent += step)
		sres_vec_push(&throttle->rates)->percent = percent;
	sres_vec_push(&throttle->rates)->percent = mb->max_value;
	sres_one_cpu_per_core(&hardware->cpus, &hardware->cpus,
			      &throttle->first_threads);
}

static int _set_throttle(const run_t *run, uint64_t percent, sres_error_t *err)
{
	uint64_t *values = sres_schemata_new(run->hardware);
	int rc;

	sres_vec_for_each (slot, &run->hardware->mb)
		values[slot->number] = percent;
	rc = sres_fs_write(run->hardware, run->request->group, values, err);
	free(values);
	return rc;
}

static int _measure_throttle(run_t *run, sres_throttle_t *throttle,
			     sres_error_t *err)
{
	uint64_t tighter = 0;

	_run_only(run, NULL);
	sres_vec_for_each (rate, &throttle->rates) {
		if (_set_throttle(run, rate->percent, err) ||
		    _time_streams(run, true, 1, &rate->bytes_per_second, err))
			return -1;
		/* A looser throttle that seems slower is noise. */
		tighter = SRES_MAX(tighter, rate->bytes_per_second);
		rate->bytes_per_second = tighter;
	}
	return 0;
}

static int _measure(run_t *run, sres_measured_t *measured, sres_error_t *err)
{
	bool one_place = sres_bitset_equal(&run->l3_cpus, &run->memory_cpus);

	if (sres_bitset_empty(&run->l3_cpus) || !run->request->l3->bytes)
		return sres_fail(
			err, ENODEV,
			"the CPUs or the size of this node's L3 cache are unknown");
	if (run->throttles)
		_list_throttles(run->hardware, &measured->throttle);
	run->slices_left = measured->throttle.rates.count +
			   ((one_place ? 2UL : 4UL) * SLICES_PER_PLACE);

	if (_start_streams(run, err) || _await_streams(run, err) ||
	    _measure_place(run, &run->memory_cpus, &measured->memory_bandwidth,
			   err))
		return -1;
	if (one_place)
		measured->domain_bandwidth = measured->memory_bandwidth;
	else if (_measure_place(run, &run->l3_cpus, &measured->domain_bandwidth,
				err))
		return -1;
	return run->throttles ?
		       _measure_throttle(run, &measured->throttle, err) :
		       0;
}

extern int sres_capacity_measure(const sres_hardware_t *hardware,
				 const sres_capacity_request_t *request,
				 sres_measured_t *measured, sres_error_t *err)
{
	run_t run = {
		.request = request,
		.hardware = hardware,
		.throttles = request->may_throttle &&
			     sres_hardware_throttles_cores(hardware),
	};
	int rc;

	_choose_cpus(&run);
	rc = _measure(&run, measured, err);
	sres_workers_free(&run.workers);
	if (run.loads)
		munmap(run.loads, run.load_count * sizeof(sres_load_t));
	sres_bitset_free(&run.l3_cpus);
	sres_bitset_free(&run.memory_cpus);
	sres_bitset_free(&run.all_cpus);
	sres_bitset_free(&run.running);
	return rc;
}
