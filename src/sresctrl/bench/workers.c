/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The processes that do a benchmark's work, and the signals that end it. */

#include "src/sresctrl/bench/workers.h"

#include <errno.h>
#include <sched.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "src/resctrl/base/clock.h"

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
