/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The victim and the aggressors of a benchmark, in one L3 domain. */

#include "src/sresctrl/bench/bench.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "src/resctrl/cpufreq/cpufreq.h"
#include "src/resctrl/kernel/counters.h"
#include "src/resctrl/util/clock.h"
#include "src/resctrl/util/file.h"
#include "src/sresctrl/node/node.h"

/* The two loads of a trial: a pointer chase and a stream. */

/* Lines that are read between two updates of a load's count. */
#define LINES_PER_BATCH 1024

typedef struct line {
	_Alignas(SRES_LINE_BYTES) struct line *volatile next;
} line_t;

/* Pins the worker first, so that the pages come from its CPU's NUMA node. */
static line_t *_allocate_lines(const sres_load_t *load, size_t count,
			       sres_error_t *err)
{
	size_t size = count * sizeof(line_t);
	line_t *lines;

	if (sres_workers_pin(load->cpu, err))
		return NULL;
	lines = mmap(NULL, size, PROT_READ | PROT_WRITE,
		     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (lines == MAP_FAILED) {
		sres_fail_errno(err, "cannot allocate %s",
				sres_bytes_word(size).text);
		return NULL;
	}
	/* With small pages, TLB misses would add to the measured time. */
	madvise(lines, size, MADV_HUGEPAGE);
	for (size_t i = 0; i < count; i++)
		lines[i].next = &lines[i];
	return lines;
}

static void _publish_count(sres_load_t *load, uint64_t lines)
{
	atomic_store_explicit(&load->lines, lines, memory_order_relaxed);
}

/* Both loads take an sres_load_t, and run until they are killed. */

/* Each read depends on the one before, so this measures their latency. */
static int _load_chase(void *context, sres_error_t *err)
{
	sres_load_t *load = context;
	size_t count = load->bytes / sizeof(line_t);
	unsigned short seed[3] = { 1, 2, 3 };
	line_t *lines = _allocate_lines(load, count, err), *at;

	if (!lines)
		return -1;
	/* Sattolo's shuffle: a single cycle, which nothing prefetches. */
	for (size_t i = count - 1; i > 0; i--) {
		line_t *other = &lines[(size_t) nrand48(seed) % i];

		at = other->next;
		other->next = lines[i].next;
		lines[i].next = at;
	}
	at = lines;
	for (uint64_t done = LINES_PER_BATCH;; done += LINES_PER_BATCH) {
		for (int i = 0; i < LINES_PER_BATCH; i++)
			at = at->next;
		_publish_count(load, done);
	}
}

static void _read_and_write(line_t *batch)
{
	int i = 0;

	for (; i + SRES_LINES_PER_WRITE <= LINES_PER_BATCH;
	     i += SRES_LINES_PER_WRITE) {
		(void) batch[i].next;
		batch[i + 2].next = batch[i + 1].next;
	}
	for (; i < LINES_PER_BATCH; i++)
		(void) batch[i].next;
}

/* Unless it is told to write, it causes no traffic but its reads. */
extern int sres_load_stream(void *context, sres_error_t *err)
{
	sres_load_t *load = context;
	size_t batches = (load->bytes / sizeof(line_t) / LINES_PER_BATCH) + 1;
	line_t *lines = _allocate_lines(load, batches * LINES_PER_BATCH, err);

	if (!lines)
		return -1;
	for (uint64_t done = 0;; done++) {
		line_t *batch = &lines[(done % batches) * LINES_PER_BATCH];

		if (load->writes)
			_read_and_write(batch);
		else
			for (int i = 0; i < LINES_PER_BATCH; i++)
				(void) batch[i].next;
		_publish_count(load, (done + 1) * LINES_PER_BATCH);
	}
}

/* The processes that do a benchmark's work, and the signals that end it. */

#define NO_DEADLINE UINT64_MAX

#define CPU_SETS (SRES_BITSET_LIMIT / CPU_SETSIZE)

static sigset_t blocked;

extern void sres_workers_block_signals(void)
{
	struct sigaction hangup;

	sigemptyset(&blocked);
	sigaddset(&blocked, SIGINT);
	sigaddset(&blocked, SIGQUIT);
	sigaddset(&blocked, SIGTERM);
	sigaddset(&blocked, SIGCHLD);
	if (sigaction(SIGHUP, NULL, &hangup) || (hangup.sa_handler != SIG_IGN))
		sigaddset(&blocked, SIGHUP);
	sigprocmask(SIG_BLOCK, &blocked, NULL);
	signal(SIGCHLD, SIG_DFL);
	signal(SIGPIPE, SIG_IGN);
	/* Ctrl-Z while we hold the ledger's lock would block every step. */
	signal(SIGTSTP, SIG_IGN);
}

extern void *sres_workers_share(size_t size, sres_error_t *err)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	if (memory != MAP_FAILED)
		return memory;
	sres_fail_errno(err, "cannot share memory with the workers");
	return NULL;
}

extern int sres_workers_start(sres_workers_t *workers, const char *role,
			      sres_work_t work, void *context,
			      sres_error_t *err)
{
	sres_error_t *failure = sres_workers_share(sizeof(*failure), err);
	pid_t parent = getpid();
	sres_worker_t *worker;
	pid_t pid;

	if (!failure)
		return -1;
	worker = sres_vec_push(workers);
	*worker = (sres_worker_t) { .role = role, .failure = failure };
	if ((pid = fork()) < 0)
		return sres_fail_errno(err, "cannot start %s", role);
	if ((worker->pid = pid))
		return 0;

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	if (getppid() != parent)
		_exit(1);
	/* The terminal sends these to the command too, which handles them. */
	signal(SIGINT, SIG_IGN);
	signal(SIGQUIT, SIG_IGN);
	sigprocmask(SIG_UNBLOCK, &blocked, NULL);
	_exit(work(context, failure) ? 1 : 0);
}

static int _check_status(const sres_worker_t *worker, int status,
			 sres_error_t *err)
{
	if (WIFSIGNALED(status))
		return sres_fail(err, ECHILD, "%s was ended by signal %d (%s)",
				 worker->role, WTERMSIG(status),
				 strsignal(WTERMSIG(status)));
	if (WEXITSTATUS(status))
		return sres_fail(err, worker->failure->code, "%s: %s",
				 worker->role, worker->failure->text);
	return 0;
}

/* Returns the number of workers that still run, or -1 if one has failed. */
static int _reap(sres_workers_t *workers, sres_error_t *err)
{
	int running = 0, status;

	sres_vec_for_each (worker, workers) {
		if (!worker->pid)
			continue;
		if (waitpid(worker->pid, &status, WNOHANG) <= 0) {
			running++;
			continue;
		}
		worker->pid = 0;
		if (_check_status(worker, status, err))
			return -1;
	}
	return running;
}

static int _wait(sres_workers_t *workers, uint64_t deadline, sres_error_t *err)
{
	for (;;) {
		uint64_t now = sres_clock_ns();
		uint64_t left = (now < deadline) ? (deadline - now) : 0;
		struct timespec timeout = { left / SRES_NS_PER_SECOND,
					    left % SRES_NS_PER_SECOND };
		int got = sigtimedwait(&blocked, NULL,
				       (deadline == NO_DEADLINE) ? NULL :
								   &timeout);
		int running;

		if ((got > 0) && (got != SIGCHLD))
			return sres_fail(err, EINTR, "interrupted");
		if ((got < 0) && (errno == EAGAIN))
			return 0;
		if ((running = _reap(workers, err)) <= 0)
			return running;
	}
}

extern int sres_workers_sleep(sres_workers_t *workers, uint64_t ns,
			      sres_error_t *err)
{
	return _wait(workers, sres_clock_ns() + ns, err);
}

extern int sres_workers_join(sres_workers_t *workers, sres_error_t *err)
{
	return _wait(workers, NO_DEADLINE, err);
}

extern void sres_workers_free(sres_workers_t *workers)
{
	sres_vec_for_each (worker, workers)
		if (worker->pid)
			kill(worker->pid, SIGKILL);
	sres_vec_for_each (worker, workers) {
		if (worker->pid)
			waitpid(worker->pid, NULL, 0);
		munmap(worker->failure, sizeof(*worker->failure));
	}
	sres_vec_free(workers);
}

extern int sres_workers_pin(int cpu, sres_error_t *err)
{
	cpu_set_t set[CPU_SETS] = { 0 };

	CPU_SET_S(cpu, sizeof(set), set);
	if (!sched_setaffinity(0, sizeof(set), set))
		return 0;
	return sres_fail(
		err, errno,
		"cannot run on CPU %d: it is absent, offline or not allowed",
		cpu);
}

extern void sres_workers_allowed_cpus(sres_bitset_t *cpus)
{
	cpu_set_t set[CPU_SETS] = { 0 };

	sched_getaffinity(0, sizeof(set), set);
	for (int cpu = 0; cpu < SRES_BITSET_LIMIT; cpu++)
		if (CPU_ISSET_S(cpu, sizeof(set), set))
			sres_bitset_add(cpus, cpu);
}

/* The streams' buffers total 4 times the L3, plus about an L2 for each. */
#define STREAMED_CACHES 4
#define STREAM_EXTRA_BYTES (UINT64_C(4) << 20)

#define POLL_NS (10 * SRES_NS_PER_MS)

/* The victim is warm when it has gone through its lines so many times. */
#define WARM_UP_PASSES 2

#define KHZ_SAMPLES 21

enum {
	VICTIM,
	VICTIM_CORE_STREAM,
	FIRST_AGGRESSOR
};

typedef struct {
	uint64_t ns;
	uint64_t chased;
	uint64_t streamed;
	sres_counters_t counters;
} reading_t;

extern uint64_t sres_stream_bytes(uint64_t cache_bytes, int streams)
{
	return (STREAMED_CACHES * cache_bytes / streams) + STREAM_EXTRA_BYTES;
}

/* Threads of one core share its L2 and its throttle, so use only one. */
extern void sres_one_cpu_per_core(const sres_bitset_t *cpus,
				  const sres_bitset_t *allowed,
				  sres_bitset_t *chosen)
{
	sres_bitset_t taken = { 0 };

	sres_bitset_for_each (cpu, cpus) {
		if (!sres_bitset_has(allowed, cpu) ||
		    sres_bitset_has(&taken, cpu))
			continue;
		sres_bitset_add(chosen, cpu);
		sres_file_read_bitset(
			&taken, NULL,
			"/sys/devices/system/cpu/cpu%d/topology/thread_siblings_list",
			cpu);
	}
	sres_bitset_free(&taken);
}

static void _choose_cpus(sres_trial_setup_t *setup,
			 const sres_bitset_t *allowed)
{
	sres_bitset_t cores = { 0 };

	sres_one_cpu_per_core(&setup->domain->cpus, allowed, &cores);
	sres_bitset_for_each (cpu, &cores)
		sres_bitset_add(sres_bitset_empty(&setup->victim_cpu) ?
					&setup->victim_cpu :
					&setup->aggressor_cpus,
				cpu);
	sres_bitset_free(&cores);
}

extern int sres_trial_choose_cpus(sres_trial_setup_t *setup,
				  const sres_hardware_t *hardware, int id,
				  sres_error_t *err)
{
	const sres_domains_t *domains = sres_l3_domains(hardware);
	sres_bitset_t allowed = { 0 };

	*setup = (sres_trial_setup_t) { .hardware = hardware };
	if ((id >= 0) && (sres_domains_find(domains, id) < 0))
		return sres_fail(
			err, ENOENT,
			"this node has no L3 domain %d; \"sresctrl info\" lists them",
			id);

	sres_workers_allowed_cpus(&allowed);
	sres_vec_for_each (domain, domains) {
		if (!sres_bitset_empty(&setup->aggressor_cpus) ||
		    ((id >= 0) && (domain->id != id)))
			continue;
		sres_bitset_free(&setup->victim_cpu);
		setup->domain = domain;
		_choose_cpus(setup, &allowed);
	}
	sres_bitset_free(&allowed);
	if (!setup->domain || sres_bitset_empty(&setup->aggressor_cpus))
		return sres_fail(
			err, ENODEV,
			"this needs two cores that share the L3 cache, and may not run on as many");
	if (!setup->domain->bytes)
		return sres_fail(err, ENODEV,
				 "the size of this node's L3 cache is unknown");
	setup->cache_bytes =
		sres_domain_for_cpus(setup->domain, &setup->victim_cpu).bytes;
	return 0;
}

static int _add_worker(sres_trial_setup_t *setup, int cpu, uint64_t bytes,
		       sres_error_t *err)
{
	sres_load_t *load = &setup->loads[setup->workers.count];

	load->cpu = cpu;
	load->bytes = bytes;
	if (setup->workers.count == VICTIM)
		return sres_workers_start(&setup->workers, "the victim",
					  _load_chase, load, err);
	return sres_workers_start(&setup->workers, "an aggressor",
				  sres_load_stream, load, err);
}

static void _signal_worker(const sres_trial_setup_t *setup, size_t index,
			   int signal)
{
	if (setup->workers.at[index].pid)
		kill(setup->workers.at[index].pid, signal);
}

extern int sres_trial_start_workers(sres_trial_setup_t *setup,
				    uint64_t victim_bytes,
				    uint64_t stream_bytes, sres_error_t *err)
{
	int aggressors = sres_bitset_count(&setup->aggressor_cpus);
	int victim_cpu = sres_bitset_next(&setup->victim_cpu, 0);
	uint64_t bytes = sres_stream_bytes(setup->domain->bytes, aggressors);

	setup->load_count = FIRST_AGGRESSOR + aggressors;
	setup->loads = sres_workers_share(
		setup->load_count * sizeof(sres_load_t), err);
	if (!setup->loads ||
	    _add_worker(setup, victim_cpu, victim_bytes, err) ||
	    _add_worker(setup, victim_cpu, stream_bytes ? stream_bytes : bytes,
			err))
		return -1;
	sres_bitset_for_each (cpu, &setup->aggressor_cpus)
		if (_add_worker(setup, cpu, bytes, err))
			return -1;
	for (size_t i = 0; i < setup->load_count; i++) {
		while (!setup->loads[i].lines)
			if (sres_workers_sleep(&setup->workers, POLL_NS, err))
				return -1;
		_signal_worker(setup, i, SIGSTOP);
	}
	return 0;
}

static bool _runs_in_trial(const sres_trial_t *trial, size_t index)
{
	if (index >= FIRST_AGGRESSOR)
		return trial->aggressors;
	return trial->victim == (index == VICTIM);
}

static reading_t _take_reading(const sres_trial_setup_t *setup,
			       const sres_step_t *victim)
{
	reading_t reading = { 0 };

	for (int event = 0; event < SRES_EVENTS; event++)
		reading.counters.bytes[event] = SRES_UNKNOWN;
	if (victim->monitor)
		sres_counters_read(setup->hardware, victim->monitor,
				   setup->domain->id, &reading.counters);
	reading.ns = sres_clock_ns();
	reading.chased = setup->loads[VICTIM].lines;
	for (size_t i = VICTIM_CORE_STREAM; i < setup->load_count; i++)
		reading.streamed += setup->loads[i].lines;
	return reading;
}

/* Returns -1 if it is unknown. */
static double _rise(const reading_t *from, const reading_t *to,
		    sres_event_t event)
{
	uint64_t before = from->counters.bytes[event];
	uint64_t after = to->counters.bytes[event];

	return ((after == SRES_UNKNOWN) || (after < before)) ?
		       -1 :
		       (double) (after - before);
}

static void _compute_results(const reading_t *from, const reading_t *to,
			     double *results)
{
	double total = _rise(from, to, SRES_EVENT_TOTAL);
	uint64_t held = to->counters.bytes[SRES_EVENT_OCCUPANCY];
	double loads = (double) SRES_MAX(to->chased - from->chased, 1);
	double ns = (double) (to->ns - from->ns);

	results[SRES_TRIAL_NS_PER_LOAD] = ns / loads;
	results[SRES_TRIAL_MISSES_PER_LOAD] = total / SRES_LINE_BYTES / loads;
	results[SRES_TRIAL_TOTAL_RATE] = total * SRES_NS_PER_SECOND / ns;
	results[SRES_TRIAL_LOCAL_RATE] =
		_rise(from, to, SRES_EVENT_LOCAL) * SRES_NS_PER_SECOND / ns;
	results[SRES_TRIAL_CACHE_BYTES] =
		(held == SRES_UNKNOWN) ? -1 : (double) held;
	results[SRES_TRIAL_STREAM_RATE] =
		(double) (to->streamed - from->streamed) * SRES_LINE_BYTES *
		SRES_NS_PER_SECOND / ns;
}

/* A new mask evicts nothing, and a large cache takes seconds to fill. */
static int _warm_up(sres_trial_setup_t *setup, const sres_trial_t *trial,
		    uint64_t ns, sres_error_t *err)
{
	const sres_load_t *victim = &setup->loads[VICTIM];
	uint64_t warm =
		victim->lines +
		(WARM_UP_PASSES * SRES_MIN(victim->bytes, setup->cache_bytes) /
		 SRES_LINE_BYTES);
	int rc = sres_workers_sleep(&setup->workers,
				    trial->warm_up_ns + (ns / 2), err);

	while (!rc && trial->victim && (victim->lines < warm))
		rc = sres_workers_sleep(&setup->workers, POLL_NS, err);
	return rc;
}

/* Sleeps for ns meanwhile. */
static int _median_khz(sres_trial_setup_t *setup, uint64_t ns, double *median,
		       sres_error_t *err)
{
	double samples[KHZ_SAMPLES];

	for (int i = 0; i < KHZ_SAMPLES; i++) {
		sres_frequency_seen_t seen = { 0 };

		if (sres_workers_sleep(&setup->workers, ns / KHZ_SAMPLES, err))
			return -1;
		sres_frequency_sample(&setup->victim_cpu, &seen);
		samples[i] = seen.samples ? (double) seen.mean_khz : -1;
	}
	*median = sres_summarize(samples, KHZ_SAMPLES).median;
	return 0;
}

static int _measure(sres_trial_setup_t *setup, const sres_trial_t *trial,
		    const sres_step_t *victim, uint64_t ns, double *results,
		    sres_error_t *err)
{
	reading_t first = _take_reading(setup, victim), last;

	results[SRES_TRIAL_KHZ] = -1;
	if (trial->reads_frequency ?
		    _median_khz(setup, ns, &results[SRES_TRIAL_KHZ], err) :
		    sres_workers_sleep(&setup->workers, ns, err))
		return -1;
	last = _take_reading(setup, victim);
	_compute_results(&first, &last, results);
	return 0;
}

extern int sres_trial_run(sres_trial_setup_t *setup, const sres_trial_t *trial,
			  uint64_t ns, double results[SRES_TRIAL_RESULTS],
			  sres_error_t *err)
{
	sres_step_t victim = { 0 }, aggressors = { 0 };
	int rc = sres_bench_begin(&victim, "victim", &setup->victim_cpu,
				  trial->victim_limits, true, err);

	setup->has_throttled |= trial->victim_limits.max_bandwidth.unit ||
				trial->aggressor_limits.max_bandwidth.unit;
	setup->loads[VICTIM_CORE_STREAM].writes = trial->writes;
	/* A soft ceiling will do, since they contend with the victim. */
	if (!rc && trial->aggressors)
		rc = sres_bench_begin(&aggressors, "aggressors",
				      &setup->aggressor_cpus,
				      trial->aggressor_limits,
				      !setup->hardware->soft_ceilings, err);
	for (size_t i = 0; !rc && (i < setup->load_count); i++) {
		if (!_runs_in_trial(trial, i))
			continue;
		rc = sres_bench_attach((i < FIRST_AGGRESSOR) ? &victim :
							       &aggressors,
				       setup->workers.at[i].pid, err);
		_signal_worker(setup, i, SIGCONT);
	}
	if (!rc)
		rc = _warm_up(setup, trial, ns, err);
	if (!rc)
		rc = _measure(setup, trial, &victim, ns, results, err);
	for (size_t i = 0; i < setup->load_count; i++)
		_signal_worker(setup, i, SIGSTOP);
	setup->loads[VICTIM_CORE_STREAM].writes = false;
	sres_bench_end(&aggressors);
	sres_bench_end(&victim);
	return rc;
}

/* Returns its count, which no longer changes. */
static uint64_t _stop_stream(const sres_trial_setup_t *setup)
{
	pid_t pid = setup->workers.at[VICTIM_CORE_STREAM].pid;
	siginfo_t stopped;

	_signal_worker(setup, VICTIM_CORE_STREAM, SIGSTOP);
	if (pid)
		waitid(P_PID, pid, &stopped, WSTOPPED | WEXITED | WNOWAIT);
	return setup->loads[VICTIM_CORE_STREAM].lines;
}

extern int sres_trial_stream(sres_trial_setup_t *setup, const sres_step_t *step,
			     uint64_t least_bytes, uint64_t *bytes,
			     sres_error_t *err)
{
	const sres_load_t *load = &setup->loads[VICTIM_CORE_STREAM];
	uint64_t first = _stop_stream(setup);
	int rc = sres_bench_attach(
		step, setup->workers.at[VICTIM_CORE_STREAM].pid, err);

	_signal_worker(setup, VICTIM_CORE_STREAM, SIGCONT);
	while (!rc && ((load->lines - first) * SRES_LINE_BYTES < least_bytes))
		rc = sres_workers_sleep(&setup->workers, POLL_NS, err);
	*bytes = (_stop_stream(setup) - first) * SRES_LINE_BYTES;
	return rc;
}

extern void sres_trial_setup_free(sres_trial_setup_t *setup)
{
	sres_workers_free(&setup->workers);
	if (setup->has_throttled)
		sres_bench_remove_throttled(setup->hardware);
	if (setup->loads)
		munmap(setup->loads, setup->load_count * sizeof(sres_load_t));
	sres_bitset_free(&setup->victim_cpu);
	sres_bitset_free(&setup->aggressor_cpus);
}
